"""The project's analyses side by side."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from dpmed.analysis.fitted import Fitted
from dpmed.data.trial import Trial
from dpmed.estimands.natural import USUAL_EFFECTS
from dpmed.numbers import level_text
from dpmed.report import sensitivity_sentences as sentences
from dpmed.report.design_sentences import allowed_for
from dpmed.report.document import Table
from dpmed.report.names import EFFECTS, arms_line, outcome_measure, scale_name
from dpmed.report.tables import cells
from dpmed.report.tables.estimates import usual_cells
from dpmed.wording import listed
from dpmed_gui.panels.parts.outputs import TableCard
from dpmed_gui.panels.parts.pooling import pooled
from dpmed_gui.widgets.basics import button
from dpmed_gui.widgets.layouts import boxed, column, row, scrolling
from dpmed_gui.widgets.surfaces import Notice
from dpmed_gui.widgets.theme import MARGIN, PAD
from dpmed_gui.workers import Task
from dpmed_gui.workspace import Workspace
from dpmed_gui.workspace.settings import adjusted_for


def _mediators(trial: Trial) -> str:
    labels = [each.label for each in trial.listed_mediators]
    return listed(labels, len(labels)) + f" together, {'in order' if trial.ordered else 'in parallel'}" * trial.several


def comparison_table(results: dict[str, Fitted | None]) -> Table:
    """Each analysis keeps its own scale, level and sensitivity settings, which its rows and footnote state."""
    rows, notes, warnings = [], [], []
    for name, result in results.items():
        if result is None:
            rows.append(cells.row_of(name, "not run", *[""] * len(USUAL_EFFECTS)))
            continue
        spec, trial = result.spec, result.fits[0].trial
        for fit in result.whole_fits:
            about = (
                f"{outcome_measure(trial)}, through {_mediators(fit.trial)}. {scale_name(trial, spec.scale)}, "
                f"{level_text(spec.level)} CrI; {arms_line([fit])}"
            )
            rows.append(cells.row_of(name, about, *usual_cells(fit, fit.effects(diagnostics=False), spec)))
        covariates = [*map(result.plan.label, adjusted_for(spec))]
        adjusted = f", adjusted for {listed(covariates)}" if covariates else ""
        said = sentences.assumed(result.fits[0], spec), allowed_for(trial), pooled(result.plan)
        notes.append(f"{name}: {result.plan.model.noun}{adjusted}. {' '.join(filter(None, said))}")
        warnings += [f"{name}: {warning}" for warning in result.warnings]
    columns = (
        *map(cells.words, ("Analysis", "Comparison")),
        *(cells.joint_column(EFFECTS[each]) for each in USUAL_EFFECTS),
    )
    return Table("analyses", "The analyses side by side", columns, tuple(rows), "", tuple(notes), tuple(warnings))


class CompareDialog(QDialog):
    def __init__(self, workspace: Workspace, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Compare analyses")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(min(1060, parent.width() - 2 * MARGIN), min(720, parent.height() - 3 * MARGIN))
        self.warnings, self.table = Notice(), TableCard(workspace)
        content = scrolling(boxed(column(self.warnings, self.table, None)))
        self.setLayout(column(content, row(None, button("Close", self.close)), gap=PAD, margin=MARGIN))
        results = {analysis.name: analysis.shown() for analysis in workspace.analyses}
        Task(self).start(lambda: comparison_table(results), self._present)

    def _present(self, table: Any) -> None:
        self.warnings.say("\n".join(table.warnings), "warning")
        self.table.present(table)
