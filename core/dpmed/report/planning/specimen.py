"""A simulated trial, briefly fitted, whose report says what the planned analysis is."""

import re

import numpy as np

from dpmed.analysis.fitted import Fitted
from dpmed.analysis.plan import make_plan
from dpmed.analysis.run import Run
from dpmed.data.table import Table
from dpmed.planning.simulator import Simulator
from dpmed.spec import Spec
from dpmed.spec.planning import Protocol

DRAWS = 100
_STAND_IN = re.compile("\ue000x(\\d+)\ue001", re.IGNORECASE)


class Specimen:
    """Its names are stand-ins until `named` puts the user's back, so that no rewording can touch those."""

    def __init__(self, protocol: Protocol) -> None:
        self._names: list[str] = []
        simulator = Simulator(protocol)
        trial, _ = simulator.specimen()
        settings, covariates = simulator.settings(trial), protocol.covariate_names(simulator.scenario)
        arms = [self._stand_in(name) for name in (protocol.control_name, protocol.active_name)]
        names = {"mediator": protocol.mediator_name, "outcome": protocol.outcome_name, "cluster": protocol.cluster_name}
        names |= dict(zip(simulator.covariates, covariates, strict=False))
        labels = {column: self._stand_in(name) for column, name in names.items()}
        in_unit = f" ({protocol.time_unit}s)" * bool(protocol.time_unit)
        labels |= dict.fromkeys(("time", "exposure"), f"Follow-up{in_unit}")
        # A real trial lacks some of each value and has unequal clusters, so its plan must say what is then done.
        trial = trial.iloc[1:].assign(arm=np.take(arms, trial["arm"][1:]))
        trial.loc[[2, 3], "mediator"] = trial.loc[4, simulator.covariates[:1]] = np.nan
        if "time" not in trial:
            trial.loc[[3, 5], "outcome"] = np.nan
        answers = {"mediator": simulator.scenario.mediator_share, "outcome": simulator.scenario.kind == "binary"}
        for column in (column for column, is_binary in answers.items() if is_binary):
            trial[column] = trial[column].map({0: "No", 1: "Yes"})
        settings |= {"event": "Yes"} if answers["outcome"] else {}
        if settings.get("competing"):
            statuses = "Censored", labels["outcome"], "Competing event"
            trial["outcome"], labels["outcome"] = np.take(statuses, trial["outcome"].astype(int)), "Status"
            settings |= {"event": statuses[1], "competing": statuses[2]}
        settings |= {"control": arms[0], "covariates": simulator.covariates[: len(covariates)], "seed": 0}
        plan = make_plan(Table(trial, labels=labels), Spec.checked(settings), simulated=True)
        self.result: Fitted = Run(plan, threads=1, give_up_at=DRAWS).finish()
        self.trial = self.result.fits[0].trial

    def _stand_in(self, name: str) -> str:
        self._names.append(name)
        return f"\ue000x{len(self._names) - 1}\ue001"

    def named(self, text: str) -> str:
        return _STAND_IN.sub(lambda found: self._names[int(found[1])], text)
