"""What differs on a Mac."""

from pathlib import Path

from PySide6.QtCore import QStandardPaths

from dpmed_gui.widgets import dialogs


def test_the_manual_gives_each_shortcut_for_a_mac():
    guide = (Path(__file__).parents[2] / "docs" / "guide.md").read_text(encoding="utf-8")
    rows = [line.split("|") for line in guide.splitlines() if "Ctrl+" in line]
    assert rows
    for _, keys, on_a_mac, *_ in rows:
        assert on_a_mac == keys.replace("Ctrl+Shift+", "⇧⌘").replace("Ctrl+", "⌘")


def test_the_first_file_dialog_opens_in_the_documents_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path.anchor)
    folders = {QStandardPaths.StandardLocation.DocumentsLocation: str(tmp_path)}
    monkeypatch.setattr(QStandardPaths, "writableLocation", folders.get)
    monkeypatch.setattr(dialogs, "_choose", lambda dialog: Path(dialog.directory().absolutePath()))
    assert dialogs.choose_to_open(None, "Open", dialogs.DATA_FILES) == tmp_path
    assert dialogs.choose_to_save(None, "Save", "project", {"dpmed": "Project"}) == tmp_path
