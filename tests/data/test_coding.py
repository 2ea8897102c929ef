"""Bad input is refused before any sampling, with its cause, and nothing is dropped or recoded silently."""

import numpy as np
import pandas as pd
import pytest

from dpmed import InputError
from dpmed.data.lattice import MOST_CELLS, observed_lattice
from dpmed.data.suggest import suggest_roles
from dpmed.data.table import Table
from dpmed.example import EXAMPLE_SPEC, example_table
from tests.trials import plan, scored_trial


def with_cell(column, value, row=7):
    frame = scored_trial()
    frame[column] = frame[column].astype(object if isinstance(value, str) else float)
    frame.loc[row - 1, column] = value
    return frame


TRIAL = scored_trial()
REFUSED = [
    (TRIAL, {"mediator": "agee"}, "mediator", "no column called “agee”.*“age”"),
    (TRIAL, {"outcome": None}, "outcome", "No column is chosen"),
    (TRIAL, {"covariates": "m"}, "covariates", "chosen twice"),
    (TRIAL.assign(arm="Drug"), {}, "treatment", "only one arm, “Drug”"),
    (TRIAL.assign(arm=TRIAL.arm + 1), {}, "control", "“1” and “2”"),
    (TRIAL, {"control": "Placebo"}, "control", "no value “Placebo”"),
    (TRIAL, {"active": 0}, "active", "both the control"),
    (with_cell("arm", 7), {"control": 0}, "treatment", "Arm “7” has 1 person.*row 7"),
    (with_cell("y", 9), {}, "outcome_type", "“9” in row 7"),
    (with_cell("y", 9), {"outcome_type": "binary"}, "outcome", "“9” in row 7"),
    (with_cell("y", "maybe"), {"event": 1}, "outcome", "“maybe” in row 7"),
    (TRIAL.assign(y=TRIAL.y + 1), {}, "event", "which is the event"),
    (TRIAL.assign(y=0), {}, "outcome", "“0” for everyone"),
    (with_cell("m", "<5"), {}, "mediator", "text among its numbers: “<5” in row 7"),
    (with_cell("m", np.inf), {}, "mediator", "infinite.*row 7"),
    (with_cell("amount", "lost"), {"outcome": "amount"}, "outcome", "“lost” in row 7"),
    (with_cell("age", ">89"), {"covariates": "age"}, "covariates", "“>89” in row 7"),
    (with_cell("m", 400), {"bounds": (0, 350)}, "bounds", "400 in row 7"),
    (with_cell("m", 2.5), {"kernel": "poisson"}, "kernel", "2.5 in row 7"),
    (with_cell("m", 1e6), {"kernel": "poisson"}, "bounds", "at most 2,000 apart"),
    (TRIAL.assign(m=3), {}, "mediator", "“3” for everyone"),
    (TRIAL.assign(m=np.nan), {}, "mediator", "is empty"),
    (TRIAL.assign(m=pd.Timestamp("2020-01-01")), {}, "mediator", "dates"),
    (TRIAL.assign(m=np.resize(["a", "b", "c"], len(TRIAL))), {}, "mediator_order", "no order"),
    (TRIAL.assign(SITEID=TRIAL.index % 5), {"covariates": "SITEID"}, "categorical", "named like a code"),
    (TRIAL.assign(who=[f"P{row}" for row in TRIAL.index]), {"covariates": "who"}, "covariates", "240 categories"),
    (TRIAL.assign(USUBJID=np.maximum(TRIAL.index, 1)), {}, "build", "239 values.*rows 1 and 2"),
    (TRIAL.assign(id=TRIAL.index // 3), {}, "build", "80 values of “id”.*rows 1, 2.*take it as it is"),
    (TRIAL.assign(record_id=TRIAL.index, pat_no=TRIAL.index % 120, site=1), {}, "build", "120 values of “pat_no”"),
    (TRIAL.assign(subject=TRIAL.index % 120, week=TRIAL.index // 120), {}, "build", "differ in “week”"),
    (TRIAL.assign(subject=TRIAL.index // 2, week=TRIAL.index % 2), {}, "cluster", "120 values of “subject”.*crossover"),
    (TRIAL.assign(c=np.where(TRIAL.age > 50, "Y", None)), {"covariates": "c"}, "covariates", "only “Y”, and"),
    (TRIAL.assign(c=TRIAL.arm.map({0: "a", 1: "b"})), {"covariates": "c"}, "covariates", "tells the arms apart"),
    (TRIAL.assign(y=TRIAL.amount + 1e8), {}, "outcome", "Subtract a constant"),
    (TRIAL.assign(y=TRIAL.amount.where(TRIAL.sex == "F", 0)), {"subgroup": "sex"}, "subgroup", "0 for everyone"),
    (TRIAL, {"mediator": ["m", "other"], "mediator_order": ["lo", "hi"]}, "mediator_order", "No mediator has"),
    (TRIAL, {"subgroup": "age"}, "subgroup", "levels"),
    (TRIAL.assign(sex=TRIAL.arm), {"subgroup": "sex"}, "subgroup", "0 people"),
    (TRIAL, {"k_range": (5, 2)}, "k_range", "empty"),
    (TRIAL, {"base": (1.5, 1, 1, 1, 1)}, "base", "between 0 and 1"),
    (TRIAL, {"chi": np.inf}, "chi", "χ"),
    (TRIAL, {"rho": -1}, "rho", "above −1"),
    (TRIAL, {"draws": 0}, "draws", "cannot be 0"),
    (TRIAL, {"mediater": "m"}, "mediater", "no setting"),
    (TRIAL, {"model": "dp", "covariates": "age"}, "model", "there are covariates"),
    (TRIAL, {"preset": "published", "outcome": "amount"}, "preset", "outcome is numeric"),
    (TRIAL, {"outcome": "amount", "chi": 2}, "chi", "Use δ"),
    (TRIAL, {"outcome": "amount", "scale": "odds_ratio"}, "scale", "binary outcome"),
    (TRIAL, {"outcome": "amount", "missing": "no_event"}, "missing", "binary"),
    (TRIAL, {"delta": 1}, "delta", "Use χ"),
]


@pytest.mark.parametrize(("frame", "settings", "field", "cause"), REFUSED, ids=[row[3] for row in REFUSED])
def test_bad_input_names_its_cause_and_its_setting(frame, settings, field, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        plan(frame, **settings)
    assert refusal.value.field == field


def test_rows_left_out_and_cells_recoded_are_disclosed():
    frame = scored_trial(arms=3).assign(arm=lambda t: np.array(["Placebo", "Low", "High"])[t.arm], ward=1)
    frame.loc[0, "arm"], frame.loc[3, "arm"], frame.loc[2, "sex"] = None, " PLACEBO", None
    made = plan(frame, control="placebo", active="High", subgroup="sex", covariates="ward", model="regression")
    assert made.comparisons[0].trial.arm_names == ("Placebo", "High")
    assert made.comparisons[0].trial.arm_sizes == (79, 80)
    notes = " ".join(made.notes)
    for disclosure in ("is blank: 1 row", "80 people in “Low”", "in no subgroup", "letter case", "“ward”"):
        assert disclosure in notes


def test_what_a_numeric_outcome_cannot_have_is_not_announced():
    assert plan(TRIAL, outcome="amount").notes == ()


def test_column_types_are_listed():
    frame = TRIAL.assign(site=TRIAL.index // 2 % 4, zone=np.resize(["01", "001", "02"], len(TRIAL)), score=TRIAL.m % 4)
    made = plan(
        frame, outcome="score", outcome_type="numeric", covariates=["age", "sex", "site", "zone"], categorical="site"
    )
    assert made.column_types()["type"].to_dict() == {
        "m": "numeric",
        "score": "numeric",
        "age": "numeric",
        "sex": "categorical: F and M",
        "site": "categorical: 0, 1, 2 and 3",
        "zone": "categorical: 001, 01 and 02",
    }


def test_value_labels_name_the_levels_and_can_be_used_to_choose_them():
    labels = {"arm": {0.0: "Placebo", 1.0: "Drug"}, "y": {0: "Alive", 1: "Dead"}}
    trial = plan(Table(TRIAL, value_labels=labels), control="Drug", event="alive").comparisons[0].trial
    assert trial.arm_names == ("Drug", "Placebo")
    assert trial.outcome.values.tolist() == (1 - TRIAL.y).tolist()


def test_labels_make_a_covariate_categorical_only_if_every_value_has_one():
    frame = TRIAL.assign(stage=TRIAL.index % 3)
    table = Table(frame, value_labels={"age": {50: "Fifty"}, "stage": {0: "I", 1: "II", 2: "III"}})
    with pytest.raises(InputError, match="“age” has labels for only some"):
        plan(table, covariates="age")
    covariates = plan(table, covariates=["age", "stage"], numeric="age").comparisons[0].trial.covariates
    assert [each.levels for each in covariates] == [None, ("I", "II", "III")]


@pytest.mark.parametrize("label", ["Unknown", "Not assessed", "NA", "Refused to answer", "Don't know/Refused"])
def test_a_code_that_is_labelled_unknown_is_never_an_amount(label):
    with pytest.raises(InputError, match=f"999, which is labelled “{label}”, in row 7"):
        plan(Table(with_cell("m", 999).rename(index=lambda row: row + 1), value_labels={"m": {999: label}}))


def test_the_checksum_changes_with_labels_and_order():
    orders = (pd.Categorical(TRIAL.sex, list(order), ordered=True) for order in ("FM", "MF"))
    tables = [Table(TRIAL.assign(sex=sex)) for sex in orders]
    tables += [Table(TRIAL, value_labels={"arm": {code: "Placebo", 1 - code: "Drug"}}) for code in (0, 1)]
    assert len({table.checksum for table in tables}) == 4


@pytest.mark.parametrize(
    "columns",
    [
        {"SUBJID": TRIAL.index % 61, "SITEID": TRIAL.index // 61, "day": TRIAL.index % 7},
        {"id": TRIAL.index % 3, "family": TRIAL.index // 3},
        {"family_id": TRIAL.index // 2, "site_id": TRIAL.index % 5},
        {"patient": TRIAL.index % 2},
        {"subject": np.resize(["Maths", "English", "Science"], len(TRIAL))},
        {"patient_id": TRIAL.index % 61, "Site Name": TRIAL.index // 61},
    ],
)
def test_codes_that_repeat_while_people_do_not(columns):
    made = plan(TRIAL.assign(**columns))
    assert (len(made.comparisons[0].trial), made.table.warnings) == (len(TRIAL), ())


@pytest.mark.parametrize("occasion", ["trial", "study", "clinic"])
def test_people_who_are_seen_twice_are_not_taken_for_strangers_in_two_places(occasion):
    twice = pd.concat([TRIAL.assign(subject_id=TRIAL.index, **{occasion: number}) for number in (1, 2)])
    with pytest.raises(InputError, match="480 rows for 240 values"):
        plan(twice)
    with pytest.raises(InputError, match="480 rows for 240 values"):
        plan(twice, treatment="ARM")


@pytest.mark.parametrize("spelling", ["f", "F.", "Ｆ"])
def test_another_spelling_of_a_category_is_no_new_one(spelling):
    made = plan(TRIAL.assign(sex=TRIAL.sex.mask(TRIAL.index == 3, spelling)), covariates=["sex"])
    assert made.comparisons[0].trial.covariates[0].levels == ("F", "M")
    assert "read as one" in made.notes[0]


def test_a_covariate_that_one_arm_lacks_is_refused():
    with pytest.raises(InputError, match="Arm “1” has 0 people with a value of “age”"):
        plan(TRIAL.assign(age=TRIAL.age.where(TRIAL.arm == 0)), covariates=["age"])


def test_a_stated_id_overrules_a_column_that_is_only_named_like_one():
    frame = TRIAL.assign(id=TRIAL.index // 2, child=TRIAL.index)
    assert len(plan(frame, build={"id": "child"}).comparisons[0].trial) == len(TRIAL)


def test_a_text_mediator_follows_its_stated_order():
    frame = TRIAL.assign(m=np.resize(["Often", "Never", "always"], len(TRIAL)))
    trial = plan(frame, mediator_order=["Never", "Rarely", "Often", "Always"]).comparisons[0].trial
    assert trial.mediator.values[:3].tolist() == [2, 0, 3]


def test_an_ordered_column_of_digits_keeps_its_own_order():
    frame = TRIAL.assign(m=pd.Categorical(np.resize(["4", "2", "3"], len(TRIAL)), ["4", "3", "2"], ordered=True))
    assert plan(frame).comparisons[0].trial.mediator.values[:3].tolist() == [0, 2, 1]


def test_a_long_lattice_keeps_ties_whole_and_piles_apart():
    rng = np.random.default_rng(0)
    values = np.concatenate([np.zeros(3000), rng.normal(0, 1, 5000).round(2)])
    lattice = observed_lattice(values)
    cells = lattice.cells_of(values)
    assert len(lattice) <= MOST_CELLS
    assert np.bincount(cells).tolist() == lattice.counts.tolist()
    assert lattice.values == pytest.approx(np.bincount(cells, values) / lattice.counts)
    assert lattice.single[cells[0]]


def test_roles_are_suggested_from_names_and_never_a_doubtful_control():
    suggested = suggest_roles(example_table())
    assert suggested == {name: getattr(EXAMPLE_SPEC, name) for name in ("treatment", "mediator", "outcome", "event")}
    assert suggest_roles(Table(TRIAL.assign(arm=np.resize(["Drug", "Placebo"], len(TRIAL)))))["control"] == "Placebo"
