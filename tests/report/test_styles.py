"""The brief and the full report, as an investigator would read them."""

import re
from collections import Counter

import docx
import numpy as np
import pytest
from pypdf import PdfReader
from scipy import stats

from dpmed import InputError
from dpmed.report import missing_sentences, tables
from dpmed.report.contents import build_document
from dpmed.report.contents.brief import methods_paragraph
from dpmed.report.contents.placing import QUALIFIERS
from dpmed.report.document import Paragraph
from dpmed.report.tables.grid import round_value
from tests.report.readers import squeezed, texts
from tests.trials import analyze, scored_trial

DESIGNS = ["binary", "numeric", "timed", "competing", "counted", "graded"]


@pytest.fixture(scope="module")
def dropouts():
    """Half of the active arm's outcomes are missing, and a fifth of the control's."""
    frame = scored_trial(400)
    frame.loc[(frame.index % 4 == 1) | (frame.index % 10 == 0), "y"] = np.nan
    return analyze(frame, covariates="age", better="higher")


@pytest.mark.slow
@pytest.mark.parametrize("design", [*DESIGNS, "dropouts"])
def test_a_brief_report_has_its_five_parts_and_no_greek(request, design):
    result = request.getfixturevalue(design)
    document = build_document(result, style="brief")
    assert ([each.name for each in document.tables], len(document.figures)) == (["headline"], 2)
    assert document.sections[1].blocks[0].text == methods_paragraph(result)
    assert 190 < len(methods_paragraph(result).split()) < 300
    assert not re.search(r"[χδερθ]|Pr\(", " ".join(texts(document)))


@pytest.mark.slow
def test_the_longest_brief_report_takes_four_pages_of_letter(tmp_path):
    rng, frame = np.random.default_rng(0), scored_trial(300)
    mediators = {f"m{number}": frame.m + rng.normal(0, 4, len(frame)) for number in range(10)}
    frame = frame.assign(**mediators, amount=frame.amount.mask(frame.index % 7 == 0))
    labels = {name: f"Change in the symptom score at week {name[1:]}" for name in mediators}
    roles = {"mediator": list(mediators), "outcome": "amount", "covariates": ["age", "sex"], "paths": "ordered"}
    analyze(frame, **roles, labels=labels, paper="letter", draws=50).export(tmp_path / "r.pdf", style="brief")
    pages = PdfReader(tmp_path / "r.pdf").pages
    assert len(pages) <= 4
    assert [round(side) for side in pages[0].mediabox[2:]] == [612, 792]


@pytest.mark.slow
@pytest.mark.parametrize("style", ["brief", "full"])
def test_page_one_tells_of_the_missing_outcomes(dropouts, tmp_path, style):
    dropouts.export(tmp_path / "r.pdf", style=style)
    page = squeezed(PdfReader(tmp_path / "r.pdf").pages[0].extract_text())
    for said in ("100 of 200 (50%) in Active", "40 of 200 (20%) in Control", "(missing at random)", "hidden cause"):
        assert squeezed(said) in page
    assert squeezed(missing_sentences.overturned_by_missing(dropouts.fit())) in page


def test_the_shift_that_is_said_to_overturn_the_total_does(dropouts):
    said = missing_sentences.overturned_by_missing(dropouts.fit())
    arm, ratio = re.search(r"total effect's interval would include zero if .*? in (\w+) had ([\d.]+)", said).groups()
    shifts = [np.log(float(ratio)) * np.array([arm == "Control", arm == "Active"]) * share for share in (0.9, 1.1)]
    assert [dropouts.effects(missing_shift=tuple(each)).at["total", "lower"] > 0 for each in shifts] == [True, False]


def test_events_are_counted_among_those_with_an_outcome(dropouts):
    rows = tables.flow(dropouts).texts
    assert rows[-3:-1] == [["Analysed", "200", "200"], ["Of those, with an outcome", "160", "100"]]


@pytest.mark.parametrize(
    ("missing", "said"), [("complete_cases", "Only people with no missing value"), ("no_event", "counted as no event")]
)
def test_another_choice_about_the_missing_still_counts_them(dropouts, missing, said):
    result = analyze(dropouts.plan.table.frame, missing=missing, draws=20)
    told = missing_sentences.missing_outcomes(result)
    assert ("100 of 200 (50%)" in told, said in told) == (True, True)
    assert "was not tested" in missing_sentences.overturned_by_missing(result.fit())


