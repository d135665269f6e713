"""Any table as one float matrix: numbers as they are, categories as codes, gaps as NaN."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from qarp.data.columns import Cells, as_floats, kind_of, read_cells
from qarp.data.frames import Frame, as_fields
from qarp.data.inference import Understood, Wish, is_postal, understand
from qarp.data.roles import wishes_for
from qarp.data.rules.amounts import Amounts
from qarp.data.rules.column import UNSEEN, Column
from qarp.data.rules.names import listed, match_names
from qarp.data.rules.review import infinity_in, review_values
from qarp.support.errors import InputError
from qarp.support.progress import note

# The share of rows alone in their category is about the chance that the next row brings a new one.
_OPEN_ENDED_SHARE = 0.1
_ROWS_FOR_SIZES = 256
_ROWS_FOR_MARK, _COLUMNS_FOR_MARK = 50, 100


@dataclass(frozen=True)
class Schema:
    """The columns of a table. Where `named`, those of new rows are found by name.

    `target` describes the labels, where their spelling matters.
    """

    columns: tuple[Column, ...]
    named: bool
    ignored: frozenset[str] = frozenset()
    target: Column | None = None

    @classmethod
    def read(
        cls, X: Any, keep: Sequence[str | int] = (), categorical: Sequence[str | int] = ()
    ) -> tuple["Schema", np.ndarray]:
        """The schema of `X`, and its values."""
        frame = Frame.of(X)
        frame.check_size()
        names = frame.labels if frame.labels and frame.named else [f"x{i}" for i in range(frame.shape[1])]
        _refuse_repeats(names)
        columns, values = _learn(frame, names, wishes_for(names, keep, categorical))
        return cls(with_ranges(columns, values), frame.named), values

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def levels(self) -> tuple[tuple[str, ...] | None, ...]:
        """Each text column's categories, and None for any other."""
        return tuple(column.levels or None for column in self.columns)

    @property
    def categorical(self) -> np.ndarray:
        return np.array([column.kind == "category" for column in self.columns])

    @property
    def used(self) -> np.ndarray:
        return np.array([name not in self.ignored for name in self.names])

    @property
    def needed(self) -> dict[int, Column]:
        """The columns that new rows must have, by position."""
        return {i: column for i, column in enumerate(self.columns) if column.name not in self.ignored}

    @property
    def nameless(self) -> bool:
        """Whether training had no names but those that qarp gave, so that other names can't be wrong."""
        return all(re.fullmatch(r"x\d+", name) for name in self.names)

    def ignoring(self, names: Iterable[str]) -> "Schema":
        """The same columns, of which these are no source of features and needn't be in named rows."""
        return replace(self, ignored=self.ignored | set(names))

    def open_ended_in(self, names: Collection[str]) -> "Schema":
        """The same columns, of which these may have none but new categories in new rows."""
        columns = (
            replace(column, open_ended=True) if column.levels and column.name in names else column
            for column in self.columns
        )
        return replace(self, columns=tuple(columns))

    def values(self, X: Any, model: str = "the model") -> np.ndarray:
        """The values of new rows. Named columns are matched by name, and others by position."""
        frame, needed = Frame.of(X), self.needed
        frame.check_size()
        places = self._places(frame, model)
        plain = all(column.kind == "number" and not column.unit for column in needed.values())
        plain = plain and not any(spelling.get("unit") for spelling in frame.spellings.values())
        values = frame.numbers(list(places.values())) if plain and not self.ignored else None
        if values is None:
            values, mark = (
                np.full((frame.shape[0], len(self.columns)), np.nan, order="F"),
                decimal_mark(frame),
            )
            for position, column in needed.items():
                label = frame.labels[places[position]] if frame.labels else ""
                unit = frame.spellings.get(label, {}).get("unit") or ""
                cells = read_cells(column, frame.cells(places[position], column.name), mark, unit)
                values[:, position] = _as_values(cells, column.levels)
        review_values(needed, values)
        return values

    def _places(self, frame: Frame, model: str) -> dict[int, int]:
        """Where in `frame` each needed column is."""
        labels, needed, width = frame.labels or (), self.needed, frame.shape[1]
        numbered = [str(position) for position in range(len(self.columns))]
        names = numbered if not self.named and sorted(labels) == sorted(numbered) else self.names
        found = match_names(names, labels)
        missing = [names[position] for position in needed if names[position] not in found]
        if not missing:
            _refuse_repeats([label for label in labels if label in found])
            places = {label: place for place, label in enumerate(labels)}
            return {position: places[found[names[position]]] for position in needed}
        if self.named and frame.named and (found or not self.nameless):
            raise InputError(f"missing columns: {listed(missing)}")
        if width != len(self.columns):
            raise InputError(
                f"X has {width} features, but {model} is expecting {len(self.columns)} features as input"
            )
        return {position: position for position in needed}


