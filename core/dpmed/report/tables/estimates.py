"""Tables of the effects and of the means behind them."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.names import arm_name
from dpmed.analysis.plan import NOT_ADDITIVE
from dpmed.analysis.subgroups import subgroup_differences as differences_of
from dpmed.analysis.summary import WITHHELD, side_of_row
from dpmed.data.trial import Trial
from dpmed.estimands.natural import (
    CONTRASTS,
    MEANS,
    OTHER_EFFECTS,
    PROPORTION,
    USUAL_EFFECTS,
)
from dpmed.numbers import level_text
from dpmed.report import design_sentences, names
from dpmed.report.accounts import account_of
from dpmed.report.display import PROPORTION_SHOWN, effect_display, mean_display, probability_title
from dpmed.report.document import Cell, Column, Row, Table
from dpmed.report.mediator_names import mediators_in_title
from dpmed.report.names import EFFECTS
from dpmed.report.sensitivity_sentences import assumed
from dpmed.report.tables import cells
from dpmed.report.tables.cells import by_fit, chosen, row_of, table_of, words
from dpmed.sensitivity.departures import assumes_tilt, tilt_of
from dpmed.spec import Sensitivity
from dpmed.spec.sensitivity import is_additive
from dpmed.wording import capitalised, quoted, uncapitalised

ALL_ROWS = (*USUAL_EFFECTS, PROPORTION, *OTHER_EFFECTS[1:])
MANY_COMPARISONS = "No allowance is made for the number of comparisons."
PROPORTION_NOTE = "The proportion mediated is the median of NIE / total as differences, and needs a clear total."
OTHER_DECOMPOSITION = (
    "The total direct and pure indirect effects split the total the other way: the mediator is held at its value "
    "under the active arm, and then moved under the control arm."
)


def estimate_notes(result: Fitted, fits: Sequence[Fit], settings: Sensitivity) -> list[str]:
    """What any table of effects must say."""
    fit, several = fits[0], len(fits) > 1
    centre = "means" if is_additive(settings.scale) else "medians"
    covariates = [covariate.label for covariate in fit.trial.covariates]
    return [
        f"Posterior {centre} with {level_text(settings.level)} equal-tailed credible intervals (CrI)"
        f"{f', adjusted for {quoted(covariates)}' if covariates else ''}.",
        "Ratios are marginal: they compare averages over all the people." * (not is_additive(settings.scale)),
        assumed(fit, settings, several),
        design_sentences.allowed_for(fit.trial),
        f"Pooled over {result.plan.sets} imputed data sets." * (result.plan.sets > 1),
        NOT_ADDITIVE * is_one_at_a_time(result),
        names.standard_unit_note(fits) * (settings.scale == "standardised"),
    ]


def is_one_at_a_time(result: Fitted) -> bool:
    return len(result.spec.mediator) > 1 and not result.fits[0].trial.several


def parts_give(settings: Sensitivity, whole: str) -> str:
    if is_additive(settings.scale):
        return f"The parts add up to {whole}."
    return f"The parts multiply to give {whole} in every draw, though their medians need not."


def effect_columns(trial: Trial, settings: Sensitivity, of_treatment: bool = True) -> list[Column]:
    """A difference between two effects is not `of_treatment`, and so is no benefit or harm."""
    shown = effect_display(trial, settings.scale)
    chance = probability_title(trial) if of_treatment else f"Probability above {shown.reference:g}"
    return [*cells.estimate_columns(shown.title, settings.level), Column(chance)]


def effect_cells(trial: Trial, row: pd.Series, settings: Sensitivity, piles_up: bool = False) -> list[Cell]:
    """The three cells of `effect_columns`.

    A part that needs an interaction `piles_up` at no effect, where only rounding decides the side of a limit.
    """
    shown = cells.estimate_cells(row, effect_display(trial, settings.scale), telling=not piles_up)
    return [*shown, cells.probability_of(row)]


def benefit_note(trial: Trial) -> str:
    if not trial.benefit:
        return ""
    return f"Benefit is {'a rise' if trial.benefit > 0 else 'a fall'} in {account_of(trial).in_sentence}."


def effects_title(result: Fitted, trial: Trial) -> str:
    return f"Effects on {account_of(trial).subject}" + f" through {mediators_in_title(trial)}" * (
        not is_one_at_a_time(result)
    )


def effects(
    result: Fitted, fit: Fit | None = None, rows: Sequence[str] = ALL_ROWS, diagnostics: bool = False, **changes: Any
) -> Table:
    """On the scale that the settings name. `diagnostics` adds the Monte Carlo error, ESS and R-hat."""
    fits = chosen(result, fit, **changes)
    trial, settings = fits[0].trial, fits[0].settings(**changes)
    unit = effect_display(trial, settings.scale)

    def rows_of(fit: Fit) -> Iterator[Row]:
        found = fit.effects(diagnostics=diagnostics, **changes)
        for name in names.with_parts(rows, found):
            row = found.loc[name]
            if name != PROPORTION:
                shown = effect_cells(trial, row, settings)
            elif row["flag"] != WITHHELD and not side_of_row(found.loc["total"], unit.reference):
                yield row_of(EFFECTS[name], "not interpretable")
                continue
            else:
                shown = [*cells.estimate_cells(row, PROPORTION_SHOWN), Cell()]
            if diagnostics:
                own = PROPORTION_SHOWN if name == PROPORTION else unit
                shown += [
                    cells.number(own.factor * row["mcse"], own.decimals + 1),
                    cells.number(row["ess"]),
                    cells.number(row["rhat"], 3),
                ]
            yield row_of(names.ROW_LABELS[name] + " (%)" * (name == PROPORTION), *shown, strong=name == "nie")

    columns = [words("Effect"), *effect_columns(trial, settings)]
    columns += map(Column, ("MCSE", "ESS", "R-hat") if diagnostics else ())
    notes = estimate_notes(result, fits, settings)
    notes += [design_sentences.parts_of_indirect(each.trial) for each in fits if "nie" in rows]
    if any(design_sentences.is_split(each.trial) for each in fits) and "nie" in rows:
        notes.append("As ratios, the two parts multiply to give the NIE." * (not is_additive(settings.scale)))
    if PROPORTION in rows:
        notes.append(PROPORTION_NOTE)
    notes.append(benefit_note(trial))
    notes.append(account_of(trial).ratio_note * (settings.scale == "hazard_ratio"))
    notes.append(OTHER_DECOMPOSITION if "nie_pure" in rows else "")
    title = effects_title(result, trial)
    return table_of(result, fits, "effects", title, columns, by_fit(result, fits, rows_of), notes)


def scales(result: Fitted, fit: Fit | None = None, others_only: bool = False, **changes: Any) -> Table:
    """Both decompositions, on every scale that the outcome has, or on every other than that in force."""
    fits = chosen(result, fit, **changes)
    trial, settings = fits[0].trial, fits[0].settings(**changes | {"scale": "difference"})
    shown = [each for each in trial.family.scales if not (others_only and each == fits[0].settings(**changes).scale)]
    account = account_of(trial)

    def rows_of(fit: Fit) -> Iterator[Row]:
        found = {scale: fit.effects(diagnostics=False, **changes | {"scale": scale}) for scale in shown}
        for name in names.with_parts(CONTRASTS, found[shown[0]]):
            joint = (cells.joint_cell(found[each].loc[name], effect_display(trial, each)) for each in shown)
            yield row_of(names.ROW_LABELS[name], *joint, strong=name == "nie")

    columns = [words("Effect"), *(cells.joint_column(effect_display(trial, scale).title) for scale in shown)]
    notes = [*estimate_notes(result, fits, settings), OTHER_DECOMPOSITION]
    exact = ", and make no rare-outcome approximation" * ("odds_ratio" in shown)
    notes.append(f"Ratios are posterior medians{exact}." * (not all(map(is_additive, shown))))
    notes.append(names.standard_unit_note(fits) * ("standardised" in shown))
    notes.append(account.ratio_note * ("hazard_ratio" in shown))
    title = f"Both decompositions of the effect on {account.subject}"
    title += f", on {'the other' if others_only else 'each'} scale{'s' * (others_only and len(shown) > 1)}" * (
        others_only or len(shown) > 1
    )
    return table_of(result, fits, "scales", title, columns, by_fit(result, fits, rows_of), notes)


def means(result: Fitted, fit: Fit | None = None, **changes: Any) -> Table:
    fits = chosen(result, fit, **changes)
    trial, settings = fits[0].trial, fits[0].settings(**changes | {"scale": "difference"})
    capping = assumes_tilt(settings) and tilt_of(trial).is_capped(settings)

    def rows_of(fit: Fit) -> Iterator[Row]:
        for name, row in fit.means(**changes).iterrows():
            arms = [arm_name(fit.trial, arm) for arm in MEANS[name]]
            capped = [cells.share(row["capped"]) if pd.notna(row["estimate"]) else Cell()] if capping else []
            yield row_of(names.MEANS[name], *arms, *cells.estimate_cells(row, mean_display(trial)), *capped)

    columns = [words("Symbol"), words("Arm given"), words("Mediator as under")]
    columns += cells.estimate_columns(mean_display(trial).title, settings.level)
    columns += [Column("Capped, %")] if capping else []
    notes = [
        *estimate_notes(result, fits, settings)[:3],
        "NDE compares r(1,0) with r(0,0), and NIE r(1,1) with r(1,0).",
    ]
    title = f"{capitalised(account_of(trial).in_sentence)} under each arm, with the mediator that each arm would give"
    return table_of(result, fits, "means", title, columns, by_fit(result, fits, rows_of), notes)


def usual_cells(fit: Fit, found: pd.DataFrame, settings: Sensitivity) -> list[Cell]:
    return [cells.joint_cell(found.loc[name], effect_display(fit.trial, settings.scale)) for name in USUAL_EFFECTS]


def subgroups(result: Fitted, fit: Fit | None = None, **changes: Any) -> Table:
    fits = chosen(result, fit, **changes)
    trial, settings = fits[0].trial, fits[0].settings(**changes)

    def rows_of(whole: Fit) -> Iterator[Row]:
        for level in result.subgroup_fits(whole):
            control, active = level.trial.arm_sizes
            found = usual_cells(whole, level.effects(diagnostics=False, **changes), settings)
            yield row_of(str(level.comparison.subgroup), Cell(f"{active:,} / {control:,}", (active, control)), *found)

    column = result.plan.label(result.spec.subgroup or "")
    columns = [words(column), Column("N", parts=("N, active", "N, control"))]
    columns += [cells.joint_column(EFFECTS[name]) for name in USUAL_EFFECTS]
    notes = [*estimate_notes(result, fits, settings), "N is active / control. Each subgroup is fitted on its own."]
    notes.append(account_of(trial).compared)
    title = f"{effect_display(trial, settings.scale).title}, by “{column}”"
    return table_of(result, fits, "subgroups", title, columns, by_fit(result, fits, rows_of), notes)


def subgroup_differences(result: Fitted, fit: Fit | None = None, **changes: Any) -> Table:
    fits = chosen(result, fit, **changes)
    trial, settings = fits[0].trial, fits[0].settings(**changes)
    kind, sign = ("Differences", "−") if is_additive(settings.scale) else ("Ratios", "/")

    def rows_of(whole: Fit) -> Iterator[Row]:
        found = differences_of(result.subgroup_fits(whole), **changes)
        for (later, earlier), rows in found.groupby(level=[0, 1], sort=False):
            yield row_of(f"{later} {sign} {earlier}", *usual_cells(whole, rows.droplevel([0, 1]), settings))

    column = result.plan.label(result.spec.subgroup or "")
    columns = [words(column), *(cells.joint_column(EFFECTS[name]) for name in USUAL_EFFECTS)]
    notes = [*estimate_notes(result, fits, settings), MANY_COMPARISONS]
    notes.append("Subgroups that share clusters are compared as if they did not." * bool(trial.clusters))
    notes.append(account_of(trial).compared)
    title = f"{kind} between levels of “{column}”: {uncapitalised(effect_display(trial, settings.scale).title)}"
    return table_of(result, fits, "subgroup_differences", title, columns, by_fit(result, fits, rows_of), notes)
