"""One set of spacing, type and colour-blind-safe colours, in light and dark."""

import sys
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import cast

import qtawesome
from PySide6.QtCore import QObject, QSize, Qt, Signal, SignalInstance
from PySide6.QtGui import QAction, QColor, QIcon, QPalette
from PySide6.QtWidgets import QAbstractButton, QApplication

SMALL, GAP, PAD, MARGIN = 4, 8, 14, 20
FADED = 0.35  # the opacity of what is being worked out again
ICON_SIDES = (16, 18, 64)
ICONS = Path(str(files("dpmed_resources") / "icons"))


@dataclass(frozen=True)
class Colours:
    window: str
    side: str
    card: str
    stripe: str
    border: str
    text: str
    muted: str
    faint: str
    accent: str  # for text and lines
    button: str  # behind white text
    info_ground: str
    good: str
    good_ground: str
    warning: str
    warning_ground: str
    problem: str
    problem_ground: str


LIGHT = Colours(
    window="#f3f5f8", side="#ffffff", card="#ffffff", stripe="#f6f8fa", border="#d8dee6",
    text="#1b2430", muted="#566273", faint="#9aa4b2", accent="#0068a5", button="#0072b2", info_ground="#e4f0f9",
    good="#007a59", good_ground="#e1f4ed", warning="#8f5b00", warning_ground="#fdf2d9",
    problem="#b23c00", problem_ground="#fde9df",
)  # fmt: skip
DARK = Colours(
    window="#14181e", side="#1b2028", card="#1e242d", stripe="#242b35", border="#36404d",
    text="#e6ebf1", muted="#a3aebd", faint="#66717f", accent="#62b8ee", button="#1478b8", info_ground="#1a3246",
    good="#4cd0a6", good_ground="#16352e", warning="#f0b849", warning_ground="#3a3019",
    problem="#ff9466", problem_ground="#41271d",
)  # fmt: skip


class _Herald(QObject):
    changed = Signal()


class _Theme:
    colours = LIGHT
    # The main window's. As the application's it would be laid on a widget anew for each parent that it is nested in,
    # which makes building a page three times as slow.
    style_sheet = ""

    @cached_property
    def _herald(self) -> _Herald:
        """Made on first use, since Qt supports no QObject that is older than the application."""
        return _Herald()

    @property
    def changed(self) -> SignalInstance:
        return self._herald.changed

    @property
    def dark(self) -> bool:
        return self.colours is DARK

    def apply(self, choice: str = "system") -> None:
        """`choice` is "light", "dark" or "system"."""
        app = cast(QApplication, QApplication.instance())
        if not self.style_sheet:
            app.setStyle("Fusion")
            _set_font(app)
        system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
        colours = DARK if choice == "dark" or (choice == "system" and system_is_dark) else LIGHT
        if colours is self.colours and self.style_sheet:
            return
        self.colours = colours
        app.setPalette(_palette(colours))
        self.style_sheet = _style_sheet(colours, app.font().pointSizeF())
        for window in app.topLevelWidgets():
            targets: list[QAbstractButton | QAction] = [
                *window.findChildren(QAbstractButton),
                *window.findChildren(QAction),
            ]
            for target in targets:
                if named := target.property("themed_icon"):
                    set_icon(target, *named.split())
        self.changed.emit()


theme = _Theme()


@cache
def _icon_font() -> qtawesome.IconicFont:
    """Loaded from its own folder. Otherwise qtawesome installs all its fonts in the user's Windows, for good."""
    folder = Path(qtawesome.__file__).parent / "fonts"
    font, names = (next(folder.glob(f"materialdesignicons6-*.{kind}")).name for kind in ("ttf", "json"))
    return qtawesome.IconicFont(("mdi6", font, names, str(folder)))


def icon(name: str, colour: str = "muted") -> QIcon:
    """A Material Design icon, in a field of `Colours` or in white."""
    return _drawn_icon(name, getattr(theme.colours, colour, colour), theme.colours.faint)


@cache
def _drawn_icon(name: str, shade: str, disabled_shade: str) -> QIcon:
    """As pixmaps, since qtawesome's own icons call Python at every repaint."""
    glyph, drawn = _icon_font().icon(f"mdi6.{name}", color=shade, color_disabled=disabled_shade), QIcon()
    for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected, QIcon.Mode.Disabled):
        for side in ICON_SIDES:
            drawn.addPixmap(glyph.pixmap(QSize(side, side), 1.0, mode), mode)
    return drawn


def set_icon(target: QAbstractButton | QAction, name: str, colour: str = "muted") -> None:
    """An icon that follows the theme."""
    target.setProperty("themed_icon", f"{name} {colour}")
    target.setIcon(icon(name, colour))


def app_icon() -> QIcon:
    return QIcon(str(ICONS / "dpmed.svg"))


def _set_font(app: QApplication) -> None:
    font = app.font()
    if sys.platform == "linux":
        font.setFamilies(["Inter", "Noto Sans", "Liberation Sans", font.family()])
    font.setPointSizeF(max(font.pointSizeF(), 10))
    app.setFont(font)


def _palette(colours: Colours) -> QPalette:
    palette, role = QPalette(QColor(colours.card), QColor(colours.window)), QPalette.ColorRole
    for shade, roles in (
        (colours.card, [role.Base, role.ToolTipBase]),
        (colours.stripe, [role.AlternateBase]),
        (colours.text, [role.WindowText, role.Text, role.ButtonText, role.ToolTipText]),
        (colours.muted, [role.PlaceholderText]),
        (colours.button, [role.Highlight, role.Accent]),
        (colours.accent, [role.Link]),
        ("#ffffff", [role.HighlightedText]),
    ):
        for each in roles:
            palette.setColor(each, QColor(shade))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colours.faint))
    return palette


def _style_sheet(colours: Colours, points: float) -> str:
    scales = {"small": 0.92, "heading": 1.1, "lead": 1.3, "title": 1.6, "huge": 2.6}
    sizes = {name: f"{points * scale:.1f}pt" for name, scale in scales.items()}
    template = Template((files("dpmed_gui.widgets") / "theme.qss").read_text(encoding="utf-8"))
    return template.substitute(asdict(colours) | sizes, icons=ICONS.as_posix())
