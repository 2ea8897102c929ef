"""Everything that the user chose, in one frozen and versioned record."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import model_validator

from dpmed.spec.base import Settings, label_of
from dpmed.spec.dp_priors import DpPriors
from dpmed.spec.planning import Following
from dpmed.spec.presentation import Presentation
from dpmed.spec.regression_priors import RegressionPriors
from dpmed.spec.roles import Roles
from dpmed.spec.sampling import Sampling
from dpmed.spec.sensitivity import Sensitivity
from dpmed.spec.source import Source

__all__ = ["NO_REFIT", "Presentation", "Sensitivity", "Settings", "Spec", "label_of"]

NO_REFIT = frozenset(Sensitivity.model_fields | Presentation.model_fields)


class Spec(Presentation, Following, Source, Sensitivity, Sampling, RegressionPriors, DpPriors, Roles):
    """An analysis's settings, frozen.

    It is flat on purpose: a field's name is also its argument in `analyze`, its flag, and its `InputError.field`.
    """

    model: Literal["auto", "dp", "regression"] = "auto"
    """auto takes the Dirichlet-process model for a binary outcome without covariates, and otherwise regression."""
    version: Literal[2] = 2
    """The format of a saved spec."""

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, fields: Any) -> Any:
        """It wrote its default ρ as 0.5, which is still the default for its own draws and without covariates.

        It took several mediators one at a time.
        """
        if not (isinstance(fields, Mapping) and fields.get("version") == 1):
            return fields
        several = isinstance(mediators := fields.get("mediator"), list | tuple) and len(mediators) > 1
        changes: dict[str, Any] = {"paths": "separate"} if several else {}
        return changes | {**fields, "version": 2} | ({"rho": None} if fields.get("rho") == 0.5 else {})

    def same_fit(self, other: "Spec") -> bool:
        """Whether the two differ only in settings that need no refit."""
        no_refit = set(NO_REFIT)
        return self.model_dump(exclude=no_refit) == other.model_dump(exclude=no_refit)
