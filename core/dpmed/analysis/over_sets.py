"""The checks of a fit to imputed data. Each set is judged by its own draws, and the findings are averaged."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from dpmed.checks.kaplan_meier import Agreement, agreement
from dpmed.checks.predictive import Predictive
from dpmed.data.trial import Trial
from dpmed.models.posterior import Posterior

Check = Callable[[Trial, Posterior, int], list[Predictive]]


def predictive(check: Check, trials: Sequence[Trial], posterior: Posterior, seed: int) -> list[Predictive]:
    """The picture is of the first set, against the draws of all. The gap and the p-value are means over the sets."""
    shown = check(trials[0], posterior, seed)
    if len(trials) == 1:
        return shown
    found = defaultdict(list)
    for place, trial in enumerate(trials):
        for each in check(trial, posterior.of_set(place), seed + place):
            found[each.group].append((each.gap, each.p_value))
    means = {group: np.mean(own, axis=0).tolist() for group, own in found.items()}
    return [replace(each, gap=means[each.group][0], p_value=means[each.group][1]) for each in shown]


def curves_agreement(trials: Sequence[Trial], posterior: Posterior) -> Agreement | None:
    """The gap is that of the middle set."""
    found = [each for place, trial in enumerate(trials) if (each := agreement(trial, posterior.of_set(place)))]
    if not found:
        return None
    fitted, observed = np.mean([(each.fitted_total, each.observed_total) for each in found], axis=0)
    middle = sorted(found, key=lambda each: each.errors)[len(found) // 2]
    return middle._replace(fitted_total=fitted, observed_total=observed)
