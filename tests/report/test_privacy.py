"""No report shows a value of a recipe that picks out one person."""

from dataclasses import replace

import pandas as pd
import pytest

import dpmed
from dpmed.data.load import load_table
from dpmed.report.contents import build_document
from tests.report.readers import squeezed, text_of
from tests.trials import analyze, scored_trial


def trial():
    frame = scored_trial(people=120)
    return frame.assign(
        USUBJID=[f"ST-01-{7100 + row}" for row in frame.index],
        MRN=[f"H{550100 + row}" for row in frame.index],
        chart=880100 + frame.index,
        born=["1931-07-19", "1931-07-19", *(f"1960-{row}" for row in frame.index[2:])],
        job=["Astronaut", *["Nurse", "Clerk", "Driver"] * 40][:120],
        age=[18, 107, *frame.age[2:]],
    )


def condition(column, test, *values):
    return {"column": column, "test": test, "values": values}


def said(result):
    """All the prose on the data, and the reasons for leaving people out."""
    return " ".join([*result.plan.table.steps, *result.plan.table.excluded["reason"]])


@pytest.fixture(scope="module")
def by_ids():
    population = [condition("USUBJID", "is_not", "ST-01-7105"), condition("MRN", "is_not", "H550120", "H550121")]
    return analyze(trial(), build={"population": [*population, condition("job", "is_not", "Clerk")]}, draws=20)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["docx", "pdf", "html", "xlsx"])
def test_no_format_names_those_left_out_even_from_a_reopened_project(by_ids, tmp_path, kind):
    by_ids.save(tmp_path / "p.dpmed")
    dpmed.load(tmp_path / "p.dpmed").export(path := tmp_path / f"report.{kind}")
    text = squeezed(text_of(path))
    assert [each for each in ("ST-01-7105", "H550120", "H550121") if each in text] == []
    for kept in ("MRN is not one of 2 listed", "job is not “Clerk”"):
        assert squeezed(kept) in text


@pytest.mark.parametrize(
    ("column", "test", "value", "shown"),
    [
        ("chart", "is_not", "880107", False),
        ("chart", "below", "880200", False),
        ("job", "is_not", "Astronaut", False),
        ("born", "is_not", "1931-07-19", False),  # twins, in a column that tells nearly everyone apart
        ("age", "below", "107", False),
        ("age", "at_least", "18", True),
        ("job", "is_not", "Nurse", True),
    ],
)
def test_a_value_is_judged_by_who_holds_it(column, test, value, shown):
    text = said(analyze(trial(), build={"population": [condition(column, test, value)]}, draws=20))
    assert (value in text) == shown


def test_many_records_of_one_person_are_still_one_person():
    frame = pd.concat(trial().assign(AVISIT=visit, AVAL=lambda t: t.m) for visit in ("Week 4", "Week 8"))
    where = [condition("job", "is_not", "Astronaut"), condition("job", "is_not", "Clerk")]
    recipe = {"measures": [{"name": "score", "visits": "Week 4", "where": where}]}
    text = said(analyze(frame.reset_index(drop=True), build=recipe, mediator="score", draws=20))
    assert ("Astronaut" in text, text.count("Clerk")) == (False, 1)


def test_an_older_table_keeps_only_the_values_that_its_people_share():
    from dpmed.data.build.privacy import steps_to_report

    spec = dpmed.Spec(build={"population": [condition("MRN", "is_not", "H550120"), condition("sex", "is", "F")]})
    step = "The population is those for whom MRN is not “H550120” and sex is “F”."
    older = replace(load_table(trial(), spec), steps=(step,), shared_conditions=None)
    assert steps_to_report(older, spec.build) == [step.replace("“H550120”", "one of 1 listed")]


def test_a_category_that_one_person_has_is_not_named():
    result = analyze(trial(), covariates="job", draws=20)
    written = str([table.texts for table in build_document(result, ["participants"]).tables])
    assert ("Nurse" in written, "Astronaut" in written) == (True, False)


def test_the_steps_that_an_earlier_version_stored_are_withheld_too(by_ids):
    stored = "Kept people for whom MRN is not “H550120” or “H550121”."
    table = replace(by_ids.plan.table, steps=(stored,), shared_conditions=None)
    earlier = replace(by_ids, plan=replace(by_ids.plan, table=table))
    assert "H55012" not in " ".join(block.text for block in build_document(earlier, ["methods"]).blocks())
