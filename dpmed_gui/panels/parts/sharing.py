"""Copying a table or a figure to the clipboard, and exporting it, in the forms that the core makes."""

from PySide6.QtCore import QMimeData, QObject
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QWidget

from dpmed.data.write import refuse_overwriting
from dpmed.errors import InputError
from dpmed.report import export
from dpmed.report.document import Table
from dpmed.report.figures.model import Figure
from dpmed_gui.plots.customising import picture_of
from dpmed_gui.widgets import dialogs
from dpmed_gui.workers import Task
from dpmed_gui.workspace import Workspace


def _refused(problem: InputError) -> None:
    dialogs.tell_problem(QApplication.activeWindow(), problem)


class Sharing(QObject):
    def __init__(self, card: QWidget, workspace: Workspace) -> None:
        super().__init__(card)
        self._card, self._workspace, self._copying = card, workspace, Task(self)

    def copy(self, shown: Table | Figure) -> None:
        if isinstance(shown, Table):
            self._copying.start(lambda: (export.table_html(shown), export.table_text(shown)), self._copy_table)
        else:
            self._copying.start(lambda: picture_of(shown, export.WORD_DPI), self._copy_picture, _refused)

    def _copy_table(self, forms: tuple[str, str]) -> None:
        contents = QMimeData()
        contents.setHtml(forms[0])
        contents.setText(forms[1])
        QApplication.clipboard().setMimeData(contents)
        self._workspace.message.emit("Copied the table. Paste it into Word or Excel.")

    def _copy_picture(self, picture: QImage) -> None:
        QApplication.clipboard().setImage(picture)
        self._workspace.message.emit("Copied the figure.")

    def export(self, shown: Table | Figure) -> None:
        workspace = self._workspace
        formats = export.TABLE_FORMATS if isinstance(shown, Table) else export.FIGURE_FORMATS
        if not (path := dialogs.choose_to_save(self._card.window(), "Export", shown.name, formats)):
            return
        sources = workspace.data_files

        def write() -> None:
            refuse_overwriting(path, sources)
            if isinstance(shown, Table):
                export.export_table(shown, path)
            else:
                export.export_figure(shown, path)

        # Each export has a task of its own, which outlives the card, so that none is dropped for a later one.
        task = Task(workspace, must_finish=True)
        task.start(write, lambda _: workspace.message.emit(f"Exported {path.name}."), _refused)
        task.busy_changed.connect(task.deleteLater)
