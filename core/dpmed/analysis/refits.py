"""The same comparison under other models, priors or people. Each is fitted when first asked for, and then kept."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.plan import Plan, check_all_apply
from dpmed.analysis.run import Run
from dpmed.analysis.summary import WITHHELD, summarise
from dpmed.checks.conventional import conventional_means
from dpmed.checks.influence import in_words, suspects
from dpmed.data.columns import rows_named
from dpmed.data.comparisons import Comparison, as_analysed, on_lattice
from dpmed.data.trial import Trial
from dpmed.data.vetting import vet_fit
from dpmed.errors import InputError
from dpmed.estimands.natural import NATURAL, USUAL_EFFECTS, contrast_draws, scale_in
from dpmed.models import MODELS
from dpmed.models.model import Model
from dpmed.models.sets import in_turn, widened
from dpmed.progress import Progress
from dpmed.sensitivity.departures import NO_CONFOUNDING
from dpmed.spec import Sensitivity, Spec

COLUMNS = ["estimate", "sd", "lower", "upper", "flag"]
GIVE_UP_AT = 4000
PRIOR_FACTORS = {"narrower": 0.5, "wider": 2.0}
COMPLETE_CASES, CONVENTIONAL, WITHOUT_SUSPECTS = "complete_cases", "conventional", "without_suspects"
OUT_OF_REACH = (
    "A few people weigh far more than the rest, and without them an arm does not reach the horizon or the threshold."
)
_VARIANTS = [(name, (model, variant)) for model in MODELS.values() for name, variant in model.variants.items()]
VARIANTS = dict(sorted(_VARIANTS, key=lambda each: not each[1][1].flexible))
MODEL_LABELS = {name: variant.label for name, (_, variant) in VARIANTS.items()} | {
    COMPLETE_CASES: "Complete cases only",
    CONVENTIONAL: "Conventional regression",
}


def _under(plan: Plan, fit: Fit, model: Model, changes: dict[str, Any]) -> Plan | None:
    """The same people under another model or other priors, or None where that model does not apply."""
    spec = plan.spec.replace(**changes, model=model.name)
    if model.obstacle(fit.comparison.randomised):
        return None
    family = [each for each in plan.comparisons if each.key[:2] == fit.comparison.key[:2]]
    try:
        moved = on_lattice(plan.table, family, spec.bounds, model.needs_every_integer(spec))
    except InputError:  # the mediator is not a count
        return None
    same = tuple(each for each in moved if each.key == fit.comparison.key)
    return replace(plan, spec=spec, model=model, comparisons=same)


def _among(plan: Plan, fit: Fit, trials: Sequence[Trial]) -> Plan | None:
    """The same model for only some of each set's data, or None if they are too few."""
    try:
        for trial in trials:
            vet_fit(plan.table, trial, trial, None)
    except InputError:
        return None
    return replace(plan, comparisons=(fit.comparison.with_trials(map(Trial.without_constant_covariates, trials)),))


def _complete_cases(plan: Plan, fit: Fit) -> Plan | None:
    randomised = [each.randomised for each in fit.comparison.sets]
    complete = [as_analysed(each, COMPLETE_CASES) for each in randomised]
    return None if complete == randomised or plan.spec.missing == COMPLETE_CASES else _among(plan, fit, complete)


def _without(plan: Plan, fit: Fit, people: Sequence[np.ndarray]) -> Plan | None:
    """`people` are of each set. Those who stand out in a minority of sets are a chance of the imputation."""
    if 2 * sum(len(own) > 0 for own in people) < len(people):
        return None
    sets = zip(fit.comparison.trials, people, strict=True)
    return _among(plan, fit, [trial.take(~np.isin(np.arange(len(trial)), own)) for trial, own in sets])


def _reach(spec: Spec, comparisons: Sequence[Comparison]) -> bool:
    """Whether those people reach the horizon or the threshold."""
    try:
        check_all_apply(spec, comparisons)
    except InputError:
        return False
    return True


def _refit(
    fit: Fit, name: Hashable, doing: str, planned: Callable[[], Plan | None], progress: Progress | None
) -> Fit | None:
    if name not in fit.refits:
        plan, usual = planned(), dict(Sensitivity())
        if plan and not _reach(plan.spec.replace(**usual), plan.comparisons):
            if not _reach(fit.spec, plan.comparisons):
                return None
            usual["horizon"] = fit.spec.horizon
        run = plan and Run(replace(plan, spec=plan.spec.replace(**usual, draws=None)), give_up_at=GIVE_UP_AT)
        doing = f"Fitting for comparison: {doing}"
        fit.refits[name] = run and run.finish(lambda step: progress and progress(step.fraction, doing)).fits[0]
    if (other := fit.refits[name]) is None or not _reach(fit.spec, [other.comparison]):
        return None
    return other.with_spec(other.spec.model_copy(update=dict(fit.settings())))


def _rows(fit: Fit, settings: dict[str, Any], note: str) -> pd.DataFrame:
    return fit.effects(diagnostics=False, **settings).loc[list(USUAL_EFFECTS), COLUMNS].assign(note=note)


