import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from qarp.data.table import load_table
from qarp.support import limits
from qarp.support.errors import InputError

ROWS = "".join(f"{i % 7}.5,{i % 5},{'uv'[i % 2]}\n" for i in range(300))
GOOD = "a,b,c\n" + ROWS


def zipped(name, content):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return output.getvalue()


def refusal(*arguments, **options):
    with pytest.raises(InputError) as caught:
        load_table(*arguments, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


BAD = {
    "nothing": ("", "empty"),
    "blank lines": ("\n \n", "empty"),
    "only a byte-order mark": ("\ufeff", "empty"),
    "only a quote": ('\n\r"', "empty"),
    "only a header": ("a,b,c\n", "no rows"),
    "only separators": (",,\n,,\n", "no row has a label"),
    "one column": ("a\n1\n2\n", "only one column"),
    "junk": (np.random.default_rng(0).bytes(5000), "isn't a table"),
    "zeros": (bytes(5000), "isn't a table"),
    "cut gzip": (gzip.compress(GOOD.encode())[:-20], "cut short"),
    "gzip of zeros": (gzip.compress(bytes(5_000_000)), "isn't a table"),
    "zip": (zipped("a.csv", GOOD), "unpack it first"),
    "cut workbook": (zipped("xl/workbook.xml", GOOD)[:-30], "damaged"),
    "hollow workbook": (zipped("xl/workbook.xml", GOOD), "damaged"),
    "far corner": (zipped("xl/worksheets/sheet1.xml", '<dimension ref="A1:XFD1048576"/>'), "too many cells"),
    "cut parquet": (pd.DataFrame({"a": [1, 2]}).to_parquet()[:-20], "Parquet"),
    "short row": (GOOD + "1,2\n" + ROWS, "'1,2' has 2"),
    "long row": (GOOD + "1,2,u,4\n", "'1,2,u,4' has 4"),
    "short first row": ("1,2\n" + ROWS, "'1,2' has 2"),
    "short header": ("a,b\n" + ROWS, "the header has 2 names"),
    "open quote": (GOOD + '1,2,"u\n' + ROWS, "never closed"),
    "same name twice": ("a,a,c\n" + ROWS, "both named 'a'"),
    "infinity": (GOOD + "1,-inf,u\n", "'b' contains infinity, first in row 301"),
    "overflow": (GOOD + "1e999,1,u\n", "'a' contains infinity"),
    "one class": (GOOD.replace("v", "u"), "only one class"),
    "no labels": (GOOD.replace("v", "").replace("u", "?"), "no row has a label"),
    "no features": ("a,c\n1,u\n1,v\n", "no features are left"),
    "unclear comma": ('a,c\n"1,250",u\n"2,500",v\n', "decimals or for thousands"),
    "both marks": ("a;b;n;c\n1,5;2.5;1.250;u\n2,5;3.5;2.500;v\n", "'1.250' could be"),
    "sparse arff": ("@relation r\n@attribute a real\n@data\n{0 1}\n", "sparse"),
    "arff without rows": ("@relation r\n@attribute a real\n", "rows after @data"),
    "other json": ("[[1, 2], [3, 4]]", "list of records"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_files_get_one_line_with_the_cause(case, saved):
    content, cause = BAD[case]
    path = saved(content)
    assert cause in refusal(path).removeprefix(f"{path}: ")


def test_bad_paths(tmp_path):
    assert "is a folder" in refusal(tmp_path)
    assert "no such file" in refusal(tmp_path / "absent.csv")


def test_bad_choices_of_columns(frame, saved):
    path = saved(frame)
    assert "did you mean 'kind'" in refusal(path, "kinds")
    assert "from 0 to 3" in refusal(path, drop=[4])
    assert "can't be dropped" in refusal(path, "kind", ["kind"])


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "parquet", "xlsx"])
@pytest.mark.parametrize(
    "limit, size, cause",
    [
        ("ROWS", 100, "rows"),
        ("COLUMNS", 2, "columns"),
        ("CELLS", 500, "cells"),
        ("FILE_BYTES", 1000, "bytes"),
    ],
)
def test_limits(suffix, limit, size, cause, tmp_path, monkeypatch):
    path, frame = tmp_path / f"table.{suffix}", pd.read_csv(io.StringIO(GOOD))
    {"parquet": frame.to_parquet, "xlsx": frame.to_excel}.get(suffix, frame.to_csv)(path, index=False)
    monkeypatch.setattr(limits, limit, size)
    assert f"too many {cause}" in refusal(path)
