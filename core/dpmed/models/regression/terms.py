"""Which coefficients each conditional model has, and their priors."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dpmed.models.regression.design import BY_ARM, BY_MEDIATOR, BY_ONE, CURVE_BLOCK, NONE
from dpmed.spec.regression_priors import RegressionPriors

COMMON, DIFFERENCE = (1.0, 1.0), (-0.5, 0.5)  # what a coefficient is multiplied by in each arm
ARM_WIDENING = 2.0
SLOPE_DIFFERENCE_WIDENING = 2.0
COVARIATE_CURVE_SHARE = 1 / 3
THREE_WAY_SHARE = 2 / 3
MODERATOR_WIDENING = 2.0
SHARED_DIFFERING_CURVES = 3  # the leading components of each of several mediators' curves, that may differ by arm
# Among several mediators, the prior chance of each term beyond their lines. Were all present, however small, so many
# would widen every interval.
INCLUSION = 0.3
LEAST_SCALE = 1e-6


class Modified(NamedTuple):
    """The products of a mediator's deviation with one covariate."""

    columns: list[int]
    by_moderator: bool


@dataclass
class Columns:
    """Where one variable's columns are."""

    lines: list[int] = field(default_factory=list)
    curves: list[int] = field(default_factory=list)
    pattern: list[int] = field(default_factory=list)  # see `fine_pattern`
    categorical: bool = False  # its lines are contrasts, which share one prior SD
    moderates: bool = False
    factor: int | None = None  # with many categories, its row of `People.levels`
    levels: int = 0
    category_mean: list[int] = field(default_factory=list)  # with many, for each mediator: see `category_means`
    category_difference: list[int] = field(default_factory=list)
    multipliers: tuple[int, ...] = (BY_ONE, BY_ARM, BY_MEDIATOR)  # with many, of the random effects that it has
    of_clusters: bool = False
    size: list[int] = field(default_factory=list)  # of the cluster, which the mediator's effect may follow
    # The rest are a component's.
    mean_mediator: list[int] = field(default_factory=list)  # of the cluster
    parent: list[int] = field(default_factory=list)  # its line, as the models of later components take it
    deviation: list[int] = field(default_factory=list)
    deviation_curves: list[int] = field(default_factory=list)
    modified: list[Modified] = field(default_factory=list)
    explained: float = 0.0  # R²
    prior_factor: float = 1.0

    @property
    def interacting(self) -> list[int]:
        return self.lines if self.categorical else self.lines[-1:]

    @property
    def own(self) -> list[int]:
        return [*self.lines, *self.curves, *self.pattern, *self.category_mean, *self.category_difference, *self.parent]


class Block(NamedTuple):
    """A coefficient for each column, with one prior SD."""

    columns: Sequence[int]
    prior: float
    loading: tuple[float, float] = COMMON
    learned: bool = True
    inclusion: float = 1.0


class RandomTerm(NamedTuple):
    factor: int
    levels: int
    multiplier: int
    prior: float
    of_clusters: bool
    column: int = NONE

    @property
    def mean(self) -> tuple[int, tuple[float, float]]:
        """The column and the loading of the coefficient about which the effects vary."""
        return self.column if self.multiplier == BY_MEDIATOR else 0, DIFFERENCE if self.multiplier == BY_ARM else COMMON


class Terms(NamedTuple):
    blocks: list[Block]
    random: list[RandomTerm]


def _random(covariates: Sequence[Columns], multiplier: int, prior: float, column: int = NONE) -> list[RandomTerm]:
    return [
        RandomTerm(each.factor, each.levels, multiplier, prior, each.of_clusters, column)
        for each in covariates
        if each.factor is not None and multiplier in each.multipliers
    ]


def covariate_terms(parents: Sequence[Columns], priors: RegressionPriors) -> Terms:
    """Of an incomplete covariate, which the arm cannot affect. Column 0 is the intercept."""
    blocks = [Block([0], ARM_WIDENING * priors.effect_scale, learned=False)]
    for each in parents:
        groups = [each.lines] if each.categorical else [[line] for line in each.lines]
        blocks += [Block(group, priors.covariate_scale) for group in groups]
    return Terms(blocks, _random(parents, BY_ONE, priors.covariate_scale))


def _baseline_terms(
    covariates: Sequence[Columns], products: Sequence[int], curve: float, priors: RegressionPriors
) -> Terms:
    blocks, random = covariate_terms(covariates, priors)
    blocks.insert(1, Block([0], ARM_WIDENING * priors.effect_scale, DIFFERENCE, learned=False))
    for each in covariates:
        differing = priors.interaction_scale * (MODERATOR_WIDENING if each.moderates else 1)
        blocks.append(Block(each.interacting, differing, DIFFERENCE))
        blocks.append(Block(each.curves, priors.curve_scale if each.moderates else curve))
        blocks.append(Block(each.curves * each.moderates, priors.interaction_scale, DIFFERENCE))
        blocks.append(Block(each.pattern, priors.covariate_scale))
    blocks += [Block([column], priors.interaction_scale) for column in products]
    return Terms(blocks, random + _random(covariates, BY_ARM, priors.interaction_scale))


