"""The table of the controlled direct effect and the four-way split."""

from collections.abc import Iterator
from typing import Any

from dpmed.analysis.controlled import controlled, extrapolation_warnings
from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.sensitivity import without_tilt
from dpmed.estimands.controlled import AT_FIXED_VALUE, Controlled
from dpmed.report.accounts import account_of
from dpmed.report.document import Row, Table
from dpmed.report.names import EFFECTS
from dpmed.report.path_sentences import INTERACTIONS, fixed_values_text
from dpmed.report.tables import cells
from dpmed.report.tables.cells import by_fit, chosen, row_of, table_of, words
from dpmed.report.tables.estimates import effect_cells, effect_columns, estimate_notes, parts_give

DUE_TO = {
    "cde": "Neither",
    "reference_interaction": "Interaction only",
    "mediated_interaction": "Both",
    "pure_indirect": "Mediation only",
}


def has_controlled(result: Fitted) -> bool:
    """False for a regression that was saved without what fixing a mediator needs."""
    return all(fit.sampled.lattice_is_whole or fit.sampled.profiles for fit in result.whole_fits)


def controlled_table(result: Fitted, fit: Fit | None = None, at: Any = None, **changes: Any) -> Table:
    """`at` is as in `Result.controlled`."""
    fits = chosen(result, fit, **changes)
    trial, settings = fits[0].trial, fits[0].settings(**without_tilt(fits[0], changes))

    def rows_of(fit: Fit) -> Iterator[Row]:
        is_beyond = bool(extrapolation_warnings(fit, at, **changes))
        for name, row in controlled(fit, at, diagnostics=False, **changes).iterrows():
            label = cells.marked(Controlled.labels[name], is_beyond and name in AT_FIXED_VALUE)
            shown = effect_cells(fit.trial, row, settings, piles_up=name in INTERACTIONS)
            yield row_of(label, DUE_TO[name], *shown, strong=name == "cde")
        total = fit.effects(diagnostics=False, **changes).loc["total"]
        yield row_of(EFFECTS["total"], "", *effect_cells(fit.trial, total, settings))

    notes = [f"The CDE is the treatment's effect if everyone had {fixed_values_text(f, at, **changes)}." for f in fits]
    notes += [f"{cells.MARK} {said}" for each in fits for said in extrapolation_warnings(each, at, **changes)]
    notes.append(
        f"Each part is due to mediation, to interaction with the treatment, to both or to neither. "
        f"{parts_give(settings, 'the total')} The first two make the NDE, and only they depend on the fixed "
        f"value{'s' * trial.several}. The next two make the NIE."
    )
    columns = [words("Part"), words("Due to"), *effect_columns(trial, settings)]
    title = f"The four-way split of the effect on {account_of(trial).subject}"
    notes += estimate_notes(result, fits, settings)
    return table_of(result, fits, "controlled", title, columns, by_fit(result, fits, rows_of), notes)
