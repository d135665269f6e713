"""Formats that carry their own column names and types: Parquet and JSON."""

import json
from collections.abc import Collection, Sequence

import pandas as pd
import pyarrow as pa

from qarp.data.readers.delimited import as_csv, read_delimited
from qarp.data.readers.header import Known
from qarp.data.readers.sheet import Columns, Sheet, check_size, column_names
from qarp.data.readers.source import head
from qarp.data.rules.spelling import as_text
from qarp.support import limits
from qarp.support.errors import InputError


def read_parquet(file: pa.NativeFile) -> Sheet:
    from pyarrow import parquet

    metadata = parquet.read_metadata(file)
    fields = list(metadata.schema.to_arrow_schema())
    check_size(metadata.num_rows, len(fields))
    unpacked = sum(metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups))
    limits.check("bytes once unpacked", unpacked, limits.FILE_BYTES)
    fields = [field for field in fields if not field.name.startswith("__index_level_")]
    stored = dict(zip(column_names([field.name for field in fields]), fields, strict=True))
    # As dictionaries, long values that repeat take no more room than they do in the file.
    text = [f.name for f in fields if f.type in (pa.string(), pa.large_string(), pa.binary())]

    def read(wanted: Sequence[str], verbatim: Collection[str]) -> Columns:
        reader = parquet.ParquetFile(file, metadata=metadata, read_dictionary=text)
        table = reader.read([stored[name].name for name in wanted])
        return {name: table[stored[name].name] for name in wanted}

    nominal = frozenset(name for name, field in stored.items() if pa.types.is_dictionary(field.type))
    return Sheet(tuple(stored), read, nominal=nominal)


def read_json(file: pa.NativeFile) -> Sheet:
    """A list of records, or one record a line."""
    text = head(file, file.size()).strip()
    try:
        records = (
            json.loads(text, object_hook=_record)
            if text.startswith(b"[")
            else list(map(json.loads, filter(bytes.strip, text.splitlines())))
        )
    except (ValueError, RecursionError) as error:
        raise InputError(f"JSON must be a list of records, or one record a line ({error})") from error
    if not records or not all(isinstance(record, dict) for record in records) or not any(records):
        raise InputError("JSON must be a list of records, or one record a line")
    keys = list(dict.fromkeys(key for record in records for key in record))
    check_size(len(records), len(keys))
    rows = as_csv([as_text(record.get(key)) for key in keys] for record in records)
    return read_delimited(rows, Known(), ",", keys)


def _record(fields: dict[str, object]) -> dict[str, object]:
    """A call into Python for each record lets Ctrl-C in while a long list is parsed."""
    return fields


def from_frame(frame: pd.DataFrame) -> Sheet:
    def read(wanted: Sequence[str], verbatim: Collection[str]) -> Columns:
        return {name: pa.chunked_array([pa.array(frame[name])]) for name in wanted}

    return Sheet(tuple(frame.columns), read, curated=True)
