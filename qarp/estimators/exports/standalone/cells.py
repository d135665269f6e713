"""Raw cells to the values of a model's columns."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from qarp.data.rules.amounts import Amounts
from qarp.data.rules.column import Column
from qarp.data.rules.names import listed, match_names
from qarp.data.rules.review import review_values, review_words
from qarp.data.rules.spelling import as_text
from qarp.support.errors import InputError

Rows = Iterable[Mapping[Any, Any] | Sequence[Any]]

_ROWS_FOR_MARK = 200


def read_rows(rows: Rows, columns: Sequence[Column], needed: Mapping[int, Column]) -> np.ndarray:
    """Shape (rows, columns). A row is a dict by column name, or a list in the order of training."""
    records = [_as_record(row, columns) for row in rows]
    values = np.full((len(records), len(columns)), np.nan)
    if not records:
        return values
    keys = {str(key): key for record in records for key in record}
    found = match_names([column.name for column in columns], list(keys))
    if missing := [column.name for column in needed.values() if column.name not in found]:
        raise InputError(f"missing columns: {listed(missing)}")
    first = (cell for record in records[:_ROWS_FOR_MARK] for cell in record.values())
    mark = Amounts.of({cell.strip() for cell in first if isinstance(cell, str)}).mark
    for position, column in needed.items():
        key = keys[found[column.name]]
        values[:, position] = _read_column(column, [record.get(key) for record in records], mark)
    review_values(needed, values)
    return values


def _as_record(row: Any, columns: Sequence[Column]) -> Mapping[Any, Any]:
    if isinstance(row, Mapping):
        return row
    if not isinstance(row, list | tuple | np.ndarray) or len(row) != len(columns):
        raise InputError(
            f"pass a list of rows, each a dict by column name or a list of {len(columns):,} cells"
        )
    return {column.name: cell for column, cell in zip(columns, row, strict=True)}


def _read_column(column: Column, cells: list[Any], mark: str | None) -> np.ndarray:
    if column.kind == "number":
        cells = [int(cell) if isinstance(cell, bool | np.bool_) else cell for cell in cells]
    distinct: dict[str, int] = {}
    codes = np.array([distinct.setdefault(as_text(cell).strip(), len(distinct)) for cell in cells])
    texts = list(distinct)
    values = column.read(texts, mark=mark)
    review_words(column, texts, values, codes, lenient=True)
    return values[codes]
