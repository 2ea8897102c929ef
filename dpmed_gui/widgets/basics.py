"""Labels, buttons, cards and notices. Text is always shown as it is, never as markup."""

from collections.abc import Callable
from html import escape

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from dpmed.errors import InputError
from dpmed_gui.theme import GAP, MARGIN, PAD, SMALL, icon, set_icon, theme

Part = QWidget | QLayout | None  # None is a stretch
TONE_ICONS = {
    "info": ("information-outline", "accent"),
    "good": ("check-circle", "good"),
    "warning": ("alert", "warning"),
    "problem": ("alert-octagon", "problem"),
}


class Label(QLabel):
    """`kind` is one of huge, title, lead, heading, strong, muted, hint and problem, or empty for body text."""

    def __init__(self, text: str = "", kind: str = "", *, wrap: bool = True) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("kind", kind)
        self.setWordWrap(wrap)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        if wrap:
            self.setMinimumWidth(40)  # or one long name would widen the page
        self.setText(text)

    def say(self, text: str) -> None:
        """Show this text, or take no room if there is none."""
        self.setText(text)
        show_if(self, bool(text))


def show_if(widget: QWidget, wanted: bool) -> None:
    """Like `setVisible`, but a widget that has no parent yet never becomes a window."""
    if not wanted or widget.parentWidget():
        widget.setVisible(wanted)


def plain_tip(text: str) -> str:
    """Tool tips have no plain-text mode."""
    return f"<p style='white-space: pre-wrap'>{escape(text)}</p>" if text else ""


def without_mnemonic(text: str) -> str:
    """For users' text on a button, a tab or a menu."""
    return text.replace("&", "&&")


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet reads."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def button(text: str, clicked: Callable[[], object] | None = None, icon: str = "", kind: str = "") -> QPushButton:
    """`kind` is primary, tile or link, or empty. `icon` is a Material Design name."""
    made = QPushButton(text)
    made.setProperty("kind", kind)
    made.setAutoDefault(False)
    if icon:
        set_icon(made, icon, {"primary": "white", "": "muted"}.get(kind, "accent"))
    if clicked:
        made.clicked.connect(lambda: clicked())
    return made


def tool_button(name: str, icon: str, clicked: Callable[[], object] | None = None) -> QToolButton:
    made = QToolButton()
    made.setAccessibleName(name)
    made.setToolTip(name)
    made.setIconSize(QSize(18, 18))
    made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    set_icon(made, icon)
    if clicked:
        made.clicked.connect(lambda: clicked())
    return made


def add(layout: QBoxLayout, *parts: Part, stretch: int = 0) -> None:
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, stretch)
        else:
            layout.addWidget(part, stretch)


def parts_of(layout: QLayout) -> list[QWidget | QLayout]:
    """In order. Not by `itemAt`: its wrappers outlive their items, and PySide 6.12 can then crash."""
    owner = layout.parentWidget()
    children = [*(owner.children() if owner else ()), *layout.children()]
    places = {layout.indexOf(child): child for child in children if isinstance(child, QWidget | QLayout)}
    return [places[place] for place in sorted(places) if place >= 0]


def clear(layout: QLayout) -> None:
    """Delete a layout's widgets."""
    for widget in parts_of(layout):
        if isinstance(widget, QWidget):
            layout.removeWidget(widget)
            widget.hide()
            widget.deleteLater()


def _filled(layout: QBoxLayout, parts: tuple[Part, ...], gap: int, margin: int, stretches: tuple[int, ...]) -> None:
    layout.setSpacing(gap)
    layout.setContentsMargins(margin, margin, margin, margin)
    add(layout, *parts)
    for index, stretch in enumerate(stretches):
        layout.setStretch(index, stretch)


def row(*parts: Part, gap: int = GAP, margin: int = 0, stretches: tuple[int, ...] = ()) -> QHBoxLayout:
    _filled(layout := QHBoxLayout(), parts, gap, margin, stretches)
    return layout


def column(*parts: Part, gap: int = GAP, margin: int = 0, stretches: tuple[int, ...] = ()) -> QVBoxLayout:
    _filled(layout := QVBoxLayout(), parts, gap, margin, stretches)
    return layout


