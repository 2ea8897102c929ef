"""The QC bundle: all that a second programmer needs to check a result. Its scripts hold no text of the user's."""

import hashlib
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib.resources import files
from string import Template
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pyarrow.csv

from dpmed.analysis import moderation, sensitivity
from dpmed.analysis.controlled import controlled, fixed_labels
from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.robustness import robustness
from dpmed.data.table import Table
from dpmed.data.trial import Mediator, Trial, Variable
from dpmed.data.write import write_csv
from dpmed.estimands.natural import CONTRASTS, NIE_PARTS, mean_draws
from dpmed.models.curves import CURVES
from dpmed.progress import Progress
from dpmed.report.accounts import account_of
from dpmed.report.names import arms_line, outcome_measure
from dpmed.report.sensitivity_sentences import of_whole_curve
from dpmed.report.tables.cells import has_assumption5, one_scale_fits
from dpmed.report.tables.controlled import has_controlled
from dpmed.report.tables.summaries import summary_effects
from dpmed.report.unrounded import effects_csv, frame_csv, stacked
from dpmed.report.writers.layout import printable
from dpmed.sensitivity.departures import NO_CONFOUNDING

HEADLINE: dict[str, Any] = NO_CONFOUNDING | {"missing_shift": (0.0, 0.0), "scale": "difference"}
Files = Iterator[tuple[str, bytes]]


def _template(name: str) -> bytes:
    return (files("dpmed_resources") / "templates" / name).read_bytes()


def _json(value: object) -> bytes:
    return json.dumps(value, indent=1, ensure_ascii=False).encode()


def _data_csv(frame: pd.DataFrame) -> bytes:
    stream = io.BytesIO()
    write_csv(Table(frame), stream)
    return stream.getvalue()


def _numbers_csv(frame: pd.DataFrame) -> bytes:
    """Arrow writes numbers many times as fast as pandas, with the same digits."""
    stream = io.BytesIO()
    pyarrow.csv.write_csv(pyarrow.Table.from_pandas(frame, preserve_index=False), stream)
    return stream.getvalue()


def _exclusions(result: Fitted) -> pd.DataFrame:
    """People who never reached the table, and then rows of it that a comparison leaves out."""
    table, whole = result.plan.table, [each for each in result.plan.comparisons if each.subgroup is None]
    compared = [one.randomised.rows for each in whole for one in each.sets]
    times_compared = np.bincount(np.concatenate(compared), minlength=len(table.frame))
    weightless = ", or the weight is 0" * bool(result.spec.weights)
    original = ", or the row is of the original data, set 0" * (result.plan.sets > 1)
    groups = [
        (
            f"The arm is blank, or is not in this analysis{weightless}{original}.",
            "all",
            np.flatnonzero(times_compared == 0),
        )
    ]
    groups += [
        (
            "A value is missing, and only complete cases are analysed.",
            str(result.plan.comparisons.index(each) + 1),
            rows,
        )
        for each in whole
        if len(
            rows := np.unique(np.concatenate([np.setdiff1d(one.randomised.rows, one.trial.rows) for one in each.sets]))
        )
    ]
    left_out = [
        pd.DataFrame({"row": (rows + 1).astype(str), "comparison": which, "reason": why}) for why, which, rows in groups
    ]
    return pd.concat([table.excluded, *left_out], ignore_index=True)


def _cluster_means(name: str, mediator: Mediator) -> dict[str, np.ndarray]:
    if (means := mediator.cluster_means) is None:
        return {}
    return (
        {f"mean_{name}_{level}": own for level, own in enumerate(means)}
        if mediator.unordered
        else {f"mean_{name}": means}
    )


def _coded(trial: Trial) -> pd.DataFrame:
    mediators = {f"mediator{at if trial.several else ''}": each for at, each in enumerate(trial.listed_mediators, 1)}
    columns = {
        "row": trial.rows + 1,
        "arm": trial.arm,
        **{name + "_category" * each.unordered: each.values for name, each in mediators.items()},
        "outcome": trial.outcome.values,
        **account_of(trial).columns(),
    }
    if clusters := trial.clusters:
        columns["cluster"] = clusters.codes + 1
        for name, mediator in mediators.items():
            columns |= _cluster_means(name, mediator)
    for at, each in enumerate(trial.auxiliary, 1):
        columns[f"auxiliary{at}{'_category' * each.unordered}"] = each.values
    if trial.weights:
        columns["weight"] = trial.weights.values
    for at, covariate in enumerate(trial.covariates, 1):
        columns[f"{'category' if covariate.levels else 'number'}{at}"] = covariate.values
    return pd.DataFrame(columns)


