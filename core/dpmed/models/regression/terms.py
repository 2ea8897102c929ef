"""Which coefficients each conditional model has, and their priors."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dpmed.models.regression.design import BY_ARM, BY_MEDIATOR, BY_ONE, CURVE_BLOCK
from dpmed.spec.regression_priors import RegressionPriors

COMMON, DIFFERENCE = (1.0, 1.0), (-0.5, 0.5)  # what a coefficient is multiplied by in each arm
ARM_WIDENING = 2.0
SLOPE_DIFFERENCE_WIDENING = 2.0
COVARIATE_CURVE_SHARE = 1 / 3
THREE_WAY_SHARE = 2 / 3
LEAST_SCALE = 1e-6


@dataclass
class Columns:
    """Where one variable's columns are."""

    lines: list[int] = field(default_factory=list)
    curves: list[int] = field(default_factory=list)
    pattern: list[int] = field(default_factory=list)  # see `fine_pattern`
    categorical: bool = False  # its lines are contrasts, which share one prior SD
    by_mediator: list[int] = field(default_factory=list)  # a covariate's products with the mediator's deviation
    factor: int | None = None  # with many categories, its row of `People.levels`
    levels: int = 0
    category_mean: list[int] = field(default_factory=list)  # with many, see `category_means`
    multipliers: tuple[int, ...] = (BY_ONE, BY_ARM, BY_MEDIATOR)  # with many, of the random effects that it has
    of_clusters: bool = False
    size: list[int] = field(default_factory=list)  # of the cluster, which the mediator's effect may follow
    mean_mediator: list[int] = field(default_factory=list)  # of the cluster

    @property
    def interacting(self) -> list[int]:
        return self.lines if self.categorical else self.lines[-1:]

    @property
    def own(self) -> list[int]:
        return [*self.lines, *self.curves, *self.pattern, *self.category_mean]


class Block(NamedTuple):
    """A coefficient for each column, with one prior SD."""

    columns: Sequence[int]
    prior: float
    loading: tuple[float, float] = COMMON
    learned: bool = True


class RandomTerm(NamedTuple):
    factor: int
    levels: int
    multiplier: int
    prior: float
    of_clusters: bool


class Terms(NamedTuple):
    blocks: list[Block]
    random: list[RandomTerm]


def _random(covariates: Sequence[Columns], multiplier: int, prior: float) -> list[RandomTerm]:
    return [
        RandomTerm(each.factor, each.levels, multiplier, prior, each.of_clusters)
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
        blocks += [Block(each.interacting, priors.interaction_scale, DIFFERENCE), Block(each.curves, curve)]
        blocks.append(Block(each.pattern, priors.covariate_scale))
    blocks += [Block([column], priors.interaction_scale) for column in products]
    return Terms(blocks, random + _random(covariates, BY_ARM, priors.interaction_scale))


def mediator_terms(covariates: Sequence[Columns], products: Sequence[int], priors: RegressionPriors) -> Terms:
    return _baseline_terms(covariates, products, priors.curve_scale, priors)


def trend_terms(
    mediator: Columns, deviation: Columns, explained: float, covariates: Sequence[Columns], priors: RegressionPriors
) -> Terms:
    """How the lines' effects change along the outcome's times or grades."""
    scale = priors.interaction_scale
    blocks = [Block(mediator.interacting, SLOPE_DIFFERENCE_WIDENING * scale)]
    blocks.append(Block(mediator.interacting, THREE_WAY_SHARE * scale, DIFFERENCE))
    blocks.append(Block(deviation.lines, explained**2 * scale + LEAST_SCALE))
    return Terms(blocks + [Block(each.interacting, scale) for each in covariates], [])


def early_terms(covariates: Sequence[Columns], priors: RegressionPriors) -> Terms:
    """Of the outcome before the mediator is measured, when events are few: the lines alone."""
    blocks = [Block(each.interacting, priors.covariate_scale) for each in covariates]
    blocks += [Block(each.interacting, priors.interaction_scale, DIFFERENCE) for each in covariates]
    return Terms([Block([0], LEAST_SCALE, learned=False), *blocks], [])


def without_intercepts(terms: Terms) -> Terms:
    """They keep their places, and are held at 0."""
    held = [block._replace(prior=LEAST_SCALE) if block.columns == [0] else block for block in terms.blocks]
    return Terms(held, terms.random)


def outcome_terms(
    mediator: Columns,
    deviation: Columns,
    explained: float,
    covariates: Sequence[Columns],
    products: Sequence[int],
    priors: RegressionPriors,
) -> Terms:
    """The more of the mediator that the covariates explain, the more its deviation is a variable of its own."""
    (*raw, line), own = mediator.lines, explained**2
    blocks = [
        Block(mediator.curves, priors.curve_scale),
        Block(mediator.curves, priors.interaction_scale, DIFFERENCE),
        Block([line], priors.effect_scale, learned=False),
        Block([line], SLOPE_DIFFERENCE_WIDENING * priors.interaction_scale, DIFFERENCE),
        Block(raw, priors.curve_scale),
        Block(raw, priors.interaction_scale, DIFFERENCE),
    ]
    blocks += [
        Block(deviation.lines, priors.effect_scale, learned=False),
        Block(deviation.lines, own * SLOPE_DIFFERENCE_WIDENING * priors.interaction_scale + LEAST_SCALE, DIFFERENCE),
        Block(deviation.curves, own * priors.curve_scale),
        Block(deviation.curves, own * priors.interaction_scale, DIFFERENCE),
    ]
    for each in covariates:
        blocks.append(Block(each.by_mediator, priors.interaction_scale))
        blocks.append(Block(each.by_mediator, THREE_WAY_SHARE * priors.interaction_scale, DIFFERENCE))
        blocks += [Block([column], priors.covariate_scale) for column in each.category_mean[:1]]
        blocks.append(Block(each.category_mean[1:], priors.covariate_scale, DIFFERENCE))
        blocks.append(Block(each.mean_mediator, priors.effect_scale, learned=False))
        blocks.append(Block(each.mean_mediator, priors.interaction_scale, DIFFERENCE))
    baseline = _baseline_terms(covariates, products, COVARIATE_CURVE_SHARE * priors.curve_scale, priors)
    return Terms(
        baseline.blocks[:CURVE_BLOCK] + blocks + baseline.blocks[CURVE_BLOCK:],
        baseline.random + _random(covariates, BY_MEDIATOR, priors.interaction_scale),
    )
