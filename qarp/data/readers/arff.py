"""Weka's ARFF, and KEEL's variant of it."""

import re
from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa

from qarp.data.readers.delimited import as_csv, read_delimited, text_lines
from qarp.data.readers.header import Known
from qarp.data.readers.sheet import Sheet
from qarp.data.readers.source import BLOCK_BYTES, head
from qarp.support.errors import InputError

_QUOTED = r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+(?:{_QUOTED}|([^\s{{]+))\s*(\{{?)", re.IGNORECASE)
_CELL = re.compile(rf"(?:^|,)\s*(?:{_QUOTED}|([^,]*))\s*")


def is_arff(file: pa.NativeFile) -> bool:
    lines = (line.strip() for line in head(file, BLOCK_BYTES // 4).splitlines())
    first = next((line for line in lines if line and not line.startswith(b"%")), b"")
    return bool(re.match(rb"@(relation|attribute)\s", first, re.IGNORECASE))


def read_arff(file: pa.NativeFile) -> Sheet:
    lines = (line for line in map(str.strip, text_lines(file)) if line and not line.startswith("%"))
    header, is_nominal, output = [], [], None
    for line in lines:
        keyword, *rest = line.split(maxsplit=1)
        if keyword.lower() == "@data":
            break
        if attribute := _ATTRIBUTE.match(line):
            header.append(attribute[1] or attribute[2] or attribute[3] or "")
            is_nominal.append(bool(attribute[4]))
        elif keyword.lower() in ("@output", "@outputs") and rest:
            output = rest[0]
    rows = as_csv(_rows(lines))
    if not header or not rows.size():
        raise InputError("this ARFF file needs @attribute lines, and rows after @data")
    sheet = read_delimited(rows, Known(), ",", header)
    nominal = frozenset(name for name, declared in zip(sheet.names, is_nominal, strict=True) if declared)
    return replace(sheet, nominal=nominal, target=output if output in sheet.names else None)


def _rows(lines: Iterator[str]) -> Iterator[list[str]]:
    for line in lines:
        if line.startswith("{"):
            raise InputError("sparse ARFF isn't supported; save it as dense ARFF or CSV")
        if "'" in line or '"' in line:
            yield [re.sub(r"\\(.)", r"\1", "".join(parts)) for parts in _CELL.findall(line)]
        else:
            yield line.split(",")
