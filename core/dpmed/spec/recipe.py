"""How one row per person is built from long tables. Every choice is a value from a menu; nothing is evaluated."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_serializer, model_validator

from dpmed.errors import InputError
from dpmed.spec.base import Label, Labels, Settings
from dpmed.spec.reading import FileName, Reading
from dpmed.spec.roles import Roles

Direction = Literal["at_most", "below", "at_least", "above"]
Test = Literal["is", "is_not", "is_blank", "is_not_blank", "at_most", "below", "at_least", "above"]
EVENT, COMPETING, CENSORED = "Event", "Competing event", "Censored"  # the values of a status that is built


class Condition(Settings):
    """Such as EFFFL is Y. A blank cell passes only `is_blank` and `is_not`."""

    column: str
    test: Test = "is"
    values: Labels = ()

    @model_validator(mode="after")
    def _has_its_values(self) -> Self:
        if self.test in ("is_blank", "is_not_blank"):
            fits, wanted = not self.values, "no value"
        elif self.test in ("is", "is_not"):
            fits, wanted = bool(self.values), "a value"
        else:
            fits, wanted = len(self.values) == 1, "one number"
        if not fits:
            raise InputError(f"The condition on “{self.column}” takes {wanted}.")
        return self


class Responder(Settings):
    """1 where the value is on this side of the threshold, and otherwise 0."""

    direction: Direction
    threshold: float


class TimeToEvent(Settings):
    """How follow-up ended and, if its length is not the measure's value, the dates between which it ran."""

    status: str = "CNSR"
    events: Labels = ()
    """The values of the status that are events. Only ADaM's CNSR, in which that is 0, can do without them."""
    competing: Labels = ()
    """The values of `reason` for events that preclude the event, whatever their status."""
    reason: str | None = None
    """A column that says why follow-up ended, such as EVNTDESC. By default, the status."""
    start: str | None = None
    end: str | None = None
    first_day: Literal[0, 1] = 1
    """The number of the day of the start. ADaM's time is the end less the start, plus 1."""

    @model_validator(mode="after")
    def _has_both_dates(self) -> Self:
        if bool(self.start) != bool(self.end):
            raise InputError("A time between dates needs both its start and its end.")
        return self


