import csv
import io

import openpyxl
import pandas as pd
import pytest

from qarp.data.table import load_table
from qarp.data.writing import to_csv_text, write_table
from qarp.support.errors import InputError

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "\r=1"]
ORDINARY = ["-1", "+", "-", "+1", "-0.5", "--", "007", "a=b", "x\r=1", 'say "a"\r\nb', "NA"]


def cells(text):
    return [row[0] for row in csv.reader(io.StringIO(text, newline=""))]


@pytest.mark.parametrize("dtype", [object, "category", "string"])
def test_csv_defuses_formulas_and_nothing_else(dtype):
    frame = pd.DataFrame({"=head": FORMULAS + ORDINARY}, dtype=dtype)
    assert cells(to_csv_text(frame)) == [f"'{cell}" for cell in ["=head", *FORMULAS]] + ORDINARY
    assert frame["=head"].tolist() == FORMULAS + ORDINARY


def test_numbers_are_written_as_they_are():
    assert to_csv_text(pd.DataFrame({"a": [-1, 1], "b": [-0.25, None]})) == "a,b\n-1,-0.25\n1,\n"


def test_a_workbook_stores_text_as_text(tmp_path):
    write_table(tmp_path / "out.xlsx", pd.DataFrame({"=head": ["=1+1", "+1", "#N/A"]}))
    stored = [
        (cell.value, cell.data_type) for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]
    ]
    assert stored == [("=head", "s"), ("=1+1", "s"), ("+1", "s"), ("#N/A", "s")]


@pytest.mark.parametrize(
    "suffix, start",
    [
        ("csv", b"count,"),
        ("out", b"count,"),
        ("tsv", b"count\t"),
        ("XLSX", b"PK"),
        ("parquet", b"PAR1"),
        ("json", b"[{"),
    ],
)
def test_each_format_reads_back(suffix, start, frame, tmp_path):
    path = tmp_path / f"table.{suffix}"
    frame = frame[["count", "größe"]].assign(kind=["+1", "-"] * 20)
    write_table(path, frame)
    table = load_table(path)
    assert path.read_bytes().startswith(start)
    pd.testing.assert_frame_equal(table.X.assign(kind=table.y), frame, check_dtype=False)


def test_an_unwritable_path_is_bad_input(frame, tmp_path):
    with pytest.raises(InputError, match="can't write"):
        write_table(tmp_path / "absent" / "out.csv", frame)
