"""Whether stored arrays could have come from an analysis. Kernels check neither their indices nor their values."""

import numpy as np

from dpmed.analysis.run import FEWEST_DRAWS
from dpmed.data.comparisons import OPTIONAL_ROLES, CodedTable
from dpmed.data.table import Table
from dpmed.data.trial import Trial, Variable
from dpmed.models.curves import CURVE_SLOPES, CURVES, CURVES_BY_GROUP, CURVES_CONFOUNDED, CURVES_SPILLOVER, SPILLOVER
from dpmed.models.posterior import Posterior
from dpmed.standardise.tables import CONFOUNDING_KNOTS, MOST_GROUPS

ROUNDING = 1e-3


def _are_draws(array: np.ndarray, shape: tuple[int, ...]) -> bool:
    return array.shape == shape and array.dtype.kind in "iuf" and bool(np.isfinite(array).all())


def _arrays_suit(posterior: Posterior, trial: Trial) -> bool:
    """A regression's draws have all of those that tables read or, if they are of format 1, no array at all."""
    shapes = {"links": (2,), "confounded": (2, len(CONFOUNDING_KNOTS)), "score_variances": (2,)}
    shapes |= {"omitted": (len(trial.covariates),)} if trial.covariates else {}
    arrays, adjustment, knots = posterior.arrays, posterior.adjustment, posterior.knots
    if (knots is not None) != trial.family.has_curves:
        return False
    spills = trial.clusters is not None and trial.clusters.mediator_means is not None
    shapes |= {SPILLOVER: ()} if spills else {}
    if knots is not None:
        shapes |= {CURVES_SPILLOVER: (len(knots),)} if spills else {}
        size, groups = len(knots), min(MOST_GROUPS, len(trial.lattice))
        shapes |= {CURVES: (size, 2, 2), CURVES_BY_GROUP: (size, 2, 2, groups), CURVE_SLOPES: (size,)}
        shapes |= {CURVES_CONFOUNDED: (size, 2, len(CONFOUNDING_KNOTS))}
        if not (arrays and size and (np.diff(knots) > 0).all()):
            return False
    if adjustment and not (
        0 <= adjustment.explained <= 1
        and adjustment.residuals.shape == (len(trial),)
        and np.array_equal(np.isfinite(adjustment.residuals), trial.mediator.seen)
    ):
        return False
    return not arrays or (
        shapes.keys() <= arrays.keys()
        and all(_are_draws(own, (len(posterior), *shapes.get(name, own.shape[1:]))) for name, own in arrays.items())
    )


def could_be_drawn(posterior: Posterior, values: np.ndarray, trial: Trial) -> bool:
    """A NaN fails every comparison here."""
    shares, outcomes, draws, cells = posterior.shares, posterior.outcomes, len(posterior), len(trial.lattice)
    lowest, highest = trial.family.limits
    return bool(
        values.shape == (cells,)
        and np.allclose(values, trial.lattice.values, rtol=1e-9, atol=0)
        and posterior.draws_per_chain >= FEWEST_DRAWS * posterior.sets
        and draws % (posterior.chains * posterior.sets) == 0
        and shares.shape == (draws, 2, cells)
        and outcomes.shape in ((draws, 2, 1, cells), (draws, 2, 2, cells))
        and shares.dtype == outcomes.dtype == np.float32
        and shares.min() >= 0
        and abs(shares.sum(axis=2) - 1).max() < ROUNDING
        and _are_draws(posterior.means, (draws, 2, 2))
        and posterior.means.dtype == float
        and all(
            lowest - ROUNDING < each.min() <= each.max() < highest + ROUNDING for each in (outcomes, posterior.means)
        )
        and all(_are_draws(trace, (draws,)) for trace in posterior.traces.values())
        and _arrays_suit(posterior, trial)
    )


def _could_be_values(variable: Variable, table: Table, people: int) -> bool:
    if variable.name not in table.frame or variable.values.shape != (people,) or variable.values.dtype != float:
        return False
    observed = variable.values[variable.seen]
    return bool(
        (np.isfinite(observed) if variable.levels is None else np.isin(observed, range(len(variable.levels)))).all()
    )


def _are_sets(sets: Variable) -> bool:
    count = len(sets.levels or ())
    return count > 1 and np.array_equal(np.unique(sets.values), range(count)) and np.diff(sets.values).min() >= 0


def could_be_coded(coded: CodedTable, table: Table) -> bool:
    rows, variables = coded.rows, [coded.treatment, coded.outcome, *coded.mediators, *coded.covariates]
    variables += [getattr(coded, role) for role in OPTIONAL_ROLES]
    return bool(
        rows.ndim == 1
        and rows.dtype.kind == "i"
        and 0 <= rows.min() <= rows.max() < len(table.frame)
        and all(_could_be_values(each, table, len(rows)) for each in variables if each)
        and all(each.seen.all() for each in (coded.treatment, coded.cluster) if each)
        and (not coded.imputation or _are_sets(coded.imputation))
        and (not coded.weights or (coded.weights.values > 0).all())
        and coded.family.could_hold(coded.outcome, coded.follow_up)
    )
