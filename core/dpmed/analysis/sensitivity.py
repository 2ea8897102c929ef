"""A fit's effects over many assumptions: the grid, and the tipping points."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.summary import WITHHELD, interval, side_of_zero
from dpmed.errors import InputError
from dpmed.estimands.natural import CONTRASTS, SENSITIVE_EFFECTS, contrast_draws, scale_in
from dpmed.estimands.paths import PATHS
from dpmed.sensitivity.censoring import LARGEST_HAZARD_RATIO, censored_early, mean_shift
from dpmed.sensitivity.counterfactuals import refuse_without_one_scale
from dpmed.sensitivity.departures import CONFOUNDING, TILTS, Departure, assumes_tilt, tilt_of
from dpmed.sensitivity.tipping import scanned, tipping_point
from dpmed.spec import Sensitivity
from dpmed.spec.base import is_several
from dpmed.spec.sensitivity import SUMMARY_SETTINGS, is_additive
from dpmed.wording import quoted

# Both are of the part of the mediator that the covariates leave unexplained.
RHO_GRID = (0.0, 0.3, 0.7)
EPSILON_GRID_IN_SDS = (0.25, 0.5, 1.0)
OWN_PATH = "path"
TIPPING_COLUMNS = ["excludes_zero", "below", "above", "searched_from", "searched_to", "flag"]


def without_tilt(fit: Fit, changes: dict[str, Any]) -> dict[str, Any]:
    """For effects of which χ and δ say nothing. The analysis's own is set aside, and one that is asked for refused."""
    settings = fit.settings(**changes)
    for tilt in TILTS.values():
        if tilt.value_in(settings) not in (tilt.none, tilt.value_in(fit.spec)):
            text = f"{tilt.symbol} ({tilt.name}) says nothing of effects along a moderator or at a fixed mediator."
            raise InputError(text, field=tilt.name, fix="Use confounding.")
    return changes | {tilt.name: tilt.none for tilt in TILTS.values()}


def differences(fit: Fit, settings: Sensitivity) -> dict[str, np.ndarray]:
    """The natural effects in each draw and, where one of several mediators is `confounded`, its own as OWN_PATH."""
    means = fit.worlds.means(settings)
    if not (fit.trial.several and settings.confounded):
        return contrast_draws(means)
    paths = PATHS.own_draws(fit.trial, fit.worlds.with_paths(settings, means), means, "difference")
    return contrast_draws(means) | {OWN_PATH: paths[settings.confounded]}


def _effect_names(given: Sequence[str], has_path: bool = False) -> list[str]:
    for name in (names := _values(given, ())):
        if name not in CONTRASTS and not (has_path and name == OWN_PATH):
            raise InputError(f"“{name}” is not one of {quoted(CONTRASTS)}.", field="effects")
    return names


def _values(given: Any, default: Iterable[float]) -> list[Any]:
    return list(default) if given is None else list(given) if is_several(given) else [given]


def sensitivity_grid(fit: Fit, effects: Sequence[str] = SENSITIVE_EFFECTS, **changes: Any) -> pd.DataFrame:
    """A row for each effect at each combination. Here `chi` (or `delta`), `epsilon` and `rho` are lists of values."""
    fit = fit.summarised(**{name: changes.get(name) for name in SUMMARY_SETTINGS})
    worlds, tilt = fit.worlds, tilt_of(fit.trial)
    refuse_without_one_scale(fit.trial, f"The grid of {tilt.symbol}")
    changes[CONFOUNDING.name] = CONFOUNDING.none
    axes = {
        "epsilon": _values(changes.pop("epsilon", None), (worlds.residual_sd * sds for sds in EPSILON_GRID_IN_SDS)),
        "rho": _values(changes.pop("rho", None), map(worlds.rho_given_covariates, RHO_GRID)),
        tilt.name: _values(changes.pop(tilt.name, None), tilt.grid(fit.trial)),
    }
    effects = _effect_names(effects)
    flags, rows = fit.flags(effects), []
    combinations = list(product(*axes.values()))
    points = [fit.settings(**changes, **dict(zip(axes, each, strict=True))) for each in combinations]
    for combination, settings in zip(combinations, worlds.in_turn(points), strict=True):
        means, capped = fit.worlds.means_and_capped(settings)
        contrasts = contrast_draws(means, scale_in(fit.trial, settings.scale))
        for effect in effects:
            draws = contrasts[effect]
            centre = draws.mean() if is_additive(settings.scale) else np.median(draws)
            share_capped = capped[:, int(effect in ("nde_total", "nie_pure"))].mean()
            numbers = [centre, *interval(draws, settings.level), share_capped]
            numbers = [np.nan] * len(numbers) if flags.get(effect) == WITHHELD else numbers
            rows.append([effect, *combination, *numbers, flags.get(effect)])
    return pd.DataFrame(rows, columns=["effect", *axes, "estimate", "lower", "upper", "capped", "flag"])


