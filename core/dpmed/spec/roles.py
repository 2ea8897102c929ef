"""Which column plays which part."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from dpmed.spec.base import Columns, Label, Labels, Settings, by_name

# Each names a module of `outcomes`. Unless the type is stated, it is the last that is plain in the column.
OutcomeType = Literal["binary", "numeric", "count", "ordinal", "time_to_event"]


def _pools(given: Any) -> Any:
    if not isinstance(pools := by_name(given, "NAME=ARM,ARM"), dict):
        return pools
    return {name: arms.split(",") if isinstance(arms, str) else arms for name, arms in pools.items()}


class Roles(Settings):
    """Roles may be left open while the user works; coding the trial asks for those it needs."""

    treatment: str | None = None
    """The column that holds the randomised arm."""
    control: Label | None = None
    """The control arm. It may be left out when the arms are 0/1 or False/True."""
    active: Labels = ()
    """The arms to compare with the control, one at a time. By default, every other arm."""
    pool: Annotated[dict[str, Labels], BeforeValidator(_pools)] = Field(default_factory=dict)
    """Arms to analyse as one, as NAME=ARM,ARM. The control or an active arm may then be that name."""
    mediator: Columns = ()
    """The column through which the treatment may work, or up to ten of them."""
    paths: Literal["parallel", "ordered", "separate"] = "parallel"
    """How several mediators are analysed: together in no order, together in the order given, or one at a time."""
    auxiliary: Columns = ()
    """Columns measured between the mediators and the outcome, such as later visits, that inform missing values."""
    mediator_order: Labels = ()
    """The levels of a text mediator, from lowest to highest."""
    bounds: tuple[float, float] | None = None
    """The lowest and highest values that the mediator can take."""
    outcome: str | None = None
    """The column that holds the outcome. For a time to an event, the status at the end of follow-up."""
    event: Label | None = None
    """The value of a binary outcome or a status that counts as the event, unless it is 0/1 or False/True."""
    outcome_type: OutcomeType | None = None
    """Needed for a count or ordered grades, and for three to five numbers, which may be a mistyped binary outcome."""
    outcome_order: Labels = ()
    """The grades of an ordinal outcome that is text, from lowest to highest."""
    exposure: str | None = None
    """For a count, the column that says how long each person was observed. Rates are for one unit of it."""
    time: str | None = None
    """For a time to an event, the column of follow-up from randomisation."""
    competing: Labels = ()
    """The values of the status for events that preclude the event. All other values are censored."""
    mediator_time: Annotated[float, Field(ge=0)] | None = None
    """For a time to an event, when the mediator was measured or its window ends, in the units of follow-up."""
    covariates: Columns = ()
    """Baseline columns that may affect both the mediator and the outcome."""
    categorical: Columns = ()
    """Covariates whose numbers are codes for categories, such as sites, and mediators whose levels have no order."""
    numeric: Columns = ()
    """Covariates that are amounts, although they are labelled or named like codes."""
    subgroup: str | None = None
    """A baseline column in whose levels the effects are also estimated."""
    moderator: str | None = None
    """A numeric baseline column along which the effects are also estimated. It is adjusted for, as a covariate is."""
    cluster: str | None = None
    """The unit that was randomised, or within which people depend on one another. A blank is a cluster of one."""
    weights: str | None = None
    """Sampling weights. Effects are then those of the weighted population."""
    imputation: str | None = None
    """The column that numbers stacked, multiply imputed data sets. Set 0, the original data, is left out."""
    as_is: Columns = ()
    """Columns that stopped the analysis, which you have looked at and want taken as they are. Reports say so."""
    missing: Literal["at_random", "complete_cases", "no_event"] = "at_random"
    """Keep everyone under missing at random, keep complete cases only, or count a missing outcome as no event."""

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that have a role."""
        chosen: tuple[str | None, ...] = (self.treatment, *self.mediator, self.outcome, self.time, self.exposure)
        chosen += (*self.auxiliary, *self.covariates, self.moderator, self.subgroup)
        chosen += (self.cluster, self.weights, self.imputation)
        return tuple(dict.fromkeys(filter(None, chosen)))
