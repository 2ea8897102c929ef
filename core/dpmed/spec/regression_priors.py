"""The priors of the regression model."""

from typing import Annotated

from pydantic import Field

from dpmed.spec.base import Settings

SCALE_RANGE = (0.001, 100.0)
PriorScale = Annotated[float, Field(ge=SCALE_RANGE[0], le=SCALE_RANGE[1])]


class RegressionPriors(Settings):
    """Each is a scale: in probits for a binary outcome, and in standard deviations of a numeric one."""

    effect_scale: PriorScale = 1.0
    """The prior SD of the effect of one SD of the mediator, in probits or outcome SDs. The arm's is twice this."""
    covariate_scale: PriorScale = 0.5
    """The typical effect of one SD of a covariate, or of a category, in probits or outcome SDs."""
    curve_scale: PriorScale = 0.3
    """How far the mediator's curve typically strays from a straight line. A covariate's strays a third as far."""
    interaction_scale: PriorScale = 0.15
    """How much an effect typically differs between the arms. The mediator's slope differs twice as much."""