@pytest.mark.slow
@pytest.mark.parametrize("design", [*DESIGNS, "dropouts"])
def test_a_full_report_says_nothing_twice_and_no_symbol_before_its_meaning(request, design):
    document = build_document(request.getfixturevalue(design))
    prose = [block.text for block in document.blocks() if isinstance(block, Paragraph) and not block.lead]
    prose += [note for table in document.tables for note in table.footnotes] + [each.note for each in document.figures]
    sentences = Counter(each for text in prose for each in re.split(r"(?<=\.) ", text) if len(each.split()) > 5)
    assert [each for each, times in sentences.items() if times > 1 and not each.startswith(QUALIFIERS)] == []
    whole = " ".join(texts(document))
    assert [each for each in (*document.tables, *document.figures) if "N = " in getattr(each, "note", each.arms)] == []
    meanings = {"χ": "ratio", "δ": "shift", "ε": "amount", "ρ": "correlation", "θ": "correlation"}
    for symbol, meaning in meanings.items():
        assert symbol not in whole or meaning in whole.partition(symbol)[0][-20:], symbol


def test_a_full_stop_in_a_name_cuts_no_sentence(binary):
    worded = binary.with_settings(arm_labels={1: "St. John's Wort"}, labels={"m": "Visits. All kinds"})
    whole = " ".join(texts(build_document(worded)))
    assert whole.count("St.") == whole.count("St. John's Wort") == whole.count("John's Wort")
    assert whole.count("Visits.") == whole.count("All kinds")


def test_the_grid_is_round_and_holds_the_values_in_use(binary):
    assert list(map(round_value, (0.163, -68.3, 170.8, 0.031, 8))) == [0.2, -50, 200, 0.02, 10]
    table = tables.sensitivity(binary.with_settings(chi=1.7, epsilon=2.5, rho=0.45), effects=["nie"])
    assert table.header[1:5] == ["ρ = 0", "ρ = 0.3", "ρ = 0.45*", "ρ = 0.7"]
    first = [row[0].rpartition("= ")[2] for row in table.texts]
    assert first[:9] == ["1", "0.5", "0.75", "0.9", "1", "1.15", "1.3", "1.7*", "2"]
    in_use = table.rows[first.index("1.7*", first.index("2.5*"))].cells[3]
    assert in_use.value == pytest.approx(100 * binary.effects(chi=1.7, epsilon=2.5, rho=0.45).at["nie", "estimate"])


@pytest.mark.slow
def test_word_has_a_linked_contents_list_the_authors_and_the_paper(binary, tmp_path):
    binary.export(tmp_path / "r.docx", title="Why <it> works", authors=["A", "B"], paper="letter")
    written = docx.Document(tmp_path / "r.docx")
    assert [each.text for each in written.paragraphs[:2]] == ["Why <it> works", "A and B"]
    listed, titles = ([p.text for p in written.paragraphs if p.style.name == name] for name in ("toc 1", "Heading 1"))
    assert listed == titles
    assert written.element.xpath("//w:hyperlink/@w:anchor") == written.element.xpath("//w:bookmarkStart/@w:name")
    assert round(written.sections[0].page_width.inches, 2) == 8.5


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("r.pdf", {"style": "short"}),
        ("r.pdf", {"style": "brief", "sections": "effects"}),
        ("r.zip", {"style": "brief"}),
    ],
)
def test_a_style_that_does_not_apply_is_refused(binary, tmp_path, name, options):
    with pytest.raises(InputError) as refused:
        binary.export(tmp_path / name, **options)
    assert refused.value.field == "style"


def test_the_observed_values_are_those_of_the_data(dropouts, counted, timed):
    def active(result):
        frame, row = result.plan.table.frame, tables.headline(result).rows[1]
        return frame[frame.arm == 1], row.cells[0].text, row.cells[1].value

    own, label, value = active(dropouts)
    assert (label, value) == (f"Active ({own.y.sum():.0f} of 100)", pytest.approx(100 * own.y.mean()))
    own, label, value = active(counted)
    assert value == pytest.approx(own.attacks.sum() / own.years.sum())
    own, label, value = active(timed)
    curve = stats.ecdf(stats.CensoredData.right_censored(own.days, own.died == 0)).cdf
    assert value == pytest.approx(100 * curve.evaluate(timed.family.horizon))
    assert f"{own.died[own.days <= timed.family.horizon].sum():.0f} events" in label


def test_page_one_counts_those_who_left_before_the_mediator(timed):
    early = timed.flow().loc[["left_before_mediator", "events_before_mediator"]]
    said = missing_sentences.before_the_mediator(timed)
    assert f"known, {early.iloc[0]['active']} of 200" in said
    assert f"({early.iloc[1]['active']} and {early.iloc[1]['control']}) count towards the direct effect" in said


def test_page_one_names_the_population():
    frame = scored_trial().assign(USUBJID=lambda t: t.index, PPROTFL=lambda t: np.where(t.index % 10, "Y", "N"))
    result = analyze(frame, build={"population": [{"column": "PPROTFL", "values": "Y"}]}, draws=20)
    assert "PPROTFL is “Y”: 216 of 240" in missing_sentences.randomised(result)
