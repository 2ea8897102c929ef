import json
import runpy
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import dpmed
from dpmed.report.scripts import command_line, python_script
from tests.trials import analyze, from_counts, scored_trial, trial_t

ROLES = ["--treatment", "arm", "--mediator", "m", "--outcome", "y", "--seed", "1"]


def estimates(printed):
    return {name: row["estimate"] for name, row in printed["effects"].items()}


def test_command_line_saved_spec_and_api_give_identical_numbers(run):
    expected = analyze(trial_t(), chi=1.3, rho=(-0.2, 0.7)).effects()["estimate"].to_dict()
    flags = [*ROLES, "--chi", "1.3", "--rho", "-0.2:0.7", "--json"]
    assert estimates(run("analyze", "t.csv", *flags, "--save", "spec.json")) == expected
    assert estimates(run("rerun", "spec.json", "--json")) == expected


def test_the_readable_output_has_every_table(run):
    frame = scored_trial().rename(columns={"m": "[bold]m"})
    frame.assign(y=frame.y.mask(frame.index % 9 == 0)).to_csv("t.csv", index=False)
    roles = [word.replace("m", "[bold]m") if word == "m" else word for word in ROLES]
    printed = run("analyze", "t.csv", *roles, "--subgroup", "sex", "--draws", "50", "--show", "all")
    for words in ("Indirect effect", "between people", "[bold]m", "Conventional", "Unfit to report", "by “sex”"):
        assert words in printed


