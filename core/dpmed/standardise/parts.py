"""What the standardisation of curves reads, works in and gives, for any number of mediators."""

from typing import NamedTuple

import numpy as np

from dpmed.compiled import step
from dpmed.standardise.projection import Projection
from dpmed.standardise.tables import CONFOUNDING_KNOTS, Predictions, Sample, Tables

BATCH = 512  # people whose curves stay in the cache
CONFOUNDED_PEOPLE = 32  # in each arm, evenly spaced, who say how far hidden confounding moves the log odds
MODERATOR_DONORS = 4
IDENTITY, LOG, LOGIT = range(3)
SCALARS = ("mediator_spread", "floor", "ceiling", "origin", "step")
PAIR = np.dtype([("column", "i8"), ("first", "i8"), ("second", "i8")])  # a product of two components' lines


class Tally(NamedTuple):
    """Groups of people, in each of which a curve is summed."""

    cells: np.ndarray  # uint32 [row, person]: a person is counted once for each row
    groups: np.ndarray  # [cell]
    sums: np.ndarray  # [group, knot]
    weights: np.ndarray  # [group]


class Sources(NamedTuple):
    """The people and their mediators. Fields without a comment are of `Tables`, `Sample`, `Design` or `People`."""

    components: np.ndarray
    scalars: np.ndarray  # [component, SCALARS]
    expected: np.ndarray  # this and the next two by component
    neighbours: np.ndarray
    inverse_widths: np.ndarray
    group_chances: np.ndarray
    arm_edges: np.ndarray
    weights: np.ndarray
    sampling_weights: np.ndarray  # about which the bootstrap's vary
    columns: np.ndarray
    latent: np.ndarray
    censoring: np.ndarray
    points: np.ndarray
    pairs: np.ndarray  # PAIR
    ordered: bool
    lattice: Tally  # with a row for each mediator
    moderator: Tally  # with one row or none. Its last group has those in whom it is missing.
    donors: np.ndarray  # uint32 [row, arm, person]: someone like them in that arm, for each parallel mediator
    moderator_donors: np.ndarray  # the same, with MODERATOR_DONORS rows for the mediators together
    normal_scores: np.ndarray  # float32 [person]: fixed errors, with auxiliary columns
    auxiliary: np.ndarray  # their columns
    projection: Projection  # on all that the outcome's model has of the covariates and the earlier mediators
    line_projection: Projection  # on their lines alone


class Parts(NamedTuple):
    """One draw of the models. Hidden confounding moves the outcome's last predictor."""

    mediated: np.ndarray  # bool [predictor]: whether it holds the mediators
    link: int  # the scale on which the curve may be moved: LOGIT for a chance, and LOG for a rate
    real: np.ndarray  # float32 [predictor, arm, person]
    outcome: np.ndarray  # the same, with these slopes and errors in place of any auxiliary columns
    slopes: np.ndarray  # [predictor, arm, column]
    errors: np.ndarray  # as `outcome`; empty without auxiliary columns
    error_variances: np.ndarray  # [predictor, arm]
    outcome_sd: np.ndarray  # [arm]
    intercept: np.ndarray  # these four are of `Predictions`, by component and predictor
    slope: np.ndarray
    tangents: np.ndarray
    curve: np.ndarray
    model_predictors: np.ndarray  # these three are of `State`, for the components' models
    model_slopes: np.ndarray
    model_precisions: np.ndarray
    mediator: np.ndarray  # these two are of `Predictions`, by component, given the covariates alone
    mediator_sd: np.ndarray


class CurveWorkspace(NamedTuple):
    """Arrays that end in the person are float32."""

    fitted: np.ndarray  # [z', predictor, z, person]: g's predictors, at the mediators' means under arm z'
    located: np.ndarray  # [component, z', row, person]: those means, as in `Workspace`
    moves: np.ndarray  # [mediator, z', predictor, person]: what it alone adds in going there, in the active arm
    regime: np.ndarray  # [(own, g under control, g under active), predictor, z, person]: at some other mediators
    held: np.ndarray  # [predictor, person]
    drawn_moves: np.ndarray  # [mediator, predictor, person]
    drawn_lines: np.ndarray  # [component, person]
    curves: np.ndarray  # float32 [knot, place in a batch]
    weights: np.ndarray  # [person]
    totals: np.ndarray  # [row, knot]
    means: np.ndarray  # [z', knot]
    crossed: np.ndarray  # [knot]: r(1, 0) before it is augmented
    variances: np.ndarray  # [predictor]: of the working model's errors


