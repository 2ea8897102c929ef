"""What the window remembers between launches, and where."""

import os
from pathlib import Path

import platformdirs
from PySide6.QtCore import QLocale, QSettings

MOST_RECENT = 8
LETTER_COUNTRIES = {
    "BZ",
    "CA",
    "CL",
    "CO",
    "CR",
    "GT",
    "MX",
    "NI",
    "PA",
    "PH",
    "PR",
    "SV",
    "US",
    "VE",
}  # by Unicode's CLDR


def state_folder() -> Path:
    """Holds the preferences, the autosaves and the error log. DPMED_STATE moves it."""
    return Path(os.environ.get("DPMED_STATE") or platformdirs.user_state_path("dpmed", appauthor=False))


def preferences() -> QSettings:
    return QSettings(str(state_folder() / "preferences.ini"), QSettings.Format.IniFormat)


def usual_paper() -> str:
    return "letter" if QLocale.territoryToCode(QLocale().territory()) in LETTER_COUNTRIES else "a4"


def recent_files() -> list[Path]:
    return [Path(line) for line in str(preferences().value("recent", "")).splitlines()]


def remember_file(path: Path) -> None:
    paths = list(dict.fromkeys([path.resolve(), *recent_files()]))[:MOST_RECENT]
    preferences().setValue("recent", "\n".join(map(str, paths)))
