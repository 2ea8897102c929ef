"""The same comparison under other models, priors or people. Each is fitted when first asked for, and then kept."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.plan import Plan, check_all_apply
from dpmed.analysis.run import Run
from dpmed.analysis.summary import UNFIT, WITHHELD, summarise
from dpmed.checks.conventional import conventional_means
from dpmed.checks.influence import in_words, suspects
from dpmed.checks.sample import sample_size, systematic_sample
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
SAMPLE = "sample"
PRIOR_SHIFT_IN_SDS = 0.33
MODEL_SHIFT_IN_SDS = 1.0
# Priors count for more in a sample than in the whole trial, but not always, so it must pass with room to spare.
PRIOR_SHIFT_IN_SAMPLE_SDS = 0.2
OUT_OF_REACH = (
    "A few people weigh far more than the rest, and without them an arm does not reach the horizon or the threshold."
)
_VARIANTS = [(name, (model, variant)) for model in MODELS.values() for name, variant in model.variants.items()]
VARIANTS = dict(sorted(_VARIANTS, key=lambda each: not each[1][1].flexible))
MODEL_LABELS = {name: variant.label for name, (_, variant) in VARIANTS.items()} | {
    COMPLETE_CASES: "Complete cases only",
    CONVENTIONAL: "Conventional regression",
    SAMPLE: "This model",
}


class Alternative(NamedTuple):
    doing: str
    planned: Callable[[], Plan | None]
    note: str = ""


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


def _among(plan: Plan, comparison: Comparison, trials: Sequence[Trial]) -> Plan | None:
    """The same model for only some of each set's data, or None if they are too few."""
    try:
        for trial in trials:
            vet_fit(plan.table, trial, trial, None)
    except InputError:
        return None
    return replace(plan, comparisons=(comparison.with_trials(map(Trial.without_constant_covariates, trials)),))


def _complete_cases(plan: Plan, fit: Fit) -> Plan | None:
    randomised = [each.randomised for each in fit.comparison.sets]
    complete = [as_analysed(each, COMPLETE_CASES) for each in randomised]
    return (
        None
        if complete == randomised or plan.spec.missing == COMPLETE_CASES
        else _among(plan, fit.comparison, complete)
    )


def _without(plan: Plan, fit: Fit, people: Sequence[np.ndarray]) -> Plan | None:
    """`people` are of each set. Those who stand out in a minority of sets are a chance of the imputation."""
    if 2 * sum(len(own) > 0 for own in people) < len(people):
        return None
    sets = zip(fit.comparison.trials, people, strict=True)
    return _among(plan, fit.comparison, [trial.take(~np.isin(np.arange(len(trial)), own)) for trial, own in sets])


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
    _ = other.overlap  # slow to find in a large trial, so it is kept for every twin
    return other.with_spec(other.spec.model_copy(update=dict(fit.settings())))


def _rows(fit: Fit, settings: dict[str, Any], note: str = "") -> pd.DataFrame:
    return fit.effects(diagnostics=False, **settings).loc[list(USUAL_EFFECTS), COLUMNS].assign(note=note, sample_size=0)


def _on_everyone(
    fit: Fit, alternatives: Mapping[str, Alternative], settings: dict[str, Any], progress: Progress | None
) -> dict[str, pd.DataFrame]:
    fits = {name: _refit(fit, name, each.doing, each.planned, progress) for name, each in alternatives.items()}
    return {name: _rows(other, settings, alternatives[name].note) for name, other in fits.items() if other}


def _model_agrees(whole: pd.DataFrame, sample: pd.DataFrame, other: pd.DataFrame) -> bool:
    """In the whole trial's SDs. Both models may smooth away in a sample what only one would in everyone."""
    gaps = (abs(other["estimate"] - own["estimate"]) for own in (sample, whole))
    return all((gap <= MODEL_SHIFT_IN_SDS * whole["sd"]).all() for gap in gaps)


def _priors_agree(_: pd.DataFrame, sample: pd.DataFrame, other: pd.DataFrame) -> bool:
    return bool((abs(other["estimate"] - sample["estimate"]) <= PRIOR_SHIFT_IN_SAMPLE_SDS * sample["sd"]).all())


