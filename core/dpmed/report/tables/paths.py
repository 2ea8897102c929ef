"""Tables of each of several mediators' own effect, and of how the mediators bear on one another."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.errors import InputError
from dpmed.estimands.paths import DEPENDENCE, PATHS
from dpmed.report.accounts import account_of
from dpmed.report.design_sentences import allowed_for
from dpmed.report.display import mediator_display
from dpmed.report.document import Row, Table
from dpmed.report.mediator_names import components, mediator_labels
from dpmed.report.path_assumptions import order_claim_of
from dpmed.report.tables import cells
from dpmed.report.tables.cells import by_fit, chosen, row_of, table_of, words
from dpmed.report.tables.estimates import (
    MANY_COMPARISONS,
    benefit_note,
    effect_cells,
    effect_columns,
    estimate_notes,
    parts_give,
)
from dpmed.spec.sensitivity import is_additive


def paths_table(result: Fitted, fit: Fit | None = None, subgroups: bool = False, **changes: Any) -> Table:
    """With `subgroups`, of each of those in place of everyone."""
    fits = chosen(result, fit, **changes)
    trial, settings = fits[0].trial, fits[0].settings(**changes)
    if not trial.several:
        raise InputError("Only mediators that are analysed together have effects of their own.", field="paths")

    def rows_of(fit: Fit) -> Iterator[Row]:
        labels = [f"Through {label}" for label in mediator_labels(fit.trial)]
        labels += [PATHS.labels[DEPENDENCE]] * (not trial.ordered)
        for label, (name, row) in zip(labels, fit.paths(diagnostics=False, **changes).iterrows(), strict=True):
            yield row_of(label, *effect_cells(trial, row, settings, piles_up=name == DEPENDENCE))
        joint = fit.effects(diagnostics=False, **changes).loc["nie"]
        yield row_of("All together (NIE)", *effect_cells(trial, joint, settings), strong=True)

    meaning = (
        "A mediator's effect is that of every path on which it is the first mediator (a path-specific effect)."
        if trial.ordered
        else "A mediator's effect is that of moving its distribution from the control arm's to the active arm's, with "
        "the others' unmoved (an interventional effect). The dependence is what is left of the NIE."
    )
    notes = [*estimate_notes(result, fits, settings), f"{meaning} {parts_give(settings, 'the NIE')}"]
    title = (
        f"Each mediator's own effect on {account_of(trial).subject}, {'in order' if trial.ordered else 'in parallel'}"
    )
    columns = [words("Indirect effect"), *effect_columns(trial, settings)]
    notes += [order_claim_of(trial), benefit_note(trial)]
    if not subgroups:
        return table_of(result, fits, "paths", title, columns, by_fit(result, fits, rows_of), notes)
    wholes = [fit] if fit else result.whole_fits
    rows = by_fit(result, [level for whole in wholes for level in result.subgroup_fits(whole)], rows_of)
    return table_of(result, fits, "subgroup_paths", f"{title}, by subgroup", columns, rows, notes)


def path_differences_table(result: Fitted, fit: Fit | None = None, **changes: Any) -> Table:
    fits = chosen(result, fit, **changes)
    trial, settings = fits[0].trial, fits[0].settings(**changes)
    kind, sign = ("Differences", "−") if is_additive(settings.scale) else ("Ratios", "/")

    def rows_of(fit: Fit) -> Iterator[Row]:
        found = fit.path_differences(diagnostics=False, **changes)
        for (earlier, later), (_, row) in zip(
            combinations(mediator_labels(fit.trial), 2), found.iterrows(), strict=True
        ):
            yield row_of(f"{later} {sign} {earlier}", *effect_cells(trial, row, settings))

    notes = [*estimate_notes(result, fits, settings), account_of(trial).compared]
    notes.append("Effects keep their signs, so two of one size that work in opposite directions differ.")
    notes.append(MANY_COMPARISONS * (len(trial.mediators) > 2))
    columns, title = (
        [words("Mediators"), *effect_columns(trial, settings, of_treatment=False)],
        f"{kind} between the mediators' own effects",
    )
    return table_of(result, fits, "path_differences", title, columns, by_fit(result, fits, rows_of), notes)


def mediator_links_table(result: Fitted, fit: Fit | None = None, **changes: Any) -> Table:
    fits = chosen(result, fit, **changes)

    def rows_of(fit: Fit) -> Iterator[Row]:
        known = components(fit.trial)
        for (later, earlier), row in fit.mediator_links(diagnostics=False, **changes).iterrows():
            to, source = known[later], known.get(earlier)
            shown = mediator_display(to, row)
            yield row_of(
                f"{source.label} → {to.label}" if source else f"Treatment → {to.label}, directly",
                shown.title + (f" for {source.step}" if source else ""),
                *cells.estimate_cells(row, shown),
                cells.probability_of(row),
            )

    level, trial = fits[0].settings(**changes).level, fits[0].trial
    columns = [words("Link"), words("Measured as"), *cells.estimate_columns("Estimate", level), cells.ABOVE_ZERO]
    notes = [
        "A link between two mediators is a straight line's slope in the active arm, given the other earlier mediators"
        f"{' and the covariates' * bool(trial.covariates)}. The treatment's link is what those slopes leave of its "
        "whole effect on that mediator. They describe the order, and cannot test it.",
        allowed_for(trial),
    ]
    title = "The links into each mediator, in order"
    return table_of(result, fits, "mediator_links", title, columns, by_fit(result, fits, rows_of), notes)
