"""Everything that the user chose, in one frozen and versioned record."""

from typing import Literal

from dpmed.spec.base import Settings, label_of
from dpmed.spec.dp_priors import DpPriors
from dpmed.spec.regression_priors import RegressionPriors
from dpmed.spec.roles import Roles
from dpmed.spec.sampling import Sampling
from dpmed.spec.sensitivity import Sensitivity
from dpmed.spec.source import Source

__all__ = ["Sensitivity", "Settings", "Spec", "label_of"]


class Spec(Source, Sensitivity, Sampling, RegressionPriors, DpPriors, Roles):
    """Flat on purpose: a field's name is also its argument in `analyze`, its flag, and its `InputError.field`."""

    model: Literal["auto", "dp", "regression"] = "auto"
    """auto takes the Dirichlet-process model for a binary outcome without covariates, and otherwise regression."""
    version: Literal[1] = 1
    """The format of a saved spec."""

    def same_fit(self, other: "Spec") -> bool:
        """Whether the two differ only in settings that need no refit."""
        no_refit = set(Sensitivity.model_fields)
        return self.model_dump(exclude=no_refit) == other.model_dump(exclude=no_refit)
