"""Each format read back, by libraries other than those that wrote it where there is a choice."""

import csv
import re
import struct

import docx
import lxml.html
import openpyxl
import pypdf

from dpmed.report.document import Paragraph, Table


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream))


def word_tables(path):
    return [[[cell.text for cell in row.cells] for row in table.rows] for table in docx.Document(path).tables]


def html_tables(path):
    page = lxml.html.parse(path)
    return [[[cell.text_content() for cell in row] for row in table.iter("tr")] for table in page.iter("table")]


def pdf_pages(path):
    return [page.extract_text() for page in pypdf.PdfReader(path).pages]


def _rtf_text(source):
    def decoded(match):
        if units := re.findall(r"\\u(-?\d+)\?", match["units"] or ""):
            return struct.pack(f"<{len(units)}h", *map(int, units)).decode("utf-16-le")
        return match["mark"] or {"line": "\n", "cell": "\t", "row": "\n", "par": "\n"}.get(match["word"], "")

    tokens = r"\\(?P<mark>[\\{}])|(?P<units>(?:\\u-?\d+\?)+)|\\(?P<word>[a-z]+)-?\d* ?|[{}\n]"
    return re.sub(tokens, decoded, source)


def text_of(path):
    """All that a reader of the file would see."""
    match path.suffix:
        case ".docx":
            paragraphs = [paragraph.text for paragraph in docx.Document(path).paragraphs]
            return "\n".join([*paragraphs, *("\t".join(row) for table in word_tables(path) for row in table)])
        case ".html":
            return "\t".join(lxml.html.parse(path).getroot().body.itertext())
        case ".pdf":
            return "\n".join(pdf_pages(path))
        case ".xlsx":
            rows = (row for sheet in openpyxl.load_workbook(path) for row in sheet.values)
            return "\n".join("\t".join(str(cell) for cell in row if cell is not None) for row in rows)
        case ".rtf":
            return _rtf_text(path.read_text("ascii"))
        case ".csv":
            return "\n".join(map("\t".join, csv_rows(path)))


def numbers_in(text):
    return [float(number.replace("−", "-")) for number in re.findall(r"−?\d+\.\d+", text)]


def squeezed(text):
    """Without white space, which a page breaks where it likes."""
    return "".join(text.split())


def texts(document):
    """Everything that a reader meets, in order, but for what is drawn inside a figure's panels."""
    for block in document.blocks():
        if isinstance(block, Paragraph):
            yield block.text
        elif isinstance(block, Table):
            yield from (block.title, *block.header, *(text for row in block.texts for text in row), *block.footnotes)
        else:
            yield from (block.title, *(axis.label for panel in block.panels for axis in (panel.x, panel.y)), block.note)
