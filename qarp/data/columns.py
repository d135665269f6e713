"""Arrow's cells, read by a column's description. Text is judged once for each distinct value."""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from qarp.data.bulk import matching, read_amounts
from qarp.data.rules.amounts import Amounts
from qarp.data.rules.column import UNSEEN, Column
from qarp.data.rules.review import review_words, wrong_kind
from qarp.data.rules.spelling import as_text

# Numbers, and the seconds of dates and durations, are floats.
Cells: TypeAlias = np.ndarray | pd.Categorical

_TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


@dataclass(frozen=True)
class Text:
    """A column as its distinct trimmed values, and each row's position among them."""

    values: pa.Array
    codes: np.ndarray

    @classmethod
    def of(cls, cells: pa.ChunkedArray) -> "Text":
        if pa.types.is_null(cells.type) or pa.types.is_string_view(cells.type):
            cells = cells.cast(pa.large_string())
        encoded = cells.dictionary_encode().combine_chunks()
        spelled = pa.concat_arrays([_as_strings(encoded.dictionary), pa.array([""], pa.large_string())])
        trimmed = _in_one_form(pc.utf8_trim_whitespace(spelled.fill_null(""))).dictionary_encode()
        rows = encoded.indices.cast(pa.int64()).fill_null(len(spelled) - 1).to_numpy()
        codes = trimmed.indices.to_numpy()[rows]
        present = np.bincount(codes, minlength=len(trimmed.dictionary)) > 0
        return cls(trimmed.dictionary.filter(present), (np.cumsum(present, dtype=np.int32) - 1)[codes])

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.values))

    @cached_property
    def texts(self) -> list[str]:
        return self.values.to_numpy(zero_copy_only=False).tolist()

    def among(self, spellings: Collection[str]) -> np.ndarray:
        return _mask(pc.is_in(self.values, pa.array(list(spellings), pa.large_string())))

    def matching(self, pattern: str) -> np.ndarray:
        return matching(self.values, pattern)

    def categories(self, gaps: Collection[str]) -> pd.Categorical:
        kept = ~self.among(gaps)
        codes = np.where(kept, np.cumsum(kept) - 1, -1)[self.codes]
        return pd.Categorical.from_codes(codes, pd.Index(self.values.filter(kept).to_pandas()))

    @cached_property
    def amounts(self) -> Amounts:
        return read_amounts(self.values)


def _mask(flags: pa.Array) -> np.ndarray:
    return flags.to_numpy(zero_copy_only=False)


def _as_strings(values: pa.Array) -> pa.Array:
    if pa.types.is_boolean(values.type) or pa.types.is_floating(values.type):
        return pa.array(list(map(as_text, values.to_pylist())), pa.large_string())
    return values.cast(pa.large_string())


def _in_one_form(texts: pa.Array) -> pa.Array:
    """Texts that look the same, all spelled as the first of them."""
    if pc.all(pc.string_is_ascii(texts)).as_py() is not False:
        return texts
    first: dict[str, str] = {}
    spelled = texts.to_numpy(zero_copy_only=False)
    forms = (unicodedata.normalize("NFC", text).replace("\u00a0", " ") for text in spelled)
    return pa.array(list(map(first.setdefault, forms, spelled)), texts.type)


def kind_of(cells: pa.ChunkedArray) -> str:
    """What the cells' own type says that they are: "number", "date", "duration" or "text"."""
    kind = cells.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return "number"
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return "date"
    return "duration" if pa.types.is_duration(kind) or pa.types.is_time(kind) else "text"


def as_floats(cells: pa.ChunkedArray) -> np.ndarray:
    """Numbers as they are, and dates and durations as seconds."""
    if kind_of(cells) not in ("date", "duration"):
        return cells.cast(pa.float64(), safe=False).to_numpy()
    if pa.types.is_date(cells.type):
        cells = cells.cast(pa.timestamp("s"))
    elif pa.types.is_time(cells.type):
        cells = cells.cast(pa.time64("ns"))
    ticks, scale = cells.cast(pa.int64()).fill_null(0).to_numpy(), _TICKS_A_SECOND[cells.type.unit]
    # Whole seconds are split off first, so that every resolution rounds to the same float.
    return np.where(cells.is_null().to_numpy(), np.nan, ticks // scale + ticks % scale / scale)


def read_cells(
    column: Column, cells: pa.ChunkedArray, mark: str | None = None, unit: str = "", lenient: bool = False
) -> Cells:
    """New cells as their column was understood in training. Unseen categories keep their spelling.

    `mark` is the decimal mark of their source, and `unit` is that of cells which are numbers already.
    """
    given = kind_of(cells)
    if column.kind == "empty":
        return np.full(len(cells), np.nan)
    if column.kind == "category":
        return _as_levels(column, Text.of(cells))
    if pa.types.is_boolean(cells.type) and column.kind == "number":
        return as_floats(cells)
    if given == "text":
        text = Text.of(cells)
        values = column.read(text.texts, text.amounts if column.kind == "number" else None, mark)
        review_words(column, text.texts, values, text.codes, lenient)
        return values[text.codes]
    if given != "number" and column.unit is None:  # format 1 counted ticks, in whatever resolution they came
        return as_floats(cells.cast(pa.int64()))
    values = as_floats(cells)
    if given != column.kind and not np.isnan(values).all():
        raise wrong_kind(column, f"{given}s")
    return column.read_numbers(values, unit)


def _as_levels(column: Column, text: Text) -> pd.Categorical:
    found = column.read(text.texts)
    unseen = np.flatnonzero(found == UNSEEN)
    found[unseen] = len(column.levels) + np.arange(len(unseen))
    levels = [*column.levels, *(text.texts[i] for i in unseen)]
    return pd.Categorical.from_codes(np.nan_to_num(found, nan=-1).astype(np.int32)[text.codes], levels)
