"""The user's own words reach every sentence with no refit, and move no number."""

import numpy as np
import pytest

import dpmed
from dpmed.report import sentences, tables
from dpmed.report.contents import build_document
from tests.report.readers import texts
from tests.trials import analyze, scored_trial

WORDS = {
    "labels": {"M": "Sessions", "amount": "Weight lost", "age": "Age at entry"},
    "arm_labels": {0: "Leaflet", 1: "Coaching"},
    "units": {"amount": "kg", "m": "visits"},
}


def test_words_reach_the_whole_report_and_leave_the_draws_and_the_indexes(numeric):
    worded = numeric.with_settings(**WORDS)
    assert worded.fit().sampled is numeric.fit().sampled
    assert worded.effects().equals(numeric.effects())
    assert worded.overlap().equals(numeric.overlap())
    assert "Coaching raised mean “Weight lost”: the mean difference was" in sentences.answer(worded.fit())
    assert ("kg (95%" in sentences.answer(worded.fit()), "rise of 1 visit in" in sentences.links(worded.fit())) == (
        True,
        True,
    )
    whole = " ".join(texts(build_document(worded)))
    assert [old for old in ("“m”", "“amount”", "“age”", "“Active”", "under Control") if old in whole] == []
    plain = worded.with_settings(labels=None, arm_labels=None, units=None)
    assert sentences.answer(plain.fit()) == sentences.answer(numeric.fit())


def test_words_given_first_or_later_or_saved_say_the_same(tmp_path):
    given = {"outcome": "amount", "covariates": "age", "draws": 20}
    first, later = analyze(scored_trial(), **given, **WORDS), analyze(scored_trial(), **given).with_settings(**WORDS)
    later.save(tmp_path / "p.dpmed")
    opened = dpmed.load(tmp_path / "p.dpmed")
    assert sentences.answer(first.fit()) == sentences.answer(later.fit()) == sentences.answer(opened.fit())
    assert "“amount”" in sentences.answer(opened.with_settings(labels={}).fit())


@pytest.mark.parametrize("scale", ["difference", "odds_ratio"])
def test_benefit_is_on_the_side_that_the_user_names(binary, scale):
    higher, lower = (binary.with_settings(better=side, scale=scale) for side in ("higher", "lower"))
    above = binary.effects().at["nie", "probability_above"]
    found = [each.effects().at["nie", "probability_of_benefit"] for each in (higher, lower)]
    assert found == pytest.approx([above, 1 - above])
    table = tables.effects(lower)
    assert (table.header[3], table.rows[2].cells[3].value) == ("Probability of benefit", found[1])
    assert np.isnan(lower.effects().at["proportion_mediated", "probability_of_benefit"])
    assert "probability_of_benefit" not in binary.effects()
    assert "probability_of_benefit" not in lower.links()


def test_a_later_event_is_a_lower_risk_and_a_longer_mean(timed):
    later = timed.with_settings(better="later", units={"days": "weeks"})
    risk, time = (later.effects(summary=each).loc["total"] for each in ("risk", "rmst"))
    assert risk["estimate"] > 0 > time["estimate"]
    assert max(risk["probability_of_benefit"], time["probability_of_benefit"]) < 0.1
    assert "weeks (95%" in sentences.answer(later.fit(), summary="rmst")


@pytest.mark.parametrize(
    ("words", "field"),
    [
        ({"labels": {"nothing": "x"}}, "labels"),
        ({"units": {"nothing": "x"}}, "units"),
        ({"arm_labels": {7: "x"}}, "arm_labels"),
        ({"arm_labels": {0: "x", 1: "x"}}, "arm_labels"),
        ({"arm_labels": {0: "1"}}, "arm_labels"),
        ({"better": "higher"}, "better"),  # of the risk, or of the time?
    ],
)
def test_words_that_could_mislead_are_refused(timed, words, field):
    with pytest.raises(dpmed.InputError) as refused:
        timed.with_settings(**words)
    assert refused.value.field == field


@pytest.mark.parametrize("scale", ["difference", "risk_ratio"])
def test_the_answer_and_the_table_show_the_same_numbers(binary, scale):
    result = binary.with_settings(scale=scale)
    for _, estimate, interval, _ in tables.effects(result).texts[:3]:
        assert (f" {estimate} " in sentences.answer(result.fit()), interval in sentences.answer(result.fit())) == (
            True,
            True,
        )
