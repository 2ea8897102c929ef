"""The size of a drawing with no axes, whose text must grow and shrink with it."""

from collections.abc import Callable

from PySide6.QtCore import QRectF
from PySide6.QtGui import QFont, QFontInfo, QFontMetricsF

from dpmed.report.figures import model
from dpmed.report.figures.sketch import EM, text_scale
from dpmed.report.figures.ticks import limits_of

LARGEST_TEXT = 1.15  # times that of other figures
NARROWEST, WIDEST = 3.2, 7.4  # inches
MEASURED_AT = 100  # pixels, at which hinting no longer matters


def sketch_for(at_width: Callable[[float], model.Panel], pixels: float, font: QFont) -> tuple[model.Panel, float]:
    """Laid out so that in that width its text is no smaller than the font's, with its height in pixels."""
    inch = QFontInfo(font).pixelSize() / EM
    width = min(max(int(10 * pixels / inch) / 10, NARROWEST), WIDEST)
    low, high = limits_of(panel := at_width(width), "y")
    return panel, (high - low) * min(pixels / width, LARGEST_TEXT * inch)


def fitted_sketch(panel: model.Panel, cell: QRectF, font: QFont) -> tuple[QRectF, QFont]:
    """The middle of the cell that it takes, and its font."""
    width, height = (high - low for low, high in (limits_of(panel, "x"), limits_of(panel, "y")))
    inch = max(min(cell.width() / width, cell.height() / height, LARGEST_TEXT * QFontInfo(font).pixelSize() / EM), 1)
    area = QRectF(0, 0, inch * width, inch * height)
    area.moveCenter(cell.center())
    font, metrics = QFont(font), []
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    font.setPixelSize(MEASURED_AT)
    for weight in (QFont.Weight.Normal, QFont.Weight.DemiBold):
        font.setWeight(weight)
        metrics.append(QFontMetricsF(font))
    scale = text_scale(panel, lambda text, strong: EM * metrics[strong].horizontalAdvance(text) / MEASURED_AT)
    font.setPixelSize(max(int(scale * EM * inch + 0.25), 1))
    return area, font
