"""How strong a hidden cause would have to be, beside the covariates that were measured."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.sensitivity import OWN_PATH, differences, tipping_points
from dpmed.analysis.summary import WITHHELD, summarise
from dpmed.data.trial import Mediator
from dpmed.estimands.natural import SENSITIVE_EFFECTS
from dpmed.models.sets import widened
from dpmed.sensitivity.departures import CONFOUNDING, NO_CONFOUNDING
from dpmed.spec import Sensitivity
from dpmed.spec.sensitivity import STRONGEST_CONFOUNDING

STEPS_TO_EACH_SIDE = 12


def _strengths_at_zero(fit: Fit, settings: Sensitivity, effects: Sequence[str]) -> dict[str, np.ndarray]:
    """The c nearest 0 at which each effect is zero: its posterior mean first, and then each draw.

    Where there is none, it is the end at which the effect is least.
    """
    # Even in the angle whose sine is c, and interpolated in its tangent, in which a linear model's effects are lines.
    angles = np.linspace(-1, 1, 2 * STEPS_TO_EACH_SIDE + 1) * np.arcsin(STRONGEST_CONFOUNDING)

    def effects_at(angle: float) -> np.ndarray:
        found = differences(fit, settings.model_copy(update={"confounding": np.sin(angle)}))
        return np.array([np.append(found[effect].mean(), found[effect]) for effect in effects])

    first = after = effects_at(angles[0])
    nearest = np.full_like(first, np.inf)
    for start, end in pairwise(angles):
        before, after = after, effects_at(end)
        with np.errstate(divide="ignore", invalid="ignore"):
            roots = np.tan(start) - before * (np.tan(end) - np.tan(start)) / (after - before)
        nearest = np.where((before * after <= 0) & (abs(roots) < abs(nearest)), roots, nearest)
    ends = np.where(abs(first) < abs(after), -STRONGEST_CONFOUNDING, STRONGEST_CONFOUNDING)
    return dict(zip(effects, np.where(np.isfinite(nearest), np.sin(np.arctan(nearest)), ends), strict=True))


def e_value(risk_ratio: float) -> float:
    """VanderWeele and Ding (2017)."""
    ratio = max(risk_ratio, 1 / risk_ratio)
    return ratio + np.sqrt(ratio * (ratio - 1))


def robustness(fit: Fit, diagnostics: bool = True, **changes: Any) -> pd.DataFrame:
    """A row for the NIE and the NDE, and one for each covariate, with the columns of `effects`.

    An effect's row is the c at which it is zero (the `estimate`, that for its posterior mean), and `tipping` the c
    nearest 0 at which its interval gains or loses zero; each is NaN if there is none. A covariate's is the c that
    leaving it out would have caused, and `times` how many times as strong a hidden cause must be to take the NIE to
    zero.

    Several mediators are confounded in turn, as the index level `mediator`. Each has a first row for its own effect,
    which is then the one that `times` is about.
    """
    if not fit.trial.several:
        return _of_one(fit, fit.trial.mediator, SENSITIVE_EFFECTS, diagnostics, changes | NO_CONFOUNDING)
    tables = {
        each.name: _of_one(
            fit, each, (OWN_PATH, *SENSITIVE_EFFECTS), diagnostics, changes | NO_CONFOUNDING | {"confounded": each.name}
        )
        for each in fit.trial.listed_mediators
    }
    return pd.concat(tables, names=["mediator"])


def _of_one(
    fit: Fit, mediator: Mediator, effects: Sequence[str], diagnostics: bool, changes: dict[str, Any]
) -> pd.DataFrame:
    settings, posterior = fit.settings(**changes), fit.posterior
    strengths = _strengths_at_zero(fit, settings, effects)
    draws = {effect: own[1:] for effect, own in strengths.items()}
    flags = fit.flags(draws) | fit.flags([OWN_PATH], "nie")
    if "omitted" in posterior.arrays and not mediator.unordered:
        omitted = widened(posterior.arrays["omitted"][:, fit.trial.mediators.index(mediator)], posterior.sets).clip(
            -1, 1
        )
        draws |= {each.name: own for each, own in zip(fit.trial.covariates, omitted.T, strict=True)}
        flags |= fit.flags(list(draws)[len(effects) :], "total")
    chains = posterior.chains if diagnostics else None
    table = summarise(draws, settings.level, flags, chains, by_median=draws, sets=posterior.sets)
    # Where draws disagree on which way c moves an effect, the median of their crossings is near none of them.
    for effect in (each for each in effects if flags.get(each) != WITHHELD):
        table.at[effect, "estimate"] = strengths[effect][0]
    table["estimate"] = table["estimate"].mask(table["estimate"].abs() >= STRONGEST_CONFOUNDING)
    points = tipping_points(fit, effects, departure=CONFOUNDING, **changes)
    table["excludes_zero"] = points["excludes_zero"]
    table["tipping"] = points["above"].where(~(-points["below"] < points["above"].fillna(np.inf)), points["below"])
    table["times"] = (abs(table.at[effects[0], "estimate"]) / table["estimate"].abs()).drop(list(effects))
    if settings.scale not in ("difference", "standardised", "rmst_ratio"):
        ratio = "rate_ratio" if settings.scale == "rate_ratio" else "risk_ratio"
        ratios = fit.effects(diagnostics=False, **changes | {"scale": ratio}).loc[list(SENSITIVE_EFFECTS)]
        if OWN_PATH in effects:
            ratios.loc[OWN_PATH] = fit.paths(diagnostics=False, **changes | {"scale": ratio}).iloc[mediator.place]
        table["e_value"] = ratios["estimate"].map(e_value)
        table["e_value_of_limit"] = (
            ratios["lower"].clip(lower=1).where(ratios["estimate"] > 1, ratios["upper"].clip(upper=1)).map(e_value)
        )
    return table
