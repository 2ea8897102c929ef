"""Simulating a protocol, as a generator that the window, the command line and the API all drive."""

import secrets
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from datetime import datetime
from math import floor, log10

import numpy as np

from dpmed.errors import InputError
from dpmed.estimands.natural import NATURAL
from dpmed.planning.findings import Findings, Tally, TrialPlan
from dpmed.planning.replicate import Job, Purpose
from dpmed.planning.search import Round, Search
from dpmed.planning.simulator import Simulator, simulators_of
from dpmed.planning.workers import Workers
from dpmed.spec.planning import MAIN, Protocol
from dpmed.version import __version__

FIRST_LOOK = 20  # trials at each size of the curve before the search goes on
CURVE_POINTS, CURVE_REACH = 5, (0.3, 1.7)  # as multiples of the sizes first guessed
TOO_NEAR = 0.15
NEGLIGIBLE = 1e-9  # of an implied effect, in units of the predictor


def check_target(protocol: Protocol, simulators: Mapping[str, Simulator]) -> None:
    main, effect = simulators[MAIN].population, protocol.powered_for
    if effect == "nie_individual" and not all(each.population.is_split for each in simulators.values()):
        text = "The indirect effect has a person's own part only where clusters are randomised."
        raise InputError(text, field="powered_for")
    if protocol.wanted_power and not _has_effect(simulators[MAIN], effect):
        raise InputError(
            f"These terms imply no {NATURAL.in_words(effect)}, so no size has the power to find it.",
            field="effect_on_outcome" if main.effects.on_mediator else "effect_on_mediator",
            fix="Change the effects, or give sizes and no target to see how often one is found falsely.",
        )


def _has_effect(simulator: Simulator, effect: str) -> bool:
    return abs(simulator.population.implied()[effect]) > NEGLIGIBLE * simulator.population.unit


class Study:
    """The seed alone fixes its findings. Without `curve`, no sizes are chosen for one where the protocol has none."""

    def __init__(self, protocol: Protocol, threads: int | None = None, curve: bool = True) -> None:
        self.simulators = simulators = simulators_of(protocol)
        check_target(protocol, simulators)
        seed = secrets.randbelow(10**9) if protocol.seed is None else protocol.seed
        scenarios = {
            name: simulators[name].scenario.model_dump(mode="json", include=set(own))
            for name, own in protocol.scenarios.items()
        }
        self.protocol = protocol.replace(seed=seed, scenarios=scenarios)
        self._workers = Workers(simulators, seed, threads)
        self._implied = {name: each.population.implied() for name, each in simulators.items()}
        target, effect = protocol.wanted_power, protocol.powered_for
        self._searches = {
            name: Search(each.enrolment, effect, target, protocol.precision)
            for name, each in simulators.items()
            if target and _has_effect(each, effect)
        }
        self._purposes: tuple[Purpose, ...] = ("power", "assurance") if protocol.pilot else ("power",)
        self._tallies: dict[tuple[str, Purpose], dict[int, Tally]] = {
            (name, purpose): {} for name in simulators for purpose in ("power", "assurance")
        }
        self._tallies |= {(name, "search"): search.tallies for name, search in self._searches.items()}
        self._points = len(set(protocol.sizes)) or CURVE_POINTS * curve
        self._complete = False
        self.trials = 0

    @property
    def fraction(self) -> float:
        """Of the trials now foreseen."""
        points = self._points * len(self._purposes) * len(self.simulators)
        points += len(self._searches) * bool(self.protocol.pilot)
        foreseen = points * self.protocol.replicates + sum(each.trials_foreseen for each in self._searches.values())
        return 1.0 if self._complete else min(self.trials / foreseen, 0.99)

    def _simulate(self, wanted: Sequence[tuple[str, Purpose, int, int]]) -> Iterator[None]:
        """Bring each tally up to that many trials, all of them at an even pace."""
        jobs = {
            Job(name, purpose, size, number): number - done
            for name, purpose, size, trials in wanted
            for done in [self._tallies[name, purpose].get(size, Tally()).trials]
            for number in range(done, trials)
        }
        for result in self._workers.results(sorted(jobs, key=jobs.__getitem__)):
            if result:
                job, found = result
                tallies = self._tallies[job.scenario, job.purpose]
                tallies[job.size] = tallies.get(job.size, Tally()).plus(found)
                self.trials += 1
            yield

    def _search(self, stages: Mapping[str, Iterator[Round]]) -> Iterator[None]:
        while rounds := {name: each for name, stage in stages.items() if (each := next(stage, None))}:
            yield from self._simulate(
                [
                    (name, "search", size, self._searches[name].tallies.get(size, Tally()).trials + trials)
                    for name, each in rounds.items()
                    for size, trials in each.items()
                ]
            )

    def _curve_sizes(self, name: str) -> list[int]:
        if self.protocol.sizes or not self._points:
            return sorted(set(self.protocol.sizes))
        guesses = [search.guess for search in self._searches.values()]
        sizes = np.geomspace(CURVE_REACH[0] * min(guesses), CURVE_REACH[1] * max(guesses), CURVE_POINTS)
        steps = [5 * 10 ** (floor(log10(size / 2)) - 1) for size in sizes]
        nearest = self.simulators[name].enrolment.nearest
        return sorted({nearest(round(size / step) * step) for size, step in zip(sizes, steps, strict=True)})

    def _is_crowded(self, name: str, size: int) -> bool:
        """Whether a size that nobody asked for is so near the one found that it would only put a kink in the curve."""
        found = self._searches[name].size if name in self._searches else None
        return bool(found and not self.protocol.sizes and abs(size / found.people - 1) < TOO_NEAR)

    def steps(self) -> Generator[None, None, None]:
        """Yields after every trial. Close it to stop, and to end the child processes."""
        replicates, searches = self.protocol.replicates, self._searches
        with closing(self._workers):
            yield from self._search({name: search.bracket() for name, search in searches.items()})
            curve = [
                (name, purpose, size)
                for name in self.simulators
                for purpose in self._purposes
                for size in self._curve_sizes(name)
            ]
            yield from self._simulate([(*point, min(FIRST_LOOK, replicates)) for point in curve])
            yield from self._search({name: search.refine() for name, search in searches.items()})
            for name, purpose, size in [point for point in curve if self._is_crowded(point[0], point[2])]:
                curve.remove((name, purpose, size))
                del self._tallies[name, purpose][size]
            if self.protocol.pilot:
                curve += [(name, "assurance", each.size.people) for name, each in searches.items() if each.size]
            yield from self._simulate([(*point, replicates) for point in curve])
        self._complete = True

    def plan(self) -> TrialPlan:
        """What has been found so far."""
        findings = {
            name: Findings(
                implied=implied,
                size=self._searches[name].size if name in self._searches else None,
                **{
                    purpose: dict(sorted(each.items())) for (own, purpose), each in self._tallies.items() if own == name
                },
            )
            for name, implied in self._implied.items()
        }
        made = datetime.now().astimezone().isoformat(timespec="seconds")
        return TrialPlan(
            protocol=self.protocol, findings=findings, complete=self._complete, made=made, version=__version__
        )

    def finish(self) -> TrialPlan:
        with closing(self.steps()) as steps:
            for _ in steps:
                pass
        return self.plan()
