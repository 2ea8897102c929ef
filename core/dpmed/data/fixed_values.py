"""The values at which mediators are fixed, and whether each arm has anyone there."""

from collections.abc import Sequence

import numpy as np

from dpmed.data.trial import Mediator, Trial
from dpmed.errors import InputError
from dpmed.numbers import brief, significant_decimals
from dpmed.spec import label_of
from dpmed.wording import counted, quoted

MOST_DISTINCT_AS_LEVELS = 12  # with so few, a value is had only by those who have just that one
NEAR_IN_SDS = 0.5
PILE = 0.1  # a share of people, whose value is not rounded


def _has_levels(mediator: Mediator) -> bool:
    return bool(mediator.lattice.single.all() and len(mediator.lattice) <= MOST_DISTINCT_AS_LEVELS)


def usual_value(trial: Trial, mediator: Mediator) -> float:
    """Its median in the control arm, rounded, or, if it has no order, the commonest level there."""
    values = mediator.values[mediator.seen & (trial.arm == 0)]
    if mediator.unordered:
        return float(np.bincount(values.astype(int)).argmax())
    median = float(np.quantile(values, 0.5, method="lower"))
    is_shared = mediator.levels or _has_levels(mediator) or not mediator.sd or (values == median).mean() > PILE
    return median if is_shared else round(median, significant_decimals(mediator.sd)) + 0.0


def label_at(mediator: Mediator, value: float) -> str:
    return mediator.levels[int(value)] if mediator.levels else label_of(value)


def _value_of(mediator: Mediator, label: str) -> float:
    if mediator.levels:
        held = {mediator.levels[int(each)].casefold(): each for each in mediator.lattice.values}
        if label.casefold() not in held:
            levels = quoted(mediator.levels[int(each)] for each in held.values())
            raise InputError(
                f"“{mediator.name}” cannot be fixed at “{label}”.", field="fixed_at", fix=f"Its levels are {levels}."
            )
        return float(held[label.casefold()])
    low, high = mediator.lattice.values[0], mediator.lattice.tops[-1]
    try:
        value = float(label)
    except ValueError:
        value = np.nan
    if not 2 * low - high <= value <= 2 * high - low:
        raise InputError(
            f"“{mediator.name}” cannot be fixed at {label}.",
            field="fixed_at",
            fix=f"Give a number in or near its range, about {brief(low)} to {brief(high)}.",
        )
    return value


def fixed_values(trial: Trial, labels: Sequence[str]) -> list[float]:
    """For each of the trial's mediators. `labels` are in the user's order, and one alone stands for all."""
    if not labels:
        return [usual_value(trial, each) for each in trial.mediators]
    needed = 1 + max(each.place for each in trial.mediators)
    if len(labels) > 1 and (len(labels) < needed or (trial.several and len(labels) > needed)):
        raise InputError(
            f"{counted(len(labels), 'value')} cannot fix these mediators.", field="fixed_at", fix="Give one for each."
        )
    return [_value_of(each, labels[each.place * (len(labels) > 1)]) for each in trial.mediators]


def arms_without(trial: Trial, values: Sequence[float]) -> list[tuple[Mediator, int]]:
    """Each mediator and arm in which no one with an outcome has that value, or others close to each side of it."""
    found = []
    for each, value in zip(trial.mediators, values, strict=True):
        is_level = _has_levels(each) and value in each.lattice.values
        for arm in (0, 1):
            apart = each.values[each.seen & trial.outcome.seen & (trial.arm == arm)] - value
            if not (apart.min() <= 0 <= apart.max() and abs(apart).min() <= NEAR_IN_SDS * each.sd * (not is_level)):
                found.append((each, arm))
    return found
