"""Workbooks: .xlsx, .xls and .ods."""

import io
import re
import zipfile
import zlib
from dataclasses import replace
from functools import partial

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from qarp.data.readers.delimited import as_csv, read_delimited
from qarp.data.readers.header import Known
from qarp.data.readers.sheet import Sheet, check_size
from qarp.data.readers.source import head
from qarp.data.rules.spelling import as_text
from qarp.support import limits
from qarp.support.errors import InputError


def read_excel(file: pa.NativeFile, known: Known) -> Sheet:
    """The first sheet that holds a table, so that a cover sheet is passed over."""
    data = head(file, file.size())
    try:
        if data.startswith(b"PK"):
            _check_archive(zipfile.ZipFile(io.BytesIO(data)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = book.sheet_names
        if not sheets:
            raise InputError("the workbook has no sheets")
        load = partial(book.get_sheet_by_name, load_merged_cells=False)
        chosen = next((s for s in map(load, sheets) if s.width > 1 and s.height > 1), None) or load(sheets[0])
        check_size(chosen.height, chosen.width)
        rows = as_csv(map(as_text, row) for row in chosen.to_python())
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"the workbook is damaged or locked ({error})") from error
    sheet = read_delimited(rows, known, ",")
    notes = (f"Read the sheet {chosen.name!r}, one of {len(sheets)}.",) if len(sheets) > 1 else ()
    return replace(sheet, notes=notes + sheet.notes)


def _check_archive(archive: zipfile.ZipFile) -> None:
    members = archive.infolist()
    limits.check("bytes once unpacked", sum(member.file_size for member in members), limits.FILE_BYTES)
    if not any(member.filename.startswith(("xl/", "content.xml")) for member in members):
        raise InputError("this is a zip archive and not a workbook; unpack it first")
    for member in members:
        if member.filename.startswith("xl/worksheets/"):
            # One stray cell in the far corner makes the reader allocate the whole rectangle.
            extent = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', archive.open(member).read(4096))
            if extent:
                columns = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(extent[1])))
                check_size(int(extent[2]), columns)
