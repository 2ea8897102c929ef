import hashlib
import json
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pytest

import dpmed
from dpmed import InputError
from dpmed.data.table import Table
from dpmed.project import Analysis, Project, open_project, save_project
from dpmed.project.changes import result_changes
from dpmed.project.contents import FORMAT_VERSION
from dpmed.project.spec_file import open_spec
from tests.project.damage import rewritten
from tests.trials import analyze, scored_trial, trial_t

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("projects") / "trial.dpmed"
    analyze(trial_t(), draws=20).save(path)
    return path


@pytest.mark.parametrize("settings", [{"preset": "published"}, {"covariates": ["age", "sex"], "subgroup": "sex"}])
def test_a_result_reopens_to_the_same_numbers_with_no_refit(settings, tmp_path, monkeypatch):
    frame = scored_trial(arms=3).assign(day=pd.Timestamp("2020-01-02"), note="=SUM(A1)")
    frame.loc[::9, "y"] = np.nan
    table = Table(frame, "é.sav", {"m": "Days"}, {"arm": {0.0: "Placebo"}, "sex": {"F": "Female"}}, ("A step.",))
    result = analyze(table, control="Placebo", draws=30, chi=(1, 2), **settings)
    result.save(tmp_path / "trial.dpmed")
    monkeypatch.setattr("dpmed.analysis.run.Chains", None)
    monkeypatch.setattr("dpmed.analysis.plan.code_table", None)
    opened = dpmed.load(tmp_path / "trial.dpmed")
    for name in ("effects", "links", "robustness", "overlap", "assumption5", "flow", "convergence"):
        pd.testing.assert_frame_equal(getattr(opened, name)(), getattr(result, name)(), check_exact=True)
    pd.testing.assert_frame_equal(opened.plan.table.frame, frame)
    assert replace(opened.plan.table).checksum == result.checksum
    for name in ("spec", "made", "versions", "warnings"):
        assert getattr(opened, name) == getattr(result, name)
    for name in ("name", "labels", "value_labels", "steps"):
        assert getattr(opened.plan.table, name) == getattr(table, name)


def test_a_project_keeps_several_analyses_and_an_outdated_result(tmp_path):
    result = analyze(trial_t(), draws=20)
    corrected = Table(trial_t(active_events=(10, 49)))
    analyses = (
        Analysis("Old", result.spec, corrected, "t.csv", replace(result, out_of_date=True)),
        Analysis("Not run", dpmed.Spec(treatment="arm"), corrected),
    )
    save_project(Project(analyses, current=1), tmp_path / "p.dpmed")
    old, unrun = open_project(tmp_path / "p.dpmed").analyses
    assert old.table is unrun.table
    assert old.result.checksum == result.checksum != old.table.checksum
    assert "Out of date" in dpmed.load(tmp_path / "p.dpmed", "Old").warnings[0]
    with pytest.raises(InputError, match="before it was run"):
        dpmed.load(tmp_path / "p.dpmed")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_version_still_opens(version):
    """Each fixture was saved by the release that brought in its format, beside the numbers that it then gave."""
    expected = json.loads((FIXTURES / f"format{version}.json").read_text())
    analyses = open_project(FIXTURES / f"format{version}.dpmed").analyses
    assert [analysis.name for analysis in analyses] == list(expected)
    for analysis in analyses:
        result = analysis.result
        found = result.effects().estimate.to_dict()
        if version > 1:
            found |= pd.concat([result.paths(), result.controlled().drop("pure_indirect")]).estimate.to_dict()
        if result.spec.moderator:
            found |= {f"nie at {at:g}": nie for at, nie in result.moderation().xs("nie", level=1).estimate.items()}
        assert found == pytest.approx(expected[analysis.name], abs=1e-5)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda manifest, members: manifest.update(format_version=FORMAT_VERSION + 1), "newer dpmed"),
        (lambda manifest, members: manifest.update(format="other"), "not a dpmed project"),
        (lambda manifest, members: manifest.update(current=4), "damaged"),
        (lambda manifest, members: members.pop("draws/1/shares.npy"), "damaged"),
        (lambda manifest, members: members.update({"draws/1/shares.npy": b"x"}), "has changed"),
        (lambda manifest, members: manifest["analyses"][0]["result"]["fits"][0].update(chains=0), "do not belong"),
    ],
)
def test_a_project_that_cannot_be_trusted_is_refused(saved, tmp_path, change, reason):
    with pytest.raises(InputError, match=reason):
        open_project(rewritten(saved, tmp_path / "changed.dpmed", change, reseal=True))


