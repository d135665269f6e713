"""Any supported file as a `Sheet`. The content decides the format, so pipes and misnamed files work."""

import csv
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

from qarp.data import builtin
from qarp.data.readers.arff import is_arff, read_arff
from qarp.data.readers.delimited import read_delimited
from qarp.data.readers.header import Known
from qarp.data.readers.sheet import Sheet
from qarp.data.readers.source import as_utf8, head, open_source
from qarp.data.readers.typed import from_frame, read_json, read_parquet
from qarp.support.errors import InputError


@contextmanager
def open_sheet(source: str, known: Known, seed: int) -> Iterator[Sheet]:
    """Errors raised in the block name the source."""
    try:
        if builtin.is_builtin(source):
            yield from_frame(builtin.load(source, seed))
        else:
            with open_source(source) as file:
                yield _read(file, known)
    except FileNotFoundError as error:
        raise InputError(
            f"no such file: {source} (the built-in sets are {', '.join(builtin.NAMES)})"
        ) from error
    except (InputError, OSError, csv.Error, UnicodeError, pa.ArrowException) as error:
        cause = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else str(error)
        raise InputError(
            f"{'standard input' if source == '-' else source}: {' '.join(cause.splitlines())}"
        ) from error


def _read(file: pa.NativeFile, known: Known) -> Sheet:
    start = head(file, 8)
    if start.startswith(b"PAR1\x15"):
        return read_parquet(file)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from qarp.data.readers.excel import read_excel

        return read_excel(file, known)
    file = as_utf8(file)
    if is_arff(file):
        return read_arff(file)
    if re.match(rb'\s*(\[\s*[\[\]{]|\{\s*")', head(file, 256)):
        return read_json(file)
    return read_delimited(file, known)
