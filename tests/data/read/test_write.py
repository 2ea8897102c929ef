import subprocess
import sys
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from dpmed import InputError
from dpmed.data.write import write_table
from tests.data.read.samples import CLEAN, read

AWKWARD = CLEAN.assign(
    **{
        "=SUM(A1)": ["=1+1", "@x", "'=y", "-5 mg", "http://a.b", None],
        "tiny": [1 / 3, 5e-324, 1.7e308, 2.0**53, 123456789.12345679, np.nan],
        "day": pd.to_datetime(["2024-01-31"] * 5 + [None]),
        "done": [True, False, None, True, True, True],
    }
)


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_an_export_reads_back_exactly(tmp_path, name):
    table = read(AWKWARD)
    write_table(table, tmp_path / name)
    back = read(tmp_path / name)
    pd.testing.assert_frame_equal(back.frame.set_axis(table.frame.index), table.frame, check_exact=True)
    assert back.checksum == table.checksum


def test_text_is_never_a_formula(tmp_path):
    table = replace(read(AWKWARD), steps=("=A step.",))
    write_table(table, tmp_path / "out.xlsx")
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert book["Data"]["F1"].value == "=SUM(A1)"
    assert not [
        cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.data_type == "f" or cell.hyperlink
    ]
    write_table(table, tmp_path / "out.csv")
    assert ",=" not in (tmp_path / "out.csv").read_text(encoding="utf-8")


def test_a_source_is_never_replaced(saved, tmp_path):
    path = saved("a,b\n1,2\n")
    with pytest.raises(InputError, match="never changed"):
        write_table(read(path), tmp_path / "." / path.name)
    assert path.read_text() == "a,b\n1,2\n"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a file's size")
def test_a_workbook_that_cannot_be_written_gives_one_message(tmp_path):
    CLEAN.to_csv(tmp_path / "t.csv", index=False)
    limited = "import resource as r, dpmed.cli; r.setrlimit(r.RLIMIT_FSIZE, (999, 999)); dpmed.cli.main()"
    command = [sys.executable, "-B", "-c", limited, "table", tmp_path / "t.csv", "--export", tmp_path / "t.xlsx"]
    said = subprocess.run(command, capture_output=True, text=True).stderr
    assert "t.xlsx could not be written" in said
    assert "Traceback" not in said
