"""Where an analysis departs from the plan that it follows."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from dpmed.analysis.fitted import Fitted
from dpmed.analysis.names import arm_name
from dpmed.data.trial import Trial, Variable
from dpmed.errors import InputError
from dpmed.models import MODELS
from dpmed.numbers import brief, level_text
from dpmed.outcomes.ordinal import AtOrAbove, Ordinal
from dpmed.outcomes.time_to_event.family import Censored, RestrictedMean
from dpmed.planning.pilot import CLUSTERINGS
from dpmed.report.document import Table
from dpmed.report.planning.terms import CHOICES, TITLES
from dpmed.report.tables.cells import row_of, table_of, words
from dpmed.spec import Presentation, Spec
from dpmed.spec.planning import Prespecified
from dpmed.spec.source import Source
from dpmed.wording import counted, listed, quoted

Verdict = Literal["As planned", "Departs", "To confirm"]
NEAR_ENOUGH = 0.05  # of a planned number of people or clusters
ALLOCATION_OFF_BY = 0.05  # in the active arm's share
# Those that have a row of their own, only name the data's columns and codes, or leave the main result as it is.
ACCOUNTED_FOR = {
    *Source.model_fields, *Presentation.model_fields, "plan", "version", "treatment", "control", "active", "pool",
    "mediator", "mediator_order", "bounds", "outcome", "event", "outcome_type", "outcome_order", "exposure", "time",
    "competing", "mediator_time", "covariates", "categorical", "numeric", "cluster", "as_is", "model", "level",
    "horizon", "summary", "threshold", "scale", "seed", "draws", "warmup", "epsilon", "rho", "tilt", "theta",
    "group_size",
}  # fmt: skip
NOTE = (
    f"A number of people or clusters within {NEAR_ENOUGH:.0%} of the plan's counts as planned. Where names differ, "
    "only the authors can confirm that the same thing was measured."
)


class Item(NamedTuple):
    what: str
    planned: str
    done: str
    verdict: Verdict


def _same(what: str, *texts: str, agree: bool | None = None) -> Item:
    planned, done = texts
    return Item(what, planned, done, "As planned" if (planned == done if agree is None else agree) else "Departs")


def _count(what: str, planned: int, done: int) -> Item:
    return _same(what, f"{planned:,}", f"{done:,}", agree=abs(done - planned) <= NEAR_ENOUGH * planned)


def _variables(what: str, planned: Sequence[str], used: Sequence[Variable], *aliases: str) -> Item:
    known = {name.casefold() for name in (*aliases, *(name for each in used for name in (each.name, each.label)))}
    verdict: Verdict = "As planned" if all(name.casefold() in known for name in planned) else "To confirm"
    texts = (quoted(names, 102) or "None" for names in (planned, [each.label for each in used]))
    return Item(what, next(texts), next(texts), verdict if len(planned) == len(used) else "Departs")


def _design(plan: Prespecified, result: Fitted) -> Iterator[Item]:
    trial = result.fits[0].comparison.randomised
    if plan.people:
        yield _count("People randomised", plan.people, len(trial))
    (control, active), arms = trial.arm_sizes, len(result.plan.coded.treatment.levels or ())
    near = abs(active / len(trial) - plan.allocation / (1 + plan.allocation)) <= ALLOCATION_OFF_BY
    yield _same(TITLES["allocation"], brief(plan.allocation), brief(round(active / control, 2)), agree=near)
    # Arms are often coded otherwise than they were named, so only one that has changed sides is told.
    as_active, as_control = ({trial.arm_names[arm].casefold(), arm_name(trial, arm).casefold()} for arm in (1, 0))
    if plan.control_name.casefold() in as_active or plan.active_name.casefold() in as_control:
        compared = (plan.active_name, plan.control_name), (arm_name(trial, 1), arm_name(trial, 0))
        yield _same("Comparison", *(f"“{first}” against “{second}”" for first, second in compared))
    if arms > 2:
        yield _same("Arms", "2", str(arms))
    if pools := [name for name in result.spec.pool if name in (result.plan.coded.treatment.levels or ())]:
        yield _same("Pooled arms", "None", "; ".join(f"“{name}” is {quoted(result.spec.pool[name])}" for name in pools))
    if left_out := len(result.plan.table.excluded):
        yield _same("Population", "Everyone randomised", f"Without {counted(left_out, 'row')}")
    found = trial.clusters and CLUSTERINGS[trial.clusters.arrangement]
    if plan.clustering or found:
        yield _same("Clusters", *(CHOICES["clustering"].get(each or "", "None") for each in (plan.clustering, found)))
    if plan.clusters and trial.clusters:
        sizes = np.bincount(trial.clusters.codes)
        yield _count("Number of clusters", plan.clusters, int((sizes > (found == "active_arm")).sum()))


def _times(plan: Prespecified, trial: Trial, family: Censored) -> Iterator[Item]:
    units = plan.time_unit or "Not stated", family.time_unit or "Not stated"
    known = plan.time_unit and family.time_unit
    yield _same("Unit of time", *units) if known else Item("Unit of time", *units, "To confirm")
    for term in ("mediator_time", "horizon"):
        yield _same(TITLES[term], brief(getattr(plan, term) or 0, 6), brief(getattr(family, term), 6))
    summaries = plan.summary or "risk", "rmst" if isinstance(family, RestrictedMean) else "risk"
    yield _same(TITLES["summary"], *(CHOICES["summary"][each] for each in summaries))
    if plan.competing or family.has_competing(trial):
        yield _same(
            "Competing events", *("Yes" if each else "No" for each in (plan.competing, family.has_competing(trial)))
        )


def _grades(plan: Prespecified, family: Ordinal) -> Iterator[Item]:
    spaced_alike = np.array_equal(np.diff(plan.scores), np.diff(family.scores))
    yield _same(
        TITLES["scores"], *(listed(map(brief, each), 30) for each in (plan.scores, family.scores)), agree=spaced_alike
    )
    places = plan.threshold, family.grade if isinstance(family, AtOrAbove) else None
    compared = ("Mean score" if at is None else f"Chance of grade {at + 1} or above, from the lowest" for at in places)
    yield _same(TITLES["summary"], next(compared), next(compared))


def _setting(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_setting, value)) or "None"
    return brief(value) if isinstance(value, float) else str(value)


def items(result: Fitted) -> list[Item]:
    spec, trial, family, coded = result.spec, result.fits[0].trial, result.family, result.plan.coded
    plan = spec.plan
    if plan is None:
        raise InputError("This analysis follows no plan.", field="plan")
    found = [
        *_design(plan, result),
        _variables("Mediator", [plan.mediator_name], coded.mediators),
        _variables("Outcome", [plan.outcome_name], [coded.outcome], family.event(trial.outcome) or coded.outcome.name),
        _same(TITLES["outcome_type"], CHOICES["outcome_type"][plan.outcome_type], family.title),
    ]
    if plan.outcome_type == family.name:
        found += _times(plan, trial, family) if isinstance(family, Censored) else ()
        found += _grades(plan, family) if isinstance(family, Ordinal) else ()
    found += [
        _variables("Covariates", plan.covariates, coded.covariates),
        _same("Model", MODELS[plan.model].label, result.plan.model.label),
        _same(TITLES["level"], level_text(plan.level), level_text(spec.level)),
    ]
    others = [
        _same(f"The setting {name}", _setting(field.default), _setting(getattr(spec, name)), agree=False)
        for name, field in Spec.model_fields.items()
        if name not in ACCOUNTED_FOR and getattr(spec, name) != field.default
    ]
    return found + (
        others or [_same("Priors, missing values and other settings", "dpmed's defaults", "dpmed's defaults")]
    )


def _plan_name(plan: Prespecified) -> str:
    return f"the plan{f' for “{plan.title}”' * bool(plan.title)} of {plan.made}"


def departures_sentence(result: Fitted) -> str:
    """Empty if it follows no plan."""
    if (plan := result.spec.plan) is None:
        return ""
    compared = [(each.what[0].lower() + each.what[1:].partition(",")[0], each.verdict) for each in items(result)]
    departs, unsure = (
        listed((name for name, verdict in compared if verdict == wanted), 30) for wanted in ("Departs", "To confirm")
    )
    said = f"This analysis departs from {_plan_name(plan)} in: {departs}." if departs else ""
    return (said or f"No departure from {_plan_name(plan)} was found.") + f" To be confirmed: {unsure}." * bool(unsure)


def departures(result: Fitted) -> Table | None:
    if (plan := result.spec.plan) is None:
        return None
    columns = [words(title) for title in ("Item", "Planned", "In this analysis", "Verdict")]
    rows = (row_of(*item, strong=item.verdict == "Departs") for item in items(result))
    return table_of(
        result, result.whole_fits, "departures", f"Departures from {_plan_name(plan)}", columns, rows, [NOTE]
    )
