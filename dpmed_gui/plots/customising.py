"""The dialog in which a figure is changed, beside a picture of just what will be exported."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QDialog, QLabel, QWidget

from dpmed.errors import InputError
from dpmed.report.figures.model import MM_PER_INCH, PAGE_WIDTH, Figure
from dpmed.spec.figure_look import FigureLook
from dpmed_gui.plots.look_form import LookForm
from dpmed_gui.widgets.basics import Label, button
from dpmed_gui.widgets.layouts import boxed, column, row, scrolling
from dpmed_gui.widgets.surfaces import Notice
from dpmed_gui.widgets.theme import PAD
from dpmed_gui.workers import Task

PREVIEW_WIDTH, FORM_WIDTH, HEIGHT = 700, 330, 600  # pixels
TYPING_MS = 200
IN_BOTH_REPORTS = ("diagram", "confounding_curve")
IN_NO_REPORT = ("contour", "joint", "gains_and_losses", "ranks", "autocorrelation", "overlap", "controlled_figure")


def in_reports(name: str) -> str:
    if name in IN_NO_REPORT:
        return "Neither report holds this figure, so export it."
    if name in IN_BOTH_REPORTS:
        return "The brief and the full report both take this look, with the title as its caption."
    return "This figure is not in the brief report. Where the full one has it, it takes this look."


def picture_of(figure: Figure, dots_per_inch: float) -> QImage:
    """Drawn for print, and so light in either theme. Called by work."""
    from dpmed.report.writers.drawing import draw  # slow to import

    return QImage.fromData(draw(figure, "png", dots_per_inch, figure.warnings))


class CustomiseDialog(QDialog):
    """Only a look that has been drawn is passed on."""

    chosen = Signal(FigureLook)
    export_wanted = Signal(Figure)

    def __init__(self, parent: QWidget, figure: Figure) -> None:
        super().__init__(parent)
        self.setWindowTitle("Customise the figure")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._figure, self._drawing = figure, Task(self)
        self._drawn: Figure | None = None  # with the look in the form
        self._once_drawn: Callable[[], None] | None = None
        self._typing = QTimer(self, singleShot=True, interval=TYPING_MS)
        self.form, self.problem, self.preview, self.measures = LookForm(figure), Notice(), QLabel(), Label(kind="hint")
        self.form.setFixedWidth(FORM_WIDTH)
        self.preview.setAccessibleName("Preview of the exported figure")
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.reset_button = button("Reset", lambda: self.form.set_look(FigureLook()))
        self.export_button = button("Export…", self._export, "tray-arrow-down")
        self.apply_button = button("Apply", self.accept, kind="primary")
        self.apply_button.setDefault(True)
        shown = column(scrolling(self.preview), self.problem, self.measures, stretches=(1,))
        buttons = row(self.reset_button, None, button("Cancel", self.reject), self.export_button, self.apply_button)
        sides = row(boxed(column(self.form, None)), shown, gap=PAD, stretches=(0, 1))
        self.setLayout(column(sides, buttons, gap=PAD, margin=PAD))
        self.resize(FORM_WIDTH + PREVIEW_WIDTH + 5 * PAD, HEIGHT)
        self.form.edited.connect(self._edited)
        self._typing.timeout.connect(self._draw)
        self._draw()

    def _edited(self) -> None:
        self._drawn = self._once_drawn = None
        self._drawing.cancel()
        self._typing.start()

    def _draw(self) -> None:
        self._typing.stop()
        try:
            figure = replace(self._figure, look=self.form.look())
        except InputError as problem:
            self._refuse(problem)
            return
        dots = self.devicePixelRatioF() * PREVIEW_WIDTH / max(figure.width, PAGE_WIDTH)
        self._drawing.start(lambda: picture_of(figure, dots), lambda made: self._show(figure, made, dots), self._refuse)

    def _refuse(self, problem: InputError) -> None:
        self._once_drawn = None
        self.problem.show_problem(problem)
        self.preview.setEnabled(False)  # it is of an earlier look

    def _show(self, figure: Figure, picture: QImage, dots: float) -> None:
        self._drawn, then, self._once_drawn = figure, self._once_drawn, None
        picture.setDevicePixelRatio(self.devicePixelRatioF())
        self.preview.setPixmap(QPixmap.fromImage(picture))
        self.preview.setEnabled(True)
        self.problem.show_problem(None)
        width, height = (round(MM_PER_INCH * pixels / dots) for pixels in (picture.width(), picture.height()))
        self.measures.setText(f"{width} × {height} mm. {in_reports(figure.name)}")
        if then:
            then()

    def _finish(self, export: bool) -> None:
        if (figure := self._drawn) is None:
            self._once_drawn = lambda: self._finish(export)
            self._draw()
            return
        super().accept()
        self.chosen.emit(figure.look)
        if export:
            self.export_wanted.emit(figure)

    def accept(self) -> None:
        self._finish(export=False)

    def _export(self) -> None:
        self._finish(export=True)

    def reject(self) -> None:
        self._edited()
        self._typing.stop()
        super().reject()
