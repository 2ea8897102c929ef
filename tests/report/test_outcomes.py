"""What is printed of a time to an event, a count and grades."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest

import dpmed
from dpmed import cli
from dpmed.report import figures, sensitivity_sentences, sentences, tables
from dpmed.report.contents import build_document
from dpmed.report.scripts import command_line
from tests.report.outcomes import COMPETING, COUNT, ORDINAL, TIME, followed_trial
from tests.report.readers import squeezed, text_of
from tests.report.test_bundle import needs_r, run_r, unpacked
from tests.trials import analyze


def numbers(table):
    return {row.cells[0].text: [number for cell in row.cells for number in cell.numbers] for row in table.rows}


def prose(result, *sections):
    return " ".join(getattr(block, "text", "") for block in build_document(result, sections).blocks())


def test_the_answer_names_its_horizon_threshold_and_units(timed, counted, graded):
    risk, time = (sentences.answer(timed.fit(), horizon=90, summary=summary) for summary in ("risk", "rmst"))
    assert ("raised the risk of “died” by day 90: the risk difference" in risk, "percentage points" in risk) == (
        True,
        True,
    )
    assert ("the mean time without “died” up to day 90" in time, " days (95%" in time) == (True, True)
    assert "the rate of “attacks” per unit of “years”" in sentences.answer(counted.fit())
    assert "the chance of “pain = Severe or above”" in sentences.answer(graded.fit(), threshold="Severe")


@pytest.mark.parametrize(
    "name", ["effects", "scales", "means", "links", "robustness", "sensitivity", "tipping_points", "summaries"]
)
def test_a_table_on_its_own_says_which_horizon_it_is_of(timed, name):
    table = getattr(tables, name)(timed, timed.fit().preview, horizon=77, summary="rmst")
    assert "up to day 77" in " ".join([table.title, *table.footnotes])


def test_a_figure_on_its_own_does_too(timed):
    assert figures.forest(timed, horizon=77).panels[0].x.label == "Risk difference by day 77 (percentage points)"


def test_delta_is_a_shift_in_the_restricted_mean(competing):
    assert "a mean “time without reason = Relapse up to day 123” higher by 2" in sensitivity_sentences.claim(
        competing.fit(), delta=2
    )


def test_each_threshold_has_the_effects_of_the_api(graded):
    table = tables.summaries(graded, threshold="Mild", chi=1.4)
    shown = numbers(table)
    assert list(shown) == ["Mean score", "Mild or above (%)", "Moderate or above (%)", "Severe or above (%)"]
    assert shown["Severe or above (%)"][-3:] == list(
        100 * graded.effects(threshold="Severe").loc["nie", ["mean", "lower", "upper"]]
    )
    assert shown["Mean score"][-3] == graded.effects().loc["nie", "mean"]
    assert "without the hidden risk ratio χ" in table.footnotes[-1]


def test_both_summaries_of_a_time_carry_the_horizon_and_the_confounding(competing):
    found = competing.summaries(confounding=0.2)
    expected = competing.effects(summary="risk", confounding=0.2).loc["nie", "estimate"]
    assert found.loc[("Risk by day 123", "nie"), "estimate"] == expected


def test_one_mean_has_no_summaries(counted):
    with pytest.raises(dpmed.InputError, match="only one mean"):
        tables.summaries(counted)


@pytest.mark.parametrize("missing", ["at_random", "complete_cases"])
def test_the_flow_tells_those_who_left_from_those_who_lack_a_mediator(missing):
    frame = followed_trial()
    frame.loc[::13, "m"] = np.nan
    shown = numbers(tables.flow(analyze(frame, **TIME, missing=missing, horizon=100, draws=20)))
    left, followed = frame.days <= 14, frame.m.notna() | (frame.days <= 14) | (missing == "at_random")
    expected = {
        "Left before the mediator's time, day 14": left,
        "Reached it, with the mediator seen": ~left & frame.m.notna(),
        "Reached it, with the mediator missing": ~left & frame.m.isna(),
        "Of those, by day 100": followed & (frame.died == 1) & (frame.days <= 100),
    }
    assert {label: shown[label] for label in expected} == {
        label: list(who.groupby(frame.arm).sum()) for label, who in expected.items()
    }


def test_the_observed_values_hold_the_follow_up(competing, counted):
    labels = [row[0] for result in (competing, counted) for row in tables.baseline(result).texts]
    assert {"With a competing event, n (%)", "days (time to an event or to censoring)", "years (exposure)"} <= {*labels}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "said", "unsaid"),
    [
        ("timed", ["Kaplan EL", "Royston P", "not the hazard ratio of a Cox", "Being censored"], ["competing one"]),
        ("competing", ["Aalen OO", "does not count as lost", "No value was missing"], ["Assumption 5", "χ is"]),
        ("counted", ["Rate ratios were formed", "VanderWeele TJ", "steady"], ["odds ratios", "Assumption 5"]),
        ("graded", ["McCullagh P", "3 for “Severe”", "Fisher scoring"], ["risk ratio", "Assumption 5"]),
    ],
)
def test_the_methods_are_true_of_the_family(request, case, said, unsaid):
    text = prose(request.getfixturevalue(case), "assumptions", "methods")
    assert [each for each in said if each not in text] == []
    assert [each for each in unsaid if each in text] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "kind", "measure"),
    [
        (COMPETING | {"horizon": 100, "scale": "hazard_ratio"}, "pdf", "the risk of “reason = Relapse” by day 100"),
        (COUNT, "xlsx", "the rate of “attacks” per unit of “years”"),
        (ORDINAL | {"threshold": "Moderate"}, "html", "the chance of “pain = Moderate or above”"),
    ],
)
def test_a_report_holds_several_arms_and_subgroups(tmp_path, settings, kind, measure):
    result = analyze(followed_trial(600, arms=3), **settings, control=0, subgroup="sex", draws=30)
    result.export(path := tmp_path / f"report.{kind}", sections=["participants", "effects", "assumption5"])
    assert squeezed(f"Effects are on {measure}.") in squeezed(text_of(path))


@pytest.mark.parametrize(
    ("settings", "compared"),
    [
        (COMPETING | {"summary": "rmst", "horizon": 99.5}, {"summary": "rmst", "horizon": 99.5}),
        (TIME | {"mediator_time": 0}, {"summary": "risk", "horizon": 110}),
        (COUNT | {"scale": "rate_ratio"}, {"measure": "Rate of attacks per unit of years"}),
        (ORDINAL | {"threshold": "Moderate"}, {"summary": "risk", "threshold": "Moderate"}),
    ],
)
def test_the_copied_command_repeats_the_analysis(tmp_path, capsys, settings, compared):
    followed_trial().to_csv(path := tmp_path / "t.csv", index=False)
    result = analyze(path, **settings, draws=20)
    words = shlex.split(command_line(result.spec, path, "posix"))[1:]
    assert cli.run([*words, "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["effects"]["nie"]["estimate"] == result.effects().loc["nie", "estimate"]
    assert compared.items() <= printed["compared"].items()
    assert cli.run(words) == 0
    assert squeezed(sentences.answer(result.fit())) in squeezed(capsys.readouterr().out)


def test_unrounded_files_name_the_horizon_that_each_is_of(competing, tmp_path):
    unpacked(competing, tmp_path, delta=1)
    effects, convergence, targets = (
        pd.read_csv(tmp_path / f"results/{name}.csv", index_col="effect")
        for name in ("effects", "convergence", "no_confounding")
    )
    assert list(effects.loc["nie", ["summary", "horizon"]]) == ["rmst", 123]
    assert list(convergence.loc["nie", ["summary", "horizon"]]) == ["risk", competing.family.usual_horizon]
    assert targets.loc["nie", "mean"] == pytest.approx(competing.effects().loc["nie", "mean"])


@pytest.mark.slow
@needs_r
@pytest.mark.parametrize(
    ("case", "settings"),
    [
        ("timed", {"horizon": 77}),
        ("competing", {}),
        ("counted", {}),
        ("graded", {}),
        ("graded", {"threshold": "Severe"}),
    ],
)
def test_r_agrees_and_notices_a_planted_error(request, tmp_path, case, settings):
    result = request.getfixturevalue(case).with_settings(**settings)
    unpacked(result, tmp_path)
    status, found = run_r(tmp_path)
    trial = result.fit().trial
    crude = pd.Series(trial.family.values(trial)).groupby(trial.arm).mean().diff()[1]
    assert (status, found["total_crude"]) == (0, pytest.approx(crude, rel=0.01))
    assert ("nie_from_draws" in found) == trial.family.has_curves
    coded = pd.read_csv(path := tmp_path / "data/coded_1.csv")
    coded.assign(mediator=coded["mediator"].to_numpy()[::-1]).to_csv(path, index=False)
    assert run_r(tmp_path)[0] == 1


def test_a_censoring_flag_reads_as_the_event():
    frame = followed_trial().assign(CNSR=lambda trial: 1 - trial.died)
    result = analyze(frame, **TIME | {"outcome": "CNSR"}, event=0, horizon=100, draws=20)
    assert "the risk of the event (CNSR = 0) by day 100" in tables.effects(result).title
    assert tables.flow(result).footnotes[-1].startswith("The event is “CNSR = 0”.")


def test_the_flow_counts_no_one_twice(timed):
    flow = timed.flow()
    assert flow.loc[["left_before_mediator", "both_seen", "mediator_missing"]].sum().equals(flow.loc["randomised"])
