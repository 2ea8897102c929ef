"""A Word document with real tables, styles and numbered captions."""

import io
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any
from xml.sax.saxutils import escape

import docx
from docx.enum.text import WD_TAB_ALIGNMENT
from docx.shared import Inches, Mm, Pt

from dpmed.report.document import Document, Paragraph, Section, Table
from dpmed.report.figures.model import Figure
from dpmed.report.writers.layout import PAPERS, TEXT_WIDTH, column_shares, fits_a_page, printable
from dpmed.report.writers.word_styles import STYLES, TABLE_STYLE, add_styles, element

WIDTH = round(TEXT_WIDTH * 1440)
LONGEST_PROPERTY = 255
FIELD_END = '<w:r><w:fldChar w:fldCharType="end"/></w:r>'
PARAGRAPH_STYLES = {
    "plain": "Normal",
    "whole": "Normal",
    "answer": "Answer",
    "warning": "Warning",
    "heading": "Heading 2",
    "bullet": "List Bullet",
    "reference": "Reference",
}


def _run(text: str, bold: bool = False) -> str:
    lines = (f'<w:t xml:space="preserve">{escape(line)}</w:t>' for line in printable(text).split("\n"))
    return f"<w:r>{'<w:rPr><w:b/></w:rPr>' * bold}{'<w:br/>'.join(lines)}</w:r>"


def _field_start(instruction: str) -> str:
    """In its long form, whose text every reader of the format finds."""
    begin, separate = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate"))
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}"


def _field(instruction: str, shown: object) -> str:
    return f"{_field_start(instruction)}{_run(str(shown))}{FIELD_END}"


