import json
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import dpmed
from dpmed import InputError
from dpmed.data.table import Table
from dpmed.project import Analysis, Project, open_project, save_project
from dpmed.project.contents import FORMAT_VERSION, MANIFEST
from dpmed.project.spec_file import open_spec, save_spec
from tests.trials import analyze, scored_trial, trial_t

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("projects") / "trial.dpmed"
    analyze(trial_t(), draws=20).save(path)
    return path


def rewritten(source, target, change):
    with ZipFile(source) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members.pop(MANIFEST))
    change(manifest, members)
    with ZipFile(target, "w") as archive:
        for name, contents in (members | {MANIFEST: json.dumps(manifest)}).items():
            archive.writestr(name, contents)
    return target


@pytest.mark.parametrize("settings", [{"preset": "published"}, {"covariates": ["age", "sex"], "subgroup": "sex"}])
def test_a_result_reopens_to_the_same_numbers_with_no_refit(settings, tmp_path, monkeypatch):
    frame = scored_trial(arms=3).assign(day=pd.Timestamp("2020-01-02"), note="=SUM(A1)")
    frame.loc[::9, "y"] = np.nan
    table = Table(frame, "é.sav", {"m": "Days"}, {"arm": {0.0: "Placebo"}, "sex": {"F": "Female"}}, ("A step.",))
    result = analyze(table, control="Placebo", draws=30, chi=(1, 2), **settings)
    result.save(tmp_path / "trial.dpmed")
    monkeypatch.setattr("dpmed.models.driver.chain_maker", None)
    opened = dpmed.load(tmp_path / "trial.dpmed")
    for name in ("effects", "assumption5", "flow", "convergence"):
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
        assert analysis.result.effects()["estimate"].to_dict() == pytest.approx(expected[analysis.name], abs=1e-5)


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
        open_project(rewritten(saved, tmp_path / "changed.dpmed", change))


def test_damage_gives_the_same_numbers_or_a_refusal(saved, tmp_path):
    rng, whole, path = np.random.default_rng(0), saved.read_bytes(), tmp_path / "damaged.dpmed"
    expected, refused = dpmed.load(saved).effects(diagnostics=False), 0
    for trial in range(150):
        damaged = bytearray(whole)
        damaged[-rng.integers(1, 800 if trial % 2 else len(whole))] ^= 1 << rng.integers(8)
        path.write_bytes(damaged if trial % 10 else whole[: rng.integers(len(whole))])
        try:
            pd.testing.assert_frame_equal(dpmed.load(path).effects(diagnostics=False), expected)
        except InputError:
            refused += 1
    assert refused > 50


def places(node):
    """Every (container, key) in a JSON document."""
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def scramble(document, rng):
    node, key = (spots := list(places(document)))[rng.integers(len(spots))]
    node[key] = [None, -1, 1e308, "", "x", [], [1, 2], {}, True][rng.integers(9)]


def test_a_scrambled_manifest_or_spec_never_crashes(saved, tmp_path):
    rng, refused = np.random.default_rng(0), 0
    save_spec(dpmed.load(saved).spec, tmp_path / "t.csv", tmp_path / "spec.json")
    for _ in range(150):
        spec = json.loads((tmp_path / "spec.json").read_text())
        scramble(spec, rng)
        (tmp_path / "odd.json").write_text(json.dumps(spec))
        project = rewritten(saved, tmp_path / "odd.dpmed", lambda manifest, members: scramble(manifest, rng))
        for opener, path in ((open_spec, tmp_path / "odd.json"), (open_project, project)):
            try:
                opener(path)
            except InputError:
                refused += 1
    assert refused > 100


def test_a_project_is_never_written_over_a_data_file(saved, tmp_path):
    with pytest.raises(InputError, match="must end in"):
        dpmed.load(saved).save(tmp_path / "trial.csv")
