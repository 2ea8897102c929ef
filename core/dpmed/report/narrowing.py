"""Which fit and which grid an export is of. A plan is enough to tell, so a wrong choice wastes no sampling."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dpmed.analysis.plan import Plan
from dpmed.data.trial import Trial
from dpmed.errors import InputError
from dpmed.report.choices import FIGURES_ALONG_ONE, GRID_AXES
from dpmed.sensitivity.counterfactuals import check_applies, refuse_without_one_scale
from dpmed.spec import Sensitivity, label_of
from dpmed.wording import listed, quoted

MOST_GRID_POINTS = 2000


def one_scale_trial(plan: Plan, what: str) -> Trial:
    """The first that has one mediator with an order, which `what` needs. Refused if there is none."""
    trial = max((each.trial for each in plan.comparisons), key=lambda each: each.has_one_scale)
    refuse_without_one_scale(trial, what)
    return trial


def checked_grid(plan: Plan, grid: Mapping[str, Any]) -> dict[str, list[float]]:
    """The values of each axis that is given, as a list."""
    axes: dict[str, list[float]] = {}
    if grid:
        trial = one_scale_trial(plan, "The sensitivity grid")
    for name, values in grid.items():
        if name not in GRID_AXES:
            raise InputError(f"The grid has no “{name}”.", field="grid", fix=f"It has {listed(GRID_AXES)}.")
        try:
            points = [Sensitivity.checked({name: value}) for value in np.ravel(np.array(values, dtype=object))]
            for point in points:
                check_applies(point, trial)
        except InputError as problem:
            raise InputError(problem.text, field=f"grid_{name}", fix=problem.fix) from None
        if points:
            axes[name] = [getattr(point, name) for point in points]
    if np.prod([len(values) for values in axes.values()]) > MOST_GRID_POINTS:
        raise InputError(f"The values of the grid make more than {MOST_GRID_POINTS:,} combinations.")
    return axes


def checked_fit(
    plan: Plan, table: str | None, figure: str | None, active: Any, mediator: str | None, prefix: str = ""
) -> dict[str, str]:
    """The active arm and the mediator, or neither for an export of every fit. Errors name their field with `prefix`."""
    if not (table or figure):
        if active is None and mediator is None:
            return {}
        raise InputError("A report holds every arm and mediator. Only a table or a figure can be narrowed to one.")
    if active is None and mediator is None and figure in (None, "forest", "confounding_curves"):
        return {}
    if figure == "confounding_curves":
        text = "The figure confounding_curves holds every comparison."
        field = prefix + ("mediator" if active is None else "active")
        raise InputError(text, field=field, fix="For one of them, ask for confounding_curve.")
    chosen, trial = {}, plan.comparisons[0].trial
    is_along_one = trial.several and mediator is not None
    if is_along_one and figure not in FIGURES_ALONG_ONE:
        raise InputError(
            "These mediators are analysed together, and this export is of them all.", field=f"{prefix}mediator"
        )
    for at, (name, given) in enumerate((("active", active), ("mediator", mediator))):
        known = list(dict.fromkeys(str(each.key[at]) for each in plan.comparisons))
        if name == "mediator" and is_along_one:
            known = [each.name for each in trial.listed_mediators]
        chosen[name] = known[0] if given is None else given if given in known else label_of(given)
        if chosen[name] not in known or (given is None and len(known) > 1):
            what = f"{'A table' if table else 'A figure'} of one fit needs one {'active arm' if at == 0 else name}"
            raise InputError(f"{what}, out of {quoted(known, len(known))}.", field=prefix + name)
    return chosen