def _tipping_table(
    fit: Fit,
    effects: Sequence[str],
    departed: Callable[[float], dict[str, Any]],
    farthest: float,
    shown: Callable[[float], float] = float,
) -> pd.DataFrame:
    """`departed` gives the settings at a signed distance from the assumption, and `shown` that distance's value."""

    effects = _effect_names(effects, fit.trial.several and bool(fit.settings(**departed(0.0)).confounded))

    @cache
    def verdicts(distance: float) -> dict[str, int]:
        settings = fit.settings(**departed(distance))
        contrasts = differences(fit, settings)
        return {effect: side_of_zero(contrasts[effect], settings.level) for effect in effects}

    def foresee(distances: Iterable[float]) -> None:
        """Where each verdict alone would need a slow pass over the draws."""
        if not fit.worlds.keeps_masses and assumes_tilt(fit.settings(**departed(farthest))):
            several = {distance: fit.settings(**departed(distance)) for distance in distances}
            for distance, _ in zip(several, fit.worlds.in_turn(list(several.values())), strict=True):
                verdicts(distance)

    def search(effect: str, limit: float) -> float:
        return shown(tipping_point(lambda distance: verdicts(distance)[effect], limit, foresee))

    foresee([*scanned(-farthest), *scanned(farthest)])
    flags, rows = fit.flags(effects) | fit.flags([OWN_PATH], "nie"), {}
    for effect in effects:
        if flags.get(effect) == WITHHELD:
            found = [None, np.nan, np.nan]
        else:
            found = [verdicts(0.0)[effect] != 0, search(effect, -farthest), search(effect, farthest)]
        rows[effect] = [*found, shown(-farthest), shown(farthest), flags.get(effect)]
    return pd.DataFrame.from_dict(rows, orient="index", columns=TIPPING_COLUMNS).rename_axis("effect")


def tipping_points(
    fit: Fit, effects: Sequence[str] = SENSITIVE_EFFECTS, departure: Departure | None = None, **changes: Any
) -> pd.DataFrame:
    """The χ nearest 1 (or δ or c nearest 0) on each side at which an interval gains or loses zero; NaN for none."""
    fit = fit.summarised(**changes)
    along = departure or (tilt_of(fit.trial) if fit.trial.has_one_scale else CONFOUNDING)
    farthest = along.reach(fit.trial)[1]
    return _tipping_table(fit, effects, lambda position: changes | along.alone(along.at(position)), farthest, along.at)


def missing_tipping_points(
    fit: Fit, effects: Sequence[str] = (*SENSITIVE_EFFECTS, "total"), **changes: Any
) -> pd.DataFrame:
    """The shift of one arm's missing outcomes, the other's being missing at random, that changes a conclusion."""
    trial = fit.summarised(**changes).trial
    farthest = trial.family.shift_reach(trial)[1]

    def shifting(arm: int) -> pd.DataFrame:
        def departed(shift: float) -> dict[str, Any]:
            return changes | {"missing_shift": (0.0, shift) if arm else (shift, 0.0)}

        return _tipping_table(fit, effects, departed, farthest)

    if not (arms := np.unique(trial.arm[~trial.outcome.seen]).tolist()):
        raise InputError("No outcome is missing in this analysis, so there is none to shift.", field="missing_shift")
    return pd.concat({trial.arm_names[arm]: shifting(arm) for arm in arms}, names=["arm"])


def censoring_tipping_points(fit: Fit, **changes: Any) -> pd.DataFrame:
    """The hazard ratio after censoring, in one arm, at which the total effect's interval gains or loses zero."""
    fit = fit.summarised(**changes)
    trial, settings = fit.trial, fit.settings(**changes)
    if not (arms := np.unique(trial.arm[censored_early(trial)]).tolist()):
        raise InputError("No one in this analysis was censored before the horizon.", field="horizon")
    total, farthest = differences(fit, settings)["total"], np.log(LARGEST_HAZARD_RATIO)

    def row(arm: int) -> list[Any]:
        def verdict(log_ratio: float) -> int:
            shift = np.mean([mean_shift(each, arm, np.exp(log_ratio)) for each in fit.trials])
            return side_of_zero(total + (shift if arm else -shift), settings.level)

        points = [tipping_point(verdict, -farthest), tipping_point(verdict, farthest), -farthest, farthest]
        return [verdict(0.0) != 0, *np.exp(points), fit.flags(["total"]).get("total")]

    index = pd.MultiIndex.from_tuples([(trial.arm_names[arm], "total") for arm in arms], names=["arm", "effect"])
    return pd.DataFrame(list(map(row, arms)), index, TIPPING_COLUMNS)
