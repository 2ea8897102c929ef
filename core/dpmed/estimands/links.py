"""The two links: the treatment's effect on the mediator, and the mediator's on the outcome."""

from types import MappingProxyType

import numpy as np

from dpmed.data.lattice import neighbouring_values
from dpmed.data.trial import Trial
from dpmed.errors import InputError
from dpmed.estimands.estimand import Estimand, Row
from dpmed.models.posterior import Posterior
from dpmed.models.sets import widened
from dpmed.spec.sensitivity import Scale

TO_MEDIATOR, TO_OUTCOME = "treatment_to_mediator", "mediator_to_outcome"


def _on_lattice(trial: Trial, posterior: Posterior) -> np.ndarray:
    """For a model whose f and q are the whole of it."""
    values, counts, shares = trial.lattice.values, trial.lattice.counts, posterior.shares
    below, above = neighbouring_values(values, counts / counts.sum())
    secants = [np.interp(above, values, one) - np.interp(below, values, one) for one in np.eye(len(values))]
    secants = np.divide(secants, above - below, where=above > below, out=np.zeros_like(secants))
    slopes = (posterior.outcome_curve(1, 1) @ secants * shares[:, 1]).sum(axis=1)
    return np.column_stack([(shares[:, 1] - shares[:, 0]) @ (values - values.mean()), slopes])


def component_names(trial: Trial) -> dict[int, str]:
    """By their places in the draws, in the user's order. A level is named as "column = level"."""
    names = dict[int, str]()
    for each in trial.listed_mediators:
        first = trial.components_of(trial.mediators.index(each)).start
        own = [f"{each.name} = {(each.levels or ())[level]}" for level in each.held_levels] or [each.name]
        names |= dict(enumerate(own, first))
    return names


def reference_places(trial: Trial) -> list[int]:
    """Of each unordered mediator's first level, against which the others' effects on the outcome are taken."""
    return [trial.components_of(at).start for at, each in enumerate(trial.mediators) if each.unordered]


def link_draws(trial: Trial, posterior: Posterior) -> np.ndarray:
    """[draw, link, component]"""
    if posterior.lattice_is_whole:
        return widened(_on_lattice(trial, posterior)[..., np.newaxis], posterior.sets)
    return widened(posterior.kept("links", "The links"), posterior.sets)


def named_links(trial: Trial, links: np.ndarray) -> dict[Row, np.ndarray]:
    """From [draw, link, component]. The rows are those of `Links`."""
    if trial.has_one_scale:
        return {TO_MEDIATOR: links[:, 0, 0], TO_OUTCOME: links[:, 1, 0]}
    references = reference_places(trial)
    return {
        (name, link): links[:, at, place]
        for place, name in component_names(trial).items()
        for at, link in enumerate([TO_MEDIATOR] if place in references else [TO_MEDIATOR, TO_OUTCOME])
    }


class Links(Estimand):
    """E[M1] − E[M0], and the mean slope of μ(1, m, x) in m over the active arm, with any other mediators held.

    Past one ordered mediator, a row is named by its component too. A level's links are the change in its share, and
    the mean outcome at it less that at the first level.
    """

    labels = MappingProxyType({TO_MEDIATOR: "Treatment to mediator", TO_OUTCOME: "Mediator to outcome"})
    index_names = ("mediator", "effect")

    def draws(self, trial: Trial, posterior: Posterior, means: np.ndarray, scale: Scale) -> dict[Row, np.ndarray]:
        return named_links(trial, link_draws(trial, posterior))


class OrderedLinks(Estimand):
    """Each component's linear slope in each earlier one, and the part of the treatment's effect on it that is left."""

    labels = MappingProxyType({})
    index_names = ("mediator", "from")

    def draws(self, trial: Trial, posterior: Posterior, means: np.ndarray, scale: Scale) -> dict[Row, np.ndarray]:
        if not (trial.ordered and trial.several):
            raise InputError("Only mediators that are in order have links between them.", field="paths")
        slopes, totals = widened(posterior.arrays["mediator_links"], posterior.sets), link_draws(trial, posterior)[:, 0]
        names, found = component_names(trial), dict[Row, np.ndarray]()
        for at in range(len(trial.mediators)):
            own = trial.components_of(at)
            for place in range(own.start, own.stop):
                found[names[place], trial.treatment.name] = totals[:, place] - (slopes[:, place] * totals).sum(axis=1)
                for before, each in enumerate(trial.mediators[:at]):
                    theirs = trial.components_of(before)
                    reference = slopes[:, place, theirs.start] * each.unordered
                    for earlier in range(theirs.start + each.unordered, theirs.stop):
                        found[names[place], names[earlier]] = slopes[:, place, earlier] - reference
        return found


LINKS, ORDERED_LINKS = Links(), OrderedLinks()
