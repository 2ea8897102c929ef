"""Names and labels that look like code stay text in every format."""

import subprocess
import sys
import zipfile

import lxml.etree
import lxml.html
import openpyxl
import pytest
from matplotlib.font_manager import fontManager

from dpmed.report import tables
from dpmed.report.export import table_html, table_text
from dpmed.report.writers.drawing import WIDE_SCRIPT_FONTS
from tests.report.readers import csv_rows, squeezed, text_of
from tests.trials import analyze, scored_trial

ARMS = ["<b>&", "=SUM(A1)"]
MEDIATOR, OUTCOME = "#x $y_1$", '{\\rtf "it\'s"'
LEVELS = ["café\nau lait", "*@a_b* `c`\x0b"]
JAPANESE = "年齢"
NAMES = [*ARMS, MEDIATOR, OUTCOME, LEVELS[0], "*@a_b* `c`", JAPANESE]

# A machine with no Japanese font draws boxes in pictures, and says so.
pytestmark = pytest.mark.filterwarnings("ignore:Glyph")


def has_japanese_font():
    return any(font.name in WIDE_SCRIPT_FONTS for font in fontManager.ttflist)


@pytest.fixture(scope="module")
def result():
    frame = scored_trial()
    frame["arm"], frame["sex"] = (
        frame["arm"].map(ARMS.__getitem__),
        frame["sex"].map(dict(zip("FM", LEVELS, strict=True))),
    )
    frame = frame.rename(columns={"m": MEDIATOR, "y": OUTCOME, "age": JAPANESE})
    roles = {"mediator": MEDIATOR, "outcome": OUTCOME, "covariates": [JAPANESE, "sex"], "subgroup": "sex"}
    return analyze(frame, control=ARMS[0], draws=50, **roles)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["docx", "pdf", "html", "xlsx"])
def test_names_are_intact_in_a_report(result, tmp_path, kind):
    result.export(path := tmp_path / f"report.{kind}")
    text = squeezed(text_of(path))
    # A PDF holds Japanese only if the machine has a font for it.
    needed = [name for name in NAMES if (name, kind) != (JAPANESE, "pdf") or has_japanese_font()]
    assert [name for name in needed if squeezed(name) not in text] == []


@pytest.mark.parametrize("kind", ["rtf", "csv", "xlsx"])
def test_names_are_intact_in_a_table(result, tmp_path, kind):
    result.export(path := tmp_path / f"table.{kind}", table="baseline")
    assert [name for name in NAMES if name not in text_of(path)] == []


def test_no_cell_is_a_formula(result, tmp_path):
    result.export(path := tmp_path / "report.xlsx")
    cells = [cell for sheet in openpyxl.load_workbook(path) for row in sheet.rows for cell in row]
    assert {cell.data_type for cell in cells if cell.value == ARMS[1]} == {"s"}
    result.export(tmp_path / "effects.csv")
    result.export(tmp_path / "means.csv", table="means")
    fields = [field for name in ("effects", "means") for row in csv_rows(tmp_path / f"{name}.csv") for field in row]
    fields += table_text(tables.means(result)).replace("\n", "\t").split("\t")
    assert f"'{ARMS[1]}" in fields
    assert not [field for field in fields if field.startswith(("=", "@"))]


def test_markup_is_shown_and_not_obeyed(result, tmp_path):
    assert not lxml.html.fromstring(table_html(tables.means(result))).xpath("//b")
    result.export(path := tmp_path / "figure.svg", figure="outcome_curve")
    texts = [element.text for element in lxml.etree.parse(path).iter("{*}text")]
    assert {*ARMS, MEDIATOR} <= set(texts)


@pytest.mark.slow
def test_the_bundle_repeats_the_run_with_no_name_in_its_scripts(result, tmp_path):
    result.export(path := tmp_path / "bundle.zip")
    zipfile.ZipFile(path).extractall(tmp_path)
    scripts = (tmp_path / "repeat.py").read_text() + (tmp_path / "check.R").read_text()
    assert not [name for name in NAMES if name in scripts]
    run = subprocess.run([sys.executable, tmp_path / "repeat.py"], capture_output=True, text=True)
    assert run.stdout.endswith("The effects are identical.\n"), run.stderr
