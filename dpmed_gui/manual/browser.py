"""Showing one of the manual's pages, with its pictures and the hits of a search."""

from dataclasses import asdict
from string import Template

from PySide6.QtCore import QPoint, QRegularExpression, Qt, QTimer, QUrl, Signal
from PySide6.QtGui import QColor, QDesktopServices, QFontDatabase, QImage, QTextCursor, QTextDocument
from PySide6.QtWidgets import QTextBrowser, QTextEdit

from dpmed_gui.manual.pages import folder, pattern_of, read_manual
from dpmed_gui.widgets.theme import MARGIN, theme

PICTURE_WIDTH = 900
LONG_PAGE, LAYOUT_MS = 20_000, 120  # characters of HTML, and the time that so many are given
MOST_HITS = 400  # of each term on a page, since a single letter would have thousands
HIT_COLOURS = "#1b2430", "#ffe27a"  # the text and its ground, in either theme
STYLE = Template("""
    h1, h2, h3 { font-weight: 600; margin-top: 22px; margin-bottom: 6px; }
    h1 { margin-top: 0; }
    p, li { line-height: 125%; }
    p { margin-top: 8px; margin-bottom: 8px; }
    p.art { line-height: 100%; }
    img { max-width: 100%; }
    a { color: $accent; }
    code, pre { font-family: "$fixed"; font-size: ${points}pt; }
    pre { white-space: pre-wrap; margin: 0; }
    table { border-collapse: collapse; border-color: $border; border-style: solid; margin: 8px 0; }
    th { background-color: $window; font-weight: 600; text-align: left; }
    td.code { background-color: $window; padding: 10px; }
""")


def _word_starting(term: str) -> QRegularExpression:
    options = QRegularExpression.PatternOption
    return QRegularExpression(pattern_of(term), options.CaseInsensitiveOption | options.UseUnicodePropertiesOption)


class Browser(QTextBrowser):
    arrived = Signal(QUrl)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("The manual's page")
        self.setFrameShape(self.Shape.NoFrame)
        self.setOpenLinks(False)
        self.document().setDocumentMargin(MARGIN)
        font = self.font()
        font.setPointSizeF(1.1 * font.pointSizeF())
        self.setFont(font)
        self._terms: list[str] = []
        self._wanted = QUrl(), False
        self._laying_out = QTimer(self, singleShot=True, interval=LAYOUT_MS)
        self._laying_out.timeout.connect(self._arrive)
        self.sourceChanged.connect(self.arrived)
        self.anchorClicked.connect(self._follow)
        self.sourceChanged.connect(self._mark_hits)
        theme.changed.connect(self._restyle)
        self._restyle()

    def _restyle(self) -> None:
        fixed = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
        points = round(0.85 * self.font().pointSizeF())
        self.document().setDefaultStyleSheet(STYLE.substitute(asdict(theme.colours), fixed=fixed, points=points))
        if page := read_manual().get(self.source().fileName()):
            position = self.verticalScrollBar().value()
            self.document().setHtml(page.html)
            self.verticalScrollBar().setValue(position)
            self._mark_hits()

    def go(self, address: str, to_hit: bool = False) -> None:
        """Such as "guide.md#keys". A long page is left to lay itself out bit by bit before it is scrolled."""
        page = address.partition("#")[0]
        is_slow = page != self.source().fileName() and len(read_manual()[page].html) > LONG_PAGE
        self.viewport().setUpdatesEnabled(not is_slow)
        self.setSource(QUrl(page if is_slow else address), QTextDocument.ResourceType.HtmlResource)
        self._wanted = QUrl(address), to_hit
        if is_slow:
            self._laying_out.start()
        else:
            self._arrive()

    def _arrive(self) -> None:
        self._laying_out.stop()
        self.viewport().setUpdatesEnabled(True)
        place, to_hit = self._wanted
        if place.fileName() == self.source().fileName():
            self.scrollToAnchor(place.fragment())
            self.arrived.emit(place)
            if to_hit:
                self._reveal_hit()

    def _follow(self, link: QUrl) -> None:
        """What is not a page, such as the sample report or a web site, is handed to the system."""
        name = link.path() or self.source().fileName()
        if not link.isRelative():
            QDesktopServices.openUrl(link)
        elif name in read_manual():
            self.go(f"{name}#{link.fragment()}")
        else:
            QDesktopServices.openUrl(QUrl.fromLocalFile(folder() / name))

    def loadResource(self, kind: int, name: QUrl | str) -> str | QImage:
        """Only ever from the manual's folder."""
        path = QUrl(name).path()
        if page := read_manual().get(path):
            return page.html
        picture, ratio = QImage(folder() / "images" / QUrl(name).fileName()), self.devicePixelRatioF()
        if picture.width() > (width := min(PICTURE_WIDTH, self.width() - 3 * MARGIN)):  # Qt would scale it roughly
            picture = picture.scaledToWidth(round(width * ratio), Qt.TransformationMode.SmoothTransformation)
            picture.setDevicePixelRatio(ratio)
        return picture

    def highlight(self, terms: list[str]) -> None:
        """On this page and on those that follow."""
        self._terms = terms
        self._mark_hits()

    def _mark_hits(self) -> None:
        marks = []
        for term in self._terms:
            hit = QTextCursor()
            for _ in range(MOST_HITS):
                if (hit := self.document().find(_word_starting(term), hit)).isNull():
                    break
                marks.append(mark := QTextEdit.ExtraSelection())
                mark.cursor = hit
                mark.format.setForeground(QColor(HIT_COLOURS[0]))
                mark.format.setBackground(QColor(HIT_COLOURS[1]))
        self.setExtraSelections(marks)

    def _reveal_hit(self) -> None:
        """The first from the top of the view, which in a long section may lie below it."""
        top = self.cursorForPosition(QPoint(0, 0))
        hits = [hit for term in self._terms if not (hit := self.document().find(_word_starting(term), top)).isNull()]
        if hits and (place := min(self.cursorRect(hit).bottom() for hit in hits)) > self.viewport().height():
            bar = self.verticalScrollBar()
            bar.setValue(bar.value() + place - self.viewport().height() // 3)
