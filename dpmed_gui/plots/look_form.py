"""The fields in which a figure's title, axes, size and colours are changed."""

from contextlib import suppress
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPixmap
from PySide6.QtWidgets import QCheckBox, QColorDialog, QFormLayout, QGridLayout, QLineEdit, QWidget

from dpmed.errors import InputError
from dpmed.numbers import brief
from dpmed.report.figures.look import SIDES, main_axis, palette
from dpmed.report.figures.model import Figure, Side
from dpmed.report.figures.ticks import limits_of
from dpmed.spec.figure_look import COLOURED, WIDTHS, Coloured, FigureLook
from dpmed_gui.widgets.basics import Label, button, without_mnemonic
from dpmed_gui.widgets.combos import Combo
from dpmed_gui.widgets.numbers import Numbers
from dpmed_gui.widgets.theme import GAP

PRESETS = {WIDTHS["two_columns"]: "Two journal columns", WIDTHS["one_column"]: "One journal column", 0.0: "Other"}
USUAL_WIDTH = WIDTHS["two_columns"]
NAMES: dict[Coloured, str] = {
    "total": "Total effect",
    "direct": "Direct effect",
    "indirect": "Indirect effect",
    "control": "Control arm",
    "active": "Active arm",
    "extra": "Other marks",
    "warning": "Tipping point",
}
LONGEST_NAME = 120  # pixels


def _text_box(name: str, usual: str) -> QLineEdit:
    box = QLineEdit(maxLength=300, placeholderText=usual)
    box.setAccessibleName(name)
    return box


def _patch(colour: str) -> QPixmap:
    """On white, as it will be printed."""
    (patch := QPixmap(16, 16)).fill(Qt.GlobalColor.white)
    with QPainter(patch) as painter:
        painter.fillRect(2, 2, 12, 12, QColor(colour))
    return patch


def _coloured(figure: Figure) -> dict[Coloured, str]:
    """What the figure has, by its name in the legend where it has only one."""
    roles = {layer.role for panel in figure.panels for layer in panel.layers}
    labels = {role: [each.label for each in figure.legend if each.role == role] for role in COLOURED if role in roles}
    return {
        role: own[0] if len(own) == 1 else NAMES[role] if not own else ", ".join(own) for role, own in labels.items()
    }


class LookForm(QWidget):
    """It offers only what the figure has. Blank fields leave the figure as it is."""

    edited = Signal()

    def __init__(self, figure: Figure) -> None:
        super().__init__()
        self._figure, self._colours = figure, dict[Coloured, str]()
        self._set_aside: dict[str, Any] = {}  # labels and ranges that were given for another scale
        self.setLayout(form := QFormLayout())
        form.setContentsMargins(0, 0, 0, 0)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.title = _text_box("Title", "None; in a report, the usual caption")
        form.addRow("Title", self.title)
        self.labels: dict[Side, QLineEdit] = {}
        self.ranges: dict[Side, Numbers] = {}
        for side, name in SIDES.items():
            self._add_axis(form, side, f"{name.capitalize()} axis")
        self.preset = Combo("Size", PRESETS)
        self.width_box = Numbers("Width in mm", blank=brief(USUAL_WIDTH))
        self.height_box = Numbers("Height in mm", blank="As needed")
        form.addRow(Label("Size", "strong"))
        for name, field in (("For", self.preset), ("Width, mm", self.width_box), ("Height, mm", self.height_box)):
            form.addRow(name, field)
        self._add_colours(form)
        self.preset.edited.connect(self._take_preset)
        for box in self.findChildren(QLineEdit):
            box.textEdited.connect(self.edited)
        self.edited.connect(self._follow)
        self.set_look(figure.look)

    def _add_axis(self, form: QFormLayout, side: Side, name: str) -> None:
        if (axis := main_axis(self._figure, side)) is None:
            return
        self.labels[side] = _text_box(f"{name} label", axis.label)
        form.addRow(Label(name, "strong"))
        form.addRow("Label", self.labels[side])
        if not axis.named:
            self.ranges[side] = Numbers(name, ("from", "to"))
            for box, end in zip(self.ranges[side].boxes, limits_of(self._figure.panels[0], side), strict=True):
                box.setPlaceholderText(brief(10**end if axis.log else end, 2).replace(",", ""))
            form.addRow("Range", self.ranges[side])

    def _add_colours(self, form: QFormLayout) -> None:
        self.grey, self.swatches, grid = QCheckBox("Greys only"), {}, QGridLayout()
        grid.setSpacing(GAP // 2)
        for at, (role, name) in enumerate(_coloured(self._figure).items()):
            short = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, LONGEST_NAME)
            self.swatches[role] = button(without_mnemonic(short), partial(self._pick, role))
            self.swatches[role].setAccessibleName(f"Colour of {name}")
            grid.addWidget(self.swatches[role], *divmod(at, 2))
        self.grey.clicked.connect(self.edited)
        form.addRow(Label("Colours", "strong"))
        form.addRow(grid)
        form.addRow(self.grey)

    def _pick(self, role: Coloured) -> None:
        picker = QColorDialog(QColor(palette(FigureLook(colours=self._colours))[role]), self)
        picker.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        picker.colorSelected.connect(lambda colour: self._colour(role, colour))
        picker.open()

    def _colour(self, role: Coloured, colour: QColor) -> None:
        self._colours[role] = colour.name()
        self.edited.emit()

    def _take_preset(self) -> None:
        if width := self.preset.value():
            self.width_box.set_value(width)
            self.edited.emit()
        else:
            self.width_box.setFocus()

    def _follow(self) -> None:
        shown = palette(FigureLook(colours=self._colours, grey=self.grey.isChecked()))
        for role, swatch in self.swatches.items():
            swatch.setIcon(_patch(shown[role]))
            swatch.setEnabled(not self.grey.isChecked())
        with suppress(InputError):
            width = self.width_box.value() or USUAL_WIDTH
            self.preset.set_value(width if width in PRESETS else 0.0)

    def set_look(self, look: FigureLook) -> None:
        for box in self.findChildren(QLineEdit):
            box.clear()
        self.title.setText(look.title or "")
        self._set_aside = {}
        for side, box in self.labels.items():
            given = {name: getattr(look, name) for name in (f"{side}_label", f"{side}_range", f"{side}_axis")}
            label, ends, meant_for = given.values()
            if meant_for not in (None, box.placeholderText()):
                self._set_aside |= given
                continue
            box.setText(label or "")
            if side in self.ranges:
                self.ranges[side].set_value(ends)
        self.width_box.set_value(look.width)
        self.height_box.set_value(look.height)
        self._colours = dict(look.colours)
        self.grey.setChecked(look.grey)
        self.edited.emit()

    def look(self) -> FigureLook:
        """Raises InputError for a field that is wrong."""
        width, values = self.width_box.value(), dict(self._set_aside)
        for side, box in self.labels.items():
            label = box.text().strip() or None
            ends = self.ranges[side].value(placeholders_count=True) if side in self.ranges else None
            if label or ends:
                values |= {f"{side}_label": label, f"{side}_range": ends, f"{side}_axis": box.placeholderText()}
        values |= {"title": self.title.text().strip() or None, "colours": self._colours, "grey": self.grey.isChecked()}
        values |= {"width": None if width == USUAL_WIDTH else width, "height": self.height_box.value()}
        return FigureLook.checked(values)