def boxed(layout: QLayout) -> QWidget:
    box = QWidget()
    box.setLayout(layout)
    return box


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


class Card(QFrame):
    """A titled surface. Add to `body`, and put small buttons in `header`."""

    def __init__(self, title: str = "", *parts: Part) -> None:
        super().__init__()
        self.title = Label(title, "heading")
        self.header = row(self.title, gap=SMALL, stretches=(1,))
        self.body = column(self.header, *parts, margin=PAD)
        self.setLayout(self.body)
        self.set_title(title)

    def set_title(self, title: str) -> None:
        self.title.say(title)
        self.setAccessibleName(title)


class Notice(QFrame):
    """A message with a tone of info, good, warning or problem. It takes no room while it has nothing to say."""

    def __init__(self, text: str = "", tone: str = "info") -> None:
        super().__init__()
        self.label, self._mark, self._tone = Label(), QLabel(), tone
        self.action_button = button("", self._act)
        self._action: Callable[[], object] | None = None
        self.line = row(self._mark, self.label, self.action_button, margin=GAP, stretches=(0, 1))
        self.setLayout(self.line)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        theme.changed.connect(self._paint_mark)
        self.say(text, tone)

    def say(self, text: str, tone: str = "info", action: tuple[str, Callable[[], object]] | None = None) -> None:
        """`action` is a button's text and what it does."""
        self._tone, self._action = tone, action[1] if action else None
        self.label.setText(text)
        self.action_button.setText(action[0] if action else "")
        self.action_button.setVisible(bool(action))
        self.setAccessibleName(f"{tone}: {text}")
        restyle(self, "tone", tone)
        self._paint_mark()
        show_if(self, bool(text))

    def show_problem(self, error: InputError | None) -> None:
        self.say(str(error or ""), "problem")

    def text(self) -> str:
        return self.label.text()

    def _act(self) -> None:
        if self._action:
            self._action()

    def _paint_mark(self) -> None:
        if self.text():
            self._mark.setPixmap(icon(*TONE_ICONS[self._tone]).pixmap(QSize(18, 18), self.devicePixelRatioF()))


class Fold(QWidget):
    """Advanced settings, folded away. Add to `body`."""

    def __init__(self, title: str, *parts: Part) -> None:
        super().__init__()
        self.toggle = button(title, icon="chevron-right", kind="link")
        self.toggle.setCheckable(True)
        self.toggle.toggled.connect(self._show)
        self.body = column(*parts, gap=PAD)
        self._content = boxed(self.body)
        self.setLayout(column(row(self.toggle, None), self._content))
        self._content.hide()

    def _show(self, unfolded: bool) -> None:
        set_icon(self.toggle, "chevron-down" if unfolded else "chevron-right", "accent")
        self._content.setVisible(unfolded)


class Page(QWidget):
    """A step: its title and purpose, controls in `header`, notices in `top`, and a scrolling `body`."""

    def __init__(self, title: str, purpose: str = "") -> None:
        super().__init__()
        self.setAccessibleName(title)
        self.purpose = Label(purpose, "muted")
        self.header = row(Label(title, "title", wrap=False), self.purpose, stretches=(0, 1))
        self.header.insertSpacing(1, GAP)
        self.top = column(self.header)
        self.top.setContentsMargins(MARGIN, PAD, MARGIN, 0)
        self.body = column(gap=PAD)
        self.body.setContentsMargins(MARGIN, 0, MARGIN, PAD)
        self.area = scrolling(boxed(self.body))
        self.beside = row(self.area, gap=0, stretches=(1,))  # for a column that stays put while the body scrolls
        self.content = boxed(self.beside)
        self.frame = column(self.top, self.content, gap=GAP + SMALL, stretches=(0, 1))
        self.setLayout(self.frame)

    def add_side_column(self, width_in_lines: int, *parts: Part) -> None:
        layout = column(*parts, None, gap=PAD)
        layout.setContentsMargins(MARGIN, 0, 2, PAD)
        side = scrolling(boxed(layout))
        side.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        side.setFixedWidth(width_in_lines * max(self.fontMetrics().height(), 15))
        self.beside.insertWidget(0, side)
        self.body.setContentsMargins(PAD - 2, 0, MARGIN, PAD)
