"""Hidden confounding as the correlation c of the two models' errors (Imai, Keele and Yamamoto, 2010).

Each draw holds its two cross-world means at a few strengths, between which they are interpolated.
"""

from functools import cache
from math import exp, pi, sqrt
from typing import Any, NamedTuple

import numpy as np

from dpmed.compiled import kernel
from dpmed.data.trial import Trial
from dpmed.models.posterior import Posterior
from dpmed.numerics.normal import normal_quantile, vector_normal_cdf
from dpmed.sensitivity.blocks import by_blocks
from dpmed.sensitivity.copula import fill_edges
from dpmed.sensitivity.partial_scores import PartialScores, partial_scores
from dpmed.standardise.tables import CONFOUNDING_KNOTS

LEAST_SHARE = 1e-6  # below which a cell's normal score is that of its middle


class Confounded(NamedTuple):
    """The predictor gains c / √(1 − c² · variance) times each mediator's gap in its scores."""

    changes: np.ndarray  # [draw, z', knot]: of r(1 − z', z')
    score_variances: np.ndarray  # [draw, z', mediator]: 1 for a continuous one, and less for a discrete one
    gaps: np.ndarray | float = 1.0  # the same shape; 1 where `changes` are already those of a lone mediator's gaps
    scores: PartialScores | None = None  # a regression's

    def factors(self, strengths: np.ndarray, acting: np.ndarray) -> np.ndarray:
        """[draw, z', mediator], for a c in each draw or one for all, on the mediators that are marked."""
        c = np.reshape(strengths, (-1, 1, 1)) * acting
        return c / np.sqrt(1 - c * c * self.score_variances[:, ::-1])

    def at(self, shifts: np.ndarray) -> np.ndarray:
        """The changes [draw, z', ...] for shifts of that shape. Beyond the last knot they go on in a line."""
        return by_blocks(len(shifts), lambda block: _interpolated(self.changes[block], shifts[block]))


def _interpolated(changes: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    within = shifts.clip(*CONFOUNDING_KNOTS[[0, -1]])
    weights = _spline()(within)
    if (within != shifts).any():
        weights += _spline()(within, 1) * (shifts - within)[..., np.newaxis]
    return np.einsum("da...k,dak->da...", weights, changes)


@cache
def _spline() -> Any:
    """Gives the weight of each knot."""
    from scipy.interpolate import CubicSpline  # slow to import

    return CubicSpline(CONFOUNDING_KNOTS, np.eye(len(CONFOUNDING_KNOTS)))


@kernel
def _on_lattice(shares: np.ndarray, outcomes: np.ndarray, knots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A cell's score under an arm is the mean of a normal variable over its interval of f. q moves as a probit."""
    draws, _, cells = shares.shape
    changes, variances = np.empty((draws, 2, len(knots)), np.float32), np.zeros((draws, 2), np.float32)
    edges, scores, probits = np.empty(cells + 1), np.empty((2, cells), np.float32), np.empty(cells, np.float32)
    for draw in range(draws):
        for arm in range(2):
            fill_edges(shares[draw, arm], edges)
            density = 0.0
            for cell in range(cells):
                share, score = edges[cell + 1] - edges[cell], normal_quantile(edges[cell + 1])
                before, density = density, exp(-score * score / 2) / sqrt(2 * pi)
                scores[arm, cell] = (before - density) / share if share > LEAST_SHARE else score
                variances[draw, arm] += share * scores[arm, cell] ** 2
        for arm in range(2):
            for cell in range(cells):
                probits[cell] = normal_quantile(outcomes[draw, 1 - arm, 0, cell])
            for knot in range(len(knots)):
                total, factor = np.float32(0), np.float32(knots[knot])
                for cell in range(cells):
                    gap = scores[arm, cell] - scores[1 - arm, cell]
                    total += shares[draw, arm, cell] * vector_normal_cdf(probits[cell] + factor * gap)
                changes[draw, arm, knot] = total
    return changes, variances


def confounded_means(trial: Trial, posterior: Posterior) -> Confounded:
    if posterior.lattice_is_whole:
        means, variances = _on_lattice(posterior.shares, posterior.outcomes, CONFOUNDING_KNOTS)
        return Confounded(means - means[..., CONFOUNDING_KNOTS == 0], np.minimum(variances, 1)[..., np.newaxis])
    scores, arrays = partial_scores(trial, posterior), posterior.arrays
    gaps = scores.gaps(trial, arrays["score_gaps"], arrays["links"][:, 0]) if "score_gaps" in arrays else 1.0
    return Confounded(arrays["confounded"], scores.variances, gaps, scores)
