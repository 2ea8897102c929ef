"""Reports of several mediators, an unordered one, a moderator and fixed mediators."""

import numpy as np
import pandas as pd
import pytest

from dpmed import InputError
from dpmed.report import path_sentences, tables
from dpmed.report.contents import build_document, sections_for
from tests.analysis.mediators import BRIEFLY, LINEAR, fitted, linear_trial
from tests.report.readers import csv_rows, text_of
from tests.report.test_bundle import needs_r, run_r, unpacked
from tests.report.test_outcomes import prose
from tests.report.test_tables import numbers_by_label
from tests.trials import analyze

SHOWN = ["estimate", "lower", "upper", "probability_above"]


def of_linear(frame=None, **settings):
    return analyze(linear_trial(600) if frame is None else frame, **LINEAR | BRIEFLY | settings)


@pytest.fixture(scope="module")
def parallel():
    """Listed against the alphabet, in which the model holds them. m2 is inert."""
    return of_linear(mediator=["m2", "m1"])


@pytest.fixture(scope="module")
def ordered():
    return of_linear(paths="ordered")


@pytest.fixture(scope="module")
def moderated():
    """The treatment moves m1 only where x1 is above 0, and m1's effect is the same throughout."""
    frame = linear_trial(1500)
    moved = frame.z * (1.2 * frame.x1.clip(lower=0) - 0.6)
    return of_linear(frame.assign(m1=frame.m1 + moved, y=frame.y + 0.4 * moved), mediator="m1", moderator="x1")


def test_each_mediators_numbers_stand_beside_its_own_name(parallel):
    paths, links, robustness = parallel.paths(), parallel.links(), parallel.robustness()
    for name in ("m1", "m2"):
        assert numbers_by_label(tables.paths_table(parallel))[f"Through {name}"] == list(paths.loc[name, SHOWN])
        second = links.loc[(name, "mediator_to_outcome"), SHOWN]
        assert numbers_by_label(tables.links(parallel))[f"{name} → outcome"] == list(second)
        rhat = parallel.convergence().at[name, "rhat"]
        assert numbers_by_label(tables.convergence(parallel))[f"Through {name}"][0] == rhat
    inert, real = tables.robustness(parallel).rows
    assert real.cells[1].value == robustness.at[("m1", "path"), "estimate"]
    assert [inert.cells[at].text for at in (0, 1, -1)] == ["m2", "unclear", "—"]
    apart = numbers_by_label(tables.path_differences_table(parallel))["m1 − m2"][0]
    assert apart == pytest.approx(paths.at["m1", "estimate"] - paths.at["m2", "estimate"])


def test_the_sentence_credits_the_real_mediator_and_not_the_inert_one(parallel):
    carried, rest, compared = path_sentences.paths_sentence(parallel.fit()).split(". ")
    assert carried.endswith("through “m1”")
    assert rest.endswith("through “m2”, which could be nil")
    assert compared == "The two clearly differ."


def test_an_order_says_what_it_claims():
    assert "“a” may affect “b” but not the reverse" in path_sentences.order_claim(["a", "b"], "ordered")
    assert "“b” → “a” → “c”" in path_sentences.order_claim(["b", "a", "c"], "ordered")
    assert path_sentences.order_claim(["a", "b"], "parallel").startswith("No order")
    assert path_sentences.order_claim(["a"], "ordered") == ""


@pytest.mark.slow
def test_a_report_tells_its_own_method_and_announces_nothing_that_does_not_apply(parallel, ordered):
    in_parallel, in_order = (prose(result, *sections_for(result)) for result in (parallel, ordered))
    for words in ("Vansteelandt S, Daniel RM (2017)", "No order is claimed"):
        assert (words in in_parallel, words in in_order) == (True, False)
    for words in ("Avin C, Shpitser I", "“m1” may affect “m2”"):
        assert (words in in_parallel, words in in_order) == (False, True)
    for said in (in_parallel, in_order):
        assert "Assumption 5" not in said
        assert "spike-and-slab" in said
        assert [words for words in ("copula", "do not add up", "differences were formed") if words in said] == []
    names = [table.name for table in build_document(ordered).tables]
    assert len(names) == len(set(names))
    assert {"paths", "path_differences", "mediator_links", "controlled", "robustness"} <= set(names)
    slope = numbers_by_label(tables.mediator_links_table(ordered))["m1 → m2"]
    assert slope[1] < 0.5 < slope[2]


def test_assumption_5_is_offered_only_for_one_mediator(binary):
    assert "assumption5" in sections_for(binary)
    assert "assumption5" not in sections_for(fitted("parallel"))
    with pytest.raises(InputError, match="about one mediator"):
        tables.tipping_points(fitted("parallel"))