class StandardisedCurves(NamedTuple):
    """Each is [draw, ...], as `models.curves` and `Draws` describe them. What a trial has no use for is empty."""

    curves: np.ndarray
    curves_by_group: np.ndarray
    curve_slopes: np.ndarray
    curves_confounded: np.ndarray
    curves_spillover: np.ndarray
    curves_by_path: np.ndarray
    curves_moderated: np.ndarray
    curve_slopes_moderated: np.ndarray
    shares: np.ndarray
    links: np.ndarray
    links_moderated: np.ndarray
    mediator_links: np.ndarray
    auxiliary_offsets: np.ndarray
    score_gaps: np.ndarray
    score_gaps_moderated: np.ndarray
    score_variances: np.ndarray


def _parallel_count(sources: Sources) -> int:
    count = len(sources.lattice.cells)
    return 0 if sources.ordered or count == 1 else count


def curve_workspace(sources: Sources, predictors: int, knots: int) -> CurveWorkspace:
    people, components, parallel = len(sources.weights), len(sources.components), _parallel_count(sources)
    size = max(people, CONFOUNDED_PEOPLE * len(CONFOUNDING_KNOTS))
    shapes = {
        "fitted": (2, predictors, 2, people),
        "located": (components, 2, 3, people),
        "moves": (parallel, 2, predictors, people),
        "regime": (3, predictors, 2, size),
        "held": (predictors, people),
        "drawn_moves": (parallel, predictors, people),
        "drawn_lines": (components * bool(parallel), people),
        "curves": (knots, BATCH),
        "weights": (size,),
    }
    singles = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    return CurveWorkspace(
        **singles,
        totals=np.zeros((3, knots)),
        means=np.zeros((2, knots)),
        crossed=np.zeros(knots),
        variances=np.zeros(predictors),
    )


def room_for_curves(draws: int, sources: Sources, knots: int) -> StandardisedCurves:
    components, mediators = len(sources.components), len(sources.lattice.cells)
    groups, paths = len(sources.moderator.sums) - 1, mediators * (mediators > 1)
    return StandardisedCurves(
        curves=np.empty((draws, knots, 2, 2)),
        curves_by_group=np.empty((draws, knots, 2, 2, len(sources.lattice.sums)), np.float32),
        curve_slopes=np.empty((draws, knots, components)),
        curves_confounded=np.empty((draws, knots, 2, len(CONFOUNDING_KNOTS)), np.float32),
        curves_spillover=np.zeros((draws, knots, int((sources.components["cluster_mean"] >= 0).any()))),
        curves_by_path=np.zeros((draws, knots, paths, 2)),
        curves_moderated=np.empty((draws, knots, 2, 2, groups), np.float32),
        curve_slopes_moderated=np.zeros((draws, knots, components, groups), np.float32),
        shares=np.empty((draws, 2, len(sources.lattice.groups)), np.float32),
        links=np.zeros((draws, 2, components)),
        links_moderated=np.zeros((draws, components, groups), np.float32),
        mediator_links=np.zeros((draws, components * bool(paths and sources.ordered), components), np.float32),
        score_gaps=np.empty((draws, 2, components * (components > 1 or groups > 0)), np.float32),
        score_gaps_moderated=np.zeros((draws, 2, components, groups), np.float32),
        auxiliary_offsets=np.zeros((draws, knots, 2 * bool(len(sources.auxiliary)))),
        score_variances=np.empty((draws, 2, components), np.float32),
    )


@step
def tables_of(sources: Sources, at: int) -> Tables:
    own, (spread, floor, ceiling, origin, spacing) = sources.components[at], sources.scalars[at]
    return Tables(
        False,
        0.0,
        1.0,
        spread,
        floor,
        ceiling,
        own.line - own.first,
        origin,
        spacing,
        sources.expected[at],
        sources.group_chances,
        sources.lattice.groups,
        sources.neighbours[at],
        sources.inverse_widths[at],
    )


@step
def sample_of(sources: Sources, at: int) -> Sample:
    own = sources.components[at]
    by_person = sources.columns[own.first], sources.latent[own.model], sources.censoring[own.model], sources.points[at]
    return Sample(sources.arm_edges, sources.weights, *by_person, sources.lattice.cells[own.mediator])


@step
def part_of(parts: Parts, at: int, index: int) -> Predictions:
    own = parts.intercept[at, index], parts.slope[at, index], parts.tangents[at, index], parts.curve[at, index]
    return Predictions(parts.outcome[index], *own, parts.outcome_sd, parts.mediator[at], parts.mediator_sd[at])
