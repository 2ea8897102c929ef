"""A result and a plan print themselves."""

from html.parser import HTMLParser
from pathlib import Path

import pytest

import dpmed
from dpmed.report import sentences, tables
from tests.trials import analyze, scored_trial

AWKWARD = "<img src=x> [bold]$a$ \x1b[2J&amp;"
QUICKLY = {"draws": 20, "warmup": 20, "threads": 1}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def both_ways(printed):
    assert str(printed) == repr(printed)
    return [" ".join(text.split()) for text in (repr(printed), Page(printed._repr_html_()).text)]


def test_a_result_gives_the_answer_the_missing_the_warnings_and_the_effects_with_no_refit():
    frame = scored_trial().assign(name=lambda rows: [f"Person{row}" for row in rows.index])
    result = analyze(frame.assign(y=frame.y.mask(frame.index % 8 == 0)), arm_labels={0: "Usual"}, **QUICKLY)
    indirect = next(row for row in tables.headline(result).texts if "NIE" in row[0])
    for text in both_ways(result):
        assert sentences.answer(result.fits[0]) in text
        assert "30 of 120" in text
        assert f"Warning: {result.warnings[0]}" in text
        assert " ".join(indirect) in text
        assert "Person" not in text
    assert result.summary() == repr(result)
    assert not result.fits[0].refits


def test_users_text_stays_text():
    result = analyze(
        scored_trial(arms=3), control=0, labels={"m": AWKWARD}, arm_labels={1: AWKWARD}, title=AWKWARD, **QUICKLY
    )
    for text in both_ways(result):
        assert text.count(AWKWARD.replace(" \x1b", " ")) > 2
        assert "\x1b" not in text
    assert "img" not in Page(result._repr_html_()).tags


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parents[1] / "project/fixtures").glob("*.dpmed")), ids=lambda path: path.stem
)
@pytest.mark.filterwarnings("ignore:.*This result is of the data as they were")
def test_every_kept_project_prints(path):
    result = dpmed.load(path)
    assert all(sentences.answer(result.whole_fits[0]) in text for text in both_ways(result))


def test_a_plan_gives_its_power():
    plan = dpmed.plan_trial(effect_on_mediator=0.5, effect_on_outcome=0.3, sizes=[60], replicates=20, seed=1, threads=1)
    for text in both_ways(plan):
        assert f"has a power of {plan.power().loc[60, 'power']:.0%}" in text
    assert both_ways(dpmed.Planned(protocol=plan.protocol)) == ["This plan has not been simulated."] * 2
