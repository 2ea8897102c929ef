"""The few people, if any, who weigh far more on the effects than the rest. A refit without them then says how much."""

import numpy as np

from dpmed.data.trial import Trial

MOST_PEOPLE = 5
PEOPLE_PER_SUSPECT = 30
MOST_COVARIATES = 30
OUTLYING = 3.0  # times the change that nine in ten people stay below
WORTH_A_REFIT = 0.4  # posterior SDs


def _deletion_changes(design: np.ndarray, response: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Least squares coefficients, and their change [column, person] as each person is left out (Cook, 1977)."""
    weights = np.linalg.pinv(design @ design.T, hermitian=True) @ design
    coefficients, leverage = weights @ response, (weights * design).sum(axis=0)
    return coefficients, -weights * (response - coefficients @ design) / np.maximum(1 - leverage, 1e-6)


def _column(values: np.ndarray) -> np.ndarray:
    """Standardised, with the mean in place of a missing value."""
    return np.nan_to_num((values - np.nanmean(values)) / (np.nanstd(values) or 1))


def suspects(trial: Trial, sds: dict[str, float]) -> np.ndarray:
    """Their places in the trial, by linear regressions. `sds` are the posterior SDs of `total` and `nie`."""
    lines = [_column(each.values) for each in trial.covariates if len(each.levels or ()) <= 2][:MOST_COVARIATES]
    baseline, mediator = np.array([np.ones(len(trial)), trial.arm, *lines]), _column(trial.mediator.values)

    def fitted(rows: np.ndarray, response: np.ndarray, people: np.ndarray, column: int) -> tuple[float, np.ndarray]:
        (coefficients, own), changes = _deletion_changes(rows[:, people], response[people]), np.zeros(len(trial))
        changes[people] = own[column]
        return coefficients[column], changes

    observed, outcome = trial.outcome.seen, trial.family.values(trial)
    first, first_changes = fitted(baseline, mediator, trial.mediator.seen, 1)
    slopes = np.array([*baseline, mediator * (1 - trial.arm), mediator * trial.arm])
    second, second_changes = fitted(slopes, outcome, observed & trial.mediator.seen, -1)
    changes = {
        "total": fitted(baseline, outcome, observed, 1)[1],
        "nie": (first + first_changes) * (second + second_changes) - first * second,
    }
    sizes = np.zeros(len(trial))
    for effect, change in changes.items():
        if sds[effect] > 0:
            outlying = abs(change) > OUTLYING * np.quantile(abs(change[observed]), 0.9)
            sizes = np.maximum(sizes, outlying * abs(change) / sds[effect])
    chosen = np.argsort(-sizes, kind="stable")[: min(1 + len(trial) // PEOPLE_PER_SUSPECT, MOST_PEOPLE)]
    # Someone who matters a fifth as much as the first is not named beside them.
    chosen = chosen[sizes[chosen] > sizes.max() / 5]
    return np.sort(chosen) if sizes[chosen].sum() > WORTH_A_REFIT else chosen[:0]
