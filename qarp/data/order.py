"""A column that says which rows came first."""

import re
from typing import Any

import numpy as np
import pandas as pd

from qarp.data.frames import as_arrow
from qarp.data.inference import understand
from qarp.support.errors import InputError

_DIGITS = re.compile("[0-9]+")
# "week 3", "2024-Q1" and "9:30".
_COUNTED = re.compile(r"[^0-9]*(?:[0-9]+|[0-9]{4}[^0-9]+[0-9]+|[0-9]+:[0-9][0-9])[^0-9]*")


def as_order(column: Any, name: str = "time") -> np.ndarray:
    """Floats that sort as the column's numbers, dates, times of day or durations do."""
    if isinstance(getattr(column, "dtype", None), pd.CategoricalDtype) and column.dtype.ordered:
        column = np.where(pd.isna(column), np.nan, pd.Categorical(column).codes)
    given = np.asarray(column, dtype=object if isinstance(column, list) else None)
    if given.ndim != 1:
        raise InputError(f"{name} should be a 1d array, one value a row; its shape is {given.shape}")
    _, order, _ = understand(name, as_arrow(given, name), None, "keep", dates=True)
    if isinstance(order, pd.Categorical):
        order = np.append(_ranks(order.categories.tolist(), name), np.nan)[order.codes]
    if not (finite := np.isfinite(order)).all():
        raise InputError(
            f"column {name!r} can't order the rows: row {finite.argmin() + 1:,} has a gap or no time"
        )
    return order


def holds_numbers(name: str, column: np.ndarray) -> bool:
    """Whether a column of times is plain numbers, and not dates or text."""
    return understand(name, as_arrow(column, name), None, "keep", dates=True).column.kind == "number"


def _ranks(texts: list[str], name: str) -> np.ndarray:
    """For texts that differ only in their numbers, of which the first counts most."""
    for text in texts:
        if not _COUNTED.fullmatch(text) or _DIGITS.split(text) != _DIGITS.split(texts[0]):
            raise InputError(
                f"column {name!r} can't order the rows: it has {text[:40]!r}, where numbers or dates such as "
                "2024-01-31 are needed"
            )
    numbers = np.array([_DIGITS.findall(text) for text in texts], dtype=float, ndmin=2)
    return np.unique(numbers, axis=0, return_inverse=True)[1].ravel().astype(float)
