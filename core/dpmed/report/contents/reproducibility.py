"""The record that is needed to repeat a run."""

from collections.abc import Iterator

from dpmed.analysis.fitted import Fitted
from dpmed.report.document import Block, Paragraph
from dpmed.report.tables.cells import row_of, table_of, words
from dpmed.wording import counted

REPEATABLE = (
    "With the same data, software and kind of processor they give the same numbers, and otherwise numbers within "
    "Monte Carlo error."
)
STOPPED = "Sampling was stopped, so running it to the end gives other numbers."


def reproducibility(result: Fitted) -> Iterator[Block]:
    rows = {
        "Data": f"{result.plan.table.name}, {counted(len(result.plan.table.frame), 'row')}",
        "Data checksum (SHA-256)": result.checksum,
        "Seed": str(result.spec.seed),
        "Analysed": result.made.replace("T", " "),
        "Model": result.plan.why,
        "Software": ", ".join(f"{name} {version}" for name, version in result.versions.items()),
    }
    columns, notes = (
        [words("Item"), words("Value")],
        ["The checksum is of the table's column names, cells and value labels, and not of a file."],
    )
    yield table_of(
        result,
        result.whole_fits,
        "record",
        "Record of this run",
        columns,
        (row_of(*row) for row in rows.items()),
        notes,
    )
    yield Paragraph(f"The QC bundle and the project hold every setting. {REPEATABLE if result.complete else STOPPED}")
