"""Telling a pattern from chance."""

import numpy as np
from scipy.special import fdtrc, rel_entr

# How often a check may stop a sound trial by chance alone.
FALSE_ALARMS = 1e-4
TAIL = 0.025


def tamed(values: np.ndarray) -> np.ndarray:
    """Winsorised, so that no test rests on a few outliers."""
    seen = values[~np.isnan(values)]
    if not (tail := int(TAIL * len(seen))):
        return values
    low, high = np.partition(seen, [tail, -tail - 1])[[tail, -tail - 1]]
    return np.clip(values, low, high)


def chance_of_share(count: int, trials: int, chance: float) -> float:
    """A Chernoff bound on the chance of so many successes."""
    if count <= chance * trials:
        return 1.0
    share = count / trials
    return float(np.exp(-trials * (rel_entr(share, chance) + rel_entr(1 - share, 1 - chance))))


def scatter_of_means(codes: np.ndarray, values: np.ndarray, trend: np.ndarray) -> tuple[float, float]:
    """The F test of the groups' means about a trend, whose terms are [group, term].

    Gives the p-value, and the share of the variation between the groups that the trend leaves.
    """
    seen = (codes >= 0) & ~np.isnan(values)
    codes, values = codes[seen], values[seen]
    sizes = np.bincount(codes, minlength=len(trend))
    means = np.bincount(codes, values, len(trend)) / np.maximum(sizes, 1)
    groups, within = np.count_nonzero(sizes), ((values - means[codes]) ** 2).sum()
    if len(values) <= groups or (between := sizes @ (means - values.mean()) ** 2) <= 1e-12 * within:
        return 1.0, 0.0
    terms, target = trend * np.sqrt(sizes)[:, np.newaxis], means * np.sqrt(sizes)
    weights, _, rank, _ = np.linalg.lstsq(terms, target)
    left = ((target - terms @ weights) ** 2).sum()
    if groups <= rank or between == 0:
        return 1.0, 0.0
    ratio = left / (groups - rank) / (max(within, 1e-12 * between) / (len(values) - groups))
    return float(fdtrc(groups - rank, len(values) - groups, ratio)), float(left / between)


def powers_of_rank(values: np.ndarray, degree: int) -> np.ndarray:
    """The terms of a smooth trend."""
    return np.vander(np.argsort(np.argsort(values)) / len(values) - 0.5, degree + 1)


def for_each_of(responses: list[np.ndarray], chance: float) -> float:
    """The chance is set for one mediator and the outcome, and more mediators must not bring more false alarms."""
    return chance * 2 / max(len(responses), 2)


def groups_differ(codes: np.ndarray, responses: list[np.ndarray], trend: np.ndarray | None = None) -> bool:
    """Whether the rows of a group resemble each other in any response, beyond the trend and beyond chance."""
    terms = np.ones((codes.max() + 1, 1)) if trend is None else trend
    return any(scatter_of_means(codes, values, terms)[0] < for_each_of(responses, FALSE_ALARMS) for values in responses)


def thins_out(runs: list[np.ndarray]) -> bool:
    """Whether runs of counts, each in the order of its values, fall away at one end, as those of an amount do."""
    ends = [(run[: max(len(run) // 5, 1)], run[-max(len(run) // 5, 1) :]) for run in runs]
    return bool(min(np.concatenate(end).mean() for end in zip(*ends, strict=True)) < 0.4 * np.concatenate(runs).mean())
