"""What the arms, the outcome and each comparison are called, in warnings and reports alike."""

from dpmed.analysis.plan import Plan
from dpmed.data.comparisons import Comparison
from dpmed.data.trial import NO, YES, Trial


def arm_name(trial: Trial, arm: int) -> str:
    return trial.shown_arms[arm]


def outcome_name(trial: Trial) -> str:
    """The outcome or, where its name does not say which value counts, the event."""
    label, event, levels = trial.outcome.label, trial.family.event(trial.outcome), trial.outcome.levels or ("",)
    if event is None or event.casefold() == "event":
        return label
    return (
        label if len(levels) == 2 and levels[0].casefold() in NO and event.casefold() in YES else f"{label} = {event}"
    )


def subgroup_name(plan: Plan, comparison: Comparison) -> str:
    return f"{plan.label(plan.spec.subgroup or '')} = {comparison.subgroup}"


def comparison_name(plan: Plan, comparison: Comparison) -> str:
    """What tells it from the others, as a heading; empty when there is only one."""
    trial = comparison.trial
    parts = [arm_name(trial, 1)] if len({each.key[0] for each in plan.comparisons}) > 1 else []
    if len({each.key[1] for each in plan.comparisons}) > 1:
        parts.append(f"{'through' if parts else 'Through'} {trial.mediator.label}")
    if comparison.subgroup is not None:
        parts.append(subgroup_name(plan, comparison))
    return ", ".join(parts)
