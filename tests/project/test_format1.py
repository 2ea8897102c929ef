"""A project saved by 0.1.0, with subgroups, several arms and mediators, missing values, and data that now stop."""

import json
from pathlib import Path

import numpy as np
import pytest

import dpmed
from dpmed import InputError
from dpmed.project import open_project, save_project
from dpmed.project.spec_file import open_spec
from dpmed.report.contents import build_document

FIXTURES = Path(__file__).parent / "fixtures"
PROJECT = FIXTURES / "format1_whole.dpmed"
STORED = json.loads((FIXTURES / "format1_whole.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module", params=["as it was saved", "saved again"])
def project(request, tmp_path_factory):
    if request.param == "as it was saved":
        return PROJECT
    save_project(open_project(PROJECT), path := tmp_path_factory.mktemp("again") / "again.dpmed")
    return path


@pytest.mark.slow
@pytest.mark.parametrize("analysis", STORED)
def test_it_opens_to_its_stored_numbers_at_any_settings(project, analysis):
    result, stored = dpmed.load(project, analysis), STORED[analysis]
    for each in stored["tables"]:
        found = getattr(result, each["table"])(**each["settings"])[each["columns"]].to_numpy(float).ravel()
        np.testing.assert_allclose(
            found, np.array(each["numbers"], float), rtol=1e-6, atol=1e-8, err_msg=str(each["settings"])
        )
    assert result.column_types()["type"].to_dict() == stored["types"]
    disclosed = [note for note in stored["notes"] if "Assumption 5" not in note]  # what does not apply goes unsaid
    assert (list(result.plan.notes), result.plan.why) == (disclosed, stored["why"])


def test_opening_does_not_depend_on_todays_checks():
    result = dpmed.load(PROJECT, "Complete cases with a code")
    with pytest.raises(InputError, match="keep to one arm"):
        dpmed.analyze(result.plan.table, **result.spec.model_dump())


def test_what_needs_parameters_says_run_again():
    result = dpmed.load(PROJECT, "Complete cases with a code")
    for ask in (result.links, result.robustness, lambda: result.effects(confounding=0.2)):
        with pytest.raises(InputError, match="run again"):
            ask()
    for style in ("brief", "full"):
        blocks = build_document(result, style=style).blocks()
        assert sum("run again" in getattr(block, "text", "") for block in blocks) == 1


def test_the_dirichlet_process_lacks_nothing():
    result = dpmed.load(PROJECT, "Published, no event")
    assert np.isfinite(result.links()["estimate"]).all()
    assert result.effects(confounding=0.3).at["nie", "mean"] != result.effects().at["nie", "mean"]


def test_its_spec_takes_todays_default_rho_and_keeps_all_else():
    path = FIXTURES / "format1_spec.json"
    saved, spec = json.loads(path.read_bytes()), open_spec(path)[0].model_dump(mode="json")
    assert {name for name in saved.keys() - {"data"} if spec[name] != saved[name]} == {"rho", "version"}
    assert (spec["rho"], spec["version"]) == (None, 2)
    assert dpmed.Spec.checked({"version": 1, "rho": 0.3}).rho == 0.3
