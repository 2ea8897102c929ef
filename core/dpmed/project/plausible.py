"""Whether stored arrays could have come from an analysis. Kernels check neither their indices nor their values."""

import numpy as np

from dpmed.analysis.run import FEWEST_DRAWS
from dpmed.data.comparisons import OPTIONAL_ROLES, CodedTable
from dpmed.data.table import Table
from dpmed.data.trial import Trial, Variable
from dpmed.models.curves import (
    BY_PATH,
    CURVE_SLOPES,
    CURVE_SLOPES_MODERATED,
    CURVES,
    CURVES_BY_GROUP,
    CURVES_BY_PATH,
    CURVES_CONFOUNDED,
    CURVES_MODERATED,
    CURVES_SPILLOVER,
    MODERATED,
    SLOPES_MODERATED,
    SPILLOVER,
)
from dpmed.models.posterior import Posterior
from dpmed.models.regression.profiles import Profiles
from dpmed.standardise.tables import CONFOUNDING_KNOTS, MOST_GROUPS

ROUNDING = 1e-3
Shapes = dict[str, tuple[int, ...]]


def _are_draws(array: np.ndarray, shape: tuple[int, ...], kinds: str = "iuf") -> bool:
    return array.shape == shape and array.dtype.kind in kinds and bool(np.isfinite(array).all())


def _expected_shapes(posterior: Posterior, trial: Trial) -> Shapes:
    """In one draw, of the arrays that tables read."""
    mediators, strengths = len(trial.mediators), len(CONFOUNDING_KNOTS)
    components, cells = trial.components_of(mediators - 1).stop, posterior.shares.shape[2]
    shapes: Shapes = {"links": (2, components), "confounded": (2, strengths), "score_variances": (2, components)}
    curves: Shapes = {CURVES: (2, 2), CURVE_SLOPES: (components,), CURVES_CONFOUNDED: (2, strengths)}
    curves[CURVES_BY_GROUP] = (2, 2, min(MOST_GROUPS, cells) if trial.has_one_scale else cells)
    if trial.covariates:
        shapes["omitted"] = (mediators, len(trial.covariates))
    if trial.has_spillover:
        shapes[SPILLOVER], curves[CURVES_SPILLOVER] = (), (1,)
    if components > 1 or trial.moderator:
        shapes["score_gaps"] = (2, components)
    if trial.several:
        shapes[BY_PATH] = curves[CURVES_BY_PATH] = (mediators, 2)
        shapes |= {"mediator_links": (components, components)} if trial.ordered else {}
    if trial.moderator:
        groups = posterior.arrays[MODERATED].shape[-1]
        shapes["score_gaps_moderated"] = (2, components, groups)
        shapes[MODERATED] = curves[CURVES_MODERATED] = (2, 2, groups)
        shapes[SLOPES_MODERATED] = curves[CURVE_SLOPES_MODERATED] = shapes["links_moderated"] = (components, groups)
    knots = posterior.knots
    return shapes | ({} if knots is None else {name: (len(knots), *shape) for name, shape in curves.items()})


def _parameter_shapes(posterior: Posterior, trial: Trial) -> Shapes:
    """Of those from which a controlled effect is found. Imputed sets' are as wide as the widest."""
    profiles, passes = [Profiles(**each) for each in posterior.profiles], 1 + trial.is_designed
    components, predictors = len(profiles[0].places), posterior.arrays["remainders"].shape[2]
    columns, before = np.max([(len(each.columns), each.components[0]["first"]) for each in profiles], axis=0)
    shapes: Shapes = {"slopes": (passes, components + predictors, 2, columns), "column_means": (passes, before)}
    shapes |= {"remainders": (passes, max(predictors, 1), 2, 2), "residual_sds": (components + predictors, 2)}
    if not trial.family.is_latent_in(trial):
        shapes |= {"baselines": (passes, posterior.arrays["baselines"].shape[-1]), "stretches": ()}
    return shapes


def _arrays_suit(posterior: Posterior, trial: Trial) -> bool:
    """A regression's draws have all of those that tables read or, if they are of format 1, no array at all."""
    arrays, knots, shapes = posterior.arrays, posterior.knots, _expected_shapes(posterior, trial)
    if (knots is not None) != trial.family.has_curves:
        return False
    if knots is not None and not (arrays and len(knots) and (np.diff(knots) > 0).all()):
        return False
    if len(posterior.adjustments) not in (0, len(trial.mediators)) or not all(
        0 <= each.explained <= 1
        and (each.residuals.shape, each.residuals.dtype) == ((len(trial),), float)
        and np.array_equal(np.isfinite(each.residuals), own.seen)
        for each, own in zip(posterior.adjustments, trial.mediators, strict=False)
    ):
        return False
    if not all(Profiles(**each).could_be_made(shapes["links"][1]) for each in posterior.profiles):
        return False
    if not all(array.dtype in (np.float32, float, int) for each in posterior.profiles for array in each.values()):
        return False
    shapes |= _parameter_shapes(posterior, trial) if posterior.profiles else {}
    if not arrays:
        return trial.has_one_scale
    return shapes.keys() <= arrays.keys() and all(
        _are_draws(own, (len(posterior), *shapes.get(name, own.shape[1:])), "f") for name, own in arrays.items()
    )


def could_be_drawn(posterior: Posterior, values: np.ndarray, trial: Trial) -> bool:
    """A NaN fails every comparison here."""
    lattice = np.concatenate([each.lattice.values for each in trial.mediators])
    shares, outcomes, draws, cells = posterior.shares, posterior.outcomes, len(posterior), len(lattice)
    lowest, highest = trial.family.limits
    return bool(
        values.shape == (cells,)
        and np.allclose(values, lattice, rtol=1e-9, atol=0)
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
    if variable.unordered and variable.levels is None:
        return False
    observed = variable.values[variable.seen]
    return bool(
        (np.isfinite(observed) if variable.levels is None else np.isin(observed, range(len(variable.levels)))).all()
    )


def _are_sets(sets: Variable) -> bool:
    count = len(sets.levels or ())
    return count > 1 and np.array_equal(np.unique(sets.values), range(count)) and np.diff(sets.values).min() >= 0


def could_be_coded(coded: CodedTable, table: Table) -> bool:
    rows, variables = (
        coded.rows,
        [coded.treatment, coded.outcome, *coded.mediators, *coded.auxiliary, *coded.covariates],
    )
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
