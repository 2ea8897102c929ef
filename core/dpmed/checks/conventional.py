"""The analysis that a referee will ask for: two regressions on the complete cases, with an arm-by-mediator term.

Each is linear, logistic for a chance, or Poisson for a count. A time to an event enters by its pseudo-values (Andersen,
Klein and Rosthøj, 2003). Intervals come from drawing the coefficients from their large-sample normal distribution, as
in Imai, Keele and Tingley (2010). With clusters or weights the variance is a bias-reduced sandwich, widened as by t.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from dpmed.checks.clustering import unit_influence, within_columns
from dpmed.data.clusters import is_constant_within
from dpmed.data.survey import widening
from dpmed.data.trial import Trial, effective_size
from dpmed.errors import InputError
from dpmed.models.driver import random_stream

DRAWS = 2000
MOST_PROFILES = 200
NODES = 12
MOST_DESIGN_CELLS = 50_000_000
NEWTON_STEPS = 50
# A covariate's log odds ratio has a prior SD of 5, so that a rare category with no events leaves the fit finite.
COVARIATE_PRECISION = 0.04
CONVENTIONAL_STREAM = 101
MEANS: dict[str, Callable[..., np.ndarray]] = {"identity": np.asarray, "logit": expit, "log": np.exp}
Response = tuple[np.ndarray, np.ndarray]  # values and their weights


class Regression(NamedTuple):
    coefficients: np.ndarray  # [draw, column]
    residual_sd: float


def _draw(rng: np.random.Generator, centre: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """In mirrored pairs, which halves the simulation error of a mean."""
    scales, axes = np.linalg.eigh(covariance)
    steps = rng.standard_normal((DRAWS // 2, len(centre))) * np.sqrt(scales.clip(0)) @ axes.T
    return centre + np.concatenate([steps, -steps])


def _sandwich(trial: Trial, design: np.ndarray, influence: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Its degrees of freedom are the clusters, less the coefficients that only they can tell."""
    units = trial.units
    sizes = np.bincount(units, trial.sampling_weights)
    of_clusters = sum(is_constant_within(column, units) for column in design.T) if trial.clusters else design.shape[1]
    if trial.clusters and not trial.clusters.nested:  # effects are then means of contrasts within clusters
        of_clusters, room = 1, 1 - sizes[:, np.newaxis] / sizes.sum()
    if len(sizes) <= of_clusters:
        raise InputError("It has as many coefficients that only clusters can tell as there are clusters.")
    freedom = max(effective_size(sizes) * (1 - of_clusters / len(sizes)), 1)
    return influence.T @ (influence / room) * widening(freedom) ** 2


def _fit(
    rng: np.random.Generator,
    trial: Trial,
    design: np.ndarray,
    response: Response,
    link: str,
    unpenalised: int,
    robust: bool,
) -> Regression:
    """A generalised linear model, with a sandwich variance if `robust`. Aliased columns get no variance."""
    values, weights, linear = response[0], response[1] * trial.sampling_weights, link == "identity"
    precision = np.where(np.arange(design.shape[1]) < unpenalised, 0, COVARIATE_PRECISION * (not linear))
    centre = np.zeros(design.shape[1])
    centre[0] = np.log(np.average(values, weights=weights)) if link == "log" else 0
    for _ in range(NEWTON_STEPS):
        mean = MEANS[link](design @ centre)
        variance = 1 if linear else mean * (1 - mean * (link == "logit"))
        information = design.T * (weights * variance) @ design + np.diag(precision)
        inverse, scores = np.linalg.pinv(information, hermitian=True, rcond=1e-10), weights * (values - mean)
        step = inverse @ (design.T @ scores - precision * centre)
        centre += step if linear else step.clip(-3, 3)
        if abs(step).max() <= 1e-8 * max(abs(centre).max(), 1) and (linear or abs(centre[1:]).max() < 15):
            break
    else:
        raise InputError("Its regression has no finite estimate, since some group has only events or none.")
    if (degrees := len(values) - round(np.trace(inverse @ information))) <= 0:
        raise InputError("It has more coefficients than there are complete cases.")
    dispersion = max(np.average((values - mean) ** 2, weights=weights) * len(values) / degrees, 1e-200) if linear else 1
    if trial.is_designed:
        influence, room = unit_influence(design, scores, weights * variance, inverse, trial.units)
        covariance = _sandwich(trial, design, influence, room)
    else:
        influence = (design.T * scores).T @ inverse
        covariance = influence.T @ influence * len(values) / degrees if robust else dispersion * inverse
    return Regression(_draw(rng, centre, covariance), float(np.sqrt(dispersion)))


