"""A time to an event is built from ADTTE or from dates, and its mediator's time is proposed in its own unit."""

import numpy as np
import pandas as pd
import pytest

from dpmed import InputError, Spec, cli
from dpmed.data.load import load_table
from tests.data.build.study import DAYS, MEDIATOR, RECIPE, START, SURVIVAL, adsl, adtte, advs, save_study

DATES = {"start": "STARTDT", "end": "ADT"}


@pytest.fixture
def build(tmp_path):
    def build(times=None, records=None, subjects=None, **rule):
        (adtte() if times is None else times).to_csv(tmp_path / "adtte.csv", index=False)
        recipe = RECIPE | {"measures": [MEDIATOR, SURVIVAL | {"time_to_event": rule}]}
        return load_table(save_study(tmp_path, subjects, records), Spec.checked({"build": recipe}))

    return build


def statuses(table):
    return " ".join(table.frame["os_status"].fillna("-").str[:3])


def test_adtte_gives_a_time_and_a_status_in_which_any_cnsr_above_0_is_censored(build):
    table = build()
    assert (table.frame["os"].tolist(), statuses(table)) == (DAYS[:7], "Eve Cen Cen Eve Eve Cen Eve")
    assert (table.labels["os"], table.warnings) == ("Overall survival (days)", ())
    assert table.labels["os_status"] == "Overall survival"
    assert "where CNSR is 0, and censored at any other value: 4 events and 3 censored" in table.steps[-1]


def test_a_description_gives_competing_events_whatever_their_flag(build):
    table = build(reason="EVNTDESC", competing=["Transplant", "Accident"])
    assert statuses(table) == "Eve Cen Com Eve Com Cen Eve"


def test_another_status_needs_its_events_and_keeps_its_blanks(build):
    times = adtte().rename(columns={"CNSR": "censor"})
    with pytest.raises(InputError, match="Say which are events"):
        build(times, status="censor")
    table = build(times.assign(censor=times.censor.mask(times.index == 0)), status="censor", events=[1, 2])
    assert statuses(table) == "- Eve Eve Cen Cen Eve Cen"


@pytest.mark.parametrize("first_day", [0, 1])
def test_dates_count_by_the_stated_convention(build, first_day):
    times = adtte().drop(columns=["AVAL", "STARTDT"])
    subjects = adsl().assign(RANDDTC=[f"{START:%Y-%m-%d}T23:30"] * 7 + ["2020"])  # text, and whole where it counts
    table = build(times, subjects=subjects, start="RANDDTC", end="ADT", first_day=first_day)
    assert table.frame["os"].tolist() == [days - 1 + first_day for days in DAYS[:7]]
    assert ("ADT − RANDDTC + 1" in table.steps[-2]) == bool(first_day)


@pytest.mark.parametrize(
    ("column", "cell", "rule", "cause"),
    [
        ("ADT", "2019-12-31", DATES, "“ADT”, is before the start, “STARTDT”, in row 4 of adtte.csv"),
        ("ADT", "03/04/2020", DATES, "not a whole date in row 4"),
        ("ADT", "2020-03", DATES, "not a whole date in row 4"),
        ("CNSR", "-99", {}, "neither 0 nor a whole number above it in row 4"),
    ],
)
def test_a_faulty_record_is_named(build, column, cell, rule, cause):
    times = adtte().astype("str")
    times.loc[2, column] = cell
    with pytest.raises(InputError, match=cause):
        build(times, **rule)


@pytest.mark.parametrize("form", ["%d%b%Y", "%d-%b-%Y", "%Y/%m/%d"])
def test_dates_may_be_written_in_any_form_that_is_not_ambiguous(build, form):
    assert build(adtte().assign(ADT=adtte().ADT.dt.strftime(form)), **DATES).frame["os"].tolist() == DAYS[:7]


