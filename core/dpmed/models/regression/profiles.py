"""The covariates of some people, kept with the draws, so that the outcome can be found at any mediators."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from dpmed.models.regression.columns import derive
from dpmed.models.regression.design import DEVIATION_POINTS, NONE, Design, People
from dpmed.models.regression.layout import Layout
from dpmed.models.regression.state import completed
from dpmed.standardise.tables import COMPONENT

MOST_PROFILES = 1000
MOST_VALUES = 256  # of a component, between which its columns are interpolated


def _score_columns(components: np.ndarray) -> np.ndarray:
    return np.where(components["deviation"] < components["deviation_end"], components["deviation"], components["line"])


class Profiles(NamedTuple):
    """Fields without a comment are those of `Design`. All are plain arrays, as a project stores them."""

    columns: np.ndarray  # float32 [column, profile]
    weights: np.ndarray  # float32 [profile], adding up to 1
    places: np.ndarray  # [component, field of COMPONENT]
    values: np.ndarray  # [component, value], rising
    features: np.ndarray  # [column, value]: a component's own, at those values
    line_counts: np.ndarray  # [component]
    multiplicands: np.ndarray
    deviation_of: np.ndarray
    deviation_weights: np.ndarray
    deviation_curves: np.ndarray  # [point, column]
    # Of each component's deviation or, without covariates, its line:
    score_means: np.ndarray  # [arm, component]
    score_covariance: np.ndarray  # [component, component], within arms

    @property
    def components(self) -> np.ndarray:
        return np.array([tuple(each) for each in self.places], COMPONENT)

    @property
    def score_columns(self) -> np.ndarray:
        return _score_columns(self.components)

    def could_be_made(self, components: int) -> bool:
        """Whether stored arrays agree with one another."""
        (count, size), values = self.columns.shape, (components, MOST_VALUES)
        shapes = (
            (count, size),
            (size,),
            (components, len(COMPONENT.names or ())),
            values,
            (count, MOST_VALUES),
            (components,),
        )
        shapes += (
            (count, 2),
            (count,),
            (components, count),
            (DEVIATION_POINTS, count),
            (2, components),
            (components,) * 2,
        )  # type: ignore[assignment]
        places = (self.places, count + 1), (self.multiplicands, count), (self.deviation_of, components)
        return all(
            each.shape == shape and np.isfinite(each).all() for each, shape in zip(self, shapes, strict=True)
        ) and all(each.dtype.kind == "i" and NONE <= each.min() <= each.max() < limit for each, limit in places)

    def columns_at(self, fixed: np.ndarray) -> np.ndarray:
        """With each component at that value. Beyond those observed a line goes on, and a curve stays level."""
        columns, changed = self.columns.copy(), list[int]()
        for own, values, lines, value in zip(self.components, self.values, self.line_counts, fixed, strict=True):
            for column in range(own["first"], own["end"]):
                features = self.features[column]
                columns[column] = np.interp(value, values, features)
                if column < own["first"] + lines and not values[0] <= value <= values[-1]:
                    end, inner = (0, len(values) // 8) if value < values[0] else (-1, -1 - len(values) // 8)
                    slope = (features[end] - features[inner]) / (values[end] - values[inner] or 1)
                    columns[column] += slope * (value - values[end])
            if own["cluster_mean"] != NONE:
                columns[own["cluster_mean"]] = columns[own["first"]]
            changed += range(own["deviation"], own["products_end"])
        first = self.components[0]["first"]
        changed += [each for each in np.flatnonzero(self.multiplicands[:, 0] >= first).tolist() if each not in changed]
        derive(columns, changed, self.multiplicands, self.deviation_of, self.deviation_weights, self.deviation_curves)
        return columns


def even_normal_scores(count: int) -> np.ndarray:
    """float32 errors that are spread evenly over any run of people, by the golden ratio."""
    return ndtri((np.arange(count) * (5**0.5 - 1) / 2 + 0.5) % 1).astype(np.float32)


def _evenly_by_weight(weights: np.ndarray, count: int) -> np.ndarray:
    """Systematic sampling: places, each about as often as its weight asks."""
    return np.searchsorted(weights.cumsum(dtype=float), (np.arange(count) + 0.5) / count * weights.sum(dtype=float))


def profiles_of(layout: Layout, design: Design, people: People) -> Mapping[str, np.ndarray]:
    """A missing covariate is someone else's. Each draw's own means of the columns make up for that."""
    weights = layout.trial.sampling_weights[layout.order]
    columns = completed(design, people, layout.starting_points(np.random.default_rng(0))).columns
    chosen = _evenly_by_weight(weights, MOST_PROFILES) if len(weights) > MOST_PROFILES else np.arange(len(weights))
    weights = np.ones(len(chosen)) if len(chosen) < len(weights) else weights
    values, features = [], np.zeros((len(columns), MOST_VALUES), np.float32)
    for each in layout.mediators:
        places = np.rint(np.linspace(0, len(each.distinct.values) - 1, MOST_VALUES)).astype(int)
        values.append(each.distinct.values[places])
        features[each.columns.lines + each.columns.curves] = np.vstack([part[:, places] for part in each.basis])
    arm, observed = layout.trial.arm[layout.order], [each.distinct.observed for each in layout.mediators]
    scores = pd.DataFrame(np.where(observed, columns[_score_columns(design.components)], np.nan).T, dtype=float)
    means = scores.groupby(arm).mean()
    return Profiles(
        columns=columns.take(chosen, axis=1),
        weights=(weights / weights.sum()).astype(np.float32),
        places=np.array(design.components.tolist()),
        values=np.array(values),
        features=features,
        line_counts=np.array([len(each.columns.lines) for each in layout.mediators]),
        multiplicands=design.multiplicands,
        deviation_of=design.deviation_of,
        deviation_weights=design.deviation_weights,
        deviation_curves=design.grid_columns[:DEVIATION_POINTS],
        score_means=means.to_numpy(),
        score_covariance=(scores - means.to_numpy()[arm]).cov().fillna(0).to_numpy(),
    )._asdict()
