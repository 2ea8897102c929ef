"""The one table of a brief report."""

from collections.abc import Iterator
from itertools import starmap
from typing import Any

import numpy as np

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.names import arm_name, subgroup_name
from dpmed.data.trial import Trial
from dpmed.estimands.natural import PROPORTION, USUAL_EFFECTS
from dpmed.estimands.paths import DEPENDENCE
from dpmed.outcomes.time_to_event.family import Censored
from dpmed.report import names
from dpmed.report.accounts import account_of
from dpmed.report.display import PROPORTION_SHOWN, effect_display, mean_display, probability_title
from dpmed.report.document import Column, Row, Table
from dpmed.report.mediator_names import mediator_labels
from dpmed.report.missing_sentences import each_arm
from dpmed.report.sentences import has_proportion
from dpmed.report.tables import cells
from dpmed.report.tables.cells import by_fit, chosen, heading, row_of, table_of, words
from dpmed.report.tables.estimates import MANY_COMPARISONS, benefit_note, effect_cells, effects_title, estimate_notes
from dpmed.wording import counted, listed, uncapitalised

NOT_EXACT = "The effects are the model's, and so need not follow exactly from them."
ROUNDING = "The parts may miss the total by rounding."
DEPENDENCE_NOTE = "The dependence is what is left of the NIE after the mediators' own effects."


def _observed_note(result: Fitted, trial: Trial) -> str:
    how = "allow for censoring" if trial.family.has_censoring else "are of those with an outcome"
    where = f", in imputed set {name}" if (name := result.plan.comparisons[0].set_name) else ""
    allowed = ["chance differences between the arms at baseline"] * bool(trial.covariates)
    allowed += ["the missing outcomes"] * (not trial.outcome.seen.all())
    why = f"The effects allow for {listed(allowed)}, and so can differ from them, even in sign."
    return f"Observed values {how}{where}. {why if allowed else NOT_EXACT}"


def _observed(trial: Trial, arm: int) -> Row:
    """With no model and no covariates, so that a reader can check it."""
    family, shown = trial.family, mean_display(trial)
    values, weights = family.response(trial)
    seen = (trial.arm == arm) & trial.outcome.seen
    mean = np.average(values[seen], weights=(weights * trial.sampling_weights)[seen])
    is_share = np.isin(values[seen], (0, 1)).all() and shown.unit == "%" and not (family.has_censoring or trial.weights)
    among = f"{values[seen].sum():,.0f} of {seen.sum():,}" if is_share else f"n = {seen.sum():,}"
    if isinstance(family, Censored):
        among += f"; {counted(int(family.events_by_horizon(trial)[arm]), 'event')} by {family.when(family.horizon)}"
    return row_of(f"{arm_name(trial, arm)} ({among})", cells.number(shown.factor * mean, shown.decimals))


def headline(result: Fitted, fit: Fit | None = None, **changes: Any) -> Table:
    """The effects, with any parts and subgroups of the indirect one. Each arm's observed mean comes first."""
    fits = chosen(result, fit, **changes)
    trial, settings = fits[0].trial, fits[0].settings(**changes)
    wholes = dict(zip(fits, [fit] if fit else result.whole_fits, strict=True))
    by_subgroup = result.has_subgroups and fits[0].comparison.subgroup is None

    def rows_of(fit: Fit) -> Iterator[Row]:
        yield heading(effect_display(trial, settings.scale).title)
        found = fit.effects(diagnostics=False, **changes)
        for name in names.with_parts(USUAL_EFFECTS, found):
            yield row_of(names.ROW_LABELS[name], *effect_cells(trial, found.loc[name], settings), strong=name == "nie")
        if trial.several:
            labels = [*(f"through {label}" for label in mediator_labels(fit.trial)), "by their dependence"]
            for label, (name, row) in zip(labels, fit.paths(diagnostics=False, **changes).iterrows(), strict=False):
                yield row_of(names.INDENT + label, *effect_cells(trial, row, settings, piles_up=name == DEPENDENCE))
        for level in result.subgroup_fits(wholes[fit]) if by_subgroup else ():
            label = f"{names.INDENT}where {subgroup_name(result.plan, level.comparison)} (N = {len(level.trial):,})"
            yield row_of(label, *effect_cells(trial, level.effects(diagnostics=False, **changes).loc["nie"], settings))
        if has_proportion(fit, found, **changes):
            yield row_of(PROPORTION_SHOWN.title, *cells.estimate_cells(found.loc[PROPORTION], PROPORTION_SHOWN))

    columns = [words("Measure"), *cells.estimate_columns("Estimate", settings.level), Column(probability_title(trial))]
    notes = [_observed_note(result, trial), *estimate_notes(result, fits, settings), benefit_note(trial)]
    notes.append(DEPENDENCE_NOTE * (trial.several and not trial.ordered))
    notes.append("NDE and NIE are the natural direct and indirect effects.")
    notes.append(account_of(trial).ratio_note * (settings.scale == "hazard_ratio"))
    notes.append(ROUNDING)
    notes.append(MANY_COMPARISONS * (by_subgroup or len(fits) > 1))
    title = effects_title(result, trial)
    rows = [heading(f"Observed {uncapitalised(mean_display(trial).title)}"), *starmap(_observed, each_arm(fits))]
    return table_of(result, fits, "headline", title, columns, rows + by_fit(result, fits, rows_of), notes)
