"""An array or a DataFrame as one float matrix: numbers as they are, categories as codes, gaps as NaN."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from qarp.support import limits
from qarp.support.errors import InputError

UNSEEN = -1.0


class CellTypeError(InputError, TypeError):
    """scikit-learn expects a TypeError for a cell such as a list."""


@dataclass(frozen=True)
class Schema:
    """The columns of a table. `levels` holds each text column's categories, and None for a numeric one."""

    names: tuple[str, ...]
    levels: tuple[tuple[str, ...] | None, ...]
    named: bool
    ignored: frozenset[str] = frozenset()

    @classmethod
    def read(
        cls, X: Any, keep: Sequence[str | int] = (), categorical: Sequence[str | int] = ()
    ) -> tuple["Schema", np.ndarray]:
        """The schema of `X`, and its values."""
        table = _as_table(X)
        named = _has_names(X)
        names = tuple(map(str, X.columns)) if named else tuple(f"x{i}" for i in range(table.shape[1]))
        if len(set(names)) < len(names):
            raise InputError(f"two columns are both named {Counter(names).most_common(1)[0][0]!r}")
        if isinstance(table, np.ndarray):
            schema = cls(names, (None,) * len(names), named)
        else:
            schema = cls(names, tuple(_levels(column) for _, column in table.items()), named)
        return schema, schema._convert(table)

    @property
    def categorical(self) -> np.ndarray:
        return np.array([levels is not None for levels in self.levels])

    @property
    def used(self) -> np.ndarray:
        return np.array([name not in self.ignored for name in self.names])

    def ignoring(self, names: Iterable[str]) -> "Schema":
        """The same columns, of which these are no source of features and needn't be in named rows."""
        return replace(self, ignored=self.ignored | set(names))

    def values(self, X: Any, model: str = "the model") -> np.ndarray:
        """The values of new rows. Named columns are matched by name, and others by position."""
        if isinstance(X, pd.DataFrame):
            X = self._in_order(X)
        table = _as_table(X)
        if table.shape[1] != len(self.names):
            raise InputError(
                f"X has {table.shape[1]} features, but {model} is expecting {len(self.names)} features as input"
            )
        return self._convert(table)

    def _in_order(self, X: pd.DataFrame) -> pd.DataFrame:
        renamed = X.set_axis([str(name) for name in X.columns], axis=1)
        if not self.named:
            positions = [str(position) for position in range(len(self.names))]
            return renamed[positions] if sorted(renamed.columns) == sorted(positions) else X
        if _has_names(X):
            renamed = renamed.assign(**dict.fromkeys(self.ignored, np.nan))
        missing = [name for name in self.names if name not in renamed.columns]
        if missing and _has_names(X):
            more = f" and {len(missing) - 8:,} more" if len(missing) > 8 else ""
            raise InputError(f"missing columns: {', '.join(map(repr, missing[:8]))}{more}")
        return X if missing else renamed[list(self.names)]

    def _convert(self, table: np.ndarray | pd.DataFrame) -> np.ndarray:
        if isinstance(table, np.ndarray) and not any(self.levels):
            values = table.astype(np.float64, copy=False)
        else:
            values = np.empty(table.shape, order="F")
            for i, (_, column) in enumerate(pd.DataFrame(table).items()):
                levels = self.levels[i]
                values[:, i] = _numbers(column, self.names[i]) if levels is None else _codes(column, levels)
        if np.isinf(values).any():
            row, position = np.argwhere(np.isinf(values))[0]
            raise InputError(f"column {self.names[position]!r} contains infinity, first in row {row + 1:,}")
        return values


def _has_names(X: Any) -> bool:
    """A DataFrame's default labels, 0, 1, ..., are only positions."""
    return isinstance(X, pd.DataFrame) and list(X.columns) != list(range(X.shape[1]))


def _as_table(X: Any) -> np.ndarray | pd.DataFrame:
    """A numeric array where `X` is all numbers, and otherwise a DataFrame."""
    if hasattr(X, "toarray"):
        raise InputError("sparse input isn't supported; pass X.toarray()")
    if not isinstance(X, pd.DataFrame):
        try:
            array = np.asarray(X)
        except ValueError as error:
            raise InputError("the rows of X differ in length") from error
        X = np.asarray(X, dtype=object) if array.dtype.kind in "US" else array
    if X.ndim != 2:
        raise InputError(f"X must be 2D, (rows, columns), but its shape is {X.shape}. Reshape your data")
    if 0 in X.shape:
        what = "sample(s)" if len(X) == 0 else "feature(s)"
        raise InputError(f"X has 0 {what} (shape={X.shape}) while a minimum of 1 is required.")
    limits.check("rows", X.shape[0], limits.ROWS)
    limits.check("columns", X.shape[1], limits.COLUMNS)
    limits.check("cells", X.shape[0] * X.shape[1], limits.CELLS)
    dtypes = set(X.dtypes) if isinstance(X, pd.DataFrame) else {X.dtype}
    if any(dtype.kind == "c" for dtype in dtypes):
        raise InputError("Complex data not supported")
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
        return np.asarray(X, dtype=np.float64)
    return pd.DataFrame(X)


def _as_text(value: object) -> str:
    # pandas turns a column of whole numbers into floats when it has a gap, and 1.0 must still match "1".
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value).strip()


def _levels(column: pd.Series) -> tuple[str, ...] | None:
    if column.dtype.kind in "biufmM":
        return None
    try:
        distinct = column.dropna().unique()
    except TypeError as error:
        raise CellTypeError(
            f"column {column.name!r}: each argument must be a string or a number ({error})"
        ) from error
    declared = isinstance(column.dtype, pd.CategoricalDtype)
    if not declared and pd.notna(pd.to_numeric(np.asarray(distinct, dtype=object), errors="coerce")).all():
        return None
    return tuple(sorted({_as_text(value) for value in distinct})) or None


def _codes(column: pd.Series, levels: tuple[str, ...]) -> np.ndarray:
    codes, distinct = pd.factorize(column)
    positions = {level: float(i) for i, level in enumerate(levels)}
    return np.array([*(positions.get(_as_text(value), UNSEEN) for value in distinct), np.nan])[codes]


def _numbers(column: pd.Series, name: str) -> np.ndarray:
    numbers = pd.to_numeric(column, errors="coerce").where(column.notna())
    if (stray := numbers.isna() & column.notna()).any():
        raise InputError(f"column {name!r} should hold numbers, but has {str(column[stray].iloc[0])!r}")
    return numbers.to_numpy(dtype=np.float64, na_value=np.nan)
