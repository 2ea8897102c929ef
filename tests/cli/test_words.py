"""The user's own words at the command line, and in the scripts that repeat an analysis."""

import ast
import shlex

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import dpmed
from dpmed import Spec, cli
from dpmed.report.scripts import command_line, python_script
from tests.trials import scored_trial

WORDS = ["--labels", "m=Score = sum", "y=Cured", "--arm-labels", "1=Low", "--units", "m=points", "--better", "higher"]
ROLES = ["--treatment", "arm", "--control", "0", "--mediator", "m", "--outcome", "y", "--seed", "1", "--draws", "40"]
PIECES = [*"a=,{}[]\"'\\$`-; \né’", "--", "-h", "--help", "--json", "none", "null", '["a"]', '{"a":"b"}']
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join).filter(str.strip).map(str.strip)
BY_NAME = st.dictionaries(TEXTS, TEXTS, max_size=2)


@pytest.fixture
def run(run):
    scored_trial(arms=3).to_csv("t.csv", index=False)
    return run


def test_words_are_printed_and_saved_while_json_keeps_the_datas_names(run):
    printed = run("analyze", "t.csv", *ROLES, *WORDS, "--title", "My trial", "--save", "spec.json")
    assert printed.startswith("My trial")
    assert all(words in printed for words in ("Score = sum", "Cured", "Low (N = 80)", "benefit"))
    found = run("rerun", "spec.json", "--json", "--authors", "A. One", "B. Two")
    assert (list(found["effects"]), list(found["column_types"])) == (["1", "2"], ["m", "y"])
    assert found["arms"]["active"] == ["1", "2"]
    assert (found["spec"]["labels"]["m"], found["spec"]["authors"]) == ("Score = sum", ["A. One", "B. Two"])
    assert "no column called “mm”" in run("analyze", "t.csv", *ROLES, "--labels", "mm=Score", status=2)
    assert "holds no result" in run("rerun", "spec.json", "--no-refit", status=2)


def test_a_saved_result_is_exported_in_other_words_with_no_sampling(run, monkeypatch, tmp_path):
    first = run("analyze", "t.csv", *ROLES, *WORDS, "--labels", "age=Age", "--save", "p.dpmed", "--json")
    monkeypatch.delattr("dpmed.cli.session.Run")
    changes = ["--labels", "m=Adherence", "age=", "--export", "e.csv", "--table", "effects", "--save", "q.dpmed"]
    again = run("rerun", "p.dpmed", "--no-refit", *changes, "--json")
    assert again["effects"] == first["effects"]
    assert "Low" in (tmp_path / "e.csv").read_text("utf-8")
    assert dpmed.load("q.dpmed").spec.labels == {"m": "Adherence", "y": "Cured"}
    ratios = run("rerun", "p.dpmed", "--no-refit", "--scale", "risk_ratio", "--json")["effects"]["1"]["nie"]
    assert ratios["estimate"] == dpmed.load("p.dpmed").effects(scale="risk_ratio").loc[("1", "nie"), "estimate"]
    assert "need a refit" in run("rerun", "p.dpmed", "--no-refit", "--data", "t.csv", status=2)
    assert "never" in run("rerun", "p.dpmed", "--no-refit", "--export", "t.csv", status=2)


def test_the_style_is_checked_before_sampling_and_then_followed(run, monkeypatch, tmp_path):
    run("example", "--draws", "20", "--seed", "1", "--save", "p.dpmed", "--style", "brief", "--export", "brief.html")
    page = (tmp_path / "brief.html").read_text("utf-8")
    assert "Methods" in page
    assert "Reporting guidelines" not in page
    monkeypatch.delattr("dpmed.cli.session.Run")
    assert "brief" in run("rerun", "p.dpmed", "--style", "short", "--export", "r.docx", status=2)
    assert "only one style" in run("analyze", "t.csv", *ROLES, "--style", "brief", "--export", "r.zip", status=2)
    assert "no file to write" in run("example", "--style", "brief", status=2)


def test_censoring_is_among_the_missing_outcomes_that_can_tip_a_result(run):
    run("example", "heart_failure", "--draws", "20", "--warmup", "20", "--seed", "1", "--save", "p.dpmed")
    shown = ["rerun", "p.dpmed", "--no-refit", "--show", "missing_tipping_points"]
    expected = dpmed.load("p.dpmed").censoring_tipping_points()
    assert list(run(*shown, "--json")["censoring_tipping_points"]) == list(expected.index.unique(0))
    assert "censored people" in run(*shown)


def test_plain_words_are_copied_as_one_would_type_them():
    spec = Spec.checked({"pool": {"Drug": ["Low dose", "High"]}, "labels": {"m": "Pain score"}})
    line = "dpmed analyze t.csv --pool 'Drug=Low dose,High' --labels 'm=Pain score'"
    assert command_line(spec, "t.csv", "posix") == line
    assert command_line(spec, "t.csv", "powershell") == line.replace("t.csv", "'t.csv'")


@pytest.mark.slow
@settings(max_examples=60, deadline=None)
@given(
    st.fixed_dictionaries(
        {"title": TEXTS, "authors": st.lists(TEXTS, max_size=2), "labels": BY_NAME, "units": BY_NAME}
        | {"pool": st.dictionaries(TEXTS, st.lists(TEXTS, min_size=2, max_size=2), max_size=2)}
        | {"figures": st.fixed_dictionaries({"forest": st.fixed_dictionaries({"title": TEXTS})})}
    )
)
@example({"title": "none", "authors": ['["a"]'], "labels": {"{a": "b"}, "units": {"a=b": "c"}})
@example({"title": "--help", "authors": ["a", "-h", "--"], "labels": {"-a": "b", "c": "d"}, "arm_labels": {-1: "null"}})
def test_copied_scripts_and_commands_keep_any_text(words):
    spec = Spec.checked(words)
    call = ast.parse(python_script(spec, "t.csv")).body[1].value
    assert Spec.checked({each.arg: ast.literal_eval(each.value) for each in call.keywords}) == spec
    typed = shlex.split(command_line(spec, "t.csv", "posix"))
    _, parsed, _ = cli.app.parse_args(typed[1:], exit_on_error=False)
    assert Spec.checked({name: value for name, value in parsed.arguments.items() if name != "file"}) == spec
