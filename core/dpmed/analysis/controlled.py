"""A fit's four-way split at fixed values of its mediators."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.summary import EXTRAPOLATED
from dpmed.data.fixed_values import arms_without, fixed_values, label_at
from dpmed.errors import InputError
from dpmed.estimands.controlled import AT_FIXED_VALUE, Controlled, fixed_curves
from dpmed.models.curves import summed
from dpmed.spec import Sensitivity
from dpmed.wording import quoted

LAST_FIXED = "last_fixed"


def _settings(fit: Fit, at: Any, changes: dict[str, Any]) -> Sensitivity:
    if isinstance(at, Mapping):
        if lacking := [each.name for each in fit.trial.listed_mediators if each.name not in at]:
            raise InputError(
                f"No value is given for {quoted(lacking)}.", field="fixed_at", fix="Every mediator is fixed."
            )
        at = [at[each.name] for each in fit.trial.listed_mediators]
    return fit.settings(**changes if at is None else changes | {"fixed_at": at})


def controlled(fit: Fit, at: Any = None, diagnostics: bool = True, **changes: Any) -> pd.DataFrame:
    """`at` is a value, one for each mediator, or a mapping by name. The rows that lean on it may be `extrapolated`."""
    settings = _settings(fit, at, changes)
    values, (last, curves) = fixed_values(fit.trial, settings.fixed_at), fit.refits.get(LAST_FIXED, (None, None))
    if last != values:
        fit.refits[LAST_FIXED] = _, curves = values, fixed_curves(fit.comparison.trials, fit.sampled, values)
    summary = fit.worlds.summary(settings)
    table = fit.estimates(
        Controlled(curves[:, 0] if summary is None else summed(summary, curves)), diagnostics, **changes
    )
    if arms_without(fit.trial, values):
        table.loc[table.index.isin(AT_FIXED_VALUE) & table["flag"].isna(), "flag"] = EXTRAPOLATED
    return table


def fixed_labels(fit: Fit, at: Any = None, **changes: Any) -> dict[str, str]:
    """The values in force, by each mediator's name in the user's order."""
    values = dict(zip(fit.trial.mediators, fixed_values(fit.trial, _settings(fit, at, changes).fixed_at), strict=True))
    return {each.name: label_at(each, values[each]) for each in fit.trial.listed_mediators}


def extrapolation_warnings(fit: Fit, at: Any = None, **changes: Any) -> list[str]:
    trial, labels = fit.trial, fixed_labels(fit, at, **changes)
    return [
        f"Arm “{trial.arm_names[arm]}” has no one with an outcome whose “{each.label}” is at or about "
        f"{labels[each.name]}, so the controlled direct effect there rests on the model alone."
        for each, arm in arms_without(trial, fixed_values(trial, list(labels.values())))
    ]
