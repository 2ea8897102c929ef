"""Each check passes here, and fails on a planted fault. The whole self-test runs on the built wheel, in .ci/run."""

import json
import re
import shutil

import platformdirs
import pytest

from dpmed.analysis.plan import make_plan
from dpmed.cli import run
from dpmed.data.read.formats import FORMATS
from dpmed.models import MODELS
from dpmed.outcomes import FAMILIES
from dpmed.selftest import checks, files
from dpmed.selftest.estimates import ANALYSES, EXPECTED, compare_estimates, estimates, fit
from dpmed.selftest.stored import STORED, Mismatch


@pytest.fixture(scope="module")
def result():
    return fit(next(iter(ANALYSES)))


@pytest.mark.slow
@pytest.mark.parametrize("analysis", ANALYSES)
def test_the_stored_values_are_current_and_notice_a_small_shift(analysis):
    """If a model was meant to change, or a family is new, run packaging/remake_selftest.py."""
    found = estimates(fit(analysis, seed=2024))
    assert list(found.index) == list(json.loads(EXPECTED.read_bytes())[analysis])
    assert compare_estimates(analysis, found).startswith("All ")
    with pytest.raises(Mismatch, match="1 of"):
        compare_estimates(analysis, found + found["nie sd"] / 3 * (found.index == "nie mean"))
    with pytest.raises(Mismatch, match="1 of"):
        compare_estimates(analysis, found.drop("nde sd"))


def test_every_family_model_and_likelihood_is_checked():
    plans = [make_plan(*example()) for example in ANALYSES.values()]
    assert {plan.family.name for plan in plans} == set(FAMILIES)
    assert {plan.spec.model for plan in plans} >= set(MODELS)
    scored = {plan.family.scored_by for plan in plans if not plan.family.is_latent_in(plan.comparisons[0].trial)}
    assert scored == {family.scored_by for family in FAMILIES.values()}


@pytest.mark.parametrize("kind", FORMATS, ids=lambda kind: kind.name)
def test_each_format_has_a_sample_that_reads_exactly(kind, tmp_path):
    assert kind.extensions[0] in files.read_samples(kind, tmp_path)


def test_a_missing_sample_or_an_inexact_zero_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "STORED", tmp_path)
    with pytest.raises(Mismatch, match="missing"):
        files.read_samples(FORMATS[0], tmp_path)
    sample = shutil.copy(STORED / "sample.csv", tmp_path / "sample.csv")
    sample.write_bytes(sample.read_bytes().replace(b",0.0,", b",5.4e-79,", 1))
    with pytest.raises(Mismatch, match="read wrongly"):
        files.read_samples(FORMATS[0], tmp_path)


@pytest.mark.parametrize("kind", ["pdf", "html"])
def test_an_empty_report_fails(result, kind, tmp_path, monkeypatch):
    monkeypatch.setattr(type(result), "export", lambda _, path: path.touch())
    with pytest.raises(Mismatch):
        files.write_exports(result, [tmp_path / f"report.{kind}"])


@pytest.mark.slow
def test_a_window_that_cannot_show_the_project_fails(tmp_path, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    with pytest.raises(Mismatch, match="result was not shown"):
        checks.open_window(tmp_path / "absent.dpmed")


def test_a_failure_is_recorded_and_the_rest_still_run(tmp_path, monkeypatch):
    monkeypatch.setattr(checks, "all_checks", lambda _: {"Broken": lambda: 1 / 0, "Sound": lambda: "χ is fine"})
    assert run(["self-test", "--record", str(tmp_path / "record.txt")]) == 1
    record = (tmp_path / "record.txt").read_text("utf-8")
    for part in ("FAIL  Broken", "ZeroDivisionError", "pass  Sound\n      χ is fine", "FAILED 1 of 2 checks: Broken."):
        assert part in record
    assert "numba==" in record


def test_a_check_is_announced_before_it_runs(tmp_path, monkeypatch, capsys):
    printed = []
    monkeypatch.setattr(checks, "all_checks", lambda _: {"Slow": lambda: printed.append(capsys.readouterr().out) or ""})
    assert run(["self-test", "--record", str(tmp_path / "record.txt")]) == 0
    assert printed[0].endswith("Slow (1 of 1)\n")
    assert "(1 of 1)" not in (tmp_path / "record.txt").read_text("utf-8")


def test_the_record_is_dated_by_default(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(checks, "all_checks", lambda _: {"Sound": lambda: "fine"})
    monkeypatch.setattr(platformdirs, "user_state_path", lambda *_, **__: tmp_path)
    assert run(["self-test"]) == 0
    (record,) = (tmp_path / "self-tests").iterdir()
    assert re.fullmatch(r"dpmed-self-test-\d{4}-\d\d-\d\d-\d{6}\.txt", record.name)
    assert "PASSED all 1" in record.read_text("utf-8")
    assert capsys.readouterr().out.endswith(f"The record is in {record.resolve()}\n")


@pytest.mark.parametrize("name", ["trial.csv", "absent/record.txt"])
def test_a_bad_place_for_the_record_is_refused_at_once(tmp_path, name, capsys):
    assert run(["self-test", "--record", str(tmp_path / name)]) == 2
    assert "--record" in capsys.readouterr().err
