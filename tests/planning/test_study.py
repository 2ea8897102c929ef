"""Power, the search for a size, stopping, and sharing the work."""

from contextlib import closing
from itertools import chain, islice

import numpy as np
import pytest
from scipy.special import ndtr

import dpmed
from benchmarks.planning.apart import Apart, terms_of
from dpmed.planning import workers
from dpmed.planning.enrolment import Enrolment
from dpmed.planning.findings import Sums, Tally
from dpmed.planning.replicate import Job, replicate
from dpmed.planning.search import Search
from dpmed.planning.simulator import simulators_of
from dpmed.planning.study import Study
from dpmed.report.planning.sample_size import answer
from dpmed.spec.planning import MAIN, Protocol, Scenario

PLAIN = {"effect_on_mediator": 0.5, "effect_on_outcome": 0.3, "seed": 1}
ERRORS = 3.5  # Monte Carlo errors that are allowed


def test_the_public_call_gives_power_its_error_and_the_width_by_size():
    table = dpmed.power(sizes=[100, 400], **PLAIN, direct_effect=0, replicates=40, threads=1)
    assert (table.index.name, list(table.index)) == ("size", [100, 400])
    assert list(table)[:3] == ["power", "mcse", "width"]
    assert table["mcse"].to_numpy() == pytest.approx((table["power"] * (1 - table["power"]) / 40) ** 0.5)
    assert table.loc[100, "power"] < table.loc[400, "power"]
    assert table.loc[100, "width"] > table.loc[400, "width"]


@pytest.mark.slow
def test_power_and_width_agree_with_trials_simulated_apart_and_analysed_in_full():
    design, rng, apart = Apart("numeric", 100, 1.2, 0.2, 0.2), np.random.default_rng(0), 50
    planned = dpmed.power(sizes=[100], replicates=150, seed=1, threads=1, **terms_of(design, 100_000)).iloc[0]
    results = (
        dpmed.analyze(design.trial(rng), **design.settings, draws=500, seed=at, threads=1) for at in range(apart)
    )
    lower, upper = np.array(
        [each.effects(diagnostics=False).loc["nie", ["lower", "upper"]] for each in results], float
    ).T
    for column, found in (("power", lower * upper > 0), ("width", upper - lower)):
        assert abs(planned[column] - found.mean()) < ERRORS * found.std() * (1 / apart + 1 / 150) ** 0.5


@pytest.mark.slow
@pytest.mark.parametrize("link", ["effect_on_mediator", "effect_on_outcome"])
def test_power_is_at_most_five_percent_under_a_null_link(link):
    terms = {"effect_on_mediator": 1, "effect_on_outcome": 1, link: 0}
    power = dpmed.power(sizes=[100], replicates=150, seed=1, threads=1, **terms).loc[100, "power"]
    assert power < 0.05 + ERRORS * (0.05 * 0.95 / 150) ** 0.5


def test_a_trial_that_cannot_be_analysed_counts_as_finding_nothing():
    plan = dpmed.plan_trial(
        **PLAIN | {"effect_on_outcome": 2}, control_risk=0.02, sizes=[10], replicates=20, threads=1, model="regression"
    )
    row = plan.power().loc[10]
    assert row["failed"] > 0.3
    assert row["power"] <= 1 - row["failed"]
    assert "outcome" in plan.findings[MAIN].power[10].refusal


def searched(power_at, rng, **terms):
    search = Search(Enrolment(Scenario(**terms)), "nie", 0.8, 0.05)
    for wanted in chain(search.bracket(), search.refine()):
        for size, trials in wanted.items():
            old = search.tallies.get(size, Tally())
            above = old.of("nie").above + rng.binomial(trials, power_at(size))
            search.tallies[size] = Tally(trials=old.trials + trials, effects={"nie": Sums(above=above)})
    return search


