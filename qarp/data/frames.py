"""Arrays and pandas, polars and Arrow tables, alike."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from qarp.data.columns import Cells
from qarp.data.rules.column import Column
from qarp.data.rules.review import infinity_in
from qarp.data.rules.spelling import as_text
from qarp.support import limits
from qarp.support.errors import InputError, unknown

# A DataFrame that qarp made says here how its cells were spelled. As JSON, it costs pandas nothing to copy.
_SPELLINGS, _TARGET = "qarp.columns", "qarp.target"
_SPELLING_FIELDS = ("unit", "decimal", "day_first", "strays", "caption")


class CellTypeError(InputError, TypeError):
    """scikit-learn expects a TypeError for a cell such as a list."""


@dataclass(frozen=True)
class Frame:
    """Rows from Python. `labels` is None for an array."""

    table: np.ndarray | pd.DataFrame | pa.Table
    labels: tuple[str, ...] | None = None
    named: bool = False
    spellings: dict[str, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, X: Any) -> "Frame":
        if hasattr(X, "toarray"):
            raise InputError("sparse input isn't supported; pass X.toarray()")
        if isinstance(X, pd.DataFrame):
            named = list(X.columns) != list(range(X.shape[1]))  # the default labels are only positions
            return cls(X, tuple(map(str, X.columns)), named, json.loads(X.attrs.get(_SPELLINGS, "{}")))
        if not isinstance(X, np.ndarray | list) and (frame := _as_narwhals(X)) is not None:
            return cls(frame.to_arrow(), tuple(frame.columns), named=True)
        try:
            array = np.asarray(X)
        except ValueError as error:
            raise InputError("the rows of X differ in length") from error
        if array.ndim != 2:
            raise InputError(
                f"X must be 2D, (rows, columns), but its shape is {array.shape}. Reshape your data"
            )
        return cls(np.asarray(X, dtype=object) if array.dtype.kind in "US" else array)

    @property
    def shape(self) -> tuple[int, int]:
        return self.table.shape

    def check_size(self) -> None:
        rows, columns = self.shape
        if not rows or not columns:
            what = "feature(s)" if rows else "sample(s)"
            raise InputError(f"X has 0 {what} (shape={self.shape}) while a minimum of 1 is required.")
        limits.check("rows", rows, limits.ROWS)
        limits.check("columns", columns, limits.COLUMNS)
        limits.check("cells", rows * columns, limits.CELLS)

    def numbers(self, positions: Sequence[int]) -> np.ndarray | None:
        """These columns as one matrix, if all have one of NumPy's own types of number. It may be a view."""
        table, whole = self.table, list(positions) == list(range(self.shape[1]))
        if isinstance(table, np.ndarray) and table.dtype.kind in "biuf":
            return np.asarray(table if whole else table[:, positions], dtype=np.float64)
        if isinstance(table, pd.DataFrame):
            table = table if whole else table.iloc[:, positions]
            if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in table.dtypes):
                return table.to_numpy(dtype=np.float64)
        return None

    def categories(self, position: int) -> pd.Categorical | None:
        """A column that qarp made categories of, and that needs no second reading."""
        if isinstance(self.table, pd.DataFrame) and str(self.table.columns[position]) in self.spellings:
            cells = self.table.iloc[:, position].array
            if isinstance(cells, pd.Categorical) and cells.categories.inferred_type == "string":
                return cells
        return None

    def first_texts(self, rows: int, columns: int) -> set[str]:
        """The text cells in the top left corner."""
        if isinstance(self.table, pa.Table):
            corner: Any = [column[:rows].to_pylist() for column in self.table.columns[:columns]]
        else:
            corner = getattr(self.table, "iloc", self.table)[:rows, :columns]
        return {cell.strip() for cell in np.asarray(corner, dtype=object).flat if isinstance(cell, str)}

    def cells(self, position: int, name: str) -> pa.ChunkedArray:
        if isinstance(self.table, pa.Table):
            cells = self.table.column(position)
        else:
            table = self.table
            cells = as_arrow(
                table[:, position] if isinstance(table, np.ndarray) else table.iloc[:, position], name
            )
        if pa.types.is_nested(cells.type):
            raise CellTypeError(
                f"column {name!r}: each argument must be a string or a number, not {cells.type}"
            )
        return cells