def _headline(fit: Fit, changes: dict[str, Any]) -> dict[str, Any]:
    """Models are compared with no hidden confounding and no shift, since the conventional one knows neither."""
    shown = fit.settings(**changes)
    return NO_CONFOUNDING | {"scale": shown.scale, "level": shown.level, "missing_shift": (0.0, 0.0)}


def _conventional_means(trials: Sequence[Trial], seed: int) -> tuple[np.ndarray, str]:
    """r[draw, z, z'], pooled over any imputed sets, and a note."""
    means, people = zip(*(conventional_means(trial, seed + place) for place, trial in enumerate(trials)), strict=True)
    if len(trials) == 1:
        return means[0], f"{people[0]:,} complete cases."
    pooled = widened(in_turn(means), len(trials)).clip(*trials[0].family.limits)
    return pooled, f"{people[0]:,} complete cases, pooled over {len(trials)} imputed sets."


def _conventional_rows(fit: Fit, settings: dict[str, Any]) -> pd.DataFrame:
    if (key := (CONVENTIONAL, fit.trial.family)) not in fit.refits:
        try:
            fit.refits[key] = _conventional_means(fit.trials, fit.spec.seed or 0)
        except InputError as reason:
            fit.refits[key] = None, f"Not fitted. {reason}"
    means, note = fit.refits[key]
    if means is None:
        empty = pd.DataFrame(index=pd.Index(USUAL_EFFECTS, name="effect"), columns=COLUMNS[:-1], dtype=float)
        return empty.assign(flag=WITHHELD, note=note)
    draws, withheld = (
        contrast_draws(means, scale_in(fit.trial, settings["scale"])),
        dict.fromkeys(fit.overlap.withheld, WITHHELD),
    )
    table = summarise(draws, settings["level"], withheld, by_median=NATURAL.by_median(settings["scale"]))
    return table.loc[list(USUAL_EFFECTS), COLUMNS].assign(note=note)


def other_models(plan: Plan, fit: Fit, progress: Progress | None = None, **changes: Any) -> pd.DataFrame:
    """Indexed by a key of MODEL_LABELS and the effect, with this analysis first."""
    fit = fit.summarised(**changes)
    settings, own = _headline(fit, changes), plan.model.variant(plan.spec)
    tables = {own: _rows(fit, settings, "This analysis.")}
    for name, (model, variant) in VARIANTS.items():
        planned = partial(_under, plan, fit, model, dict(variant.settings))
        if name != own and (other := _refit(fit, name, variant.label, planned, progress)):
            tables[name] = _rows(other, settings, "")
    planned = partial(_complete_cases, plan, fit)
    if other := _refit(fit, COMPLETE_CASES, "complete cases", planned, progress):
        tables[COMPLETE_CASES] = _rows(other, settings, f"The same model, for {len(other.trial):,} people.")
    return pd.concat(tables | {CONVENTIONAL: _conventional_rows(fit, settings)}, names=["model"])


def prior_sensitivity(plan: Plan, fit: Fit, progress: Progress | None = None, **changes: Any) -> pd.DataFrame:
    """Indexed by the priors (chosen, narrower, wider) and the effect."""
    fit = fit.summarised(**changes)
    settings = _headline(fit, changes)
    tables = {"chosen": _rows(fit, settings, "This analysis.")}
    for name, factor in PRIOR_FACTORS.items():
        priors, note = plan.model.scaled_priors(plan.spec, factor)
        if other := _refit(fit, name, f"{name} priors", partial(_under, plan, fit, plan.model, priors), progress):
            tables[name] = _rows(other, settings, note)
    return pd.concat(tables, names=["priors"])


def influence(plan: Plan, fit: Fit, progress: Progress | None = None, **changes: Any) -> pd.DataFrame:
    """Indexed by the people (everyone, and without the few who weigh most, if any stand out) and the effect.

    `rows` lists those few, by their numbers in the file; with imputed sets, in one that has the most.
    """
    fit = fit.summarised(**changes)
    settings = _headline(fit, changes)
    tables = {"everyone": _rows(fit, settings, "This analysis.").assign(rows="")}
    if (key := ("suspects", fit.trial.family)) not in fit.refits:
        sds = {name: draws.std() for name, draws in contrast_draws(fit.posterior.means).items()}
        fit.refits[key] = [suspects(trial, sds) for trial in fit.trials]
    people = fit.refits[key]
    name, planned = (WITHOUT_SUSPECTS, *map(tuple, people)), partial(_without, plan, fit, people)
    if other := _refit(fit, name, "without the people who weigh most", planned, progress):
        most = int(np.argmax([len(own) for own in people]))
        rows = rows_named(plan.table, fit.trials[most].rows[people[most]])
        note = f"Leaves out {in_words(fit.trials[most], people[most])}{' or fewer in each set' * (len(people) > 1)}."
        tables["without"] = _rows(other, settings, note).assign(rows=rows)
    elif planned():
        tables["everyone"]["note"] = OUT_OF_REACH
    return pd.concat(tables, names=["people"])
