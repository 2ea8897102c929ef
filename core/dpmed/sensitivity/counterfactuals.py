"""A posterior's four means under any sensitivity settings, remembering the parts that are slow to find."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, islice
from math import sqrt

import numpy as np

from dpmed.data.fixed_values import fixed_values
from dpmed.data.trial import Trial
from dpmed.errors import InputError, Offer
from dpmed.models.curves import BY_PATH, summary_over
from dpmed.models.driver import CHAIN_STREAMS, random_stream
from dpmed.models.posterior import Posterior, arm_means
from dpmed.models.sets import widened
from dpmed.outcomes.family import Summary
from dpmed.sensitivity.blocks import blocks, by_blocks
from dpmed.sensitivity.confounding import Confounded, confounded_means
from dpmed.sensitivity.copula import moved_masses
from dpmed.sensitivity.departures import TILTS, assumes_tilt, tilt_of
from dpmed.sensitivity.missing_shift import MissingChances, missing_chances, shift_missing
from dpmed.sensitivity.shift_by_path import Shifted, shift_by_path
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
# The copula's masses are slow to find, but as large as the draws. They are kept only for as few draws as a slider's,
# or if many values of χ or δ would leave more. Otherwise those values share one pass over the draws.
KEPT_DRAWS, KEPT_CELLS = 1000, 32
MOST_AT_ONCE = 32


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


def _spread(value: Value, uniforms: np.ndarray) -> np.ndarray:
    """A range gives each draw its own value."""
    return (
        value[0] + (value[1] - value[0]) * uniforms
        if isinstance(value, tuple)
        else np.full(len(uniforms), float(value))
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
    """Each memo is replaced whole, so that threads may share an instance."""

    def __init__(self, trials: Sequence[Trial], posterior: Posterior, seed: int) -> None:
        """`trials` are one trial, or its imputed sets."""
        self.trial = trial = trials[0]
        self.trials, self.posterior, self._seed = trials, posterior, seed
        self.explained = posterior.adjustment.explained if posterior.adjustment else 0.0
        self._last_masses: tuple[object, np.ndarray] = (None, np.empty(0))
        self._last_shifted: tuple[object, Shifted] = (None, Shifted(posterior.means, posterior.arrays))
        self._uniforms: dict[str, np.ndarray] = {}
        self._last_changes: dict[object, np.ndarray] = {}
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
        if stream not in self._uniforms:
            key = CHAIN_STREAMS + 1 + STREAMS.index(stream)
            self._uniforms[stream] = random_stream(self._seed, key).random(len(self.posterior))
        return self._uniforms[stream]

    def per_draw(self, settings: Sensitivity, name: str) -> np.ndarray:
        value = getattr(self, name)(settings) if name in ("epsilon", "rho") else getattr(settings, name)
        return _spread(value, self.uniforms(name))

    @property
    def keeps_masses(self) -> bool:
        draws, _, cells = self.posterior.shares.shape
        return draws <= KEPT_DRAWS or cells <= KEPT_CELLS

    def _masses(self, settings: Sensitivity) -> Iterator[tuple[slice, np.ndarray]]:
        """See `moved_masses`, for each block of draws. They do not depend on χ."""
        shares, values = self.posterior.shares, self.trial.lattice.values
        epsilons, rhos = self.per_draw(settings, "epsilon"), self.per_draw(settings, "rho")
        if not self.keeps_masses:
            for block in blocks(len(shares)):
                yield block, moved_masses(shares[block], values, epsilons[block], rhos[block])
            return
        key, masses = self._last_masses
        if key != (wanted := (self.epsilon(settings), self.rho(settings))):
            del masses  # so that the old ones go first
            self._last_masses = (None, np.empty(0))
            masses = moved_masses(shares, values, epsilons, rhos)
            self._last_masses = (wanted, masses)
        yield slice(None), masses

    def moved_shares(self, settings: Sensitivity) -> np.ndarray:
        """[draw, z', (lower, higher)]: of people whose mediator would be ε or more so under the other arm."""
        return np.concatenate([masses.sum(axis=3) for _, masses in self._masses(settings)])

    @cached_property
    def _missing_chances(self) -> list[list[MissingChances]]:
        """By mediator and arm."""
        uniforms = [self.uniforms(stream) for stream in ("control_missing", "active_missing")]
        return [
            [missing_chances(sets, arm, uniforms[arm]) for arm in (0, 1)]
            for sets in zip(*(map(each.along, each.mediators) for each in self.trials), strict=True)
        ]

    def _shift_missing(self, settings: Sensitivity, outcomes: np.ndarray, block: slice, place: int = 0) -> np.ndarray:
        """`outcomes` are q in that block of draws, along the mediator at that place."""
        if not any(settings.missing_shift):
            return outcomes
        chances = [each.take(block) for each in self._missing_chances[place]]
        return shift_missing(outcomes, chances, settings.missing_shift, self.view(settings).trial.family.link)

    def shifted_outcomes(self, settings: Sensitivity, block: slice) -> np.ndarray:
        """q in a block of draws, under the shift of missing outcomes."""
        posterior = self.view(settings).posterior
        return self._shift_missing(settings, posterior.by_cell(posterior.outcomes[block]), block)

    def _with_shifts(self, settings: Sensitivity) -> Shifted:
        trial, posterior = (view := self.view(settings)).trial, view.posterior

        def moved(block: slice) -> np.ndarray:
            part, found = posterior.take(block), []
            for place in range(len(trial.mediators)):
                own = part.along(trial, place)
                outcomes = np.ascontiguousarray(own.by_cell(own.outcomes))
                shifted = self._shift_missing(settings, outcomes, block, place)
                found.append(arm_means(own.shares, shifted) - arm_means(own.shares, outcomes))
            return np.mean(found, axis=0)

        changes = by_blocks(len(posterior), moved)
        if trial.has_one_scale:
            return Shifted(posterior.means + changes, posterior.arrays)
        return shift_by_path(trial, posterior, changes.diagonal(axis1=1, axis2=2), settings.missing_shift)

    def shifted(self, settings: Sensitivity) -> Shifted:
        view, shifts = self.view(settings), settings.missing_shift
        if not any(shifts):
            return Shifted(view.posterior.means, view.posterior.arrays)
        key, shifted = self._last_shifted
        if key != (wanted := (view.trial.family, shifts)):
            shifted = self._with_shifts(settings)
            self._last_shifted = (wanted, shifted)
        return shifted

    def _tilt_key(self, settings: Sensitivity) -> object:
        """All that the changes under χ or δ depend on."""
        trial = self.view(settings).trial
        copula = self.epsilon(settings), self.rho(settings)
        return trial.family, settings.missing_shift, copula, settings.tilt, tilt_of(trial).value_in(settings)

    def _find_changes(self, several: Sequence[Sensitivity]) -> dict[object, np.ndarray]:
        """See `Tilt.changes`. The settings share their ε, their ρ and their mean."""
        self._last_changes = {}
        tilt, wanted = tilt_of(self.view(several[0]).trial), {self._tilt_key(each): each for each in several}
        uniforms = self.uniforms(tilt.name)
        parts: dict[object, list[np.ndarray]] = {key: [] for key in wanted}
        for block, masses in self._masses(several[0]):
            shift = None
            for key, each in wanted.items():
                if each.missing_shift != shift:
                    shift, outcomes = each.missing_shift, self.shifted_outcomes(each, block)
                parts[key].append(tilt.changes(outcomes, masses, _spread(tilt.value_in(each), uniforms[block]), each))
        self._last_changes = found = {key: np.concatenate(parts.pop(key)) for key in wanted}
        return found

    def in_turn(self, several: Sequence[Sensitivity]) -> Iterator[Sensitivity]:
        """Each of these settings, with its means quick to find. Neighbours with one ε and ρ share the slow part."""
        for _, alike in groupby(several, lambda each: (self.view(each).trial.family, each.epsilon, each.rho)):
            while batch := list(islice(alike, MOST_AT_ONCE)):
                for each in batch:
                    check_applies(each, self.view(each).trial)
                if tilted := list(filter(assumes_tilt, batch)):
                    self._find_changes(tilted)
                yield from batch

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
        posterior = view.posterior
        means, capped = self.shifted(settings).means.copy(), np.zeros((len(posterior), 2))
        if settings.confounding != 0:
            changes = view.confounded.at(self._confounding_shifts(settings).sum(axis=2))
        elif assumes_tilt(settings):
            key, known = self._tilt_key(settings), self._last_changes
            found = (known if key in known else self._find_changes([settings]))[key].astype(float)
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
