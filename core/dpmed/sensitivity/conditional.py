"""The means along a moderator, and at fixed mediators, under hidden confounding and shifted missing outcomes.

Each moves by what holds there: the treatment's effect on the mediator, or the share of outcomes that are missing.
χ and δ say nothing of these means.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from dpmed.data.moderator import moderator_groups
from dpmed.data.trial import Trial
from dpmed.estimands.controlled import component_values, fixed_curves
from dpmed.estimands.moderation import Along
from dpmed.models.curves import MODERATED, summed
from dpmed.models.regression.profiles import Profiles
from dpmed.models.sets import widened
from dpmed.sensitivity.counterfactuals import Counterfactuals
from dpmed.sensitivity.shift_by_path import dropout_slopes, size_of_move
from dpmed.spec import Sensitivity

NEAREST_LIMIT = 1e-4


def _within_limits(trial: Trial, means: np.ndarray) -> np.ndarray:
    """And short of them, so that a ratio exists."""
    (low, high), margin = trial.family.limits, NEAREST_LIMIT * trial.family.unit(trial)
    return means.clip(low + margin, high - margin)


def _moved(trial: Trial, means: np.ndarray, to: np.ndarray, start: np.ndarray) -> np.ndarray:
    """By as much as others went from `start`, on the scale of the link."""
    means, to, start = (_within_limits(trial, each) for each in (means, to, start))
    if trial.family.link == "logit":
        return expit(logit(means) + logit(to) - logit(start))
    return means * to / start if trial.family.link == "log" else means + to - start


def _with_dropouts(
    worlds: Counterfactuals, settings: Sensitivity, means: np.ndarray, arm: int, under: int, more: np.ndarray
) -> np.ndarray:
    """Means [draw, ...] of one regime, where the chance of a missing outcome is `more` than its arm's by that share."""
    view, shift = worlds.view(settings), settings.missing_shift[arm]
    overall, shifted = (
        np.expand_dims(each.means[:, arm], tuple(range(1, means.ndim)))
        for each in (view.posterior, worlds.shifted(settings))
    )
    sizes = (size_of_move(each, shift, view.trial.family.link) for each in (means, overall[..., under]))
    changes = shifted - overall
    return means + (changes[..., under] + changes[..., arm] * more.clip(-1)) * np.divide(*sizes)


def _shifted_arms(trial: Trial, settings: Sensitivity) -> list[int]:
    return [arm for arm in (0, 1) if settings.missing_shift[arm] and not trial.outcome.seen[trial.arm == arm].all()]


def moderated_means(worlds: Counterfactuals, settings: Sensitivity, along: Along) -> np.ndarray:
    """r[draw, value, z, z']"""
    view = worlds.view(settings)
    trial, posterior = view.trial, view.posterior
    means = _within_limits(trial, along.smoothed(posterior.arrays[MODERATED]))
    for arm in _shifted_arms(trial, settings):
        assert trial.moderator is not None
        (members, count), weights = moderator_groups(trial.moderator), trial.sampling_weights * (trial.arm == arm)
        people, lost = (np.bincount(members, weights * each, count + 1) for each in (1, ~trial.outcome.seen))
        shares = Along([trial], along.at).smoothed((lost / people.clip(1e-30))[np.newaxis, :count], arm)
        for under in (0, 1):
            more = shares * people.sum() / lost.sum() - 1
            means[:, :, arm, under] = _with_dropouts(worlds, settings, means[:, :, arm, under], arm, under, more)
    if settings.confounding != 0:
        assert view.confounded.scores is not None
        marginal = np.stack(
            [along.smoothed(posterior.arrays["score_gaps_moderated"][:, arm], arm) for arm in (0, 1)], axis=1
        )
        gaps = view.confounded.scores.gaps(trial, marginal, along.first_links(posterior))
        changes = view.confounded.at((gaps * worlds.confounding_factors(settings)[:, :, np.newaxis]).sum(axis=3))
        for under in (0, 1):
            overall = posterior.means[:, 1 - under, under, np.newaxis]
            means[:, :, 1 - under, under] = _moved(
                trial, means[:, :, 1 - under, under], overall + changes[:, under], overall
            )
    return _within_limits(trial, widened(means, posterior.sets))


def _unconfounded_on_lattice(
    worlds: Counterfactuals, settings: Sensitivity, value: float, risks: np.ndarray
) -> np.ndarray:
    """The mediator's score there is that of the middle of its interval of f."""
    shares, lattice = worlds.posterior.shares, worlds.trial.lattice.values
    nearest, factors = abs(lattice - value).argmin(), worlds.confounding_factors(settings)[..., 0]
    edges = ndtri(
        (shares[..., :nearest].sum(axis=2) + np.multiply.outer([0, 1], shares[..., nearest])).clip(1e-9, 1 - 1e-9)
    )
    masses, densities = np.diff(ndtr(edges), axis=0)[0], np.exp(-(edges**2) / 2) / np.sqrt(2 * np.pi)
    scores = np.where(
        masses > NEAREST_LIMIT, (densities[0] - densities[1]) / masses.clip(NEAREST_LIMIT), edges.mean(axis=0)
    )
    variances = worlds.view(settings).confounded.score_variances[..., 0]
    return ndtr((ndtri(risks.clip(1e-9, 1 - 1e-9)) - factors * scores) / np.sqrt(1 + factors**2 * variances))


def controlled_means(worlds: Counterfactuals, settings: Sensitivity, values: Sequence[float]) -> np.ndarray:
    """[draw, z], with everyone's mediators at those values."""
    view, posterior, hidden = worlds.view(settings), worlds.posterior, None
    trial = view.trial
    if settings.confounding != 0 and posterior.profiles and (scores := view.confounded.scores):
        hidden = scores.slopes(trial, worlds.confounding_factors(settings), Profiles(**posterior.profiles[0]))
    curves, summary = fixed_curves(worlds.trials, posterior, values, hidden), worlds.summary(settings)
    means = curves[:, 0] if summary is None else summed(summary, curves)
    if settings.confounding != 0 and posterior.lattice_is_whole:
        means = _unconfounded_on_lattice(worlds, settings, values[0], means)
    for arm in _shifted_arms(trial, settings):
        usual = np.hstack([np.nanmean(each.components[:, trial.arm == arm], axis=1) for each in trial.mediators])
        more = dropout_slopes(trial, arm, len(trial.mediators)) @ (component_values(trial, values) - usual)
        means[:, arm] = _with_dropouts(worlds, settings, means[:, arm], arm, arm, np.array(more))
    return _within_limits(trial, widened(means, posterior.sets))
