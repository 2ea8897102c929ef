"""A protocol's terms from a fitted result, with draws of its posterior for assurance.

The effects are the pilot's own. Spreads, correlations and dropout are measured from its data, and taken as known.
"""

from collections.abc import Callable, Mapping
from math import exp, sqrt
from typing import Any

import numpy as np
import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import OUT_OF_DATE, Fitted
from dpmed.analysis.names import arm_name, outcome_name
from dpmed.data.clusters import Arrangement, intraclass_correlation, is_constant_within
from dpmed.data.trial import Trial
from dpmed.errors import InputError
from dpmed.estimands.links import LINKS, TO_MEDIATOR, TO_OUTCOME
from dpmed.numbers import significant_decimals
from dpmed.outcomes.count import exposure_of
from dpmed.outcomes.ordinal import AtOrAbove, Ordinal
from dpmed.outcomes.time_to_event.family import Censored, RestrictedMean
from dpmed.outcomes.time_to_event.incidence import CENSORED, EVENT, Incidence, incidence_by_arm, times_of
from dpmed.planning.population import Population
from dpmed.spec.planning import MOST_PILOT_DRAWS, OUTCOME_TERMS, Pilot, Protocol, Scenario

Terms = dict[str, Any]
AS_SAMPLED: Terms = {"confounding": 0, "chi": 1, "delta": 0, "missing_shift": (0, 0), "scale": "difference"}
CLUSTERINGS = {Arrangement.RANDOMISED: "randomised", Arrangement.ONE_ARM: "active_arm", Arrangement.BOTH_ARMS: "sites"}
FIXED_TERMS = ("outcome_type", "horizon", "summary", "scores", "threshold", "mediator_time")
TIME_UNITS = ("day", "week", "month", "year")
MATCHING_ROUNDS, MOST_REPAIRS = 4, 30
LONGEST_NAME = 200
LEAST_ENDED = 0.05
WEIGHTED = "The pilot had sampling weights, and the planned trial has none. With them it would need more people."
IMPUTED = "The pilot's data were already imputed, so they do not show its dropout, which must be stated."


def _short(value: float, digits: int = 3) -> float:
    return round(float(value), significant_decimals(value, digits))


def _within(value: float, low: float, high: float) -> float:
    return _short(np.clip(np.nan_to_num(value), low, high))


def _fit_of(pilot: Fitted | Fit, active: str | None, mediator: str | None) -> Fit:
    if not isinstance(pilot, Fitted | Fit):
        raise InputError(f"A pilot must be a fitted result, not {type(pilot).__name__}.", field="pilot")
    if isinstance(pilot, Fitted) and pilot.out_of_date:
        raise InputError(OUT_OF_DATE, field="pilot", fix="Run it again before planning from it.")
    if isinstance(pilot, Fitted) and len(pilot.whole_fits) > 1 and not (active or mediator):
        text = "This result has several active arms or mediators, and a plan is for one of each."
        fix = "Name one: with result.fit(active=…, mediator=…), with --of-active or --of-mediator, or by showing it."
        raise InputError(text, field="pilot", fix=fix)
    fit = pilot.fit(active, mediator) if isinstance(pilot, Fitted) else pilot
    if fit.trial.family.name not in OUTCOME_TERMS:
        raise InputError(f"A trial cannot be planned for {fit.trial.family.noun}.", field="pilot")
    if not fit.trial.has_one_scale:
        has = "several mediators together" if fit.trial.several else "a mediator whose levels have no order"
        fix = "Analyse the one that matters most alone, or as two levels, and plan from that."
        raise InputError(
            f"The pilot has {has}, and a plan is for one that is numeric or binary.", field="pilot", fix=fix
        )
    if not fit.fit_to_report:
        raise InputError("The pilot's sampling was stopped, or has not converged.", field="pilot", fix="Run it on.")
    if "nie" in fit.overlap.withheld:
        raise InputError("The pilot's indirect effect is withheld, since its arms overlap too little.", field="pilot")
    return fit