class Measure(Settings):
    """One new column: records are selected, combined over visits, set against baseline, then against a threshold."""

    name: Annotated[str, Field(min_length=1)]
    role: Literal["mediator", "auxiliary", "outcome", "covariate"] | None = None
    """What the column is meant for, so that the order of the visits can be checked."""
    file: FileName | None = None
    """The long table, relative to the folder of the main file. By default, the main file itself."""
    options: Reading | None = None
    """How that table is read. By default, it shares only the missing codes of the main file."""
    id: str | None = None
    """Its column that identifies a person, if that is named differently in the main file."""
    parameter_column: str = "PARAMCD"
    parameter: Label | None = None
    visit_column: str = "AVISIT"
    visits: Labels = ()
    where: tuple[Condition, ...] = ()
    flagged_only: bool = True
    """Keep only records with ANL01FL = Y, if there is such a column and no condition names an analysis flag."""
    derived_records: bool = False
    """Also use carried-forward and other imputed records: those with a DTYPE other than an average or extreme."""
    value: str = "AVAL"
    combine: Literal["each", "sum", "mean"] | None = None
    """What is made of several visits. `each` gives a column for each, such as NAME_Week8."""
    fewest_visits: Annotated[int, Field(ge=1)] | None = None
    """How many of the visits a mean needs. By default all of them, as a sum always does."""
    change: Literal["change", "percent_change"] | None = None
    baseline_visit: Label | None = None
    """The visit that holds the baseline. By default, the baseline is in `baseline_column`."""
    baseline_column: str = "BASE"
    responder: Responder | None = None
    time_to_event: TimeToEvent | None = None
    """Makes the column a follow-up time, and adds its status as NAME_status."""
    series: Annotated[str | None, Field(exclude=True)] = None
    """Set by `by_visit`: the name of the measure of which this is one visit."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        problems = {
            "has several visits, so it needs their sum or mean, or a column for each": len(self.visits) > 1
            and not self.combine,
            "has a column for each visit, so it needs its visits": self.combine == "each" and not self.visits,
            "has a column for each visit, but an outcome is one": self.combine == "each" and self.role == "outcome",
            "is a sum or mean, so it needs its visits": self.combine and not self.visits,
            "can do without some of its visits only as a mean": self.fewest_visits and self.combine != "mean",
            "needs more visits than it has": (self.fewest_visits or 0) > len(self.visits),
            "has a baseline visit, but is not a change": self.baseline_visit is not None and not self.change,
            "is a change from a baseline visit, so it needs a later visit": self.baseline_visit and not self.visits,
            "cannot be the change in a sum, since the baseline is one visit": self.change and self.combine == "sum",
            "is a time to an event, so it has no visit, change or responder": self.time_to_event
            and (self.visits or self.change or self.responder),
            "is a time to an event, which can only be the outcome": self.time_to_event
            and self.role not in (None, "outcome"),
        }
        for problem, found in problems.items():
            if found:
                raise InputError(f"“{self.name}” {problem}.")
        return self

    @property
    def selects(self) -> bool:
        return bool(self.visits or self.where or self.parameter is not None)

    @property
    def status_name(self) -> str:
        return f"{self.name}_status"

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that it adds to the table."""
        return (self.name, self.status_name) if self.time_to_event else tuple(each.name for each in self.by_visit())

    def by_visit(self) -> tuple["Measure", ...]:
        """A measure for each visit that has a column of its own."""
        if self.combine != "each":
            return (self,)
        return tuple(
            self.replace(name=f"{self.name}_{''.join(visit.split())}", visits=visit, combine=None, series=self.name)
            for visit in self.visits
        )

    def role_in(self, roles: Roles) -> str | None:
        """The part that the analysis gives it, or else the one that it is meant for."""
        parts = {"mediator": roles.mediator, "auxiliary": roles.auxiliary, "outcome": (roles.outcome,)}
        parts["covariate"] = (*roles.covariates, roles.moderator)
        return next((role for role, names in parts.items() if set(self.columns) & set(names)), self.role)

    def event_roles(self) -> dict[str, Any]:
        """The settings that analyse its time to an event."""
        competing = (COMPETING,) if self.time_to_event and self.time_to_event.competing else ()
        return {"time": self.name, "outcome": self.status_name, "event": EVENT, "competing": competing}

    def source(self, main: Path | None, main_options: Reading) -> tuple[Path, Reading] | None:
        """The file that holds the records and how it is read, or None if they are in the main table."""
        path = (main.parent if main else Path.cwd()) / self.file if self.file else main
        if path is None or (path == main and self.options in (None, main_options)):
            return None
        return path, self.options or Reading(missing_codes=main_options.missing_codes)


def _by_visit(measures: tuple[Measure, ...]) -> tuple[Measure, ...]:
    return tuple(each for measure in measures for each in measure.by_visit())


def gathered(measures: Iterable[Measure]) -> tuple[Measure, ...]:
    """Undoes `by_visit`."""
    found: list[Measure] = []
    blank = {"visits": (), "combine": "each", "series": None}
    for shared, run in groupby(measures, lambda each: each.model_copy(update=blank | {"name": each.series})):
        parts = tuple(run)
        whole = shared.model_copy(update={"visits": tuple(visit for each in parts for visit in each.visits)})
        found += [whole] if whole.name and whole.by_visit() == parts else parts
    return tuple(found)


class Recipe(Settings):
    id: str | None = None
    """The column that identifies a person. By default, USUBJID or another that is named like an ID."""
    population: tuple[Condition, ...] = ()
    """People who fail any of these are left out."""
    measures: Annotated[tuple[Measure, ...], AfterValidator(_by_visit), Field(max_length=200)] = ()
    """One with a column for each visit is held as a measure for each, and saved as it was written."""
    counts: str | None = None
    """In a table of counts, the column that says how many people each row stands for."""

    @field_serializer("measures")
    def _as_written(self, measures: tuple[Measure, ...]) -> tuple[Measure, ...]:
        return gathered(measures)

    @model_validator(mode="after")
    def _counts_have_no_id(self) -> Self:
        if self.counts and (self.id or any(measure.file or measure.selects for measure in self.measures)):
            raise InputError("The people of a table of counts have no ID, so no records can be matched to them.")
        return self
