"""The natural effects and the links among people with a given value of the moderator."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np

from dpmed.data.moderator import smoother
from dpmed.data.trial import Trial
from dpmed.estimands.estimand import Contrasts, Estimand, Row
from dpmed.estimands.links import named_links
from dpmed.estimands.natural import NATURAL, USUAL_EFFECTS, contrast_draws, less, scale_in
from dpmed.models.curves import SLOPES_MODERATED
from dpmed.models.posterior import Posterior
from dpmed.models.sets import in_turn, widened
from dpmed.spec.sensitivity import Scale

BY_FIRST_LINK, BY_SECOND_LINK = "by_first_link", "by_second_link"


@dataclass(frozen=True, eq=False)
class Along:
    """Some values of the moderator, in a trial or its imputed sets."""

    trials: Sequence[Trial]
    at: np.ndarray

    def smoothed(self, by_group: np.ndarray, arm: int | None = None) -> np.ndarray:
        """[draw, ..., group] as [draw, value, ...]. The groups' means are of everyone, or of one arm."""
        found = []
        for place, trial in enumerate(self.trials):
            assert trial.moderator is not None
            weights = smoother(trial.moderator, trial.sampling_weights * (arm is None or trial.arm == arm), self.at)
            found.append(
                np.einsum("vg,d...g->dv...", weights, by_group[place :: len(self.trials), ..., : weights.shape[1]])
            )
        return in_turn(found)

    def first_links(self, posterior: Posterior) -> np.ndarray:
        """[draw, value, component]"""
        return posterior.arrays["links"][:, np.newaxis, 0] + self.smoothed(posterior.arrays["links_moderated"])

    def links(self, posterior: Posterior) -> np.ndarray:
        """[draw, value, link, component]"""
        both = self.first_links(posterior), self.smoothed(posterior.arrays[SLOPES_MODERATED], arm=1)
        return widened(np.stack(both, axis=2), posterior.sets)


@dataclass(frozen=True, eq=False)
class Moderation(Contrasts):
    is_effect_of_treatment = True
    along: Along
    means: np.ndarray  # r[draw, value, z, z']

    labels = MappingProxyType({name: NATURAL.labels[name] for name in USUAL_EFFECTS})
    index_names = ("value", "effect")

    def stands_with(self, row: Row) -> Collection[str]:
        return row[1:]

    def draws(self, trial: Trial, posterior: Posterior, means: np.ndarray, scale: Scale) -> dict[Row, np.ndarray]:
        effects = contrast_draws(self.means, scale_in(trial, scale))
        return {(value, name): effects[name][:, at] for at, value in enumerate(self.along.at) for name in self.labels}


@dataclass(frozen=True, eq=False)
class ModeratedLinks(Estimand):
    along: Along

    labels = MappingProxyType({})

    @property
    def index_names(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("value", "effect") if self.along.trials[0].has_one_scale else ("value", "mediator", "effect")

    def draws(self, trial: Trial, posterior: Posterior, means: np.ndarray, scale: Scale) -> dict[Row, np.ndarray]:
        links = self.along.links(posterior)
        return {
            (value, *((row,) if trial.has_one_scale else row)): draws
            for at, value in enumerate(self.along.at)
            for row, draws in named_links(trial, links[:, at]).items()
        }


def _by_first_link(trial: Trial, links: np.ndarray, nie: np.ndarray) -> np.ndarray:
    """From [draw, value, link, component] and [draw, value].

    A second link is a local slope, as fitted. A bend or a sensitivity setting parts the links' product from the NIE, so
    the slopes first move as little as will join them, as far as the first links are known well enough to say.
    """
    spreads = np.hstack([np.nanstd(each.components, axis=1) for each in trial.mediators]).clip(1e-300)
    first, second = links[:, :, 0] / spreads, links[:, :, 1] * spreads
    moments = np.einsum("dvc,dwc->dvw", first, first) + (first.var(axis=0).sum() + 1e-12) * np.eye(2)
    gaps = np.linalg.solve(moments, (nie - (first * second).sum(axis=2))[..., np.newaxis])
    return ((first[:, 1] - first[:, 0]) * (second.mean(axis=1) + (first * gaps).sum(axis=1))).sum(axis=1)


@dataclass(frozen=True, eq=False)
class ModeratedChange(Contrasts):
    """The effects at the second of two values against the first, and the two parts of the NIE's change.

    One is the first link's change times the mean of the second, and the other is the rest. They are differences.
    """

    along: Along
    means: np.ndarray  # as in `Moderation`

    labels = MappingProxyType(
        {
            **Moderation.labels,
            BY_FIRST_LINK: "Through the treatment's effect on the mediator",
            BY_SECOND_LINK: "Through the mediator's effect on the outcome",
        }
    )

    def stands_with(self, row: Row) -> Collection[str]:
        return (row if row in USUAL_EFFECTS else "nie",)

    def by_median(self, scale: Scale, rows: Collection[Row] = ()) -> Collection[Row]:
        return super().by_median(scale, USUAL_EFFECTS)

    def references(self, scale: Scale, rows: Collection[Row] = ()) -> Mapping[Row, float]:
        return super().references(scale, USUAL_EFFECTS)

    def draws(self, trial: Trial, posterior: Posterior, means: np.ndarray, scale: Scale) -> dict[Row, np.ndarray]:
        effects, nie = contrast_draws(self.means, scale_in(trial, scale)), contrast_draws(self.means)["nie"]
        first = _by_first_link(trial, self.along.links(posterior), nie)
        unit = trial.standard_unit if scale == "standardised" else 1.0
        found = {name: less(effects[name][:, 1], effects[name][:, 0], scale) for name in USUAL_EFFECTS}
        return found | {BY_FIRST_LINK: first / unit, BY_SECOND_LINK: (nie[:, 1] - nie[:, 0] - first) / unit}