def _error_variance(values: np.ndarray, trial: Trial, *predictors: np.ndarray) -> float:
    """By least squares on the arm and these, among those who have them all. NaN if too few do."""
    design = np.column_stack([np.ones(len(trial)), trial.arm, *predictors])
    known = ~np.isnan(values + design.sum(axis=1))
    design = design[known] / np.maximum(abs(design[known]).max(axis=0, initial=0), 1e-300)
    fitted, _, rank, _ = np.linalg.lstsq(design, values[known])
    left = known.sum() - rank
    return float(np.square(values[known] - design @ fitted).sum() / left) if left > 1 else np.nan


def _covariates(trial: Trial) -> list[np.ndarray]:
    """As columns of a regression, with a missing value at the mean."""
    found = []
    for each in trial.covariates:
        if each.levels:
            found += [1.0 * (each.values == level) for level in range(1, len(each.levels))]
        else:
            found.append(np.nan_to_num(each.values - np.nanmean(each.values)))
    return found


def _mediator(trial: Trial) -> tuple[np.ndarray, float, Terms]:
    """Its values as they are simulated, one unit of those in the pilot's units, and its terms."""
    values = trial.mediator.values
    low, high = np.nanmin(values), np.nanmax(values)
    if len(np.unique(values[trial.mediator.seen])) > 2:
        return values, 1.0, {"mediator_sd": _short(trial.mediator_sd)}
    has = (values - low) / (high - low)
    return has, high - low, {"mediator_share": _within(np.nanmean(has[trial.arm == 0]), 0.01, 0.99)}


def _design(trial: Trial, mediator: np.ndarray, outcome: np.ndarray) -> Terms:
    if not (clusters := trial.clusters):
        return {}
    if is_constant_within(mediator, clusters.codes):
        text = "The pilot's mediator was measured on the cluster, and plans simulate one measured on each person."
        raise InputError(text, field="pilot")
    sizes = np.bincount(clusters.codes)
    sizes = sizes[sizes > 1] if clusters.arrangement == Arrangement.ONE_ARM else sizes
    if not len(sizes):
        return {}
    iccs = (_within(intraclass_correlation(each, clusters.codes, trial.arm), 0, 0.9) for each in (outcome, mediator))
    return dict(zip(("icc", "mediator_icc"), iccs, strict=True)) | {
        "cluster_size": max(round(sizes.mean()), 2),
        "clustering": CLUSTERINGS[clusters.arrangement],
        "cluster_cv": round(min(float(sizes.std() / sizes.mean()), 2), 2),
    }


def _binary(fit: Fit) -> Terms:
    return {"control_risk": _within(fit.posterior.means[:, 0, 0].mean(), 0.001, 0.999)}


def _count(fit: Fit) -> Terms:
    trial = fit.trial
    counts, lengths, arm = (each[trial.outcome.seen] for each in (trial.outcome.values, exposure_of(trial), trial.arm))
    expected = lengths * (np.bincount(arm, counts) / np.bincount(arm, lengths))[arm]
    return {
        "control_rate": _short(fit.posterior.means[:, 0, 0].mean()),
        "dispersion": _within(((counts - expected) ** 2 - expected).sum() / (expected @ expected), 0, 100),
        "follow_up": _short(lengths.mean()) if trial.follow_up else None,
    }


def _grades(fit: Fit) -> Terms:
    trial, family = fit.trial, fit.trial.family
    assert isinstance(family, Ordinal)
    if len(family.scores) < 3:
        raise InputError("The pilot has only two grades.", field="pilot", fix="Analyse it as a binary outcome.")
    grades = trial.outcome.values[trial.outcome.seen & (trial.arm == 0)].astype(int)
    counts = np.bincount(grades, minlength=len(family.scores)) + 1 / len(family.scores)
    shares = tuple(max(round(float(share), 4), 0.001) for share in counts / counts.sum())
    threshold = family.scores[family.grade] if isinstance(family, AtOrAbove) else None
    return {"control_shares": shares, "scores": family.scores, "threshold": threshold}


