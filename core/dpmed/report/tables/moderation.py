"""Tables of the effects along a moderator."""

from collections.abc import Iterator
from typing import Any

from dpmed.analysis import moderation
from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.analysis.sensitivity import without_tilt
from dpmed.estimands.moderation import ModeratedChange
from dpmed.estimands.natural import USUAL_EFFECTS
from dpmed.numbers import brief
from dpmed.report.accounts import account_of
from dpmed.report.display import effect_display
from dpmed.report.document import Row, Table
from dpmed.report.names import EFFECTS, INDENT, scale_name
from dpmed.report.tables import cells
from dpmed.report.tables.cells import by_fit, chosen, heading, row_of, table_of, words
from dpmed.report.tables.estimates import effect_cells, effect_columns, estimate_notes, usual_cells
from dpmed.spec.sensitivity import is_additive


def _label(fit: Fit, text: str, *values: float) -> str:
    moderator = moderation.moderator_of(fit)
    seen = moderator.values[moderator.seen]
    return cells.marked(text, min(values) < seen.min() or max(values) > seen.max())


def _beyond_note(rows: list[Row]) -> str:
    is_marked = any(row.cells[0].text.endswith(cells.MARK) for row in rows)
    return f"{cells.MARK} Beyond anyone's value of the moderator, so this rests on the model alone." * is_marked


def moderation_table(result: Fitted, fit: Fit | None = None, at: Any = None, **changes: Any) -> Table:
    """`at` is values of the moderator: by default a low, a middle and a high one."""
    fits = chosen(result, fit, **changes)
    trial, settings, label = (
        fits[0].trial,
        fits[0].settings(**without_tilt(fits[0], changes)),
        moderation.moderator_of(fits[0]).label,
    )

    def rows_of(fit: Fit) -> Iterator[Row]:
        for value, rows in moderation.moderation(fit, at, False, **changes).groupby(level="value", sort=False):
            found = rows.droplevel("value")
            yield row_of(_label(fit, brief(value), value), *usual_cells(fit, found, settings))

    rows = by_fit(result, fits, rows_of)
    notes = [*estimate_notes(result, fits, settings), account_of(trial).compared, _beyond_note(rows)]
    notes.append(
        "The values are the moderator's 16th, 50th and 84th percentiles or, if those agree, its ends." * (at is None)
    )
    columns = [words(label), *(cells.joint_column(EFFECTS[name]) for name in USUAL_EFFECTS)]
    title = f"{effect_display(trial, settings.scale).title} at values of “{label}”"
    return table_of(result, fits, "moderation", title, columns, rows, notes)


def moderation_change_table(result: Fitted, fit: Fit | None = None, at: Any = None, **changes: Any) -> Table:
    """`at` is two values of the moderator: by default a low and a high one."""
    fits = chosen(result, fit, **changes)
    trial, settings, label = (
        fits[0].trial,
        fits[0].settings(**without_tilt(fits[0], changes)),
        moderation.moderator_of(fits[0]).label,
    )
    additive = is_additive(settings.scale)

    def rows_of(fit: Fit) -> Iterator[Row]:
        found = moderation.moderation_change(fit, at, False, **changes)
        low, high = moderation.usual_values(fit)[[0, -1]] if at is None else at
        yield heading(_label(fit, f"From {brief(low)} to {brief(high)}", low, high))
        for name, row in found.iterrows():
            if name in USUAL_EFFECTS:
                yield row_of(EFFECTS[name], *effect_cells(trial, row, settings), strong=name == "nie")
            elif additive:  # the links' parts are differences, and would be read as ratios in this column
                part = ModeratedChange.labels[name]
                yield row_of(f"{INDENT}t{part[1:]}", *effect_cells(trial, row, settings))

    rows = by_fit(result, fits, rows_of)
    how = (
        "Each row is the effect at the second value less that at the first. The first link's part is its own change "
        "times the mean of the second link, and the second's is the rest of the change in the NIE."
        if additive
        else f"Each row is the {scale_name(trial, settings.scale).lower()} at the second value over that at the first. "
        "Each link's part in the change is tabled only when the scale is a difference."
    )
    notes = [*estimate_notes(result, fits, settings), how, account_of(trial).compared, _beyond_note(rows)]
    columns = [words("Change in"), *effect_columns(trial, settings, of_treatment=False)]
    return table_of(result, fits, "moderation_change", f"How the effects change along “{label}”", columns, rows, notes)
