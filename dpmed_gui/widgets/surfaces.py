"""What holds other widgets: cards, notices, folds and pages."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QFrame,
    QLabel,
    QScrollArea,
    QSizePolicy,
    QWidget,
)

from dpmed.errors import InputError
from dpmed_gui.widgets.basics import Label, button, restyle, show_if, tool_button
from dpmed_gui.widgets.layouts import Part, boxed, column, row, scrolling
from dpmed_gui.widgets.theme import GAP, MARGIN, PAD, SMALL, icon, set_icon, theme

TONE_ICONS = {
    "info": ("information-outline", "accent"),
    "good": ("check-circle", "good"),
    "warning": ("alert", "warning"),
    "problem": ("alert-octagon", "problem"),
}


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
        self.help_button = tool_button(f"Open the manual at {title} (F1)", "help-circle-outline")
        self.header = row(Label(title, "title", wrap=False), self.help_button, self.purpose, stretches=(0, 0, 1))
        self.top = column(self.header)
        self.top.setContentsMargins(MARGIN, PAD, MARGIN, 0)
        self.body = column(gap=PAD)
        self.body.setContentsMargins(MARGIN, 0, MARGIN, PAD)
        self.area = scrolling(boxed(self.body))
        self.beside = row(self.area, gap=0, stretches=(1,))  # for a column that stays put while the body scrolls
        self.content = boxed(self.beside)
        self.frame = column(self.top, self.content, gap=GAP + SMALL, stretches=(0, 1))
        self.setLayout(self.frame)

    def _side_column(self, width_in_lines: int, parts: tuple[Part, ...], left: int, right: int) -> QScrollArea:
        layout = column(*parts, None, gap=PAD)
        layout.setContentsMargins(left, 0, right, PAD)
        side = scrolling(boxed(layout))
        side.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        side.setFixedWidth(width_in_lines * max(self.fontMetrics().height(), 15))
        return side

    def add_side_column(self, width_in_lines: int, *parts: Part) -> None:
        self.beside.insertWidget(0, self._side_column(width_in_lines, parts, MARGIN, 2))
        self.body.setContentsMargins(PAD - 2, 0, MARGIN, PAD)

    def add_drawer(self, opener: QAbstractButton, width_in_lines: int, *parts: Part) -> None:
        """A column on the right, which is on show while `opener` is down."""
        self.beside.addWidget(drawer := self._side_column(width_in_lines, parts, 2, MARGIN))
        drawer.hide()
        opener.setCheckable(True)
        opener.toggled.connect(drawer.setVisible)

    def add_passing_notice(self, notice: Notice) -> None:
        """Over the foot of the body, so that nothing moves when it comes and goes."""
        notice.line.addWidget(tool_button("Dismiss", "close", notice.hide))
        notice.setProperty("floating", True)
        self.area.setLayout(column(None, row(None, notice, None, stretches=(1, 2, 1)), margin=MARGIN))

    def scroll_to_top(self) -> None:
        for area in self.findChildren(QScrollArea):
            area.verticalScrollBar().setValue(0)