def _censoring(times: np.ndarray, status: np.ndarray, horizon: float) -> Terms:
    """A steady loss, as in the first half, and an end of the trial that censors the rest of the time and people."""
    grid = np.linspace(0, np.nextafter(horizon, 0), 101)
    followed = np.maximum(1 - Incidence.of(times, 1.0 * (status == CENSORED)).risk(grid), 0.01)
    steady = followed[50] ** (2 * grid / horizon)
    if (ended := 1 - followed[-1] / steady[-1]) < LEAST_ENDED:
        return {"dropout": _within(1 - followed[-1], 0, 0.9), "follow_up": horizon}
    span = horizon * np.clip(2 * np.mean(1 - followed / steady) / ended, 0.02, 0.9)
    shortest = _short(horizon - span)
    accrual = _short((horizon - shortest) / min(ended, 0.95))
    return {"dropout": _within(1 - steady[-1], 0, 0.9), "follow_up": shortest, "accrual": accrual}


def _times(fit: Fit) -> Terms:
    trial, family = fit.trial, fit.trial.family
    assert isinstance(family, Censored)
    control, times, status = incidence_by_arm(trial)[0], times_of(trial), trial.outcome.values
    risk = _within(fit.draws(**AS_SAMPLED, summary="risk")["r00"].mean(), 0.001, 0.999)
    early = max(risk * control.risk(family.mediator_time) / control.risk(family.horizon), 0.001)
    competing = Incidence.of(times, 1.0 * (status > EVENT)).risk(family.horizon)
    return _censoring(times, status, family.horizon) | {
        "control_risk": risk,
        "early_risk": _short(early) if family.mediator_time and _short(early) < risk else None,
        "competing_risk": _within(float(competing), 0, 0.9) or None,
        "mediator_time": family.mediator_time,
        "horizon": family.horizon,
        "summary": "rmst" if isinstance(family, RestrictedMean) else "risk",
        "time_unit": family.time_unit if family.time_unit in TIME_UNITS else None,
    }


_OF_FAMILY: dict[str, Callable[[Fit], Terms]] = {
    "binary": _binary,
    "count": _count,
    "ordinal": _grades,
    "time_to_event": _times,
}


def _spreads(trial: Trial, mediator: np.ndarray, outcome: np.ndarray, slope: float) -> Terms:
    """Such that the covariates leave as much unexplained as they do in the pilot."""
    covariates = _covariates(trial)
    whole, given = (_error_variance(mediator, trial, *each) for each in ((), covariates))
    plain, on_mediator, on_all = (
        _error_variance(outcome, trial, *each) for each in ((), [mediator], [mediator, *covariates])
    )
    from_baseline, terms = max(np.nan_to_num(on_mediator - on_all), 0), {}
    if trial.family.name == "numeric":
        plain = slope**2 * whole + np.nan_to_num(on_mediator, nan=plain)
        terms = {"outcome_sd": _short(sqrt(plain))}
    return terms | {
        "mediator_baseline_correlation": round(sqrt(_within(1 - given / whole, 0, 0.96)), 2),
        "outcome_baseline_correlation": round(sqrt(_within(from_baseline / plain, 0, 0.96)), 2),
    }