def _coded_sets(fit: Fit) -> pd.DataFrame:
    """Every set has the covariates that vary in the first, so that their numbers mean the same throughout."""
    if len(trials := fit.trials) == 1:
        return _coded(fit.trial)
    names, frames = {each.name for each in (*fit.trial.covariates, *fit.trial.auxiliary)}, []
    for number, (trial, own) in enumerate(zip(trials, fit.comparison.sets, strict=True), 1):
        analysed = np.isin(own.randomised.rows, trial.rows)
        covariates = tuple(each.take(analysed) for each in own.randomised.covariates if each.name in names)
        auxiliary = tuple(each.take(analysed) for each in own.randomised.auxiliary if each.name in names)
        frames.append(_coded(replace(trial, covariates=covariates, auxiliary=auxiliary)).assign(set=number))
    return pd.concat(frames)


def _data(result: Fitted) -> Files:
    table = result.plan.table
    yield "data/analysis_table.csv", _data_csv(table.frame)
    yield "data/analysis_table.parquet", table.frame.to_parquet(index=True)
    # Pairs, since JSON would turn numeric codes into text.
    value_labels = {column: list(labels.items()) for column, labels in table.value_labels.items()}
    about = {"name": table.name, "checksum": table.checksum, "labels": dict(table.labels), "value_labels": value_labels}
    yield "data/about.json", _json(about | {"steps": [*table.steps, *result.plan.notes]})
    yield "data/exclusions.csv", _data_csv(_exclusions(result))
    for number, fit in enumerate(result.fits, 1):
        yield f"data/coded_{number}.csv", _numbers_csv(_coded_sets(fit))


def _checked(fit: Fit) -> pd.DataFrame:
    """Several mediators' own effects are `path1` and so on."""
    settings: dict[str, Any] = HEADLINE | {"diagnostics": False, "level": 0.95}
    joint = fit.effects(**settings).filter([*CONTRASTS, *NIE_PARTS], axis=0)
    if not fit.trial.several:
        return joint
    names = [f"path{at}" for at in range(1, len(fit.trial.mediators) + 1)]
    return pd.concat([joint, fit.paths(**settings).iloc[: len(names)].set_axis(names)])


def _moderator_number(trial: Trial) -> int:
    """Among the covariates, or 0."""
    return 1 + trial.covariates.index(trial.moderator) if trial.moderator else 0


def _targets(result: Fitted) -> pd.DataFrame:
    """What check.R should come near. It is told nothing of withheld effects, so that it prints none."""
    found = [
        _checked(fit)
        # A few wild draws would otherwise widen the yardstick by which their own mean is judged.
        .assign(sd=lambda rows: np.minimum(rows["sd"], (rows["upper"] - rows["lower"]) / 3))[["mean", "sd"]]
        .rename_axis("effect")
        .dropna()
        .reset_index()
        .assign(comparison=number, binary=int(fit.trial.family.link == "logit"))
        .assign(both_arms=int(bool(fit.trial.clusters and not fit.trial.clusters.nested)))
        .assign(ordered=int(fit.trial.ordered), moderator=_moderator_number(fit.trial))
        .assign(family=fit.trial.family.name, **account_of(fit.trial).constants())
        for number, fit in enumerate(result.fits, 1)
    ]
    return pd.concat(found)


def _means(fit: Fit) -> pd.DataFrame:
    means = fit.means()
    return means.assign(capped=means["capped"].mask(means["mean"].isna()))


def _convergence(fit: Fit) -> pd.DataFrame:
    """It is judged on the family's usual mean, whatever horizon or threshold the other tables have."""
    return fit.convergence.table.rename_axis("effect").assign(**account_of(fit.comparison.trial).choice)


def _curves(fit: Fit) -> pd.DataFrame:
    """As sampled, and so with no hidden confounding."""
    posterior, curves = fit.sampled, fit.sampled.arrays[CURVES]
    index = pd.MultiIndex.from_product(
        [range(posterior.chains), range(posterior.draws_per_chain), posterior.knots], names=["chain", "draw", "knot"]
    )
    table = pd.DataFrame(mean_draws(curves.reshape(-1, 2, 2)), index=index)
    return table.assign(**{name: np.nan for name in table if name in fit.overlap.withheld}).reset_index()


def _controlled(fit: Fit) -> pd.DataFrame:
    return controlled(fit).assign(fixed_at="; ".join(fixed_labels(fit).values()))


def _moderation_change(fit: Fit) -> pd.DataFrame:
    low, high = moderation.usual_values(fit)[[0, -1]]
    return moderation.moderation_change(fit).assign(**{"from": low, "to": high})