def test_someone_with_no_record_has_no_time_and_no_status(build):
    table = build(adtte().drop(index=6))
    assert table.frame[["os", "os_status"]].isna().to_numpy().nonzero()[0].tolist() == [6, 6]
    assert "missing for 1 person" in table.warnings[0]


def visits(**columns):
    records = advs()
    records = records.assign(ADY=7 * records.AVISITN + 1 + 3 * (records.USUBJID == "003"))
    return records.assign(ADT=START + pd.to_timedelta(records.ADY - 1, unit="D")).assign(**columns)


UNDATED = adtte().drop(columns=["STARTDT", "ADT"])
LATE_DOSE = visits(ADY=lambda records: records.ADY - 10, AWHI=70)


def test_those_measured_after_the_usual_time_are_counted_and_so_are_those_after_their_event(build):
    """Of the two who came late, one had died since day 57, and one was censored."""
    days = {"004": 130, "003": 95}
    records = visits().drop(columns="ADT")
    records["ADY"] = records.USUBJID.map(days).where(records.AVISITN == 8).fillna(records.ADY)
    times = adtte().assign(AVALU="DAYS").drop(columns=["STARTDT", "ADT"])
    timing = build(times, records).timing("os", ["m"])
    assert (timing.latest, timing.usual, timing.later, timing.after_event) == (130, 57, 2, 1)
    assert build(times, advs()).timing("os", ["m"]).later is None


@pytest.mark.parametrize(
    ("times", "records", "expected"),
    [
        (adtte(), advs(), (56, "day", "name")),
        (adtte(), visits(), (60, "day", "ADY")),
        (adtte(), visits(AWHI=70), (70, "day", "AWHI")),
        (adtte(), visits(AWHI=70, AWU="HOURS"), (60, "day", "ADY")),
        (adtte(), advs().assign(AWTARGET=57), (57, "day", "AWTARGET")),
        (adtte(), LATE_DOSE, (60, "day", "ADT")),
        (adtte().assign(AVAL=lambda times: times.AVAL - 1), visits(), (59, "day", "ADY")),
        (adtte().assign(AVAL=lambda times: (times.AVAL / 30.4375).round(2)), visits(), (1.972, "month", "ADY")),
        (UNDATED.assign(AVALU="WEEKS"), advs(), (8, "week", "name")),
        (UNDATED.assign(PARAM="Survival (years)"), advs(), (0.154, "year", "name")),
        (UNDATED, visits(), None),
        (UNDATED.assign(PARAM="Death by week 24"), visits(), None),
        (UNDATED.assign(PARAM="Death within 2 years"), visits(), None),
        (adtte().assign(AVAL=lambda times: times.AVAL / 2, PARAM="Survival (days)"), visits(), None),
    ],
)
def test_the_mediators_time_is_proposed_in_the_unit_of_follow_up_or_not_at_all(build, times, records, expected):
    timing = build(times, records).timing("os", ["m"])
    assert (timing and (timing.latest, timing.unit)) == (expected and expected[:2])
    assert not timing or expected[2] in timing.basis


def test_the_command_line_shows_the_events_and_the_proposal(build, tmp_path, capsys):
    build()
    recipe = Spec.checked({"build": RECIPE | {"measures": [MEDIATOR, SURVIVAL]}}).build
    assert cli.run(["table", str(tmp_path / "adsl.csv"), "--build", recipe.model_dump_json()]) == 0
    said = capsys.readouterr().out
    assert "Events" in said
    assert "--mediator-time is 56 (days)" in said


def test_a_time_to_an_event_is_no_mediator():
    with pytest.raises(InputError, match="can only be the outcome"):
        Spec.checked({"build": {"measures": [SURVIVAL | {"role": "mediator"}]}})


def test_a_long_adtte_may_be_the_main_file(tmp_path):
    adtte().to_csv(tmp_path / "adtte.csv", index=False)
    table = load_table(tmp_path / "adtte.csv", Spec.checked({"build": {"measures": [SURVIVAL | {"file": None}]}}))
    np.testing.assert_array_equal(table.frame["os"], DAYS)
