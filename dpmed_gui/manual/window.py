"""The manual's own window: the contents or a search's results, beside a page."""

from PySide6.QtCore import QSize, Qt, QTimer, QUrl
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QTreeWidget, QTreeWidgetItem, QWidget

from dpmed.wording import counted
from dpmed_gui.manual.browser import Browser
from dpmed_gui.manual.pages import Section, read_manual, search, terms_of
from dpmed_gui.widgets.basics import Label, tool_button
from dpmed_gui.widgets.layouts import boxed, column, row
from dpmed_gui.widgets.theme import GAP, SMALL

USUAL_SIZE = QSize(1140, 780)
SIDE_WIDTH = 310
TYPING_MS = 200
MOST_RESULTS = 25
ADDRESS = Qt.ItemDataRole.UserRole
Keys = QKeySequence.StandardKey


class ManualWindow(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("dpmed manual")
        self.resize(USUAL_SIZE.boundedTo(parent.screen().availableSize()))
        self.browser, self.query, self.count = Browser(), QLineEdit(clearButtonEnabled=True), Label(kind="hint")
        self.query.setPlaceholderText("Search the manual")
        self.query.setAccessibleName("Search the manual")
        self.back = tool_button("Back", "arrow-left", self.browser.backward)
        self.forward = tool_button("Forward", "arrow-right", self.browser.forward)
        self.contents, self.results = QTreeWidget(), QListWidget()
        self.contents.setHeaderHidden(True)
        self.contents.setAccessibleName("Contents")
        self.results.setAccessibleName("Search results")
        self.results.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.results.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._entries: dict[str, QTreeWidgetItem] = {}
        self._found: list[Section] = []
        self._list_contents()
        bar = row(self.back, self.forward, self.query, gap=SMALL)
        side = boxed(column(bar, self.count, self.contents, self.results, margin=GAP))
        side.setFixedWidth(SIDE_WIDTH)
        self.setLayout(row(side, self.browser, gap=0))

        self._typing = QTimer(self, singleShot=True, interval=TYPING_MS)
        self._typing.timeout.connect(self._search)
        self.query.textChanged.connect(lambda: self._typing.start())
        self.query.returnPressed.connect(self._next_result)
        self.results.currentRowChanged.connect(self._show_result)
        for signal in (self.contents.currentItemChanged, self.contents.itemClicked):
            signal.connect(lambda item, _: self.browser.go(item.data(0, ADDRESS)))
        self.browser.arrived.connect(self._show_place)
        self.browser.historyChanged.connect(self._show_history)
        for keys, slot in (
            (Keys.Find, self._start_search),
            (Keys.FindNext, self._next_result),
            (Keys.Back, self.browser.backward),
            (Keys.Forward, self.browser.forward),
            (Keys.Close, self.close),
        ):
            QShortcut(keys, self).activated.connect(slot)
        self._search()

    def _list_contents(self) -> None:
        for page in read_manual().values():
            first, *others = page.sections
            top = self._entries[first.address] = QTreeWidgetItem(self.contents, [page.title])
            for section in others:
                if section.level == 2:
                    self._entries[section.address] = QTreeWidgetItem(top, [section.title])
        for address, entry in self._entries.items():
            entry.setData(0, ADDRESS, address)
            entry.setToolTip(0, entry.text(0))

    def open_at(self, page: str, heading: str = "") -> None:
        """`heading` is without any number before it."""
        sections = read_manual()[page].sections
        named = (each for each in sections if each.title.lstrip("0123456789. ") == heading)
        self.query.clear()
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()
        self.browser.go(next(named, sections[0]).address)
        self.browser.setFocus()

    def _show_place(self, source: QUrl) -> None:
        page = read_manual()[source.fileName()]
        entry = self._entries.get(f"{source.fileName()}#{source.fragment()}") or self._entries[page.sections[0].address]
        self.contents.blockSignals(True)
        self.contents.setCurrentItem(entry)
        entry.setExpanded(True)
        self.contents.blockSignals(False)

    def _show_history(self) -> None:
        self.back.setEnabled(self.browser.isBackwardAvailable())
        self.forward.setEnabled(self.browser.isForwardAvailable())

    def _start_search(self) -> None:
        self.query.setFocus()
        self.query.selectAll()

    def _search(self) -> None:
        self._typing.stop()
        terms, found = terms_of(self.query.text()), search(self.query.text())
        self.results.clear()
        self._found = found[:MOST_RESULTS]
        for section in self._found:
            self._list_result(section, terms)
        cut = f" The first {MOST_RESULTS} are listed." * (len(found) > MOST_RESULTS)
        said = f"Found in {counted(len(found), 'section')}.{cut}" if found else "No section has all of those words."
        self.count.say(said if terms else "")
        self.contents.setVisible(not terms)
        self.results.setVisible(bool(terms))
        self.browser.highlight(terms)

    def _list_result(self, section: Section, terms: list[str]) -> None:
        place = read_manual()[section.page].title + f" › {section.title}" * (section.level > 1)
        shown = boxed(column(Label(place, "strong"), Label(section.excerpt(terms), "hint"), gap=0, margin=SMALL))
        shown.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.results.setItemWidget(entry := QListWidgetItem(self.results), shown)
        entry.setData(Qt.ItemDataRole.AccessibleTextRole, place)
        entry.setSizeHint(QSize(0, shown.heightForWidth(SIDE_WIDTH - 5 * GAP) + GAP))

    def _next_result(self) -> None:
        if self._typing.isActive():
            self._search()
        if self._found:
            self.results.setCurrentRow((self.results.currentRow() + 1) % len(self._found))

    def _show_result(self, place: int) -> None:
        if place >= 0:
            self.browser.go(self._found[place].address, to_hit=True)