@pytest.mark.parametrize("needed", [60, 450, 6000])
def test_the_search_finds_a_known_size_to_five_percent(needed):
    def power_at(size):  # of two tests together, which is no line in the probit
        return ndtr(3.21 * (size / needed) ** 0.5 - 1.96) ** 2

    rng, runs = np.random.default_rng(needed), 60
    searches = [searched(power_at, rng) for _ in range(runs)]
    misses = np.log([each.guess / needed for each in searches])
    assert {each.size.status for each in searches} == {"found"}
    assert abs(misses.mean()) < ERRORS * misses.std() / runs**0.5
    assert (abs(misses) > np.log(1.05)).mean() < 0.05 + ERRORS * (0.05 * 0.95 / runs) ** 0.5
    assert np.mean([each.trials for each in searches]) < 2000


def test_the_search_keeps_whole_clusters_and_says_when_it_meets_a_limit():
    rng = np.random.default_rng(0)
    size = searched(lambda n: ndtr(2.8 * (n / 540) ** 0.5 - 1.96), rng, cluster_size=50).size
    assert (size.people, size.status) == (600, "found")
    assert searched(lambda n: 0.99, rng, cluster_size=50).size.status == "smallest"
    size = searched(lambda n: 0.3, rng).size
    assert (size.people, size.status) == (20_000, "beyond")


@pytest.mark.slow
def test_a_target_gives_a_row_that_meets_it_for_each_scenario(monkeypatch):
    monkeypatch.setattr("dpmed.planning.search.TRIALS_EACH_SIDE", 20)
    scenarios = {"Weaker": {"effect_on_outcome": 0.35}}
    table = dpmed.power(
        effect_on_mediator=1, effect_on_outcome=0.7, precision=0.3, scenarios=scenarios, seed=1, threads=1
    )
    (_, main), (name, weaker) = table.index
    assert (name, table["meets_target"].all()) == ("Weaker", True)
    assert weaker > 1.5 * main
    assert table["power"].between(0.8, 0.85).all()


def test_stopping_keeps_the_first_trials_of_the_whole_run():
    protocol = Protocol.checked(PLAIN | {"sizes": [40, 60], "replicates": 100})
    study = Study(protocol, threads=1)
    with closing(study.steps()) as steps:
        list(islice(steps, 20))
    stopped = study.plan()
    assert not stopped.complete
    assert stopped.findings == Study(protocol.replace(replicates=5), threads=1).finish().findings


@pytest.mark.slow
def test_a_child_process_gives_the_same_numbers_and_its_death_loses_none(monkeypatch):
    done_here = []
    monkeypatch.setattr(workers, "replicate", lambda *job: done_here.append(job) or replicate(*job))
    simulators = simulators_of(Protocol.checked(PLAIN))
    jobs, found = [Job(MAIN, "power", 40, number) for number in range(20_000)], []
    with closing(team := workers.Workers(simulators, 1, threads=2)):
        results = filter(None, team.results(jobs))
        while len(found) < len(done_here) + 12:
            found.append(next(results))
        team._children[0][0].kill()
        found += islice(results, 40)
    assert [job for job, _ in found] == jobs[: len(found)]
    assert found[-60:] == [(job, replicate(simulators[MAIN], 1, job)) for job, _ in found[-60:]]


@pytest.mark.parametrize(("power", "people", "status"), [(1, 10, "smallest"), (0, 20_000, "beyond")])
def test_the_search_ends_soon_where_every_trial_goes_one_way(power, people, status):
    search = searched(lambda n: power, np.random.default_rng(0))
    assert (search.size.people, search.size.status) == (people, status)
    assert search.trials < 500


@pytest.mark.parametrize("allocation", [1.25, 0.8, 1.4, 1.5])
def test_a_size_that_is_found_keeps_the_allocation(allocation):
    enrolment = Enrolment(Scenario(allocation=allocation))
    control, active = enrolment.arms(enrolment.at_least(101))
    assert active / control == pytest.approx(allocation)


@pytest.mark.parametrize("sizes", [(), (200,)])
def test_no_power_is_stated_from_a_sizes_first_trial(sizes):
    study = Study(Protocol(effect_on_mediator=1, effect_on_outcome=0.6, sizes=sizes, seed=1), 1)
    with closing(study.steps()) as steps:
        next(None for _ in steps if study.plan().findings[MAIN].power)
    assert answer(study.plan()) == ""
