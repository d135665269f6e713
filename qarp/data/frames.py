"""pandas, polars and Arrow tables alike."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from qarp.support.errors import InputError, unknown


def split_off(X: Any, names: Sequence[str]) -> tuple[Any, dict[str, np.ndarray]]:
    """`X` without the named columns, and those columns."""
    if not names:
        return X, {}
    import narwhals as nw

    frame = nw.from_native(X, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        raise InputError(f"X has no column names, so {names[0]!r} can't be found; pass the column's values")
    for name in names:
        if name not in frame.columns:
            raise unknown("column", name, map(str, frame.columns), most=20)
    return frame.drop(list(set(names))).to_native(), {
        name: frame.get_column(name).to_numpy() for name in names
    }
