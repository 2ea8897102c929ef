"""What the effects, scales and checks are called wherever they are shown."""

from collections.abc import Iterable

import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.names import arm_name
from dpmed.data.trial import Trial
from dpmed.estimands.natural import NATURAL, NIE_PARTS
from dpmed.numbers import brief
from dpmed.report.accounts import account_of
from dpmed.spec.sensitivity import Scale
from dpmed.wording import listed

EFFECTS = NATURAL.labels
# As they stand under the indirect effect. No format drops these spaces.
INDENT = "\N{NO-BREAK SPACE}" * 3
ROW_LABELS = {
    **EFFECTS,
    "nie_individual": f"{INDENT}of which own mediator",
    "nie_spillover": f"{INDENT}of which spillover",
}
MEANS = {"r00": "r(0,0)", "r10": "r(1,0)", "r01": "r(0,1)", "r11": "r(1,1)"}
PRIORS = {"chosen": "As chosen", "sample": "As chosen", "narrower": "Narrower", "wider": "Wider"}
STATUSES = {"pass": "Passed", "warn": "Caution", "fail": "Failed"}


def with_parts(effects: Iterable[str], found: pd.DataFrame) -> list[str]:
    """With the indirect effect's parts after it, if they are among the rows found."""
    parts = [name for name in NIE_PARTS if name in found.index]
    return [row for name in effects for row in ([name, *parts] if name == "nie" else [name])]


def outcome_measure(trial: Trial) -> str:
    return trial.family.measure(account_of(trial).name)


def scale_name(trial: Trial, scale: Scale) -> str:
    return trial.family.scales[scale]


def standard_unit_note(fits: Iterable[Fit]) -> str:
    trials = [fit.trial for fit in fits]
    low, high = (brief(end(trial.standard_unit for trial in trials)) for end in (min, max))
    size = low if low == high else f"{low} to {high} in these comparisons"
    return f"Standardised effects are in pooled within-arm SDs of “{trials[0].outcome.label}” ({size}), taken as known."


def covariate_strengths(trial: Trial, robustness: pd.DataFrame) -> list[tuple[str, pd.Series]]:
    """Each covariate's label and its row of one mediator's table, the strongest first. An unordered one has none."""
    rows = [(each.label, robustness.loc[each.name]) for each in trial.covariates if each.name in robustness.index]
    return sorted(rows, key=lambda pair: -abs(pair[1]["median"]))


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