def _on_a_sample(
    plan: Plan,
    fit: Fit,
    alternatives: Mapping[str, Alternative],
    settings: dict[str, Any],
    agrees: Callable[[pd.DataFrame, pd.DataFrame, pd.DataFrame], bool],
    progress: Progress | None,
) -> dict[str, pd.DataFrame]:
    """This analysis and the alternatives on one sample of a very large trial, or nothing if that leaves any doubt.

    So a sample can only pass a check, and every alarm comes from everyone. `agrees` takes this analysis's rows
    in the whole trial and in the sample, and then an alternative's.
    """
    if not (alternatives and (size := sample_size(fit.trial))):
        return {}
    differences = settings | {"scale": "difference"}
    whole = _rows(fit, differences)
    # With a limit this near zero, a small shift would change the conclusion.
    if not whole.loc["nie", ["lower", "upper"]].abs().min() > MODEL_SHIFT_IN_SDS * whole.at["nie", "sd"]:
        return {}

    def sampled(each: Alternative) -> Plan | None:
        if (full := each.planned()) is None:
            return None
        (comparison,) = full.comparisons
        return _among(full, comparison, [systematic_sample(trial, size) for trial in comparison.trials])

    note = (
        f"The rows on a sample are all of the same {size:,} of the {len(fit.trial):,} people, evenly spaced by arm, "
        "outcome and mediator, and so have wider intervals. Had they disagreed, everyone would have been fitted."
    )
    own = Alternative("this analysis", lambda: replace(plan, comparisons=(fit.comparison,)), note)
    tables, found = {}, []
    for name, each in ({SAMPLE: own} | dict(alternatives)).items():
        if not (other := _refit(fit, (SAMPLE, name), f"{each.doing}, on a sample", partial(sampled, each), progress)):
            return {}
        found.append(_rows(other, differences))
        if not (other.fit_to_report and agrees(whole, found[0], found[-1])):
            return {}
        tables[name] = _rows(other, settings, each.note).assign(sample_size=size)
    return tables


def _is_fitted_person_by_person(model: Model) -> bool:
    """A model without covariates is fitted to counts, and so is as quick for everyone."""
    return model.takes_covariates


def remarks(rows: pd.DataFrame) -> str:
    """To follow the label of an alternative with these rows."""
    said = {"on a sample": rows["sample_size"].any(), "not converged": (rows["flag"] == UNFIT).any()}
    return f" ({', '.join(filter(said.get, said))})" * any(said.values())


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
        return empty.assign(flag=WITHHELD, note=note, sample_size=0)
    draws, withheld = (
        contrast_draws(means, scale_in(fit.trial, settings["scale"])),
        dict.fromkeys(fit.overlap.withheld, WITHHELD),
    )
    table = summarise(draws, settings["level"], withheld, by_median=NATURAL.by_median(settings["scale"]))
    return table.loc[list(USUAL_EFFECTS), COLUMNS].assign(note=note, sample_size=0)


def other_models(plan: Plan, fit: Fit, progress: Progress | None = None, **changes: Any) -> pd.DataFrame:
    """Indexed by a key of MODEL_LABELS and the effect, with this analysis first and any rows on a sample last."""
    fit = fit.summarised(**changes)
    settings, own = _headline(fit, changes), plan.model.variant(plan.spec)
    others = {
        name: Alternative(variant.label, partial(_under, plan, fit, model, dict(variant.settings)))
        for name, (model, variant) in VARIANTS.items()
        if name != own
    }
    slow = {name: each for name, each in others.items() if _is_fitted_person_by_person(VARIANTS[name][0])}
    sampled = _on_a_sample(plan, fit, slow, settings, _model_agrees, progress)
    left = {name: each for name, each in others.items() if name not in sampled}
    tables = {own: _rows(fit, settings, "This analysis.")} | _on_everyone(fit, left, settings, progress)
    planned = partial(_complete_cases, plan, fit)
    if other := _refit(fit, COMPLETE_CASES, "complete cases", planned, progress):
        tables[COMPLETE_CASES] = _rows(other, settings, f"The same model, for {len(other.trial):,} people.")
    return pd.concat(tables | {CONVENTIONAL: _conventional_rows(fit, settings)} | sampled, names=["model"])


def prior_sensitivity(plan: Plan, fit: Fit, progress: Progress | None = None, **changes: Any) -> pd.DataFrame:
    """Indexed by the priors (chosen, any sample, narrower, wider) and the effect."""
    fit = fit.summarised(**changes)
    settings, others = _headline(fit, changes), {}
    for name, factor in PRIOR_FACTORS.items():
        priors, note = plan.model.scaled_priors(plan.spec, factor)
        others[name] = Alternative(f"{name} priors", partial(_under, plan, fit, plan.model, priors), note)
    slow = others if _is_fitted_person_by_person(plan.model) else {}
    sampled = _on_a_sample(plan, fit, slow, settings, _priors_agree, progress)
    tables = sampled or _on_everyone(fit, others, settings, progress)
    return pd.concat({"chosen": _rows(fit, settings, "This analysis.")} | tables, names=["priors"])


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
