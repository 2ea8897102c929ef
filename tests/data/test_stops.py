"""Data that are not what the analysis takes them for stop it, and their honest look-alikes do not."""

import numpy as np
import pandas as pd
import pytest

from dpmed import InputError, cli
from dpmed.data.suggest import suggest_roles
from dpmed.data.table import Table
from tests.trials import analyze, plan

PEOPLE = 240
ROW = np.arange(PEOPLE)


def trial(people=PEOPLE, seed=0, arm=None):
    rng = np.random.default_rng(seed)
    arm = rng.permutation(np.arange(people) % 2) if arm is None else arm
    m = rng.normal(10 + arm, 2).round(2)
    age = rng.normal(50, 10, len(arm)).round()
    return pd.DataFrame({"arm": arm, "m": m, "y": rng.normal(55 + m / 2, 4).round(2), "age": age})


def stop(frame, cause, **settings):
    with pytest.raises(InputError, match=cause) as refusal:
        plan(frame, **settings)
    return refusal.value


def analysed(frame, **settings):
    return plan(frame, **settings).comparisons[0].trial


def saved(frame, tmp_path):
    frame.to_csv(path := tmp_path / "trial.csv", index=False)
    return path


def by_arm(frame, control, active):
    rng = np.random.default_rng(1)
    return np.where(frame.arm == 1, rng.choice(active, len(frame)), rng.choice(control, len(frame)))


TRIAL = trial()
CLUSTER = ROW // 12
CLUSTERED = trial(arm=CLUSTER % 2).assign(unit=CLUSTER)


@pytest.mark.parametrize("name", ["study_id", "MRN", "ppt", "randno", "ResponseId", "Teilnehmer", "v1"])
def test_people_in_several_rows_stop_whatever_their_id_is_called(name):
    visits = [trial(60, seed, TRIAL.arm[:60].to_numpy()).assign(**{name: ROW[:60], "k": seed}) for seed in (1, 2, 3)]
    error = stop(pd.concat(visits).sample(frac=0.9, random_state=0), f"162 rows for 60 values of “{name}”.*60 people")
    assert [offer.asks for offer in error.offers] == ["build", None]


def test_rows_that_repeat_stop_with_no_id_at_all():
    stop(pd.concat([TRIAL, TRIAL]).sample(frac=1, random_state=0), "keep to one arm")


def test_a_few_people_entered_twice_are_named():
    frame = TRIAL.assign(Nummer=ROW + 1000)
    stop(pd.concat([frame, frame.iloc[[3, 8]]]), "rows 4, 9, 241 and 242, which agree in “Nummer”")


@pytest.mark.parametrize(
    "labels",
    [
        np.arange(20),
        np.arange(20) % 2 * 100 + np.arange(20) // 2,
        np.arange(20) * 10,
        np.array(list("ABCDEFGHIJKLMNOPQRST")),
    ],
)
@pytest.mark.parametrize("covariates", [(), ("unit",)])
def test_randomised_clusters_stop_however_they_are_numbered(labels, covariates):
    error = stop(
        CLUSTERED.assign(unit=labels[CLUSTER]), "“unit”.*20 groups.*make it the cluster", covariates=covariates
    )
    assert error.offers[-1].settings == {"as_is": ("unit",)}


def test_clusters_stop_despite_a_person_in_the_wrong_arm():
    stop(CLUSTERED.assign(arm=CLUSTERED.arm.mask(ROW == 0, 1)), "20 groups")