def test_an_edited_event_is_refused_since_the_draws_would_be_of_the_other_one(saved, tmp_path):
    def change(manifest, members):
        manifest["analyses"][0]["result"]["spec"]["event"] = "0"

    with pytest.raises(InputError, match="settings have changed"):
        open_project(rewritten(saved, tmp_path / "changed.dpmed", change))


def test_a_small_file_that_unpacks_to_a_huge_one_is_refused_unread(saved, tmp_path):
    path = tmp_path / "packed.dpmed"
    path.write_bytes(saved.read_bytes())
    with ZipFile(path, "a", ZIP_DEFLATED) as archive:
        archive.writestr("zeros", bytes(2**24))
    with pytest.raises(InputError, match="unpacks to far more"):
        open_project(path)


def test_a_spec_finds_its_recipe_beside_it_and_gives_no_setting_twice(tmp_path):
    (tmp_path / "recipe.json").write_text('{"id": "person"}')
    (tmp_path / "spec.json").write_text('{"build": "recipe.json"}')
    assert open_spec(tmp_path / "spec.json")[0].build.id == "person"
    (tmp_path / "spec.json").write_text('{"control": "A", "seed": 1, "control": "B"}')
    with pytest.raises(InputError, match="“control” more than once"):
        open_spec(tmp_path / "spec.json")


def test_changes_keep_names_intact_and_tell_of_a_fit_that_is_gone():
    frame = scored_trial(arms=3).assign(arm=lambda t: t.arm.map({0: "None given", 1: "Low nano", 2: "High"}))
    old, new = (analyze(each, control="None given", draws=20) for each in (frame, frame[frame.arm != "High"]))
    assert "The fit (High) is gone." in result_changes(old, new)
    said = result_changes(old, analyze(frame, control="None given", draws=20, seed=2))
    assert any(line.startswith("nie (Low nano) went from") for line in said)


def test_a_project_is_never_written_over_a_data_file(saved, tmp_path):
    with pytest.raises(InputError, match="must end in"):
        dpmed.load(saved).save(tmp_path / "trial.csv")


def test_loading_warns_if_the_source_has_changed(tmp_path):
    trial_t().to_csv(source := tmp_path / "trial.csv", index=False)
    analyze(source, draws=20).save(tmp_path / "p.dpmed")
    trial_t(active_events=(10, 49)).to_csv(source, index=False)
    with pytest.warns(UserWarning, match="as they were"):
        dpmed.load(tmp_path / "p.dpmed")


@pytest.mark.parametrize("member", ["variable1.npy", "rows.npy", "links.npy", "residuals.npy"])
def test_stored_arrays_that_no_analysis_could_give_are_refused(tmp_path, member):
    analyze(scored_trial(), covariates="age", draws=20).save(tmp_path / "p.dpmed")

    def change(manifest, members):
        name = next(each for each in members if each.endswith(member))
        np.save(stream := BytesIO(), np.load(BytesIO(members[name])).ravel()[:1] * 0 - 7)
        members[name] = stream.getvalue()
        manifest["sha256"][name] = hashlib.sha256(members[name]).hexdigest()

    with pytest.raises(InputError, match="do not belong"):
        open_project(rewritten(tmp_path / "p.dpmed", tmp_path / "changed.dpmed", change, reseal=True))
