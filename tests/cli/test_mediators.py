import shlex

import pytest

import dpmed
from dpmed.report.scripts import command_line
from tests.analysis.mediators import LINEAR, linear_trial

FLAGS = [
    "--treatment",
    "z",
    "--mediator",
    "m1",
    "m2",
    "--outcome",
    "y",
    "--covariates",
    "x2",
    "--seed",
    "1",
    "--chains",
    "2",
    "--draws",
    "50",
]


@pytest.fixture
def analyze(run):
    frame = linear_trial(200)
    frame.assign(visit=frame.y + frame.m2**2, y=frame.y.mask(frame.index % 9 == 0)).to_csv("t.csv", index=False)
    return lambda *flags, **expected: run("analyze", "t.csv", *flags, **expected)


def test_the_flags_and_the_copied_command_give_the_apis_numbers(analyze):
    settings = {"paths": "ordered", "auxiliary": "visit", "moderator": "x1", "fixed_at": (-0.5, -1), "confounded": "m2"}
    settings |= {"confounding": 0.2, "scale": "standardised", "covariates": "x2", "seed": 1, "chains": 2, "draws": 50}
    result = dpmed.analyze("t.csv", **LINEAR | settings)
    flags = "--paths ordered --auxiliary visit --moderator x1 --fixed-at -0.5 -1 --confounded m2 --confounding 0.2"
    printed = analyze(*FLAGS, *flags.split(), "--scale", "standardised", "--json")
    assert printed == analyze(*shlex.split(command_line(result.spec, "t.csv", "posix"))[3:], "--json")
    assert printed["fixed_at"] == {"m1": {"value": "-0.5"}, "m2": {"value": "-1"}}
    value, moderation = str(result.moderation().index[0][0]), result.moderation().iloc[0]
    for found, expected in [
        (printed["paths"]["m2"], result.paths().loc["m2"]),
        (printed["path_differences"]["m2"]["m1"], result.path_differences().iloc[0]),
        (printed["mediator_links"]["m2"]["m1"], result.mediator_links().loc["m2", "m1"]),
        (printed["controlled"]["cde"], result.controlled().loc["cde"]),
        (printed["moderation"][value]["total"], moderation),
        (printed["moderation_change"]["by_first_link"], result.moderation_change().loc["by_first_link"]),
    ]:
        assert found["estimate"] == expected["estimate"]


def test_the_tables_that_apply_are_printed_and_delta_is_refused_with_a_way_forward(analyze):
    printed = analyze(*FLAGS, "--moderator", "x1", "--show", "all")
    for words in ("Through m2", "m2 − m1", "four-way split", "at values of “x1”", "change along “x1”", "Confounded"):
        assert words in printed
    assert "Tipping δ" not in printed
    assert "--paths separate" in analyze(*FLAGS, "--show", "sensitivity", status=2)