def mediator_terms(
    covariates: Sequence[Columns], products: Sequence[int], parents: Sequence[Columns], priors: RegressionPriors
) -> Terms:
    blocks, random = _baseline_terms(covariates, products, priors.curve_scale, priors)
    for each in parents:
        blocks.append(Block(each.parent, priors.effect_scale * each.prior_factor, learned=False))
        blocks.append(Block(each.parent, priors.interaction_scale * each.prior_factor, DIFFERENCE))
    return Terms(blocks, random)


def trend_terms(components: Sequence[Columns], covariates: Sequence[Columns], priors: RegressionPriors) -> Terms:
    """How the lines' effects change along the outcome's times or grades."""
    blocks = []
    for each in components:
        scale = priors.interaction_scale * each.prior_factor
        blocks.append(Block(each.interacting, SLOPE_DIFFERENCE_WIDENING * scale))
        blocks.append(Block(each.interacting, THREE_WAY_SHARE * scale, DIFFERENCE))
        blocks.append(Block(each.deviation, each.explained**2 * scale + LEAST_SCALE))
    blocks = [block._replace(inclusion=INCLUSION if len(components) > 1 else 1.0) for block in blocks]
    return Terms(blocks + [Block(each.interacting, priors.interaction_scale) for each in covariates], [])


def early_terms(covariates: Sequence[Columns], priors: RegressionPriors) -> Terms:
    """Of the outcome before the mediator is measured, when events are few: the lines alone."""
    blocks = [Block(each.interacting, priors.covariate_scale) for each in covariates]
    blocks += [Block(each.interacting, priors.interaction_scale, DIFFERENCE) for each in covariates]
    return Terms([Block([0], LEAST_SCALE, learned=False), *blocks], [])


def without_intercepts(terms: Terms) -> Terms:
    """They keep their places, and are held at 0."""
    held = [block._replace(prior=LEAST_SCALE) if block.columns == [0] else block for block in terms.blocks]
    return Terms(held, terms.random)


def _component_blocks(component: Columns, alone: bool, priors: RegressionPriors) -> list[Block]:
    """The more of a mediator that the covariates explain, the more its deviation is a variable of its own."""
    (*raw, line), own, curves = component.lines, component.explained**2, component.curves
    effect, curve, interaction = priors.effect_scale, priors.curve_scale, priors.interaction_scale
    blocks = [
        Block(curves, curve),
        Block(curves if alone else curves[:SHARED_DIFFERING_CURVES], interaction, DIFFERENCE),
        Block([line], effect, learned=False),
        Block([line], SLOPE_DIFFERENCE_WIDENING * interaction, DIFFERENCE),
        Block(raw, curve),
        Block(raw, interaction, DIFFERENCE),
        Block(component.deviation, effect, learned=False),
        Block(component.deviation, own * SLOPE_DIFFERENCE_WIDENING * interaction + LEAST_SCALE, DIFFERENCE),
        Block(component.deviation_curves, own * curve),
        Block(component.deviation_curves, own * interaction, DIFFERENCE),
        Block(component.mean_mediator, effect, learned=False),
        Block(component.mean_mediator, interaction, DIFFERENCE),
    ]
    for columns, by_moderator in component.modified:
        blocks.append(Block(columns, interaction * (MODERATOR_WIDENING if by_moderator else 1)))
        blocks.append(Block(columns * (alone or by_moderator), THREE_WAY_SHARE * interaction, DIFFERENCE))
    return [block._replace(prior=block.prior * component.prior_factor) for block in blocks]


def outcome_terms(
    components: Sequence[Columns],
    covariates: Sequence[Columns],
    products: Sequence[int],
    pairs: Sequence[int],
    priors: RegressionPriors,
) -> Terms:
    blocks = [block for each in components for block in _component_blocks(each, len(components) == 1, priors)]
    blocks += [Block([column], priors.interaction_scale) for column in pairs]
    if len(components) > 1:
        moderated = [columns for each in components for columns, by_moderator in each.modified if by_moderator]
        blocks = [block if block.columns in moderated else block._replace(inclusion=INCLUSION) for block in blocks]
    for each in covariates:
        blocks += [Block([column], priors.covariate_scale) for column in each.category_mean]
        blocks += [Block([column], priors.covariate_scale, DIFFERENCE) for column in each.category_difference]
    baseline, random = _baseline_terms(covariates, products, COVARIATE_CURVE_SHARE * priors.curve_scale, priors)
    for each in components:
        for column in each.deviation:
            random += _random(covariates, BY_MEDIATOR, priors.interaction_scale * each.prior_factor, column)
    return Terms(baseline[:CURVE_BLOCK] + blocks + baseline[CURVE_BLOCK:], random)