def _beyond_natural(result: Fitted) -> Files:
    trial, whole = result.fits[0].trial, result.whole_fits
    if trial.several:
        yield "results/paths.csv", frame_csv(stacked(result, Fit.paths))
        yield "results/path_differences.csv", frame_csv(stacked(result, Fit.path_differences))
    if trial.several and trial.ordered:
        yield "results/mediator_links.csv", frame_csv(stacked(result, Fit.mediator_links))
    if has_controlled(result):
        yield "results/controlled.csv", frame_csv(stacked(result, _controlled, whole))
    if trial.moderator:
        yield "results/moderation.csv", frame_csv(stacked(result, moderation.moderation, whole))
        yield "results/moderated_links.csv", frame_csv(stacked(result, moderation.moderated_links, whole))
        yield "results/moderation_change.csv", frame_csv(stacked(result, _moderation_change, whole))
        yield "results/moderation_regions.csv", frame_csv(stacked(result, moderation.moderation_regions, whole))


def _results(result: Fitted, grid: Mapping[str, Any]) -> Files:
    whole = result.whole_fits
    yield "results/effects.csv", effects_csv(result, with_paths=False)
    yield "results/means.csv", frame_csv(stacked(result, _means))
    # Convergence is judged with no hidden confounding, whatever the other tables assume.
    yield "results/convergence.csv", frame_csv(stacked(result.with_settings(**HEADLINE), _convergence))
    if scaled := one_scale_fits(result):
        found = stacked(result, partial(sensitivity.sensitivity_grid, **grid), scaled)
        yield "results/sensitivity.csv", frame_csv(found)
        yield "results/tipping_points.csv", frame_csv(stacked(result, sensitivity.tipping_points, scaled))
    yield from _beyond_natural(result)
    if result.has_parameters:
        yield "results/links.csv", frame_csv(stacked(result, Fit.links))
        yield "results/robustness.csv", frame_csv(stacked(result, robustness, whole))
    if result.plan.sets > 1:
        yield "results/missing_information.csv", frame_csv(stacked(result, Fit.missing_information))
    if has_assumption5(result):
        yield "results/assumption5.csv", frame_csv(stacked(result, Fit.assumption5, scaled))
    if result.family.has_curves:
        shared = of_whole_curve(result.fits[0].settings(scale="difference"))
        yield "results/summaries.csv", frame_csv(stacked(result.with_settings(**dict(shared)), summary_effects))
    yield "results/no_confounding.csv", _numbers_csv(_targets(result))
    for number, fit in enumerate(result.fits, 1):
        yield f"results/draws_{number}.csv", _numbers_csv(fit.draws().reset_index())
        if result.family.has_curves:
            yield f"results/curves_{number}.csv", _numbers_csv(_curves(fit))


def _read_me(result: Fitted) -> bytes:
    def numbered(variables: Sequence[Variable]) -> str:
        return ", ".join(f"{at} {each.name}" for at, each in enumerate(variables, 1)) or "none"

    def described(fit: Fit) -> str:
        trial, subgroup = fit.trial, fit.comparison.subgroup
        within = "" if subgroup is None else f"; {result.spec.subgroup} = {subgroup}"
        mediators = f"s: {numbered(trial.listed_mediators)}" if trial.several else f" {trial.mediator.name}"
        auxiliary = f"; auxiliary: {numbered(trial.auxiliary)}" * bool(trial.auxiliary)
        return f"{arms_line([fit])}; mediator{mediators}{within}; covariates: {numbered(trial.covariates)}{auxiliary}"

    text = Template(_template("bundle.txt").decode()).substitute(
        measure=outcome_measure(result.fits[0].trial),
        warnings="".join(f"{warning}\n\n" for warning in result.warnings),
        data=result.plan.table.name,
        checksum=result.checksum,
        seed=result.spec.seed,
        made=result.made,
        versions=", ".join(f"{name} {version}" for name, version in result.versions.items()),
        comparisons="\n".join(f"  {number}. {described(fit)}" for number, fit in enumerate(result.fits, 1)),
    )
    return printable(text).encode()


def bundle(result: Fitted, progress: Progress, grid: Mapping[str, Any]) -> bytes:
    progress(0.0, "Gathering the data")
    members = {
        "README.txt": _read_me(result),
        "spec.json": _json(result.spec.model_dump(mode="json")),
        **dict(_data(result)),
    }
    progress(0.3, "Gathering the results")
    members |= dict(_results(result, grid))
    members |= {"repeat.py": _template("repeat.py.txt"), "check.R": _template("check.R")}
    if result.family.name == "time_to_event":
        members["check_time.R"] = _template("check_time.R")
    if result.fits[0].trial.several:
        members["check_paths.R"] = _template("check_paths.R")
    sums = (f"{hashlib.sha256(contents).hexdigest()}  {name}\n" for name, contents in members.items())
    members["SHA256SUMS"] = "".join(sums).encode()
    progress(0.8, "Packing the bundle")
    stream = io.BytesIO()
    with ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.comment = b"This QC bundle holds participant data."
        for name, contents in members.items():
            archive.writestr(name, contents)
    progress(1.0, "Writing the bundle")
    return stream.getvalue()