def test_json_holds_the_grid_and_nulls_what_is_withheld(run):
    grid = run("analyze", "t.csv", *ROLES, "--json", "--grid-chi", "1", "2", "--grid-rho", "-0.5")["sensitivity"]
    assert {(row["chi"], row["rho"]) for row in grid} == {(1, -0.5), (2, -0.5)}
    from_counts([(0, 0, 50, 10), (1, 1, 50, 25)]).to_csv("t.csv", index=False)
    nie = run("analyze", "t.csv", *ROLES, "--json")["effects"]["nie"]
    assert (nie["mean"], nie["flag"]) == (None, "withheld")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["analyze", "absent.csv", *ROLES], "absent.csv"),
        (["analyze", "t.csv", *ROLES[2:]], "--treatment"),
        (["analyze", "t.csv", *ROLES, "--k-range", "5", "2"], "empty"),
        (["analyze", "t.csv", *ROLES, "--draws", "many"], "'many'"),
        (["analyze", "t.csv", *ROLES, "--wrong"], "--wrong"),
        (["analyze", "t.csv", *ROLES, "--export", "t.csv"], "never changed"),
        (["analyze", "t.csv", *ROLES, "--save", "absent/p.dpmed"], "no folder"),
        (["analyze", "t.csv", *ROLES, "--export", "report.doc"], "End the name in"),
        (["analyze", "t.csv", *ROLES, "--threads", "-1"], "1 or more"),
        (["analyze", "t.csv", *ROLES, "--grid-rho", "2"], "--grid-rho"),
        (["analyze", "t.csv", *ROLES, "--grid-delta", "1", "2", "3"], "δ is for a numeric outcome"),
        (["example", "--copy-to", "t.csv"], "already holds other data"),
        (["rerun", "t.csv"], "not a dpmed project"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(run, arguments, cause):
    assert cause in run(*arguments, status=2)


def test_a_rerun_lists_what_changed(run):
    run("analyze", "t.csv", *ROLES, "--json", "--save", "p.dpmed")
    assert run("rerun", "p.dpmed", "--json")["changes"] == ["The data are unchanged.", "The effects are unchanged."]
    trial_t(active_events=(10, 49)).to_csv("corrected.csv", index=False)
    changes = run("rerun", "p.dpmed", "--data", "corrected.csv", "--json")["changes"]
    assert changes[0] == "“y” changed in 1 row: 111."
    assert changes[1].startswith("total went from")


def test_a_rerun_on_corrected_data_never_writes_over_the_original(run):
    run("analyze", "t.csv", *ROLES, "--draws", "20", "--json", "--save", "p.dpmed")
    trial_t().to_csv("corrected.csv", index=False)
    assert "never changed" in run("rerun", "p.dpmed", "--data", "corrected.csv", "--export", "t.csv", status=2)


def test_a_figure_of_one_fit_among_several_is_chosen_before_sampling(run, tmp_path, monkeypatch):
    scored_trial(arms=3).to_csv("t.csv", index=False)
    command = [
        "analyze",
        "t.csv",
        *ROLES,
        "--control",
        "0",
        "--draws",
        "20",
        "--figure",
        "diagram",
        "--export",
        "d.svg",
    ]
    run(*command, "--of-active", "2", "--json")
    assert "Arm 2" in (tmp_path / "d.svg").read_text(encoding="utf-8")
    monkeypatch.setattr("dpmed.cli.session.Run", None)
    assert "--of-active" in run(*command, status=2)
    assert "out of “m”" in run(*command, "--of-active", "1", "--of-mediator", "other", status=2)


def test_a_name_cannot_drive_the_terminal(run):
    scored_trial().assign(arm=lambda t: t.arm.map({0: "A", 1: "\x1b[2JB"})).to_parquet("t.parquet")
    assert "\x1b" not in run("analyze", "t.parquet", *ROLES, "--control", "A", "--draws", "20")
    assert "\x1b" not in run("analyze", "t.parquet", *ROLES, status=2)


def test_a_recipe_is_copied_with_the_command_and_its_files_are_protected(run, tmp_path):
    frame = trial_t().assign(USUBJID=lambda t: [f"P{row}" for row in t.index], AVISIT="Week 4")
    frame[["USUBJID", "arm", "y"]].to_csv("people.csv", index=False)
    frame.assign(AVAL=frame.m)[["USUBJID", "AVISIT", "AVAL"]].to_csv("visits.csv", index=False)
    (tmp_path / "recipe.json").write_text('{"measures": [{"name": "m", "file": "visits.csv", "visits": ["Week 4"]}]}')
    command = ["analyze", "people.csv", "--build", "recipe.json", *ROLES, "--draws", "20"]
    for flags in (["--save", "recipe.json"], ["--export", "visits.csv"]):
        assert "never changed" in run(*command, *flags, status=2)
    printed = run(*command, "--json", "--save", "p.dpmed")
    opened = dpmed.load("p.dpmed")
    assert [path.name for path in opened.plan.table.files] == ["people.csv", "visits.csv"]
    copied = shlex.split(command_line(opened.spec, "people.csv", "posix"))[1:]
    assert estimates(run(*copied, "--json")) == estimates(printed)


def test_interrupting_keeps_the_draws_and_says_so(run, monkeypatch):
    def interrupt(self, fraction, doing):
        if doing.startswith("Sampling") and fraction > 0.05:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr("dpmed.cli.session.Session._report", interrupt)
    printed = run("analyze", "t.csv", *ROLES, "--draws", "20000", "--json", status=130)
    assert (printed["complete"], printed["effects"]["nie"]["flag"]) == (False, "unfit")


def test_copied_script_and_command_repeat_the_analysis(run, tmp_path):
    odd = 'it\'s "$(x)" `y` é日本'
    frame = scored_trial().rename(columns={"m": odd, "age": "-age"}).assign(arm=lambda t: 2 * t.arm - 1)
    frame.to_csv("my trial.csv", index=False)
    settings = {"mediator": odd, "control": -1, "covariates": ["sex", "-age"], "bounds": (-5, 20), "draws": 20}
    result = analyze("my trial.csv", **settings, rho=(-0.5, 0.5), chi=1.2, missing_shift=(-1, 0), shared_base=False)
    expected = result.effects()["estimate"].to_dict()
    (tmp_path / "again.py").write_text(python_script(result.spec, "my trial.csv"), encoding="utf-8")
    assert runpy.run_path("again.py")["result"].effects()["estimate"].to_dict() == expected
    printed = run(*shlex.split(command_line(result.spec, "my trial.csv", "posix"))[1:], "--json")
    assert dpmed.Spec.checked(printed["spec"]) == result.spec
    assert estimates(printed) == expected
    assert r'''"it''s \"$(x)\" `y` é日本"''' in command_line(result.spec, "t.csv", "powershell")


def test_the_example_runs_as_a_program_and_prints_only_json(tmp_path):
    command = [sys.executable, "-m", "dpmed", "example", "--json"]
    printed = json.loads(subprocess.run(command, capture_output=True, check=True, cwd=tmp_path).stdout)
    assert printed["converged"]
    assert "simulated" in printed["notes"][0]


def test_a_figures_look_is_given_as_json_and_repeated_by_the_scripts(run):
    look = '{"forest": {"title": "Our effects", "width": "one_column", "colours": {"direct": "navy"}}}'
    run("analyze", "t.csv", *ROLES, "--figures", look, "--export", "f.svg", "--figure", "forest", "--save", "t.dpmed")
    drawn = Path("f.svg").read_text(encoding="utf-8")
    assert "Our effects" in drawn
    assert "#000080" in drawn
    run(*shlex.split(command_line(dpmed.load("t.dpmed").spec, "t.csv", "posix"))[1:], "--save", "again.dpmed")
    assert dpmed.load("again.dpmed").spec.figures == dpmed.load("t.dpmed").spec.figures