def _draws(fit: Fit, unit: float) -> tuple[np.ndarray, np.ndarray]:
    """[draw, 5] as in `Pilot.draws`, and their centre."""
    effects: pd.DataFrame = fit.draws(**AS_SAMPLED)
    links = LINKS.draws(fit.trial, fit.posterior, fit.posterior.means, "difference")
    moved, slopes = links[TO_MEDIATOR] / unit, links[TO_OUTCOME] * unit
    indirect = [effects["nie"].to_numpy(), effects.get("nie_individual", effects["nie"]).to_numpy()]
    # An indirect effect over the mediator's move is wild where that is near zero, so there the second link stands in.
    per_unit = [(moved * each + moved.var() * slopes) / (moved**2 + moved.var()) for each in indirect]
    draws = np.column_stack([moved, effects["r00"] - effects["r00"].mean(), effects["nde"], *per_unit])
    centre = np.array([*draws[:, :3].mean(axis=0), *(moved @ each / (moved @ moved) for each in indirect)])
    return draws[:: -(-len(draws) // MOST_PILOT_DRAWS)], centre


def _population(terms: Terms) -> Population:
    """Terms that were measured apart may not quite hold together, and are then moved to the nearest that do."""
    for _ in range(MOST_REPAIRS):
        try:
            return Population(Scenario.checked({name: terms[name] for name in terms if name in Scenario.model_fields}))
        except InputError as error:
            refusal = error
            if not error.offers:
                break
            terms |= error.offers[0].settings
    raise InputError(f"The pilot's estimates cannot be simulated. {refusal.text}", field="pilot")


def _with_effects(terms: Terms, centre: np.ndarray) -> Terms:
    """The ratios that imply the pilot's differences. Each change moves the control arm, so they are found in rounds."""
    is_ratio = terms["outcome_type"] != "numeric"
    terms = terms | {"effect_on_mediator": _short(centre[0]), "effect_on_outcome": float(is_ratio)}
    for _ in range(MATCHING_ROUNDS):
        population = _population(terms)
        found = population.matching((terms["effect_on_mediator"], 0, *centre[2:]))
        stated = {"effect_on_outcome": found.slope, "direct_effect": found.direct}
        for term, value in (stated | ({"spillover": found.spillover} if population.is_split else {})).items():
            terms[term] = (
                round(exp(value), significant_decimals(min(abs(value), exp(value)), 3)) if is_ratio else _short(value)
            )
    _population(terms)
    return terms


def pilot_terms(pilot: Fitted | Fit, active: str | None = None, mediator_name: str | None = None) -> Terms:
    """Fields of `Protocol`. The effects are those with no hidden confounding, whatever the result's settings."""
    fit = _fit_of(pilot, active, mediator_name)
    trial, everyone = fit.trial, fit.comparison.randomised
    mediator, unit, terms = _mediator(trial)
    draws, centre = _draws(fit, unit)
    outcome = (fit.comparison.trial if trial.family.name == "ordinal" else trial).family.values(trial)
    terms |= {
        "outcome_type": trial.family.name,
        "model": fit.spec.model,
        "dropout": _within(np.mean(~everyone.outcome.seen) * (fit.spec.missing != "no_event"), 0, 0.9),
        "missing_mediator": _within(np.mean(~everyone.mediator.seen[~trial.family.left_early(everyone)]), 0, 0.9),
    }
    terms |= _spreads(trial, mediator, outcome, centre[4]) | _design(trial, mediator, outcome)
    terms = _with_effects(terms | _OF_FAMILY.get(trial.family.name, lambda _: {})(fit), centre)
    # Left to its default, it follows any other dropout that the user then states.
    if terms["missing_mediator"] == (0 if isinstance(trial.family, Censored) else terms["dropout"]):
        terms["missing_mediator"] = None
    names = arm_name(trial, 1), arm_name(trial, 0), trial.mediator.label, outcome_name(trial)
    naming = dict(zip(("active_name", "control_name", "mediator_name", "outcome_name"), names, strict=True))
    naming |= {"cluster_name": trial.clusters.label} if trial.clusters else {}
    fixed = Scenario.checked({term: terms.get(term) for term in FIXED_TERMS}).model_dump(mode="json")
    record = Pilot(
        name=pilot.plan.table.name if isinstance(pilot, Fitted) else "a fitted result",
        people=len(everyone),
        covariates=tuple(each.label for each in trial.covariates),
        fixed={term: fixed[term] for term in FIXED_TERMS},
        cautions=(WEIGHTED,) * bool(trial.weights) + (IMPUTED,) * (fit.posterior.sets > 1),
        binary_mediator="mediator_share" in terms,
        draws=np.vectorize(_short)(draws, 5).tolist(),
    )
    return terms | {field: text[:LONGEST_NAME] for field, text in naming.items()} | {"pilot": record}


def overridden(terms: Mapping[str, Any], given: Mapping[str, Any]) -> Terms:
    """A median and a risk state the same thing, so giving one takes the other away."""
    either = ("median_survival", "control_risk")
    is_restated = any(given.get(term) is not None for term in either)
    return {**terms, **dict.fromkeys(either * is_restated), **given}


def protocol_from(settings: Mapping[str, Any], pilot: Fitted | Fit | None = None) -> Protocol:
    """Any pilot's terms, and then those settings that are not None."""
    given = {field: value for field, value in settings.items() if value is not None}
    return Protocol.checked(overridden({} if pilot is None else pilot_terms(pilot), given))
