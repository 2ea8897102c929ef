"""The manual in the window."""

import re
from pathlib import Path

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QTextDocument

from dpmed_gui.manual.pages import SHORT_TITLES, folder, read_manual, search
from dpmed_gui.shell.steps import STEPS
from dpmed_gui.widgets.theme import DARK, theme

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def manual(window, settle):
    window.menus.actions["Manual"].trigger()
    settle()
    return window.manual.window


def test_every_page_is_in_the_contents_and_every_link_between_them_has_its_anchor():
    pages = read_manual()
    assert set(pages) == {path.name for path in DOCS.glob("*.md")} <= set(SHORT_TITLES)
    for name, page in pages.items():
        assert "&lt;!--" not in page.html
        for target, anchor in re.findall(r'href="([\w.]*)#([^"]+)"', page.html):
            assert f'id="{anchor}"' in pages[target or name].html


def test_each_step_opens_it_at_its_own_section(example, user, settle):
    for step in STEPS:
        user.click(user.go(example, step).help_button)
        settle()
        manual = example.manual.window
        assert manual.isVisible()
        assert manual.contents.currentItem().text(0).endswith(step)
        assert manual.browser.cursorForPosition(manual.browser.rect().topLeft()).block().text().endswith(step)


def test_links_and_history(manual, user, monkeypatch):
    browser, handed_on = manual.browser, []
    monkeypatch.setattr(QDesktopServices, "openUrl", handed_on.append)
    assert not manual.back.isEnabled()
    browser.anchorClicked.emit(QUrl("data.md#formats"))
    browser.anchorClicked.emit(QUrl("#limits"))
    assert (browser.source().toString(), manual.contents.currentItem().text(0)) == ("data.md#limits", "Limits")
    user.click(manual.back)
    user.click(manual.back)
    assert browser.toPlainText().startswith("From a file to a report")
    user.click(manual.forward)
    assert browser.source().toString() == "data.md#formats"
    browser.anchorClicked.emit(QUrl("sample-report.pdf"))
    assert [Path(each.toLocalFile()) for each in handed_on] == [folder() / "sample-report.pdf"]
    assert (folder() / "sample-report.pdf").read_bytes() == (DOCS / "sample-report.pdf").read_bytes()


def test_a_long_page_reaches_its_section(manual, qtbot):
    section = [each for each in read_manual()["validation.md"].sections if each.level == 2][-2]
    manual.browser.go(section.address)
    qtbot.waitUntil(lambda: manual.contents.currentItem().text(0) == section.title)
    assert manual.browser.verticalScrollBar().value() > manual.browser.height()


def test_pictures_come_only_from_its_own_folder(manual, tmp_path):
    picture = manual.browser.loadResource(QTextDocument.ResourceType.ImageResource, QUrl("images/effects.png"))
    assert picture.save(str(elsewhere := tmp_path / "elsewhere.png"))
    assert manual.browser.loadResource(QTextDocument.ResourceType.ImageResource, QUrl.fromLocalFile(elsewhere)).isNull()


def test_a_search_covers_all_pages_and_marks_its_hits_in_either_theme(manual, user, qtbot):
    user.write(manual.query, "KAPLAN")
    assert len({section.page for section in search("kaplan")}) > 1
    assert manual.results.count() == len(search("kaplan"))
    qtbot.keyClick(manual.query, Qt.Key.Key_Return)
    assert manual.browser.source().fileName() == search("kaplan")[1].page
    theme.apply("dark")
    assert DARK.accent in manual.browser.toHtml()
    assert {mark.cursor.selectedText().lower() for mark in manual.browser.extraSelections()} == {"kaplan"}
    user.write(manual.query, '"meier kaplan"')
    assert (manual.results.count(), manual.count.text()) == (0, "No section has all of those words.")
