import gzip
import sys
import tracemalloc

import openpyxl
import pandas as pd
import pytest

from dpmed.child_process import Child
from dpmed.data.load import load_table
from dpmed.data.read import guards, isolated
from dpmed.spec.source import Source
from tests.data.read.samples import CLEAN, dataset_json, ndjson, read, refusal


@pytest.fixture
def book(tmp_path):
    CLEAN.to_excel(tmp_path / "t.xlsx", index=False)
    return tmp_path / "t.xlsx"


def test_files_that_are_not_what_they_seem(tmp_path, saved, book):
    assert "There is no file" in refusal(tmp_path / "absent.csv").text
    assert "is a folder" in refusal(tmp_path).text
    assert "not a kind of file" in refusal(saved("a,b", "t.docx")).text
    assert "in Excel format" in refusal(saved(book.read_bytes(), "t.csv")).text
    assert "not a workbook" in refusal(saved("a\tb\n1\t2\n", "t.xls")).text
    wrapped = b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")
    assert "is encrypted" in refusal(saved(wrapped, "locked.xlsx")).text
    assert "CPORT" in refusal(saved("**COMPRESSED** " * 9, "t.xpt")).text
    assert "a path or a pandas DataFrame" in refusal([1, 2]).text


@pytest.mark.parametrize("extension", ["sas7bdat", "xpt", "sav", "por", "dta", "rds", "rda", "parquet", "json", "dsjc"])
def test_text_under_another_name(saved, extension):
    assert f"t.{extension} could not be read" in refusal(saved("arm,m,y\n" * 50, f"t.{extension}")).text


def test_limits(saved, monkeypatch, book):
    assert "5,000 columns" in refusal(saved(",".join(f"c{n}" for n in range(5001)) + "\n" + "1," * 5000 + "1")).text
    about, rows = dataset_json()
    assert "5,000,000 rows" in refusal(saved(ndjson(about | {"records": 6_000_000}, rows), "t.ndjson")).text
    monkeypatch.setattr(guards, "MOST_ROWS", 5)
    assert "5 rows" in refusal(saved(CLEAN.to_csv())).text
    monkeypatch.setattr(guards, "MOST_BYTES", 10_000)
    assert "unpacked" in refusal(saved(gzip.compress(bytes(1_000_000)), "t.dsjc")).text
    assert "unpacked" in refusal(book).text


def test_a_file_that_expands_hugely_is_refused_without_being_held(saved, monkeypatch):
    path = saved(gzip.compress(bytes(40_000_000), 1), "t.dsjc")
    monkeypatch.setattr(guards, "MOST_BYTES", 30_000_000)
    tracemalloc.start()
    text, (_, peak) = refusal(path).text, tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "unpacked" in text
    assert peak < 10_000_000


def test_a_text_that_is_stored_once_counts_for_each_row(tmp_path, monkeypatch):
    pd.DataFrame({"note": ["x" * 1000] * 200}).to_parquet(tmp_path / "t.parquet")
    monkeypatch.setattr(guards, "MOST_BYTES", 100_000)
    assert "unpacked" in refusal(tmp_path / "t.parquet").text


def test_running_out_of_memory_is_not_called_damage(saved, monkeypatch):
    monkeypatch.setattr("json.loads", lambda _: bytearray(1 << 62))
    assert "not enough memory" in refusal(saved("{}", "t.json")).text


@pytest.mark.parametrize(("fate", "cause"), [("os._exit(139)", "reader stopped"), ("time.sleep(60)", "no progress")])
def test_a_parser_that_dies_or_hangs_takes_nothing_with_it(book, tmp_path, monkeypatch, fate, cause):
    (tmp_path / "faulty.py").write_text(f"import os, time\ndef parse(*_): {fate}")
    monkeypatch.syspath_prepend(tmp_path)
    child = Child()
    monkeypatch.setattr(isolated, "Child", lambda: child)
    monkeypatch.setattr(isolated, "PARSE", "faulty:parse")
    monkeypatch.setattr(isolated, "PATIENCE_SECONDS", 0.2 if "sleep" in fate else 60)
    assert cause in refusal(book).text
    assert child._process.poll() is not None


def test_progress_rises_and_can_cancel(saved, book):
    class Stop(Exception):
        pass

    def stop(fraction, text):
        if fraction > 0:
            raise Stop

    for path in (book, saved(CLEAN.to_csv()), saved(ndjson(*dataset_json()), "t.ndjson")):
        seen = []
        load_table(path, Source(), lambda fraction, text, seen=seen: seen.append(fraction))
        assert seen == sorted(seen)
        assert (seen[0], seen[-1]) == (0, 1)
        with pytest.raises(Stop):
            load_table(path, Source(), stop)


def test_a_table_is_returned_as_it_is():
    table = read(CLEAN)
    assert read(table, missing_codes=[0]) is table


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a process's memory")
def test_a_workbook_that_exhausts_memory_is_not_called_damaged(book, monkeypatch):
    stray = openpyxl.load_workbook(book)
    stray.active["CL1000000"] = 1
    stray.save(book)
    monkeypatch.setattr(isolated, "MOST_MEMORY", 1 << 30)
    assert str(refusal(book)).startswith("There is not enough memory to read t.xlsx.")