class _Writer:
    """Writes XML itself, since python-docx takes a millisecond for each cell."""

    def __init__(self) -> None:
        self.file = docx.Document()
        add_styles(self.file.styles)
        self._ids = {name: self.file.styles[name].style_id for name in STYLES}
        self._end = self.file.element.body.sectPr
        self._after_notes = False

    def _xml(self, runs: str, style: str, extra: str = "") -> str:
        return f'<w:p><w:pPr><w:pStyle w:val="{self._ids[style]}"/>{extra}</w:pPr>{runs}</w:p>'

    def add(self, runs: str, style: str, extra: str = "") -> None:
        if self._after_notes and style in ("Normal", "List Bullet", "Answer", "Warning"):
            extra += '<w:spacing w:before="220"/>'
        self._end.addprevious(element(self._xml(runs, style, extra)))
        self._after_notes = False

    def paragraph(self, block: Paragraph) -> None:
        self.add(
            (_run(f"{block.lead} ", bold=True) if block.lead else "") + _run(block.text), PARAGRAPH_STYLES[block.kind]
        )

    def contents(self, sections: Sequence[Section]) -> None:
        """Word's own field, of links. Only Word can know the page numbers, which Update Field adds."""
        for at, section in enumerate(sections):
            link = f'<w:hyperlink w:anchor="{section.name}">{_run(section.title)}</w:hyperlink>'
            opening = _field_start(r'TOC \o "1-1" \h') * (at == 0)
            self.add(opening + link + FIELD_END * (at == len(sections) - 1), "toc 1")

    def _caption(self, block: Table | Figure, word: str, style: str) -> None:
        self.add(_run(f"{word} ") + _field(f"SEQ {word}", block.number) + _run(f". {block.title}"), style)

    def _notes(self, warnings: Sequence[str], notes: Sequence[str]) -> None:
        for warning in warnings:
            self.add(_run(warning), "Warning Note")
        self.add(_run(" ".join(notes)), "Note", "<w:keepLines/>")
        self._after_notes = True

    def table(self, table: Table) -> None:
        widths, whole = [round(WIDTH * share) for share in column_shares(table)], fits_a_page(table)
        styles = ["Table Number" if column.numeric else "Table Text" for column in table.columns]

        def row(texts: Sequence[str], kind: str, sticky: bool) -> str:
            shapes = [f'<w:tcW w:w="{width}" w:type="dxa"/>' for width in widths]
            if kind == "heading":
                shading = '<w:shd w:val="clear" w:color="auto" w:fill="F1F3F5"/>'
                shapes = [f'<w:tcW w:w="{sum(widths)}" w:type="dxa"/><w:gridSpan w:val="{len(widths)}"/>{shading}']
            keep = "<w:keepNext/>" * sticky
            cells = "".join(
                f"<w:tc><w:tcPr>{shape}</w:tcPr>{self._xml(_run(text, kind != 'plain'), style, keep)}</w:tc>"
                for shape, text, style in zip(shapes, texts, styles, strict=False)
            )
            return f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' * (kind == 'header')}</w:trPr>{cells}</w:tr>"

        rows = [row(table.header, "header", True)]
        rows += [
            row(texts, each.kind, whole or each.kind == "heading")
            for each, texts in zip(table.rows, table.texts, strict=True)
        ]
        grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
        self._caption(table, "Table", "Table Caption")
        if table.arms:
            self.add(_run(table.arms), "Table Arms")
        self._end.addprevious(
            element(
                f'<w:tbl><w:tblPr><w:tblStyle w:val="{TABLE_STYLE}"/><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
                '<w:tblLayout w:type="fixed"/><w:tblLook w:val="0020" w:firstRow="1"/></w:tblPr>'
                f"<w:tblGrid>{grid}</w:tblGrid>{''.join(rows)}</w:tbl>"
            )
        )
        self._notes(table.warnings, table.footnotes)

    def figure(self, figure: Figure, png: bytes) -> None:
        picture = self.file.add_paragraph(style="Picture").add_run().add_picture(io.BytesIO(png), Inches(TEXT_WIDTH))
        picture._inline.attrib.update({"distL": "0", "distR": "0"})  # or LibreOffice pushes it into the margin
        picture._inline.docPr.set("descr", printable(figure.title))
        self._after_notes = False
        self._caption(figure, "Figure", "Caption")
        self._notes(figure.warnings, [figure.note])

    def set_pages(self, document: Document) -> None:
        page: Any = self.file.sections[0]
        page.page_width, page.page_height = map(Mm, PAPERS[document.paper])
        page.left_margin = page.right_margin = (page.page_width - Inches(TEXT_WIDTH)) // 2
        page.top_margin = page.bottom_margin = Mm(20)
        page.header_distance = page.footer_distance = Mm(10)
        page.header.paragraphs[0].text = document.status
        self.file.styles["Footer"].paragraph_format.tab_stops.add_tab_stop(Pt(WIDTH / 20), WD_TAB_ALIGNMENT.RIGHT)
        footer = _run(document.footer) + "<w:r><w:tab/></w:r>" + _run("Page ") + _field("PAGE", 1)
        page.footer._element.replace(page.footer.paragraphs[0]._element, element(self._xml(footer, "Footer")))
        about = self.file.core_properties
        about.title, about.author = (printable(text)[:LONGEST_PROPERTY] for text in (document.title, document.authors))
        about.comments = ""
        about.created = about.modified = datetime.now(UTC)
        # Without this, Word opens the file in its compatibility mode for Word 2010.
        for mode in self.file.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']/@w:val"):
            mode.getparent().set(mode.attrname, "15")


def document_docx(document: Document, pngs: Mapping[Figure, bytes]) -> bytes:
    writer = _Writer()
    writer.set_pages(document)
    writer.add(_run(document.title), "Title")
    if document.authors:
        writer.add(_run(document.authors), "Authors")
    writer.add(_run(document.subtitle), "Subtitle")
    if document.has_contents:
        writer.contents(document.sections)
    for at, section in enumerate(document.sections):
        marked = (
            f'<w:bookmarkStart w:id="{at}" w:name="{section.name}"/>{_run(section.title)}<w:bookmarkEnd w:id="{at}"/>'
        )
        writer.add(marked, "Heading 1", "<w:pageBreakBefore/>" * section.new_page)
        for block in section.blocks:
            if isinstance(block, Table):
                writer.table(block)
            elif isinstance(block, Figure):
                writer.figure(block, pngs[block])
            else:
                writer.paragraph(block)
    stream = io.BytesIO()
    writer.file.save(stream)
    return stream.getvalue()