def _standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() or 1)


def _covariate_columns(trial: Trial) -> np.ndarray:
    if len(trial) * sum(len(each.levels or "1") for each in trial.covariates) > MOST_DESIGN_CELLS:
        raise InputError("It has too many people and categories to be fitted quickly.")
    columns = [
        np.equal.outer(each.values, np.unique(each.values)[1:]) if each.levels else _standardised(each.values)
        for each in trial.covariates
    ]
    return np.column_stack([np.empty((len(trial), 0)), *columns])


def _cluster_means(trial: Trial, two_valued: bool) -> np.ndarray:
    """[person, 0 or 1 column]: the cluster's mean mediator where the main analysis has it, coded as a person's own."""
    if (means := trial.mediator.cluster_means) is None:
        return np.empty((len(trial), 0))
    values = trial.mediator.values
    origin, unit = (values.min(), np.ptp(values)) if two_valued else (values.mean(), values.std())
    return (means[:, np.newaxis] - origin) / unit


def conventional_means(trial: Trial, seed: int) -> tuple[np.ndarray, int]:
    """r[draw, z, z'], and the number of complete cases. Raises InputError, with the reason, if it cannot be fitted."""
    rng, everyone, trial = random_stream(seed, CONVENTIONAL_STREAM), trial, trial.take(trial.complete)
    if min(trial.arm_sizes) < 2:
        raise InputError("An arm has fewer than two complete cases.")
    means = _of_one(rng, trial) if trial.has_one_scale else _of_several(rng, trial)
    for z in (0, 1):
        means[:, z] = trial.family.with_unmeasured(rng, everyone, z, means[:, z])
    return means, len(trial)


def _of_several(rng: np.random.Generator, trial: Trial) -> np.ndarray:
    """Each mediator, or level, is moved by its linear regression on the arm, and the outcome's has them all."""
    ones, arm, family = np.ones(len(trial)), trial.arm, trial.family
    own = [
        (each, at, values)
        for each in trial.mediators
        for at, values in enumerate(each.components)
        if at or not each.unordered
    ]
    mediators = np.array([_standardised(values) for *_, values in own])
    covariates = np.column_stack(
        [_covariate_columns(trial), *(one for each in mediators for one in within_columns(trial, each))]
    )
    around = {
        place: (np.atleast_2d(each.cluster_means)[each.held_levels[at] if each.unordered else 0] - values.mean())
        / (values.std() or 1)
        for place, (each, at, values) in enumerate(own)
        if each.cluster_means is not None
    }
    before, count = np.column_stack([ones, arm, covariates]), len(mediators)
    after = np.column_stack([ones, arm, *mediators, *mediators * arm, *around.values(), covariates])
    if np.linalg.matrix_rank(after[:, : 2 + 2 * count]) < 2 + 2 * count:
        raise InputError("A mediator does not vary within an arm, apart from the others.")
    fits = [_fit(rng, trial, before, (each, ones), "identity", 2, robust=True) for each in mediators]
    # The treatment's effects on the mediators go together as the mediators' errors do.
    centres, sds = np.transpose([(each.coefficients[:, 1].mean(), each.coefficients[:, 1].std()) for each in fits])
    errors = [values - before @ each.coefficients.mean(axis=0) for values, each in zip(mediators, fits, strict=True)]
    moves = _draw(rng, centres, np.corrcoef(errors) * np.outer(sds, sds))
    robust = family.has_curves or family.link == "log"
    b = _fit(rng, trial, after, family.response(trial), family.link, 2 + 2 * count, robust).coefficients
    means, rows = np.zeros((DRAWS, 2, 2)), np.column_stack([after, arm])
    for z, mediator_arm in np.ndindex(2, 2):
        rows[:, 1], rows[:, 2 + count : 2 + 2 * count] = z, z * mediators.T
        slopes = b[:, 2 : 2 + count] + z * b[:, 2 + count : 2 + 2 * count]
        slopes[:, list(around)] += b[:, 2 + 2 * count :][:, : len(around)]
        rise = (slopes * moves).sum(axis=1)
        coefficients = np.column_stack([b, -rise])
        profiles = _profiles(rows, trial.sampling_weights, coefficients.mean(axis=0), family.link == "identity")
        means[:, z, mediator_arm] = MEANS[family.link](profiles @ coefficients.T + mediator_arm * rise).mean(axis=0)
    return means


