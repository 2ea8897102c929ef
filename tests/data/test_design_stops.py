"""The stops offer clusters, weights and the expansion of counts, and allow for them once they are chosen."""

import numpy as np
import pandas as pd
import pytest

from dpmed.data.vetting import unbalanced_covariates
from tests.data.test_stops import CLUSTER, CLUSTERED, ROW, TRIAL, analysed, stop, trial
from tests.trials import trial_t

COUNTS = trial_t().value_counts().sort_index().rename("n").reset_index()


def of_clusters(seed, sd=1.0):
    return np.random.default_rng(seed).normal(0, sd, CLUSTER.max() + 1)[CLUSTER]


def test_the_offered_cluster_answers_its_stop_and_leaves_the_covariates():
    frame = CLUSTERED.assign(beds=CLUSTER * 7 % 23, member=ROW % 12).rename(columns={"unit": "clinic"})
    settings = stop(frame, "“clinic”", covariates=["clinic", "age"]).offers[0].settings
    assert settings == {"covariates": ("age",), "cluster": "clinic"}
    assert analysed(frame.assign(household=ROW // 3), **settings).clusters.arrangement == "randomised"


@pytest.mark.parametrize("name", ["id", "v1"])
def test_a_crossover_runs_with_the_offered_cluster(name):
    person = ROW // 2
    frame = trial(arm=ROW % 2).assign(height=150.5 + person, **{name: person}, period=(ROW + person) % 2)
    offer = stop(frame, "crossover", covariates=["height"]).offers[0]
    assert offer.settings == {"cluster": name}
    assert analysed(frame, covariates=["height"], **offer.settings).clusters.arrangement == "both_arms"


@pytest.mark.parametrize("name", ["id", "v1"])
def test_visits_are_not_pooled_by_calling_the_person_a_cluster(name):
    frame = trial(arm=ROW // 3 % 2).assign(**{name: ROW // 3}, visit=ROW % 3)
    assert [offer.asks for offer in stop(frame, "visits would be pooled", cluster=name).offers] == ["build", None]
    assert analysed(frame, cluster=name, as_is=[name, "visit"]).clusters


def test_people_with_several_visits_stop_inside_their_clusters():
    stop(CLUSTERED.assign(id=ROW // 3, visit=ROW % 3), "80 values of “id”", cluster="unit")


def test_ids_may_begin_again_in_each_cluster():
    assert analysed(trial(arm=ROW // 40 % 2).assign(unit=ROW // 40, id=ROW % 40), cluster="unit").clusters


@pytest.mark.parametrize(("name", "size"), [("clinic", 40), ("v1", 20)])
def test_a_coarser_level_that_was_randomised_still_stops(name, size):
    frame = trial(arm=ROW // size % 2).assign(doctor=ROW // 5, **{name: [f"k{each}" for each in ROW // size]})
    offer = stop(frame, f"“{name}”.*not those of “doctor”", cluster="doctor").offers[0]
    assert analysed(frame, **offer.settings).clusters.name == name


def test_classes_numbered_within_schools_are_not_taken_for_sites():
    frame = trial(arm=(CLUSTER + CLUSTER // 4) % 2).assign(school=CLUSTER // 4, **{"class": CLUSTER % 4})
    assert len(stop(frame, "its own number", cluster="class").offers) == 1


def test_therapy_groups_in_one_arm_stop():
    frame = TRIAL.assign(therapy_group=(ROW % 12 + 1.0), sessions=ROW % 7).mask(
        np.outer(TRIAL.arm == 0, [0, 0, 0, 0, 1, 1]) > 0
    )
    offer = stop(frame, "“therapy_group” puts arm “1” into 12 groups").offers[0]
    assert analysed(frame, **offer.settings).clusters.arrangement == "one_arm"
    assert len(stop(frame.fillna(0), "Leave it blank").offers) == 1
    assert analysed(frame.drop(columns="therapy_group"))


@pytest.mark.parametrize("seed", range(10))
def test_covariates_that_go_with_the_cluster_stop_nothing(seed):
    frame = CLUSTERED.assign(
        y=CLUSTERED.y + of_clusters(seed + 100, 4),
        age=(CLUSTERED.age + of_clusters(seed, 20)).round(),
        beds=(60 + of_clusters(seed + 200, 15)).round(),
    )
    assert not unbalanced_covariates(analysed(frame, cluster="unit", covariates=["age", "beds"]))


def test_a_covariate_that_the_treatment_changed_stops_among_clusters_too():
    frame = CLUSTERED.assign(age=CLUSTERED.age + 15 * CLUSTERED.arm)
    stop(frame, "arms differ in “age”", cluster="unit", covariates=["age"])


def test_a_missing_code_on_a_few_clusters_still_stops():
    frame = trial(arm=ROW // 40 % 2).assign(unit=ROW // 40, beds=np.array([20, 31, 999, 25, 40, 28])[ROW // 40])
    stop(frame, "“beds” is 999", cluster="unit", covariates=["beds"])


def test_a_few_clusters_may_be_parted_by_chance_and_the_refusal_says_so():
    frame = trial(arm=ROW // 40 % 2).assign(unit=ROW // 40, size=np.array([1.5, 7, 2, 8, 3, 9])[ROW // 40])
    stop(frame, "tells the arms apart.*With 6 clusters.*by chance", cluster="unit", covariates=["size"])


def test_imbalance_that_the_weights_undo_stops_nothing():
    everyone = trial(3000)
    chance = np.where((everyone.age > 50) == (everyone.arm == 1), 0.9, 0.2)
    frame = everyone.assign(w=1 / chance)[np.random.default_rng(0).random(3000) < chance]
    stop(frame, "arms differ in “age”", covariates=["age"])
    assert not unbalanced_covariates(analysed(frame, covariates=["age"], weights="w"))


def test_a_sampling_weight_with_no_role_stops_and_a_body_weight_does_not():
    weights = 60.0 + ROW % 37
    for frame in TRIAL.assign(samp_wt=weights), TRIAL.assign(weight=weights / weights.mean()):
        assert analysed(frame, **stop(frame, "sampling weight").offers[0].settings).weights
    assert analysed(TRIAL.assign(weight=weights, wt=weights, birth_weight=weights / 80))


@pytest.mark.parametrize(("name", "settings"), [("n", {}), ("Anzahl", {}), ("w", {"weights": "w"})])
def test_a_table_of_counts_stops_and_is_expanded_by_the_builder(name, settings):
    frame = COUNTS.rename(columns={"n": name})
    assert stop(frame, "table of counts.*add up to 200.*for 8 people", **settings).offers[0].asks == "build"
    people = analysed(frame, build={"counts": name})
    found = pd.DataFrame({"arm": people.arm, "m": people.mediator.values, "y": people.outcome.values})
    assert found.value_counts().sort_index().tolist() == COUNTS.n.tolist()


def test_whole_weights_of_people_are_no_table_of_counts():
    assert analysed(trial_t().assign(n=np.arange(200) % 5 + 1), weights="n").weights


@pytest.mark.parametrize(
    ("count", "cause"),
    [
        (-1, "negative in row 3"),
        (np.nan, "missing in row 3"),
        (2.5, "not a whole number in row 3"),
        (1e12, "limit is 5,000,000. The largest are in row 3\\."),
        ("many", "text.*row 3"),
    ],
)
def test_counts_that_are_no_number_of_people_are_refused_with_their_rows(count, cause):
    stop(COUNTS.assign(n=[*COUNTS.n[:2], count, *COUNTS.n[3:]]), cause, build={"counts": "n"})


def test_people_who_were_counted_are_named_by_their_row_once():
    frame = COUNTS.assign(m=COUNTS.m.astype(str).mask(COUNTS.index == 2, "#REF!"))
    stop(frame, "in row 3\\b", build={"counts": "n"})