def _refuse_repeats(names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        raise InputError(f"two columns are both named {Counter(names).most_common(1)[0][0]!r}")


def _learn(frame: Frame, names: Sequence[str], wishes: dict[str, Wish]) -> tuple[list[Column], np.ndarray]:
    """Each column's description but for its range, and the values."""
    spellings = {name: as_fields(frame.spellings[name]) for name in names if name in frame.spellings}
    plain = "categorical" not in wishes.values() and not any(map(is_postal, names))
    if plain and (values := frame.numbers(range(len(names)))) is not None:
        return [Column(name, **spellings.get(name, {})) for name in names], values
    columns, values, mark = [], np.empty(frame.shape, order="F"), decimal_mark(frame)
    for position, name in enumerate(names):
        cells: Cells | None = frame.categories(position)
        if cells is not None:
            column = Column(name, "category")
        else:
            given = frame.cells(position, name)
            wish = wishes.get(name, "keep" if name in spellings else None)
            column, cells, remark = _understand_typed(name, given, mark, wish)
            if kind_of(given) != "text":
                column = replace(column, **spellings.get(name, {}))
            if remark:
                note(remark)
        columns.append(_with_levels(column, cells) if isinstance(cells, pd.Categorical) else column)
        values[:, position] = _as_values(cells, columns[-1].levels)
    return columns, values


def _understand_typed(name: str, cells: pa.ChunkedArray, mark: str | None, wish: Wish) -> Understood:
    if pa.types.is_boolean(cells.type) and wish != "categorical":
        return Understood(Column(name), as_floats(cells))
    wish = "categorical" if pa.types.is_dictionary(cells.type) else wish
    return understand(name, cells, mark if kind_of(cells) == "text" else None, wish, dates=True)


def decimal_mark(frame: Frame) -> str | None:
    """The mark that the first rows' text shows."""
    return Amounts.of(frame.first_texts(_ROWS_FOR_MARK, _COLUMNS_FOR_MARK)).mark


def _with_levels(column: Column, cells: pd.Categorical) -> Column:
    counts = np.bincount(cells.codes[cells.codes >= 0], minlength=len(cells.categories))
    levels = sorted(compress(cells.categories.tolist(), counts))
    open_ended = (counts == 1).sum() > _OPEN_ENDED_SHARE * counts.sum()
    return replace(column, levels=tuple(levels), open_ended=bool(open_ended))


def _as_values(cells: Cells, levels: Sequence[str]) -> np.ndarray:
    if isinstance(cells, np.ndarray):
        return cells
    codes = {level: code for code, level in enumerate(levels)}
    return np.array([*(codes.get(each, UNSEEN) for each in cells.categories.tolist()), np.nan])[cells.codes]


def with_ranges(columns: list[Column], values: np.ndarray) -> tuple[Column, ...]:
    """Each description with the span, sizes and completeness of its column of `values`."""
    lowest, highest = np.fmin.reduce(values).tolist(), np.fmax.reduce(values).tolist()
    sizes = np.abs(values[:: -(-len(values) // _ROWS_FOR_SIZES)].T)
    sizes[sizes == 0] = np.nan
    sizes.sort()
    middles = sizes[np.arange(len(columns)), (sizes > 0).sum(axis=1) // 2]
    gaps, described = np.isnan(values).any(axis=0).tolist(), []
    for position, (column, low, high) in enumerate(zip(columns, lowest, highest, strict=True)):
        if np.inf in (-low, high):
            raise infinity_in(column.name, values[:, position])
        if np.isnan(low):
            column = Column(column.name, "empty")
        elif column.kind != "category":
            found = float(sizes[position, 0]), float(middles[position]), max(-low, high)
            column = replace(column, span=(low, high), sizes=found if found[0] > 0 else None)
        described.append(replace(column, complete=not gaps[position]))
    return tuple(described)
