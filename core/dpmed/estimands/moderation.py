"""The natural effects and the links among people with a given value of the moderator."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np

from dpmed.data.moderator import smoother
from dpmed.data.trial import Trial
from dpmed.estimands.estimand import Contrasts, Estimand, Row
from dpmed.estimands.links import link_draws, named_links
from dpmed.estimands.natural import NATURAL, USUAL_EFFECTS, contrast_draws, less, scale_in
from dpmed.models.curves import MODERATED, SLOPES_MODERATED
from dpmed.models.posterior import Posterior
from dpmed.models.sets import in_turn, widened
from dpmed.spec.sensitivity import Scale

BY_FIRST_LINK, BY_SECOND_LINK = "by_first_link", "by_second_link"


@dataclass(frozen=True, eq=False)
class Along:
    """Some values of the moderator, in a trial or its imputed sets."""

    trials: Sequence[Trial]
    at: np.ndarray

    def _smoothed(self, by_group: np.ndarray, active_only: bool = False) -> np.ndarray:
        """[draw, ..., group] as [draw, value, ...]."""
        found = []
        for place, trial in enumerate(self.trials):
            assert trial.moderator is not None
            weights = smoother(trial.moderator, trial.sampling_weights * (trial.arm >= active_only), self.at)
            found.append(
                np.einsum("vg,d...g->dv...", weights, by_group[place :: len(self.trials), ..., : weights.shape[1]])
            )
        return widened(in_turn(found), len(self.trials))

    def means(self, posterior: Posterior, overall: np.ndarray) -> np.ndarray:
        """r[draw, value, z, z']. The sensitivity settings move each as they move the `overall` one."""
        apart = self._smoothed(posterior.arrays[MODERATED] - posterior.means[..., np.newaxis])
        return (overall[:, np.newaxis] + apart).clip(*self.trials[0].family.limits)

    def links(self, posterior: Posterior) -> np.ndarray:
        """[draw, value, link, component]"""
        first = link_draws(self.trials[0], posterior)[:, np.newaxis, 0] + self._smoothed(
            posterior.arrays["links_moderated"]
        )
        return np.stack([first, self._smoothed(posterior.arrays[SLOPES_MODERATED], active_only=True)], axis=2)


@dataclass(frozen=True, eq=False)
class Moderation(Contrasts):
    along: Along

    labels = MappingProxyType({name: NATURAL.labels[name] for name in USUAL_EFFECTS})
    index_names = ("value", "effect")

    def stands_with(self, row: Row) -> Collection[str]:
        return row[1:]

    def draws(self, trial: Trial, posterior: Posterior, means: np.ndarray, scale: Scale) -> dict[Row, np.ndarray]:
        effects = contrast_draws(self.along.means(posterior, means), scale_in(trial, scale))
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


@dataclass(frozen=True, eq=False)
class ModeratedChange(Contrasts):
    """The effects at the second of two values against the first, and how the product of the links changes.

    That change is the sum of two parts: each link's own change, times the mean of the other. They are differences.
    """

    along: Along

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
        effects, links = (
            contrast_draws(self.along.means(posterior, means), scale_in(trial, scale)),
            self.along.links(posterior),
        )
        unit = trial.standard_unit if scale == "standardised" else 1.0
        parts = ((links[:, 1] - links[:, 0]) * links.mean(axis=1)[:, ::-1]).sum(axis=2) / unit
        found = {name: less(effects[name][:, 1], effects[name][:, 0], scale) for name in USUAL_EFFECTS}
        return found | {BY_FIRST_LINK: parts[:, 0], BY_SECOND_LINK: parts[:, 1]}