def _of_one(rng: np.random.Generator, trial: Trial) -> np.ndarray:
    ones, arm, covariates = np.ones(len(trial)), trial.arm, _covariate_columns(trial)
    two_valued = len(np.unique(trial.mediator.values)) == 2
    mediator = trial.mediator.values
    mediator = (mediator == mediator.max()) * 1.0 if two_valued else _standardised(mediator)
    within = within_columns(trial, mediator)
    covariates = np.column_stack([covariates, *within])
    before = np.column_stack([ones, arm, covariates])
    after = np.column_stack([ones, arm, mediator, arm * mediator, covariates])
    if np.linalg.matrix_rank(after[:, :4]) < 4:
        raise InputError("The mediator does not vary within an arm.")
    family, linear = trial.family, trial.family.link == "identity"
    around, own = _cluster_means(trial, two_valued), covariates.shape[1]
    # Sites may differ in their effect along with their mediator. Those terms average 0, and are dropped once fitted.
    by_site = [(arm - arm.mean()) * each for each in within]
    after = np.column_stack([after, around, *by_site])
    first = _fit(rng, trial, before, (mediator, ones), "logit" if two_valued else "identity", 2, robust=False)
    second = _fit(
        rng, trial, after, family.response(trial), family.link, 4, robust=family.has_curves or family.link == "log"
    )

    a, b = first.coefficients.T, second.coefficients.T[: after.shape[1] - len(by_site)]
    # A cluster keeps its distance from its arm's mean, and the arm's mean moves.
    members = np.eye(2)[arm].T * trial.sampling_weights
    of_arm = members @ around / members.sum(axis=1, keepdims=True)
    rows = np.column_stack([covariates, around - of_arm[arm]])
    profiles = _profiles(rows, trial.sampling_weights, b[4:].mean(axis=1), linear=linear and not two_valued)
    nodes, weights = np.polynomial.hermite_e.hermegauss(1 if linear else NODES)
    link, means = MEANS[family.link], np.zeros((DRAWS, 2, 2))
    for z, mediator_arm in np.ndindex(2, 2):
        centre = a[0] + a[1] * mediator_arm + profiles[:, :own] @ a[2:]
        if two_valued:
            mixture = [(0.0, 1 - expit(centre)), (1.0, expit(centre))]
        else:
            mixture = [(centre + first.residual_sd * x, w / weights.sum()) for x, w in zip(nodes, weights, strict=True)]
        intercept, slope = b[0] + b[1] * z + profiles @ b[4:], b[2] + b[3] * z
        intercept += b[4 + own :].sum(axis=0) * (expit(centre) if two_valued else centre).mean(axis=0)
        means[:, z, mediator_arm] = sum((chance * link(intercept + slope * m)).mean(axis=0) for m, chance in mixture)
    return means


def _profiles(covariates: np.ndarray, weights: np.ndarray, coefficients: np.ndarray, linear: bool) -> np.ndarray:
    """The covariate rows to average over: in a large trial, people evenly spaced by their covariates' effect."""
    mean = weights[np.newaxis] @ covariates / weights.sum()
    if linear or not covariates.shape[1]:
        return mean
    if len(covariates) <= MOST_PROFILES and not np.ptp(weights):
        return covariates
    order, steps = np.argsort(covariates @ coefficients), (np.arange(MOST_PROFILES) + 0.5) / MOST_PROFILES
    chosen = covariates[order[np.searchsorted(weights[order].cumsum(), steps * weights.sum(), "right")]]
    return chosen - chosen.mean(axis=0) + mean