def test_only_what_rests_on_a_value_beyond_the_data_is_marked(parallel):
    usual, beyond = (tables.controlled_table(parallel, at=at) for at in (None, {"m1": 7, "m2": 0}))
    assert "†" not in str([usual.texts, usual.footnotes])
    assert [row[0].endswith("†") for row in beyond.texts] == [True, True, False, False, False]
    assert "“m2” at 0 and “m1” at 7" in beyond.footnotes[0]
    *parts, total = (row.cells[2].value for row in beyond.rows)
    assert sum(parts) == pytest.approx(total)
    assert "“m1” is at or about 7" in path_sentences.controlled_sentence(parallel.fit(), [0, 7])


def test_standardised_effects_are_means_in_a_stated_unit(parallel):
    table, frame = tables.paths_table(parallel, scale="standardised"), linear_trial(600)
    unit = np.sqrt(frame.groupby("z").y.var().mean())
    assert numbers_by_label(table)["Through m1"][0] == pytest.approx(parallel.paths().at["m1", "estimate"] / unit)
    assert table.header[-1] == "Probability of increase"
    for words in ("Posterior means", f"SDs of “y” ({unit:.3g})", "add up"):
        assert words in " ".join(table.footnotes)


def test_the_moderators_sentence_names_the_link_that_changes(moderated):
    said = path_sentences.moderation_sentence(moderated.fit())
    assert "is above zero from" in said
    assert "holds zero elsewhere" in said
    assert "carried by the treatment's effect on “m1”." in said
    table = tables.moderation_table(moderated, at=[1, 4.9])
    assert table.rows[0].cells[3].numbers == tuple(moderated.moderation([1, 4.9]).loc[(1, "nie"), SHOWN[:3]])
    assert [row[0] for row in table.texts] == ["1", "4.9 †"]


def test_the_links_parts_are_not_shown_among_ratios():
    result = fitted("curved_moderator")
    rows = [len(tables.moderation_change_table(result, scale=scale).rows) for scale in ("difference", "odds_ratio")]
    assert rows == [6, 4]


def test_an_unordered_mediator_among_separate_ones_has_no_delta():
    frame = linear_trial(300).assign(
        m2=lambda t: pd.cut(t.m2, [-9, 0, 1, 9], labels=["bus", "car", "walk"]).astype(str)
    )
    result = of_linear(frame, paths="separate", mediator=["m2", "m1"], categorical="m2", draws=50)
    document = build_document(result, ["effects", "sensitivity"])
    found = {table.name: table for table in document.tables}
    assert [row.cells[0].text for row in found["tipping_points"].rows if row.kind == "heading"] == ["Through m1"]
    assert ["m2 = car → outcome", "Mean difference for “car” against “bus”"] in [
        row[:2] for row in found["links"].texts
    ]


def test_single_exports_hold_each_mediator_or_the_one_that_is_named(parallel, tmp_path):
    parallel.export(tmp_path / "effects.csv")
    found = pd.read_csv(tmp_path / "effects.csv", index_col=["effect", "mediator"])["estimate"]
    assert found["path", "m1"] == pytest.approx(parallel.paths().at["m1", "estimate"])
    assert found["nie", "m2 + m1"] == pytest.approx(found[["path", "dependence"]].sum())
    parallel.export(tmp_path / "paths.csv", table="paths")
    assert [row[0] for row in csv_rows(tmp_path / "paths.csv")[1:3]] == ["Through m2", "Through m1"]
    parallel.export(tmp_path / "one.pdf", figure="histogram", mediator="m1")
    assert [name in text_of(tmp_path / "one.pdf") for name in ("m1", "m2")] == [True, False]
    with pytest.raises(InputError, match="analysed together"):
        parallel.export(tmp_path / "one.csv", table="paths", mediator="m1")


@pytest.mark.slow
@needs_r
@pytest.mark.parametrize("case", ["parallel", "ordered"])
def test_r_reaches_each_mediators_effect_and_notices_if_they_are_swapped(request, case, tmp_path):
    unpacked(result := request.getfixturevalue(case), tmp_path)
    status, found = run_r(tmp_path)
    assert status == 0
    assert found[f"path{1 + result.spec.mediator.index('m2')}"] == pytest.approx(0, abs=0.05)
    coded = pd.read_csv(path := tmp_path / "data/coded_1.csv")
    coded.assign(mediator1=coded.mediator2, mediator2=coded.mediator1).to_csv(path, index=False)
    assert run_r(tmp_path)[0] == 1
