"""Tables written to files, such that no cell runs as a formula when a spreadsheet opens them."""

import io
import os
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from qarp.support import limits
from qarp.support.files import write_atomically

# Signed numbers and bare signs, such as -1, +1, + and --, are labels that can't call anything.
_FORMULA = re.compile(r"(?![-+=@]+\Z|[-+][0-9.,]+(?:[eE][-+]?[0-9]+)?%?\Z|[-+]ve\Z)(?:\s*[-+=@]|[\t\r])")
_EXCEL_ROWS, _EXCEL_COLUMNS = 1_048_575, 16_384


def write_table(path: str | os.PathLike[str], frame: pd.DataFrame) -> None:
    """Write `frame` whole or not at all: as CSV, unless the suffix is .tsv, .xlsx, .parquet or .json."""
    write_atomically(path, _FORMATS.get(Path(path).suffix.lower(), to_csv_text)(frame))


def to_csv_text(frame: pd.DataFrame, separator: str = ",") -> str:
    """CSV in which text that would start a formula is led by an apostrophe."""
    safe = frame.rename(columns=_defused)
    for position, (_, column) in enumerate(frame.items()):
        if column.dtype.kind not in "biufmM":
            values = column.to_numpy(dtype=object)
            if any(_defused(value) is not value for value in pd.unique(column.astype(str))):
                safe.isetitem(position, np.frompyfunc(_defused, 1, 1)(values))
    # With CRLF as the line end, the writer quotes cells that hold either character.
    pieces = safe.to_csv(index=False, sep=separator, lineterminator="\r\n").split('"')
    pieces[::2] = [unquoted.replace("\r\n", "\n") for unquoted in pieces[::2]]
    return '"'.join(pieces)


def _defused(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _to_workbook(frame: pd.DataFrame) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    limits.check("rows for a workbook", len(frame), _EXCEL_ROWS)
    limits.check("columns for a workbook", frame.shape[1], _EXCEL_COLUMNS)
    book = Workbook(write_only=True)
    sheet = book.create_sheet("qarp")

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return None if pd.isna(value) else value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        text.data_type = "s"  # left to itself, openpyxl stores "=..." as a formula
        return text

    sheet.append([cell(str(name)) for name in frame.columns])
    for row in frame.itertuples(index=False, name=None):
        sheet.append([cell(value) for value in row])
    output = io.BytesIO()
    book.save(output)
    return output.getvalue()


_FORMATS: dict[str, Callable[[pd.DataFrame], str | bytes]] = {
    ".tsv": lambda frame: to_csv_text(frame, "\t"),
    ".xlsx": _to_workbook,
    ".parquet": lambda frame: frame.to_parquet(index=False),
    ".json": lambda frame: frame.to_json(orient="records", force_ascii=False, double_precision=15) + "\n",
}
