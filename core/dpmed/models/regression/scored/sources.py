"""Laying out what the standardisation of curves reads."""

from collections.abc import Sequence

import numpy as np

from dpmed.data.moderator import moderator_groups
from dpmed.models.regression.layout import Layout
from dpmed.models.regression.profiles import even_normal_scores
from dpmed.models.regression.scored.draws import Fitting
from dpmed.standardise.parts import PAIR, SCALARS, Sources, Tally
from dpmed.standardise.projection import Projection
from dpmed.standardise.tables import Tables


def _stacked(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """[component, ..., feature, point], with zeros for the features that one lacks."""
    found = np.zeros((len(arrays), *max(each.shape for each in arrays)), arrays[0].dtype)
    for own, each in zip(found, arrays, strict=True):
        own[..., : each.shape[-2], :] = each
    return found


def _tally(cells: np.ndarray, groups: np.ndarray, knots: int) -> Tally:
    return Tally(cells, groups, np.zeros((groups[-1] + 1, knots)), np.zeros(groups[-1] + 1))


def sources_of(
    layout: Layout,
    fitting: Fitting,
    tables: Sequence[Tables],
    donors: Sequence[np.ndarray],
    projections: Sequence[Projection],
    knots: int,
) -> Sources:
    """For one chain."""
    (design, people, *_), trial, places = fitting, layout.trial, layout.mediators.index
    groups = moderator_groups(trial.moderator) if trial.moderator else None
    members = np.empty((0, 0)) if groups is None else groups.members[np.newaxis, layout.order]
    auxiliary = [each.columns for each in layout.components[len(layout.mediators) :]]
    scratch = ("factors", "coefficients", "change", "scores")
    return Sources(
        design.components,
        np.array([[getattr(each, name) for name in SCALARS] for each in tables]),
        _stacked([each.expected for each in tables]),
        _stacked([each.neighbours for each in tables]),
        np.array([each.inverse_widths for each in tables]),
        tables[0].group_chances,
        design.arm_edges,
        fitting.resampling.weights,
        fitting.resampling.own,
        people.columns,
        people.latent,
        design.censoring,
        people.points,
        np.array([(column, *map(places, pair)) for column, pair in layout.matrix.pairs.items()], PAIR),
        trial.ordered,
        _tally(people.cells, tables[0].cell_groups, knots),
        _tally(np.ascontiguousarray(members, np.uint32), np.arange(1 if groups is None else groups.groups + 1), knots),
        donors[0],
        donors[1],
        even_normal_scores(len(trial) * bool(auxiliary)),
        np.array([column for each in auxiliary for column in each.lines + each.curves], np.int64),
        *(each._replace(**{name: getattr(each, name).copy() for name in scratch}) for each in projections),
    )
