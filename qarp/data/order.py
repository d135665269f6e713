"""A column that says which rows came first."""

from typing import Any

import numpy as np
import pandas as pd

from qarp.data.frames import as_arrow
from qarp.data.inference import understand
from qarp.support.errors import InputError


def as_order(column: Any, name: str = "time") -> np.ndarray:
    """Floats that sort as the column's numbers, dates, times of day or durations do."""
    if isinstance(getattr(column, "dtype", None), pd.CategoricalDtype) and column.dtype.ordered:
        column = np.where(pd.isna(column), np.nan, pd.Categorical(column).codes)
    given = np.asarray(column, dtype=object if isinstance(column, list) else None)
    if given.ndim != 1:
        raise InputError(f"{name} should be a 1d array, one value a row; its shape is {given.shape}")
    _, order, _ = understand(name, as_arrow(given, name), None, "keep", dates=True)
    if not isinstance(order, np.ndarray):
        raise InputError(
            f"column {name!r} can't order the rows: it has {str(given[0])[:40]!r}, where numbers or dates such as "
            "2024-01-31 are needed"
        )
    if not (finite := np.isfinite(order)).all():
        raise InputError(
            f"column {name!r} can't order the rows: row {finite.argmin() + 1:,} has a gap or no time"
        )
    return order
