from dataclasses import replace

import numpy as np
import pytest

from dpmed import InputError
from dpmed.analysis.plan import NOT_ADDITIVE
from dpmed.report import tables
from dpmed.report.choices import TABLES
from tests.trials import analyze, trial_t

# The tests of their own kinds of analysis have these.
NEEDING_MORE = (
    "censoring_tipping_points",
    "summaries",
    "clusters",
    "paths",
    "path_differences",
    "mediator_links",
    "moderation",
    "moderation_change",
)


def numbers_by_label(table):
    return {row.cells[0].text: [n for cell in row.cells[1:] for n in cell.numbers] for row in table.rows}


def test_the_command_line_knows_every_table():
    assert set(TABLES) == set(tables.BUILDERS)


@pytest.mark.parametrize("name", [name for name in TABLES if name not in NEEDING_MORE])
def test_every_table_names_the_arms_and_carries_the_warnings(several, name):
    table = tables.BUILDERS[name](replace(several, out_of_date=True), several.whole_fits[0])
    assert table.arms == "Arm 1 (N = 120) against Control (N = 120)"
    assert "Out of date" in table.warnings[0]
    assert any("Unfit to report" in warning for warning in table.warnings)
    for shape in (table, table.flat()):
        assert {len(row.cells) for row in shape.rows} == {len(shape.columns)}


@pytest.mark.parametrize("scale", ["difference", "odds_ratio"])
def test_cells_keep_the_results_own_numbers(binary, scale):
    shown, found = numbers_by_label(tables.effects(binary, scale=scale, chi=1.3)), binary.effects(scale=scale, chi=1.3)
    limits = found.loc["nie", ["estimate", "lower", "upper"]] * (100 if scale == "difference" else 1)
    assert shown["Indirect effect (NIE)"] == [*limits, found.at["nie", "probability_above"]]


def test_the_grid_puts_each_value_in_its_place(binary):
    table = tables.sensitivity(binary, effects=["nie"], chi=[0.5, 2], epsilon=[3], rho=[0.1, 0.8])
    assert table.header[1:3] == ["ρ = 0.1", "ρ = 0.8"]
    expected = 100 * binary.effects(chi=2, epsilon=3, rho=0.8).loc["nie", ["estimate", "lower", "upper"]]
    assert table.rows[2].cells[2].numbers == pytest.approx(tuple(expected))


def test_several_fits_share_a_table_whose_notes_are_true_of_all(several):
    table = tables.effects(several, chi=1.3)
    assert [row.cells[0].text for row in table.rows if row.kind == "heading"] == [
        f"Arm {arm}, through {mediator}" for arm in (1, 2) for mediator in ("m", "other")
    ]
    assert NOT_ADDITIVE in table.footnotes
    assert "ε = 0.5 SD of the mediator" in table.footnotes[1]


@pytest.mark.parametrize("draws", [None, 20])
def test_a_proportion_that_misleads_is_not_shown(draws):
    row = tables.effects(analyze(trial_t(active_events=(4, 28)), draws=draws)).texts[3]
    assert row[:3] == ["Proportion mediated", "not interpretable", ""]


def test_baseline_values_are_those_of_the_data(numeric):
    frame, table = numeric.plan.table.frame, tables.baseline(numeric)
    ages = frame.loc[frame["arm"] == 1, "age"]
    assert table.texts[0][0] == "age"
    assert table.rows[1].cells[2].numbers == pytest.approx((ages.mean(), ages.std()))
    assert table.rows[3].cells[2].value == np.isnan(ages).sum()


@pytest.mark.parametrize("name", ["subgroups", "missing_tipping_points"])
def test_a_table_that_does_not_apply_says_why(binary, name):
    with pytest.raises(InputError, match=r"no subgroups|No outcome is missing"):
        getattr(tables, name)(binary)


def test_a_chosen_population_is_not_called_everyone_randomised():
    frame = trial_t().assign(USUBJID=lambda t: t.index, PPROTFL=lambda t: np.where(t.index % 10, "Y", "N"))
    result = analyze(frame, build={"population": [{"column": "PPROTFL", "values": "Y"}]}, draws=20)
    assert numbers_by_label(tables.flow(result))["Randomised, and in the population"] == [90, 90]
    for table in (tables.flow(result), tables.baseline(result)):
        assert "does not count 20 rows" in " ".join(table.footnotes)
