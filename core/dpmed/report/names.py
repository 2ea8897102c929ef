"""What things are called wherever they are shown."""

from collections.abc import Iterable

from dpmed.analysis.fit import Fit
from dpmed.analysis.result import Result
from dpmed.data.trial import Trial
from dpmed.report.numbers import significant_decimals
from dpmed.spec.sensitivity import Scale
from dpmed.wording import listed

EFFECTS = {
    "total": "Total effect",
    "nde": "Direct effect (NDE)",
    "nie": "Indirect effect (NIE)",
    "nde_total": "Total direct effect",
    "nie_pure": "Pure indirect effect",
    "proportion_mediated": "Proportion mediated",
}
MEANS = {"r00": "r(0,0)", "r10": "r(1,0)", "r01": "r(0,1)", "r11": "r(1,1)"}
USUAL_EFFECTS = ("total", "nde", "nie")
OTHER_EFFECTS = ("total", "nde_total", "nie_pure")
PRIORS = {"chosen": "As chosen", "narrower": "Narrower", "wider": "Wider"}
STATUSES = {"pass": "Passed", "warn": "Caution", "fail": "Failed"}
_YES = {"1", "true", "yes", "y"}
_NO = {"0", "false", "no", "n"}


def effect_in_words(effect: str) -> str:
    """As it stands inside a sentence."""
    return EFFECTS[effect].split(" (")[0].lower()


def arm_name(trial: Trial, arm: int) -> str:
    """A bare code means nothing without its column, so arm 1 is "treat = 1"."""
    name = trial.arm_names[arm]
    is_code = name.casefold() in _YES | _NO or not any(character.isalpha() for character in name)
    return f"{trial.treatment.label} = {name}" if is_code else name


def outcome_name(trial: Trial) -> str:
    """The outcome or, where its name does not say which value counts, the event."""
    label, levels = trial.outcome.label, trial.outcome.levels
    plain = levels is None or (levels[0].casefold() in _NO and levels[1].casefold() in _YES)
    return label if levels is None or plain else f"{label} = {levels[1]}"


def outcome_measure(trial: Trial) -> str:
    return f"{'Probability of' if trial.binary else 'Mean'} {outcome_name(trial)}"


def scale_name(trial: Trial, scale: Scale) -> str:
    difference = "Risk difference" if trial.binary else "Mean difference"
    return {"difference": difference, "risk_ratio": "Risk ratio", "odds_ratio": "Odds ratio"}[scale]


def strength_symbol(trial: Trial) -> str:
    return "χ" if trial.binary else "δ"


def effect_decimals(trial: Trial, scale: Scale = "difference") -> int:
    """The same for every table of an analysis: two digits of the usual standard error of a numeric outcome."""
    if trial.binary:
        return 3 if scale == "difference" else 2
    return significant_decimals(2 * trial.outcome_sd / len(trial) ** 0.5)


def fit_name(result: Result, fit: Fit) -> str:
    """What tells a fit from the others, as a heading; empty when there is only one."""
    comparisons, trial = result.plan.comparisons, fit.trial
    parts = [arm_name(trial, 1)] if len({each.key[0] for each in comparisons}) > 1 else []
    if len({each.key[1] for each in comparisons}) > 1:
        parts.append(f"through {trial.mediator.label}")
    if fit.comparison.subgroup is not None:
        parts.append(subgroup_name(result, fit))
    return ", ".join(parts).replace("through", "Through", int(bool(parts) and parts[0].startswith("through ")))


def subgroup_name(result: Result, fit: Fit) -> str:
    return f"{result.plan.table.label(result.spec.subgroup or '')} = {fit.comparison.subgroup}"


def arms_line(fits: Iterable[Fit]) -> str:
    """The arms with the number analysed, as a range where that differs between mediators."""
    sizes: tuple[dict[str, set[int]], ...] = ({}, {})
    for fit in fits:
        for arm, size in enumerate(fit.trial.arm_sizes):
            sizes[arm].setdefault(arm_name(fit.trial, arm), set()).add(size)

    def named(arm: int) -> str:
        ends = {name: sorted({min(seen), max(seen)}) for name, seen in sizes[arm].items()}
        return listed((f"{name} (N = {' to '.join(f'{n:,}' for n in ends[name])})" for name in ends), most=12)

    return f"{named(1)} against {named(0)}"
