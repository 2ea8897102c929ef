"""Each format is read back, and its numbers are compared with the result's."""

from dataclasses import replace

import docx
import openpyxl
import pandas as pd
import pytest

from dpmed import InputError
from dpmed.analysis.run import Run
from dpmed.report import tables
from dpmed.report.contents import build_document
from dpmed.report.export import table_html, table_text
from dpmed.result import Result
from tests.report.readers import html_tables, numbers_in, pdf_pages, squeezed, text_of, word_tables
from tests.trials import analyze, plan, scored_trial, trial_t

REPORTS = ["docx", "pdf", "html", "xlsx"]
LIMITS = ["estimate", "lower", "upper"]


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "read"), [("docx", word_tables), ("html", html_tables)])
def test_word_and_html_hold_every_cell_of_every_table(binary, tmp_path, kind, read):
    binary.export(path := tmp_path / f"report.{kind}", chi=1.3)
    written, expected = read(path), build_document(binary.with_settings(chi=1.3)).tables
    for rows, table in zip(written, expected, strict=True):
        assert rows[0] == table.header
        for texts, row in zip(rows[1:], table.rows, strict=True):
            assert texts[0] == row.cells[0].text
            assert row.kind == "heading" or texts == [cell.text for cell in row.cells]
    shown = numbers_in(" ".join(written[0][3][1:3]))
    assert shown == pytest.approx(list(100 * binary.effects(chi=1.3).loc["nie", LIMITS]), abs=0.05)


@pytest.mark.slow
def test_word_has_styles_and_pictures_with_descriptions(numeric, tmp_path):
    numeric.export(path := tmp_path / "report.docx")
    file = docx.Document(path)
    assert {table.style.name for table in file.tables} == {"Report Table"}
    assert {"Title", "Heading 1", "Caption"} <= {paragraph.style.name for paragraph in file.paragraphs}
    described = [shape._inline.docPr.get("descr") for shape in file.inline_shapes]
    assert described == [figure.title for figure in build_document(numeric).figures]


@pytest.mark.slow
def test_the_pdf_holds_every_row_and_its_first_page_stands_alone(numeric, tmp_path):
    numeric.export(path := tmp_path / "report.pdf")
    pages = pdf_pages(path)
    everything = squeezed("".join(pages))
    for table in build_document(numeric).tables:
        assert [row for row in table.texts if squeezed("".join(row)) not in everything] == []
    assert all(part in pages[0] for part in ("Question.", "raised mean", "Table 1.", "Figure 1."))
    line = next(line for line in pages[0].splitlines() if line.startswith("Indirect effect"))
    assert numbers_in(line)[:3] == pytest.approx(list(numeric.effects().loc["nie", LIMITS]), abs=0.005)
    assert b"/Subtype/Image" not in path.read_bytes().replace(b" ", b"")


def test_excel_holds_unrounded_numbers_as_numbers(binary, tmp_path):
    binary.export(path := tmp_path / "report.xlsx")
    book = openpyxl.load_workbook(path)
    assert len(book.sheetnames) == 1 + len(build_document(binary).tables)
    row = next(row for row in book["1 Effects"].rows if row[0].value == "Indirect effect (NIE)")
    assert [cell.value for cell in row[1:4]] == pytest.approx(
        list(100 * binary.effects().loc["nie", LIMITS]), rel=1e-14
    )
    assert row[1].number_format == "#,##0.0"


def test_csv_has_the_names_and_numbers_of_the_api(several, tmp_path):
    several.export(path := tmp_path / "effects.csv", scale="risk_ratio")
    written = pd.read_csv(path).query("active == 2 and mediator == 'other' and subgroup == 'F'").set_index("effect")
    expected = several.fit("2", "other", "F").effects(scale="risk_ratio")
    pd.testing.assert_frame_equal(written[[*LIMITS, "mcse"]], expected[[*LIMITS, "mcse"]], rtol=1e-12)


def test_one_table_exports_as_csv_and_rtf_and_copies(binary, tmp_path):
    expected = list(binary.assumption5().loc["difference", LIMITS])
    binary.export(path := tmp_path / "table.csv", table="assumption5")
    assert list(pd.read_csv(path, index_col=0).loc["Difference"].iloc[:3]) == pytest.approx(expected, rel=1e-12)
    binary.export(path := tmp_path / "table.rtf", table="assumption5")
    table = tables.assumption5(binary)
    for text in (text_of(path), table_text(table)):
        line = next(line for line in text.splitlines() if line.startswith("Difference\t"))
        assert numbers_in(line) == pytest.approx(expected, abs=0.0005)
    (tmp_path / "copied.html").write_text(table_html(table), "utf-8")
    assert table.texts[2] in html_tables(tmp_path / "copied.html")[0]


