"""The settings by which an analysis follows a plan."""

from typing import Any

from dpmed.errors import InputError
from dpmed.planning.findings import TrialPlan
from dpmed.planning.outcomes import Grades
from dpmed.planning.simulator import Simulator
from dpmed.spec.planning import MAIN, Prespecified


def planned_size(plan: TrialPlan) -> int | None:
    """That for the target or, where there was none, the only one that was simulated."""
    size, sizes = plan.findings[MAIN].size, set(plan.protocol.sizes)
    if size:
        return None if size.status in ("searching", "beyond") else size.people
    return sizes.pop() if len(sizes) == 1 else None


def following(plan: TrialPlan) -> dict[str, Any]:
    """Fields of `Spec`, from the main scenario. A threshold is not among them, since only the data name its grade."""
    if not plan.simulated:
        raise InputError("This plan has not been simulated since it was last changed.", field="plan")
    protocol, simulator, people = plan.protocol, Simulator(plan.protocol), planned_size(plan)
    scenario, outcome = simulator.scenario, simulator.population.outcome
    timed = {name: outcome.roles.get(name) for name in ("mediator_time", "horizon", "summary")}
    scores = outcome.scores.tolist() if isinstance(outcome, Grades) and scenario.kind == "ordinal" else []
    settings = {"outcome_type": scenario.kind, "level": scenario.level, **timed}
    names = {"title", "outcome_name", "mediator_name", "control_name", "active_name", "time_unit"}
    record = settings | protocol.model_dump(include=names)
    record |= {
        "made": plan.made[:10],
        "people": people,
        "allocation": scenario.allocation,
        "clustering": scenario.arrangement,
        "clusters": people and simulator.enrolment.cluster_count(people),
        "covariates": protocol.covariate_names(scenario),
        "model": simulator.specimen()[1].model.name,
        "competing": bool(scenario.competing_risk),
        "scores": scores,
        "threshold": None if scenario.threshold is None else scores.index(scenario.threshold),
    }
    settings |= {"model": scenario.model, "plan": Prespecified.checked(record)}
    return {name: value for name, value in settings.items() if value is not None}