def as_arrow(column: Any, name: str) -> pa.ChunkedArray:
    """A 1-d array or Series. Cells of several types, or of a type that Arrow lacks, become text."""
    series = pd.Series(column, dtype=object if column.dtype == object else None, copy=False)
    if isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    if series.dtype.kind == "c":
        raise InputError("Complex data not supported")
    if series.dtype.kind == "f" and series.dtype.itemsize not in (4, 8):
        series = series.astype(float)
    declared = isinstance(series.dtype, pd.CategoricalDtype)
    with suppress(pa.ArrowException, OverflowError, TypeError, UnicodeError):
        cells = None if declared else pa.array(series, from_pandas=True)
        if (
            cells is not None
            and not isinstance(cells.type, pa.BaseExtensionType)
            and cells.type != pa.binary()
        ):
            return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
    try:
        codes, distinct = pd.factorize(series)
    except TypeError as error:
        raise CellTypeError(
            f"column {name!r}: each argument must be a string or a number ({error})"
        ) from error
    texts = pa.array([as_text(cell).encode(errors="replace") for cell in distinct], pa.large_string())
    encoded = pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), texts)
    return pa.chunked_array([encoded if declared else encoded.dictionary_decode()])


def as_frame(columns: Sequence[Column], cells: Mapping[str, Cells]) -> pd.DataFrame:
    """The columns side by side, without a copy. They must have rows, and no infinity."""
    frame = pd.DataFrame(
        {column.name: as_typed(column, cells[column.name]) for column in columns}, copy=False
    )
    if frame.empty:
        raise InputError("there are no rows")
    spellings = {
        column.name: {
            key: value for key in _SPELLING_FIELDS if (value := getattr(column, key)) != getattr(Column, key)
        }
        for column in columns
    }
    frame.attrs[_SPELLINGS] = json.dumps(spellings)
    return frame


def describing_target(frame: pd.DataFrame, target: Column | None) -> pd.DataFrame:
    """The frame, with a record of the numeric target that was read beside it, whose array can't hold one."""
    if target and target.span:
        frame.attrs[_TARGET] = json.dumps(asdict(target))
    return frame


def described_target(X: Any, y: np.ndarray) -> Column | None:
    """The target that was read beside `X`, unless `y` lies outside its values and so is something else."""
    if not (isinstance(X, pd.DataFrame) and _TARGET in X.attrs):
        return None
    target = Column(**as_fields(json.loads(X.attrs[_TARGET])))
    return target if target.span and target.span[0] <= y.min() and y.max() <= target.span[1] else None


def as_fields(spelling: dict[str, Any]) -> dict[str, Any]:
    """A column's fields from JSON, which has no tuples."""
    return {key: tuple(value) if isinstance(value, list) else value for key, value in spelling.items()}


def as_typed(column: Column, cells: Cells) -> Cells:
    """Seconds as NumPy's dates or durations, and other cells as they are."""
    if isinstance(cells, np.ndarray) and np.isinf(cells).any():
        raise infinity_in(column.name, cells)
    if column.kind not in ("date", "duration"):
        return cells
    microseconds = np.round(np.asarray(cells) * 1e6).astype("timedelta64[us]")
    return microseconds + np.datetime64(0, "us") if column.kind == "date" else microseconds


def split_off(X: Any, names: Sequence[str]) -> tuple[Any, dict[str, np.ndarray]]:
    """`X` without the named columns, and those columns."""
    if not names:
        return X, {}
    if (frame := _as_narwhals(X)) is None:
        raise InputError(f"X has no column names, so {names[0]!r} can't be found; pass the column's values")
    for name in names:
        if name not in frame.columns:
            raise unknown("column", name, map(str, frame.columns), most=20)
    return frame.drop(list(set(names))).to_native(), {
        name: frame.get_column(name).to_numpy() for name in names
    }


def _as_narwhals(X: Any) -> Any:
    """None for what isn't a table with named columns."""
    import narwhals as nw

    try:
        frame = nw.from_native(pa.table(X) if isinstance(X, pa.RecordBatch) else X, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"two columns have the same name ({' '.join(str(error).split())})") from error
    if isinstance(frame, nw.LazyFrame):
        return frame.collect()
    return frame if isinstance(frame, nw.DataFrame) else None
