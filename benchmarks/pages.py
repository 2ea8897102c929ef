"""Writing measured tables into the manual."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[1]
MEASURED = ROOT / "docs" / "measured"
KEPT = ROOT / "build" / "benchmarks"  # raw results, so that one part can be rerun alone


def markdown(table: pd.DataFrame) -> str:
    rows = [table.columns, ["---"] * table.shape[1], *table.fillna("").astype(str).to_numpy()]
    return re.sub(r"(?<=[ (])-(?=\d)", "−", "\n".join(f"| {' | '.join(row)} |" for row in rows))


def write_tables(page: str, tables: Mapping[str, pd.DataFrame]) -> None:
    """Each table replaces what stands between `<!-- its name -->` and `<!-- end -->`."""
    path = ROOT / "docs" / page
    text = path.read_text(encoding="utf-8")
    for name, table in tables.items():
        before, rest = text.split(marker := f"<!-- {name} -->\n")
        text = f"{before}{marker}{markdown(table)}\n{rest[rest.index('<!-- end -->') :]}"
    path.write_text(text, encoding="utf-8")


def write_data(tables: Mapping[str, pd.DataFrame]) -> None:
    """Tables too long for a page, as CSV files beside the manual."""
    MEASURED.mkdir(exist_ok=True)
    for name, table in tables.items():
        table.to_csv(MEASURED / f"{name}.csv", index=False, float_format="%.4g")
