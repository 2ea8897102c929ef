"""A fit's effects and links along its moderator, and where the indirect effect is clear of zero."""

from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.sensitivity import without_tilt
from dpmed.analysis.summary import EXTRAPOLATED, interval
from dpmed.data.trial import Variable
from dpmed.errors import InputError
from dpmed.estimands.estimand import Estimand
from dpmed.estimands.moderation import Along, ModeratedChange, ModeratedLinks, Moderation
from dpmed.estimands.natural import contrast_draws
from dpmed.numbers import brief, significant_decimals
from dpmed.sensitivity.conditional import moderated_means

USUAL_PERCENTILES = (0.16, 0.5, 0.84)  # a normal moderator's mean, and an SD to each side
SHOWN_PERCENTILES = (0.025, 0.975)
GRID_POINTS, MOST_VALUES = 41, 1000
FARTHEST = 0.5  # of the moderator's range, beyond either end


def moderator_of(fit: Fit) -> Variable:
    if (moderator := fit.trial.moderator) is None:
        reason = (
            f"“{name}” is the same for everyone here"
            if (name := fit.trial.moderator_name)
            else "This analysis has no moderator"
        )
        raise InputError(f"{reason}.", field="moderator")
    return moderator


def usual_values(fit: Fit) -> np.ndarray:
    """A low, a middle and a high one, rounded. Where most people share one, the ends."""
    moderator = moderator_of(fit)
    seen = moderator.values[moderator.seen]
    found = np.quantile(seen, USUAL_PERCENTILES, method="inverted_cdf").round(significant_decimals(seen.std()))
    found = np.unique(found.clip(seen.min(), seen.max())) + 0.0
    return found if len(found) > 1 else np.array([seen.min(), seen.max()])


def shown_values(fit: Fit) -> np.ndarray:
    """A grid over the middle 95% of people."""
    moderator, usual = moderator_of(fit), usual_values(fit)
    low, high = np.nanquantile(moderator.values, SHOWN_PERCENTILES, method="inverted_cdf")
    return np.linspace(min(low, usual[0]), max(high, usual[-1]), GRID_POINTS)


def _along(fit: Fit, at: Any) -> Along:
    moderator = moderator_of(fit)
    low, high = np.nanmin(moderator.values), np.nanmax(moderator.values)
    try:
        values = usual_values(fit) if at is None else pd.unique(np.array(at, dtype=float, ndmin=1))
    except (TypeError, ValueError):
        values = np.array([np.nan])
    reach = FARTHEST * (high - low)
    if not (0 < len(values) <= MOST_VALUES and low - reach <= values.min() and values.max() <= high + reach):
        raise InputError(
            f"The values of “{moderator.name}” must be 1 to {MOST_VALUES:,} numbers in or near its range, "
            f"{brief(low)} to {brief(high)}.",
            field="at",
        )
    return Along(fit.comparison.trials, values)


def _table(fit: Fit, estimand: Estimand, along: Along, diagnostics: bool, changes: dict[str, Any]) -> pd.DataFrame:
    table, values = fit.estimates(estimand, diagnostics, **changes), moderator_of(fit).values
    beyond = along.at[(along.at < np.nanmin(values)) | (along.at > np.nanmax(values))]
    rows = table.index.isin(beyond, level="value") if "value" in table.index.names else len(beyond) > 0
    table.loc[rows & table["flag"].isna(), "flag"] = EXTRAPOLATED
    return table


def moderation(fit: Fit, at: Any = None, diagnostics: bool = True, **changes: Any) -> pd.DataFrame:
    along = _along(fit, at)
    changes = without_tilt(fit, changes)
    return _table(
        fit, Moderation(along, moderated_means(fit.worlds, fit.settings(**changes), along)), along, diagnostics, changes
    )


def moderated_links(fit: Fit, at: Any = None, diagnostics: bool = True, **changes: Any) -> pd.DataFrame:
    along = _along(fit, at)
    return _table(fit, ModeratedLinks(along), along, diagnostics, changes)


def moderation_change(fit: Fit, at: Any = None, diagnostics: bool = True, **changes: Any) -> pd.DataFrame:
    along = _along(fit, usual_values(fit)[[0, -1]] if at is None else at)
    if len(along.at) != 2:
        raise InputError("A change is between two different values of the moderator.", field="at")
    changes = without_tilt(fit, changes)
    return _table(
        fit,
        ModeratedChange(along, moderated_means(fit.worlds, fit.settings(**changes), along)),
        along,
        diagnostics,
        changes,
    )


def moderation_regions(fit: Fit, **changes: Any) -> pd.DataFrame:
    """The stretches of `shown_values` in which the NIE's interval is to one `side` of zero (Johnson–Neyman)."""
    settings, shown, rows = fit.settings(**without_tilt(fit, changes)), shown_values(fit), []
    values = np.linspace(shown[0], shown[-1], 5 * len(shown))
    means = moderated_means(fit.worlds, settings, Along(fit.comparison.trials, values))
    lower, upper = interval(contrast_draws(means)["nie"].T, settings.level)
    sides = (1 * (lower > 0) - (upper < 0)) * ("nie" not in fit.overlap.withheld)
    for side, places in groupby(range(len(values)), sides.__getitem__):
        if side:
            own = values[list(places)]
            rows.append((own[0], own[-1], side))
    return pd.DataFrame(rows, columns=["from", "to", "side"])
