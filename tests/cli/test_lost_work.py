"""Ctrl-C, files that cannot be written, and sources that changed."""

import errno
import json
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

import dpmed
from dpmed import cli
from dpmed.cli.session import Session
from dpmed.project import Analysis, Project, save_project
from tests.trials import analyze, trial_t

ANALYZE = ["analyze", "t.csv", "--treatment", "arm", "--mediator", "m", "--outcome", "y", "--seed", "1"]
QUICK = [*ANALYZE, "--draws", "20"]

# The second press lands where numba hands a kernel's value back to Python, which reports it as a SystemError.
PRESS_TWICE = """
import signal
from dpmed import cli, project
from dpmed.atomic import atomic_write
from dpmed.cli.session import Session

def report(self, fraction, doing):
    if doing.startswith("Sampling") and fraction > 0.05:
        signal.raise_signal(signal.SIGINT)

def save(result, path, source):
    with atomic_write(path):
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt as error:
            raise SystemError("returned a result with an exception set") from error

Session._report, project.save_result = report, save
cli.main()
"""


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trial_t().to_csv("t.csv", index=False)

    def run(*arguments):
        status = cli.run([*arguments, "--json"])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, printed=json.loads(out) if out else None, err=err)

    return run


@pytest.fixture
def press_when(monkeypatch):
    def arrange(applies):
        presses = [signal.SIGINT]

        def report(self, fraction, doing):
            if presses and applies(fraction, doing):
                signal.raise_signal(presses.pop())

        monkeypatch.setattr(Session, "_report", report)

    return arrange


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def test_a_stopped_run_replaces_no_file_and_is_saved_only_under_a_new_name(run, press_when):
    run(*QUICK, "--save", "p.dpmed", "--export", "e.csv")
    finished = files()
    for project in ("p.dpmed", "new.dpmed"):
        assert files() == finished
        press_when(lambda fraction, doing: doing.startswith("Sampling") and fraction > 0.05)
        stopped = run(*ANALYZE, "--draws", "20000", "--save", project, "--export", "e.csv", "--show", "checks")
        assert (stopped.status, stopped.printed["complete"]) == (130, False)
        assert "e.csv was not written" in stopped.err
        assert ("is left as it was" in stopped.err) == (project == "p.dpmed")
    assert not dpmed.load("new.dpmed").complete


def test_ctrl_c_during_an_export_keeps_the_finished_results(run, press_when):
    press_when(lambda fraction, doing: doing == "Checking the fit")
    stopped = run(*QUICK, "--export", "r.html", "--save", "p.dpmed")
    assert (stopped.status, stopped.printed["complete"]) == (130, True)
    assert set(files()) == {"t.csv", "p.dpmed"}


@pytest.mark.slow
def test_a_second_ctrl_c_leaves_at_once_with_no_traceback_and_no_draft(run):
    command = [sys.executable, "-c", PRESS_TWICE, *ANALYZE, "--draws", "20000", "--save", "p.dpmed"]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert (ended.returncode, ended.stderr, set(files())) == (130, "", {"t.csv"})


@pytest.mark.parametrize("flag", [("--export", "r.docx"), ("--save", "r.dpmed")])
@pytest.mark.parametrize("obstacle", [Path.mkdir, lambda path: path.touch(0o444)], ids=["folder", "read-only"])
def test_a_target_that_cannot_be_written_is_refused_before_sampling(run, monkeypatch, flag, obstacle):
    obstacle(Path(flag[1]))
    before = files()
    monkeypatch.setattr("dpmed.cli.session.Run", None)
    refused = run(*QUICK, *flag)
    assert (refused.status, files()) == (2, before)
    assert f"{flag[1]} could not be written" in refused.err


def test_a_spec_of_data_from_no_file_is_refused_before_sampling(run, monkeypatch):
    analyze(trial_t(), draws=20).save("p.dpmed")
    monkeypatch.setattr("dpmed.cli.session.Run", None)
    assert "came from none" in run("rerun", "p.dpmed", "--save", "spec.json").err


@pytest.mark.parametrize("failing", ["p.dpmed", "a.csv"])
def test_a_failed_write_costs_neither_the_results_nor_the_other_files(run, monkeypatch, failing):
    rename = Path.replace

    def fill_the_disk(draft, target):
        if target.name == failing:
            raise OSError(errno.ENOSPC, "No space left")
        rename(draft, target)

    monkeypatch.setattr(Path, "replace", fill_the_disk)
    ended = run(*QUICK, "--save", "p.dpmed", "--export", "a.csv", "b.csv")
    assert (ended.status, set(files())) == (2, {"t.csv", "p.dpmed", "a.csv", "b.csv"} - {failing})
    assert ended.printed["complete"]
    assert f"{failing} could not be written" in ended.err


def test_the_results_are_printed_even_if_an_export_crashes(run, monkeypatch, capsys):
    monkeypatch.setattr("dpmed.report.export.export_result", None)
    with pytest.raises(TypeError):
        run(*QUICK, "--export", "a.csv")
    assert "effects" in json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda path: trial_t((10, 49)).to_csv(path, index=False), "t.csv has changed"),
        (lambda path: path.write_text(""), "t.csv can no longer be read"),
        (Path.unlink, "t.csv is no longer there"),
    ],
    ids=["edited", "emptied", "deleted"],
)
def test_a_rerun_says_what_became_of_the_source(run, change, said):
    run(*QUICK, "--save", "p.dpmed")
    change(Path("t.csv"))
    source, used, effects = run("rerun", "p.dpmed").printed["changes"]
    assert said in source
    assert "data saved in the project" in used
    assert effects == "The effects are unchanged."


def test_a_source_is_judged_by_its_cells_and_so_needs_no_digest(run):
    result = analyze("t.csv", draws=20)
    save_project(Project((Analysis("Not run", result.spec, replace(result.plan.table, digests={})),)), "p.dpmed")
    trial_t().to_csv("t.csv", index=False, lineterminator="\r\n")
    assert "changes" not in run("rerun", "p.dpmed").printed
    trial_t((10, 49)).to_csv("t.csv", index=False)
    assert "t.csv has changed" in run("rerun", "p.dpmed").printed["changes"][0]


def test_a_rerun_notices_a_change_in_a_long_table_of_the_recipe(run):
    frame = trial_t().rename_axis("USUBJID").reset_index()
    frame.drop(columns="m").to_csv("t.csv", index=False)
    frame[["USUBJID", "m"]].to_csv("long.csv", index=False)
    run(*QUICK, "--build", '{"measures": [{"name": "m", "file": "long.csv", "value": "m"}]}', "--save", "p.dpmed")
    frame[["USUBJID", "m"]][1:].to_csv("long.csv", index=False)
    assert run("rerun", "p.dpmed").printed["changes"][0].startswith("long.csv has changed")
