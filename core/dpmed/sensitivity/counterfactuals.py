"""A posterior's four means under any sensitivity settings, remembering the parts that are slow to find."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt

import numpy as np

from dpmed.data.fixed_values import fixed_values
from dpmed.data.trial import Trial
from dpmed.errors import InputError, Offer
from dpmed.models.curves import BY_PATH, summary_over
from dpmed.models.driver import CHAIN_STREAMS, random_stream
from dpmed.models.posterior import Posterior
from dpmed.models.sets import widened
from dpmed.outcomes.family import Summary
from dpmed.sensitivity.confounding import Confounded, confounded_means
from dpmed.sensitivity.copula import moved_masses
from dpmed.sensitivity.departures import TILTS, assumes_tilt, tilt_of
from dpmed.sensitivity.missing_shift import missing_chances, shift_missing
from dpmed.sensitivity.shift_by_path import shift_by_path
from dpmed.spec import Sensitivity
from dpmed.spec.sensitivity import Value
from dpmed.wording import quoted

STREAMS = (
    "chi", "delta", "epsilon", "rho", "first_offset", "second_offset", "control_missing", "active_missing",
    "confounding", "control_between_knots", "active_between_knots",
)  # fmt: skip
SCALE_OWNERS = dict.fromkeys(("risk_ratio", "odds_ratio"), "a binary outcome or a risk") | {
    "hazard_ratio": "the risk of an event by a horizon",
    "rate_ratio": "a count",
    "rmst_ratio": "a restricted mean",
    "standardised": "a numeric outcome",
}
# Both are of the part of the mediator that the covariates leave unexplained.
DEFAULT_EPSILON_IN_SDS = 0.5
DEFAULT_RHO = 0.5


def refuse_without_one_scale(trial: Trial, what: str, field: str | None = None) -> None:
    """`what` needs the article's copula."""
    if trial.several:
        raise InputError(
            f"{what} is about one mediator, and here several are analysed together.",
            field=field,
            fix="Use confounding, which applies to each in turn, or set paths to separate.",
            offers=[Offer("Analyse them one at a time", {"paths": "separate"})],
        )
    if trial.mediator.unordered:
        text = f"{what} needs a mediator whose levels are in order, and those of “{trial.mediator.name}” are not."
        raise InputError(text, field=field, fix="Use confounding.")


def acted_on(settings: Sensitivity, trial: Trial) -> np.ndarray:
    """[mediator]: whether `confounding` acts on it."""
    names = [each.name for each in trial.mediators]
    if settings.confounded is None or not trial.several:
        return np.ones(len(names), dtype=bool)
    if settings.confounded not in names:
        raise InputError(f"“{settings.confounded}” is not one of the mediators, {quoted(names)}.", field="confounded")
    return np.equal(names, settings.confounded)


def check_applies(settings: Sensitivity, trial: Trial) -> None:
    """Refuse settings that mean nothing for this kind of outcome, or together."""
    family = trial.family.summarised(settings, trial)
    own, compared = TILTS[family.departure], family.in_sentence(trial.outcome.label)
    for other in TILTS.values():
        if other is not own and other.value_in(settings) != other.none:
            text = f"{other.symbol} is for {other.applies_to}, and here the arms are compared in {compared}."
            raise InputError(text, field=other.name, fix=f"Use {own.symbol} ({own.name}).")
    if assumes_tilt(settings):
        refuse_without_one_scale(trial, f"{own.symbol} ({own.name})", own.name)
    acted_on(settings, trial)
    if settings.fixed_at:
        fixed_values(trial, settings.fixed_at)
    if settings.scale not in family.scales:
        raise InputError(
            f"The scale {settings.scale} is for {SCALE_OWNERS[settings.scale]}, and here the arms are compared in "
            f"{compared}.",
            field="scale",
            fix=f"Use {' or '.join(family.scales)}.",
        )
    if settings.confounding != 0 and assumes_tilt(settings):
        raise InputError(
            f"confounding and {own.symbol} ({own.name}) are two accounts of the same thing, and cannot both be set.",
            field="confounding",
            fix=f"Set confounding to 0, or {own.symbol} to {own.none:g}.",
        )


