"""The priors of the regression model."""

from dpmed.spec.base import Settings


class RegressionPriors(Settings):
    pass