def test_classes_numbered_within_schools_stop():
    frame = trial(arm=(CLUSTER + CLUSTER // 4) % 2).assign(school=CLUSTER // 4, classroom=CLUSTER % 4)
    stop(frame, "“school” and “classroom”.*20 groups")
    assert len(analysed(frame, as_is="classroom")) == PEOPLE


def test_lots_stop_only_if_their_people_resemble_each_other():
    frame = CLUSTERED.rename(columns={"unit": "batch"})
    assert len(analysed(frame)) == PEOPLE
    stop(frame.assign(y=frame.y + np.random.default_rng(0).normal(0, 6, 20)[CLUSTER]), "“batch”")


LOOK_ALIKES = {
    "dose": by_arm(TRIAL, [0], [5, 10, 20, 40]),
    "doses of two drugs": by_arm(TRIAL, [4, 8, 16, 24], [30, 60, 90, 120]),
    "kit": by_arm(TRIAL, np.arange(1, 40, 2), np.arange(2, 40, 2)),
    "unique": ROW + 5000,
    "arm by sex": by_arm(TRIAL, ["C-F", "C-M"], ["A-F", "A-M"]),
    "site": ROW % 12,
    "rounded": TRIAL.y.round(),
    "moved far": np.random.default_rng(0).normal(40 * TRIAL.arm, 4).round(),
    "fractions": by_arm(TRIAL, np.arange(8) / 7, np.arange(13) / 12),
    "blocks": TRIAL.groupby("arm").cumcount() // 2,
    "pairs": TRIAL.groupby("arm").cumcount(),
}


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_columns_that_only_resemble_clusters_stop_nothing(name):
    assert len(analysed(TRIAL.assign(**{name if name == "kit" else "v": LOOK_ALIKES[name]}))) == PEOPLE


@pytest.mark.parametrize("run", [1, 2, 100])
def test_equal_sites_with_arms_in_regular_runs_are_not_imputations(run):
    rows = np.arange(4000)
    assert len(analysed(trial(arm=rows // run % 2).assign(v=rows // 2000))) == 4000


@pytest.mark.parametrize("column", ["m", "v"])
def test_a_rounded_measurement_that_parts_the_arms_is_no_cluster(column):
    for seed in range(40):
        frame = trial(150, seed)
        values = np.random.default_rng(seed).normal(frame.arm * 8 * (3 + seed % 6), 3 + seed % 6).round()
        assert len(analysed(frame.assign(**{column: values}))) == 150


def imputations(with_original, only_gaps=False):
    original = trial(80).assign(m=lambda t: t.m.mask(t.index % 3 == 0), y=lambda t: (t.y > 60) * 1)
    sets = [original.assign(m=original.m.fillna(trial(80, number).m), v=number) for number in range(1, 6)]
    sets = [each[original.m.isna()] if only_gaps else each for each in sets]
    return pd.concat([original.assign(v=0)] * with_original + sets)


@pytest.mark.parametrize(
    "frame",
    [
        imputations(False),
        imputations(True),
        imputations(True, only_gaps=True),
        imputations(True).sort_index(kind="stable"),
    ],
)
def test_stacked_imputations_stop(frame):
    stop(frame, "“v” splits.*80 people.*are then pooled")
    assert len(analysed(frame, as_is="v")) == len(frame)


@pytest.mark.parametrize("name", ["subjectID", "v"])
def test_a_crossover_is_called_one(name):
    first = np.repeat(TRIAL.arm[:120].to_numpy(), 2)
    stop(
        trial(arm=first ^ ROW % 2).assign(**{name: ROW // 2, "k": ROW % 2}),
        "120 values.*crossover.*Make it the cluster",
    )


def test_ids_may_begin_again_in_sites_of_any_name():
    made = plan(TRIAL.assign(id=ROW % 60 + 1, dag=ROW // 60))
    assert (len(made.comparisons[0].trial), made.table.warnings) == (PEOPLE, ())
    same_people = TRIAL.assign(id=ROW % 60 + 1, dag=ROW // 60, age=np.tile(TRIAL.age[:60], 4))
    stop(same_people, "240 rows for 60 values")


def survival(time, flag):
    rng = np.random.default_rng(2)
    event, end = rng.exponential(300, PEOPLE), np.minimum(rng.uniform(50, 700, PEOPLE), 365)
    return TRIAL.drop(columns="y").assign(**{time: np.minimum(event, end).round(), flag: (event < end) * 1})


@pytest.mark.parametrize(
    ("time", "flag"),
    [
        ("AVAL", "CNSR"),
        ("time", "status"),
        ("os_months", "os_event"),
        ("futime", "fustat"),
        ("days_to_stroke", "stroke"),
        ("followUpDays", "died"),
        ("survtime", "d"),
        ("y", "censored"),
    ],
)
def test_a_censored_time_stops(time, flag):
    stop(survival(time, flag), f"“{time}”.*“{flag}”.*Analyse it as a time to an event", outcome=time)


def test_a_flag_is_a_binary_outcome_only_if_no_one_was_censored_early():
    stop(survival("AVAL", "CNSR"), "being censored is not an event", outcome="CNSR")
    frame = survival("time", "died")
    stop(frame, "censored early", outcome="died")
    assert analysed(frame.assign(time=frame.time.where(frame.died == 1, 365)), outcome="died").outcome.levels


@pytest.mark.parametrize(
    ("days", "flag"), [("sick_days", "dropout"), ("sleep_time", "adverse_event"), ("days", "smoking_status")]
)
def test_a_count_of_days_is_no_censored_time(days, flag):
    assert len(analysed(TRIAL.assign(**{days: TRIAL.y.round(), flag: ROW % 3 == 0}), outcome=days)) == PEOPLE


@pytest.mark.parametrize("value", ["AVAL", "CNSR"])
def test_a_time_taken_from_adtte_by_the_builder_stops(value, tmp_path):
    survival("AVAL", "CNSR").assign(USUBJID=ROW).to_csv(tmp_path / "adtte.csv", index=False)
    recipe = {"measures": [{"name": "y", "file": "adtte.csv", "value": value}]}
    stop(saved(TRIAL.drop(columns="y").assign(USUBJID=ROW), tmp_path), f"{value} of adtte.csv", build=recipe)


@pytest.mark.parametrize("code", [999, -99, 9999, 999.9, -9, 888])
@pytest.mark.parametrize("column", ["m", "y", "age"])
def test_a_missing_code_stops_and_its_offer_blanks_it(column, code):
    frame = TRIAL.assign(**{column: TRIAL[column].mask(np.isin(ROW, [4, 6, 9]), code)})
    error = stop(frame, f"“{column}” is {code} in rows 5, 7 and 10", covariates="age")
    assert analysed(frame, covariates="age", **error.offers[0].settings).complete.sum() == PEOPLE - 3


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (ROW % 5 + 1, [9]),
        (ROW % 5 + 1, [97, 98, 99]),
        (np.minimum(ROW % 41, 28) * (ROW % 3 > 0), [-1]),
        (ROW * 17.0 + 500, [999]),
    ],
)
def test_codes_near_or_among_real_values_stop(values, codes):
    stop(TRIAL.assign(m=np.where(ROW < 6, np.resize(codes, PEOPLE), values)), "in rows 1, 2, 3, 4, 5 and 1 more")


@pytest.mark.parametrize(
    "values",
    [
        np.minimum(TRIAL.y.round() + 35, 99),
        ROW % 10,
        ROW % 3 - 1,
        8 * TRIAL.arm + ROW % 2,
        np.append(np.exp(TRIAL.m[1:] / 2).round(), 999),
    ],
)
def test_ceilings_and_long_tails_are_no_codes(values):
    assert analysed(TRIAL.assign(m=values)).mediator.seen.all()


def test_a_code_is_not_offered_where_it_would_blank_real_values():
    frame = TRIAL.assign(m=TRIAL.m.mask(ROW < 3, 99), weight=ROW % 50 + 60.0)
    assert [list(offer.settings) for offer in stop(frame, "blank those cells", covariates="weight").offers] == [
        ["as_is"]
    ]


def test_an_offered_code_keeps_na_missing(tmp_path):
    path = saved(TRIAL.assign(m=TRIAL.m.mask(ROW < 3, 999), smoker=np.resize(["Yes", "No", "NA"], PEOPLE)), tmp_path)
    settings = stop(path, "999", covariates="smoker").offers[0].settings
    assert analysed(path, covariates="smoker", **settings).covariates[0].levels == ("No", "Yes")


def test_totals_by_arm_stop_and_the_data_can_end_above_them(tmp_path):
    totals = TRIAL.groupby("arm", as_index=False).sum()
    path = saved(pd.concat([TRIAL, totals]), tmp_path)
    error = stop(path, "totals or means, and not people, in rows 242 and 243")
    assert analysed(path, **error.offers[0].settings).outcome.values.tolist() == TRIAL.y.tolist()


def test_subtotals_among_the_people_stop():
    parts = [part for _, part in TRIAL.groupby([ROW // 80, "arm"])]
    frame = pd.concat([pd.concat([part, part.groupby("arm", as_index=False).sum()]) for part in parts])
    stop(frame, rf"in rows {len(parts[0]) + 1}, .* and 1 more")


def test_rows_of_means_are_known_by_their_words():
    frame = TRIAL.assign(arm=TRIAL.arm.map({0: "Usual", 1: "New"}), who=[f"P{row}" for row in ROW])
    means = frame.groupby("arm", as_index=False).mean(numeric_only=True).assign(who=lambda t: "Mean (" + t.arm + ")")
    stop(pd.concat([frame, means])[["who", "arm", "m", "y"]], "rows 241 and 242.*“who”", control="Usual")


@pytest.mark.parametrize("written", ["{:.1f}%", "{:.1f} %"])
@pytest.mark.parametrize("mark", ".,")
def test_percentages_are_numbers(written, mark):
    values = (ROW % 40) * 2.5
    made = plan(TRIAL.assign(c=[written.format(value).replace(".", mark) for value in values]), covariates="c")
    assert made.comparisons[0].trial.covariates[0].values.tolist() == values.tolist()
    assert "percentage points" in made.notes[0]


@pytest.mark.parametrize(
    "cells",
    [
        ["<0.5" if row % 3 else f"{1 + row % 20 / 10}" for row in ROW],
        [f"{row % 20} mg" for row in ROW],
        [f"${row % 20},000" for row in ROW],
        [f"{row % 20}%" if row % 7 else "0.45" for row in ROW],
    ],
)
def test_amounts_with_text_among_them_never_become_categories(cells):
    error = stop(TRIAL.assign(c=cells), "“c” has text among its numbers.*in rows", covariates="c")
    assert not any("missing_codes" in offer.settings for offer in error.offers)


@pytest.mark.parametrize("levels", [["<65", "65-80", ">80"], [f"Site {number}" for number in range(12)], ["#1", "#2"]])
def test_categories_with_digits_are_categories(levels):
    assert len(analysed(TRIAL.assign(c=np.resize(levels, PEOPLE)), covariates="c").covariates[0].levels) == len(levels)


@pytest.mark.parametrize("error", ["#REF!", "#DIV/0!", "#NAME?", "#WERT!", "#¡VALOR!", "Err:502"])
@pytest.mark.parametrize("role", ["covariates", "subgroup"])
def test_a_spreadsheets_error_is_no_category(error, role):
    frame = TRIAL.assign(sex=np.where(ROW % 9, np.resize(["F", "M"], PEOPLE), error))
    offer = stop(frame, "spreadsheet's error.*rows 1, 10", **{role: "sex"}).offers[0]
    assert analysed(frame, covariates="sex", **offer.settings).covariates[0].levels == ("F", "M")


@pytest.mark.parametrize("name", ["practice", "v"])
def test_numbers_that_act_as_codes_are_asked_about(name):
    effect = np.random.default_rng(3).normal(0, 2, 20)[ROW % 20]
    frame = TRIAL.assign(**{name: ROW % 20 + 1}, m=TRIAL.m + effect, y=TRIAL.y + effect)
    offers = stop(frame, "categorical or numeric", covariates=name).offers
    levels = [analysed(frame, covariates=name, **offer.settings).covariates[0].levels for offer in offers]
    assert (len(levels[0]), levels[1]) == (20, None)


@pytest.mark.parametrize("name", ["v", "hospital_days", "composite"])
@pytest.mark.parametrize("curve", [np.sqrt, lambda x: (x - 10) ** 2 / 20, lambda x: 4 * (x > 10)])
def test_whole_amounts_with_a_curved_effect_are_amounts(name, curve):
    frame = TRIAL.assign(**{name: ROW % 20}, m=TRIAL.m + curve(ROW % 20))
    assert analysed(frame, covariates=name).covariates[0].levels is None


def test_genotypes_keep_their_case():
    frame = TRIAL.assign(c=np.resize(["AA", "Aa", "aa"], PEOPLE))
    assert analysed(frame, covariates="c").covariates[0].levels == ("AA", "Aa", "aa")
    assert analysed(frame, mediator="c", mediator_order=["aa", "Aa", "AA"]).mediator.values[:3].tolist() == [2, 1, 0]


def test_other_codes_that_differ_in_case_are_asked_about():
    frame = TRIAL.assign(c=np.resize(["Ab", "aB", "C"], PEOPLE))
    stop(frame, "differ only in letter case", covariates="c")
    assert len(analysed(frame, covariates="c", as_is="c").covariates[0].levels) == 2


@pytest.mark.parametrize(
    "values",
    [
        by_arm(TRIAL, [0, 0, 0, 0, 1], [0, 1, 1]),
        TRIAL.age + 9 * TRIAL.arm,
        by_arm(TRIAL, list("aaaabc"), list("abbbcc")),
    ],
)
def test_a_covariate_that_the_treatment_changed_stops(values):
    frame = TRIAL.assign(c=values)
    confounder, left_out, _ = stop(frame, "arms differ in “c”.*treatment affects", covariates=["age", "c"]).offers
    levels = {"categorical": ("c",)} if frame.c.dtype.kind == "O" else {}
    assert confounder.settings == {"covariates": ("age",), "mediator": ("c", "m"), "paths": "ordered"} | levels
    assert left_out.settings == {"covariates": ("age",)}


def test_a_small_imbalance_in_a_large_trial_does_not_stop():
    frame = trial(20_000)
    assert len(analysed(frame.assign(age=frame.age + 1.5 * frame.arm), covariates="age").covariates) == 1


def test_an_ordinal_outcome_is_called_one_and_its_score_is_offered():
    frame = TRIAL.assign(y=np.array(["None", "Mild", "Moderate", "Severe"])[ROW % 4], score=ROW % 4)
    in_order, offer = stop(frame, "4 categories.*ordered grades").offers
    assert in_order.asks == "outcome_order"
    assert analysed(frame, **offer.settings).outcome.values.tolist() == (ROW % 4).tolist()


def test_an_unordered_mediator_is_never_given_an_order():
    ways = np.array(["Bus", "Cycle", "Drive", "Walk"])
    frame = TRIAL.assign(m=ways[ROW % 4], code=ROW % 4)
    assert analysed(frame).mediator.unordered
    graded = stop(frame.assign(m=np.array(["Low", "Medium", "High"])[ROW % 3]), "no order is given")
    assert (graded.offers[0].asks, graded.offers[1].settings) == ("mediator_order", {"categorical": ("m",)})
    stop(frame, "stand for “Bus”", mediator="code")
    coded = TRIAL.assign(m=ROW % 4)
    stop(Table(coded, value_labels={"m": dict(enumerate(ways))}), "stand for “Bus”")
    graded = Table(coded, value_labels={"m": dict(enumerate(["Never", "Rarely", "Often", "Always"]))})
    assert analysed(graded).mediator.levels is None


def test_named_active_arms_count_towards_the_limit():
    frame = trial(arm=ROW % 20)
    assert stop(frame, "make 20.*up to 12 arms", control=0, active=range(1, 20)).field == "active"
    assert len(plan(frame, control=0, active=range(1, 12)).comparisons) == 11


def test_as_is_lifts_only_the_stops_of_its_column():
    frame = CLUSTERED.assign(y=CLUSTERED.y.mask(ROW < 3, 999))
    assert stop(frame, "999", as_is="UNIT").offers[-1].settings == {"as_is": ("unit", "y")}
    assert stop(frame, "no column called", as_is="units").field == "as_is"
    notes = plan(frame, as_is=["unit", "y", "age"]).notes
    assert [note.split("“")[1].split("”")[0] for note in notes if "as it is" in note] == ["unit", "y", "age"]
    assert "999" not in " ".join(notes)


def test_all_that_as_is_would_lift_is_shown_first():
    frame = survival("time", "status")
    stop(frame.assign(time=frame.time.mask(ROW < 3, 9999)), "censoring flag.*Also: “time” is 9999", outcome="time")


def test_as_is_reaches_the_report(tmp_path):
    analyze(CLUSTERED, as_is="unit", draws=50).export(tmp_path / "report.html")
    assert "chose to take “unit” as it is, although its 240 rows" in (tmp_path / "report.html").read_text("utf-8")


def test_the_command_line_stops_and_takes_as_is(tmp_path, capsys):
    words = ["analyze", str(saved(CLUSTERED, tmp_path)), "--treatment", "arm", "--mediator", "m", "--outcome", "y"]
    assert cli.run(words) == 2
    assert "20 groups" in capsys.readouterr().err
    cli.run([*words, "--as-is", "unit", "--draws", "50", "--json"])
    assert "as it is, although" in capsys.readouterr().out


def test_offers_are_written_as_flags():
    from dpmed.cli.offers import ways_forward

    def flags(frame, **settings):
        return [line.rpartition(": ")[2] for line in ways_forward(stop(frame, None, **settings))[1:]]

    assert flags(CLUSTERED) == ["--cluster unit", "--build …", "--as-is unit"]
    assert flags(TRIAL.assign(c=TRIAL.age + 9 * TRIAL.arm), covariates="c") == [
        "--mediator c m --paths ordered, without --covariates",
        "without --covariates",
        "--as-is c",
    ]
    assert flags(TRIAL.assign(m=TRIAL.m.mask(ROW < 3, -99)))[0].strip("'") == "--missing-codes=-99"


@pytest.mark.parametrize(
    ("role", "loose", "exact"),
    [
        ("treatment", "drug", "treatment"),
        ("treatment", "drugs", "arms"),
        ("treatment", "treated_before", "group"),
        ("outcome", "outcome_assessed", "outcome"),
        ("mediator", "mediation_class_days", "mediator"),
    ],
)
def test_an_exact_name_is_suggested_before_a_loose_one(role, loose, exact):
    assert suggest_roles(Table(pd.DataFrame({loose: ROW % 2, exact: ROW // 2 % 2})))[role] in (exact, (exact,))


def test_being_censored_is_never_suggested_as_the_event():
    assert "event" not in suggest_roles(Table(pd.DataFrame({"outcome_cnsr": ROW % 2})))
