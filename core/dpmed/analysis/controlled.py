"""A fit's four-way split at fixed values of its mediators."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.sensitivity import without_tilt
from dpmed.analysis.summary import EXTRAPOLATED
from dpmed.data.fixed_values import arms_without, fixed_values, label_at
from dpmed.errors import InputError
from dpmed.estimands.controlled import AT_FIXED_VALUE, Controlled
from dpmed.sensitivity.conditional import controlled_means
from dpmed.spec import Sensitivity
from dpmed.wording import quoted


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
    changes = without_tilt(fit, changes)
    settings = _settings(fit, at, changes)
    values = fixed_values(fit.trial, settings.fixed_at)
    table = fit.estimates(Controlled(controlled_means(fit.worlds, settings, values)), diagnostics, **changes)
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
        f"Arm “{trial.shown_arms[arm]}” has no one with an outcome whose “{each.label}” is at or about "
        f"{labels[each.name]}, so the controlled direct effect there rests on the model alone."
        for each, arm in arms_without(trial, fixed_values(trial, list(labels.values())))
    ]