@dataclass(frozen=True, eq=False)
class View:
    """A trial and its draws, as they speak of one mean of the outcome, such as the risk by one horizon."""

    trial: Trial
    posterior: Posterior

    @cached_property
    def confounded(self) -> Confounded:
        return confounded_means(self.trial, self.posterior)


class Counterfactuals:
    """Each memo is one tuple, replaced whole, so that threads may share an instance."""

    def __init__(self, trials: Sequence[Trial], posterior: Posterior, seed: int) -> None:
        """`trials` are one trial, or its imputed sets."""
        self.trial = trial = trials[0]
        self.trials, self.posterior, self._seed = trials, posterior, seed
        self.explained = posterior.adjustment.explained if posterior.adjustment else 0.0
        self._last_masses: tuple[object, np.ndarray] = (None, np.empty(0))
        self._last_shifted: tuple[object, Posterior] = (None, posterior)
        self._as_sampled = self._last_view = View(trial, posterior)

    def view(self, settings: Sensitivity) -> View:
        """Refuses a horizon or a threshold that these people do not allow."""
        trial, family = self.trial, self.trial.family.summarised(settings, self.trial)
        for view in (self._as_sampled, self._last_view):
            if view.trial.family == family:
                return view
        summary = self.summary(settings)
        assert summary is not None
        for other in self.trials[1:]:
            other.family.summarised(settings, other)
        self._last_view = view = View(replace(trial, family=family), self.posterior.summarised(summary))
        return view

    def summary(self, settings: Sensitivity) -> Summary | None:
        """Of the draws' curves, if they have any."""
        if (knots := self.posterior.knots) is None:
            return None
        uniforms = np.column_stack([self.uniforms(f"{arm}_between_knots") for arm in ("control", "active")])
        return summary_over(
            self.trial.family.summarised(settings, self.trial), self.trials, knots, len(uniforms), uniforms
        )

    @property
    def residual_sd(self) -> float:
        """The mediator's, given the arm and the covariates."""
        return self.trial.mediator_sd * sqrt(1 - self.explained)

    def rho_given_covariates(self, correlation: float) -> float:
        """The ρ at which people with the same covariates have that correlation. Covariates alone make it R²."""
        return self.explained + correlation * (1 - self.explained)

    def epsilon(self, settings: Sensitivity) -> Value:
        return DEFAULT_EPSILON_IN_SDS * self.residual_sd if settings.epsilon is None else settings.epsilon

    def rho(self, settings: Sensitivity) -> Value:
        return self.rho_given_covariates(DEFAULT_RHO) if settings.rho is None else settings.rho

    def uniforms(self, stream: str) -> np.ndarray:
        """One for each draw, the same at every call, so that results move smoothly with the settings."""
        key = CHAIN_STREAMS + 1 + STREAMS.index(stream)
        return random_stream(self._seed, key).random(len(self.posterior))

    def per_draw(self, settings: Sensitivity, name: str) -> np.ndarray:
        value = getattr(self, name)(settings) if name in ("epsilon", "rho") else getattr(settings, name)
        if isinstance(value, tuple):
            return value[0] + (value[1] - value[0]) * self.uniforms(name)
        return np.full(len(self.posterior), float(value))

    def masses(self, settings: Sensitivity) -> np.ndarray:
        """See `moved_masses`. They do not depend on χ."""
        key, masses = self._last_masses
        if key != (wanted := (self.epsilon(settings), self.rho(settings))):
            # They are as large as the draws, so the old ones go first.
            del masses
            self._last_masses = (None, np.empty(0))
            epsilons, rhos = self.per_draw(settings, "epsilon"), self.per_draw(settings, "rho")
            masses = moved_masses(self.posterior.shares, self.trial.lattice.values, epsilons, rhos)
            self._last_masses = (wanted, masses)
        return masses

    @cached_property
    def _missing_chances(self) -> list[list[tuple[np.ndarray, np.ndarray]]]:
        """By mediator and arm."""
        uniforms = [self.uniforms(stream) for stream in ("control_missing", "active_missing")]
        return [
            [missing_chances(self.trial.along(each), arm, uniforms[arm]) for arm in (0, 1)]
            for each in self.trial.mediators
        ]

    def _with_shifts(self, view: View, shifts: tuple[float, float]) -> Posterior:
        trial, changes = view.trial, []
        for place, chances in enumerate(self._missing_chances):
            shifted = shift_missing(view.posterior.along(trial, place), chances, shifts, trial.family.link)
            if trial.has_one_scale:
                return shifted
            changes.append((shifted.means - view.posterior.means).diagonal(axis1=1, axis2=2))
        return shift_by_path(trial, view.posterior, np.mean(changes, axis=0), shifts)

    def shifted(self, settings: Sensitivity) -> Posterior:
        view, shifts = self.view(settings), settings.missing_shift
        if not any(shifts):
            return view.posterior
        key, posterior = self._last_shifted
        if key != (wanted := (view.trial.family, shifts)):
            del posterior
            self._last_shifted = (None, self.posterior)
            posterior = self._with_shifts(view, shifts)
            self._last_shifted = (wanted, posterior)
        return posterior

    def _confounding_shifts(self, settings: Sensitivity) -> np.ndarray:
        return self.view(settings).confounded.gaps * self.confounding_factors(settings)

    def confounding_factors(self, settings: Sensitivity) -> np.ndarray:
        return self.view(settings).confounded.factors(
            self.per_draw(settings, "confounding"), acted_on(settings, self.trial)
        )

    def with_paths(self, settings: Sensitivity, means: np.ndarray) -> Posterior:
        """The view's draws, with BY_PATH as those `means` are: under the settings, and pooled over any imputed sets."""
        view, trial = self.view(settings), self.trial
        if not trial.several:
            return view.posterior
        by_path = self.shifted(settings).arrays[BY_PATH].copy()
        if settings.confounding != 0:
            shifts = self._confounding_shifts(settings)
            by_path[..., 0] += view.confounded.at(shifts.cumsum(axis=2) if trial.ordered else shifts)[:, 0]
        by_path = widened(by_path, view.posterior.sets).clip(*view.trial.family.limits)
        if trial.ordered:
            by_path[:, -1, 0] = means[:, 1, 0]
            by_path[..., 1] = np.column_stack([means[:, 1, 1], by_path[:, :-1, 0]])
        return replace(view.posterior, arrays={**view.posterior.arrays, BY_PATH: by_path})

    def means_and_capped(self, settings: Sensitivity) -> tuple[np.ndarray, np.ndarray]:
        """r[draw, z, z'], and [draw, (r(1,0), r(0,1))] the share of people whose tilted risk was capped at 1."""
        view = self.view(settings)
        check_applies(settings, view.trial)
        posterior, tilt = self.shifted(settings), tilt_of(view.trial)
        means, capped = posterior.means.copy(), np.zeros((len(posterior), 2))
        if settings.confounding != 0:
            changes = view.confounded.at(self._confounding_shifts(settings).sum(axis=2))
        elif assumes_tilt(settings):
            found = tilt.changes(
                posterior.outcomes, self.masses(settings), self.per_draw(settings, tilt.name), settings
            )
            changes, capped = found[..., 0], found[..., 1]
        elif any(settings.missing_shift) or posterior.sets > 1:
            changes = np.zeros_like(capped)
        else:
            return means, capped
        means[:, 1, 0] += changes[:, 0]
        means[:, 0, 1] += changes[:, 1]
        return widened(means, posterior.sets).clip(*view.trial.family.limits), capped

    def means(self, settings: Sensitivity) -> np.ndarray:
        return self.means_and_capped(settings)[0]