def stopped():
    run = Run(plan(scored_trial(360), subgroup="sex", draws=50_000))
    next(step for step in run.steps() if step.draws >= 8)
    return Result.of(run.result())


@pytest.mark.slow
@pytest.mark.parametrize("kind", [*REPORTS, "csv"])
def test_a_result_that_is_not_final_says_so_whatever_the_sections(binary, tmp_path, kind):
    cases = {"Unfit to report": analyze(trial_t(), draws=20), "was stopped": stopped()}
    for said, result in (cases | {"Out of date": replace(binary, out_of_date=True)}).items():
        result.export(path := tmp_path / f"report.{kind}", **({} if kind == "csv" else {"sections": ["effects"]}))
        assert all(said in page for page in (pdf_pages(path) if kind == "pdf" else [text_of(path)]))


@pytest.mark.slow
def test_withheld_values_are_nowhere_in_the_report(apart):
    means = 100 * apart.fit().posterior.means.mean(axis=0)
    hidden = [means[1, 0], means[0, 1], means[1, 1] - means[1, 0], means[1, 0] - means[0, 0]]
    document = build_document(apart)
    shown = [n for table in document.tables for row in table.rows for cell in row.cells for n in cell.numbers]
    assert means[1, 1] - means[0, 0] == pytest.approx(shown[0])
    assert not [n for n in shown for value in hidden if n == pytest.approx(value, abs=1e-9)]
    assert "is withheld" in next(block.text for block in document.blocks() if block.kind == "answer")


def test_the_methods_are_true_to_the_run(binary, numeric):
    def methods(result):
        return " ".join(block.text for block in build_document(result, ["methods"]).blocks())

    published = methods(analyze(scored_trial(), preset="published", active_k_range=(3, 3), chains=2, draws=30, seed=7))
    for part in ("Poisson, as in", "fixed at 3 in the active arm", "2 chains with seed 7", "30 draws", "was not met"):
        assert part in published
    assert "Petrone S (1999)" in methods(binary)
    assert "Petrone" not in published + methods(numeric)
    assert "missing at random" in methods(numeric)
    assert "missing at random" not in methods(binary)


def test_sections_can_be_chosen_and_the_appendix_knows(binary):
    document = build_document(binary, ["guidelines", "effects"])
    assert [section.name for section in document.sections] == ["effects", "guidelines"]
    assert [table.number for table in document.tables] == list(range(1, 9))
    assert "Summary (left out); Effects" in [row[1] for row in document.tables[6].texts]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("report.txt", {}, "End the name in one of .docx"),
        ("report.pdf", {"sections": ["results"]}, "no section called “results”"),
        ("report.pdf", {"table": "effects"}, "A table cannot be written"),
        ("figure.png", {"figure": "pie"}, "no figure called “pie”"),
        ("report.pdf", {"delta": 1}, "δ is for a numeric outcome"),
        ("absent/effects.csv", {}, "could not be written"),
    ],
)
def test_a_wrong_choice_is_refused_and_writes_nothing(binary, tmp_path, name, options, message):
    with pytest.raises(InputError, match=message):
        binary.export(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_the_data_file_is_never_written_over(tmp_path):
    trial_t().to_csv(path := tmp_path / "trial.csv", index=False)
    with pytest.raises(InputError, match="source of the data"):
        analyze(path, draws=20).export(path)
    assert len(pd.read_csv(path)) == 200


@pytest.mark.slow
def test_progress_rises_and_cancelling_keeps_the_old_file(tmp_path):
    result, fractions, path = analyze(trial_t()), [], tmp_path / "report.html"
    result.export(path, progress=lambda fraction, _: fractions.append(fraction))
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1
    before = path.read_bytes()

    def cancel(fraction, _):
        if fraction > 0.7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        result.export(path, progress=cancel, chi=2)
    assert path.read_bytes() == before


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "frame",
    [scored_trial(12), trial_t(active_events=(0, 0)), scored_trial().assign(m=lambda frame: frame["arm"])],
    ids=["twelve rows", "an arm with no events", "the mediator is the arm"],
)
def test_small_or_odd_data_still_give_a_report(frame, tmp_path):
    analyze(frame, draws=20).export(path := tmp_path / "report.html", scale="odds_ratio")
    assert "Unfit to report" in text_of(path)
    assert "nan" not in text_of(path).split()
