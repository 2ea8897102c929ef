"""The trial simulator: a scenario's data, with the settings that analyse them."""

from typing import Any

import numpy as np
import pandas as pd

from dpmed.analysis.plan import Plan, make_plan
from dpmed.data.table import Table
from dpmed.errors import InputError
from dpmed.planning.enrolment import Enrolment
from dpmed.planning.mediators import Coefficients
from dpmed.planning.outcomes import COMPETING
from dpmed.planning.population import Population
from dpmed.spec import Spec
from dpmed.spec.planning import MAIN, Pilot, Protocol, Scenario

SPECIMEN_SIZES = (400, 400, 2000, 2000, 10_000)  # tried in turn, since a small trial may have no events


def _check_against(pilot: Pilot, scenario: Scenario) -> None:
    now = scenario.model_dump(mode="json")
    changed = [term for term, value in pilot.fixed.items() if now.get(term) != value]
    for term in changed + ["mediator_share"] * (pilot.binary_mediator == (scenario.mediator_share is None)):
        text = f"{term} cannot be changed, since the pilot's posterior holds only for its own."
        raise InputError(text, field=term, fix="Plan without the pilot to change it.")


class Simulator:
    """Its trials have the columns arm, mediator and outcome, and any of x1, x2 …, cluster, time and exposure."""

    def __init__(self, protocol: Protocol, name: str = MAIN) -> None:
        self.scenario = scenario = protocol.scenario(name)
        self.pilot = protocol.pilot
        if self.pilot:
            _check_against(self.pilot, scenario)
        self.population, self.enrolment = Population(scenario), Enrolment(scenario)
        self._baselines = bool(scenario.mediator_baseline_correlation), bool(scenario.outcome_baseline_correlation)
        count = max(len(protocol.covariate_names(scenario)), sum(self._baselines))
        self.covariates = [f"x{number}" for number in range(1, count + 1)]

    def trial(self, size: int, rng: np.random.Generator, effects: Coefficients | None = None) -> pd.DataFrame:
        population, scenario = self.population, self.scenario
        effects, outcome = effects or population.effects, population.outcome
        arm, cluster = self.enrolment.draw(rng, size)
        shared, baselines = rng.standard_normal((2, size))[:, cluster], rng.standard_normal((2, size))
        leaving = rng.random(size)
        mediator = population.mediator.draw(rng, effects.on_mediator * arm, baselines[0], shared[0])
        centred = mediator - population.mediator.control_mean
        cluster_mean = np.bincount(cluster, centred)[cluster] / np.bincount(cluster)[cluster]
        rest = effects.direct * arm + population.baseline_sd * baselines[1] + population.cluster_sd * shared[1]
        mediated = effects.slope * centred + effects.spillover * cluster_mean
        columns = outcome.draw(rng, population.level, mediated, effects.shift + rest)

        dropout = 0.0 if outcome.censors else scenario.dropout
        columns["outcome"][leaving < dropout] = np.nan
        mediator[leaving < (dropout if scenario.missing_mediator is None else scenario.missing_mediator)] = np.nan
        if outcome.censors:
            mediator[columns["time"] < scenario.mediator_time] = np.nan
        if scenario.arrangement:
            columns["cluster"] = np.where((arm == 0) & (scenario.arrangement == "active_arm"), np.nan, cluster)
        idle = rng.standard_normal((len(self.covariates) - sum(self._baselines), size))
        columns |= zip(self.covariates, [*baselines[list(self._baselines)], *idle], strict=True)
        return pd.DataFrame({"arm": arm, "mediator": mediator, **columns})

    def settings(self, trial: pd.DataFrame) -> dict[str, Any]:
        """For `dpmed.analyze`."""
        scenario, outcome = self.scenario, self.population.outcome
        roles = {"treatment": "arm", "mediator": "mediator", "outcome": "outcome", "covariates": self.covariates}
        roles |= {"cluster": "cluster"} if scenario.arrangement else {}
        competing = {"competing": COMPETING} if outcome.censors and (trial["outcome"] == COMPETING).any() else {}
        chosen = {"outcome_type": scenario.kind, "model": scenario.model, "level": scenario.level}
        return roles | chosen | outcome.roles | competing

    def plan(self, trial: pd.DataFrame, **settings: Any) -> Plan:
        return make_plan(Table(trial), Spec.checked(self.settings(trial) | settings), simulated=True)

    def specimen(self) -> tuple[pd.DataFrame, Plan]:
        """A trial that can be analysed, to show what the analysis is. Refuses a scenario that has none."""
        for attempt, size in enumerate(SPECIMEN_SIZES):
            size = self.enrolment.nearest(max(size, 4 * self.enrolment.smallest))
            trial = self.trial(size, np.random.default_rng(attempt))
            try:
                return trial, self.plan(trial, seed=0)
            except InputError as error:
                if error.field == "model":
                    raise
                refusal = error
        raise InputError(f"Even a simulated trial of {size:,} people could not be analysed. {refusal.text}")


def simulators_of(protocol: Protocol) -> dict[str, Simulator]:
    """By scenario. Refuses whatever cannot be simulated or analysed."""
    found = {}
    for name in protocol.scenario_names:
        try:
            found[name] = simulator = Simulator(protocol, name)
            for size in protocol.sizes:
                simulator.enrolment.check(size)
            simulator.specimen()
        except InputError as error:
            if name == MAIN:
                raise
            raise InputError(f"In scenario “{name}”: {error.text}", field=error.field, fix=error.fix) from None
    return found
