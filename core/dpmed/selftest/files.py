"""Reading each data format and writing each report format, in a folder with an awkward name."""

import shutil
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd

from dpmed.api import load
from dpmed.data.load import load_table
from dpmed.data.read.formats import Format
from dpmed.example import ARMS, example_path
from dpmed.report.choices import FIGURE_FORMATS
from dpmed.result import Result
from dpmed.selftest.stored import SAMPLE_PEOPLE, STORED, Mismatch
from dpmed.spec.source import Source

_STARTS = {"pdf": b"%PDF", "png": b"\x89PNG", "tiff": b"II*", "svg": b"<?xml", "rtf": rb"{\rtf"}


def sample_frame() -> pd.DataFrame:
    """The first people of the example, with what readers get wrong: a zero, a blank and an accent."""
    people = pd.read_csv(example_path(), nrows=SAMPLE_PEOPLE)
    frame = people[["arm", "days_monitored", "baseline_bmi"]].set_axis(["ARM", "DAYS", "BMI"], axis=1)
    frame = frame.astype({"DAYS": float}).assign(SITE="Zürich")
    frame.loc[:1, "DAYS"] = [0.0, float("nan")]
    return frame


def read_samples(kind: Format, folder: Path) -> str:
    samples = [sample for extension in kind.extensions for sample in STORED.glob(f"sample{extension}")]
    if not samples:
        raise Mismatch("The sample files are missing.")
    for sample in samples:
        table = load_table(Path(shutil.copy(sample, folder / f"données{sample.suffix}")), Source())
        if not table.frame.reset_index(drop=True).equals(sample_frame()):
            raise Mismatch(f"{sample.name} was read wrongly:\n{table.frame}")
    return f"Every cell is as stored in {', '.join(sample.suffix for sample in samples)}."


def reopen_project(result: Result, path: Path) -> str:
    for _ in range(2):  # the second time replaces a file, which Windows is strict about
        result.save(path)
    if not load(path).draws().equals(result.draws()):
        raise Mismatch("The project came back with other draws.")
    return "Every draw came back unchanged."


def _contents(path: Path) -> bytes:
    if not zipfile.is_zipfile(path):
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        return b"".join(archive.read(name) for name in archive.namelist())


def write_exports(result: Result, paths: list[Path], **only: Any) -> str:
    """A format that holds text must name the arms. The others must begin as their kind does."""
    for path in paths:
        result.export(path, **only)
        kind, contents = path.suffix[1:], _contents(path)
        if not contents.startswith(_STARTS.get(kind, b"")):
            raise Mismatch(f"{path.name} is not in its format.")
        if kind not in FIGURE_FORMATS and not all(arm.encode() in contents for arm in ARMS):
            raise Mismatch(f"{path.name} does not name both arms.")
    return f"Wrote {', '.join(f'{path.suffix} ({path.stat().st_size / 1000:,.0f} kB)' for path in paths)}."
