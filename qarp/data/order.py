"""A column that says which rows came first."""

from typing import Any

import numpy as np
import pandas as pd

from qarp.support.errors import InputError


def as_order(column: Any, name: str = "time") -> np.ndarray:
    """Floats that sort as the column's numbers, dates or times do."""
    cells = pd.Series(np.asarray(column))
    if cells.isna().any():
        raise InputError(
            f"column {name!r} has a gap in row {cells.isna().argmax() + 1:,}, so it can't order rows"
        )
    try:
        return pd.to_numeric(cells).to_numpy(float)
    except (ValueError, TypeError):
        return pd.to_numeric(pd.to_datetime(cells, format="ISO8601", utc=True)).to_numpy(float)
