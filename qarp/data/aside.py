"""Columns that describe the rows, such as a subject, a time or a weight, and are no features."""

import numpy as np
import pyarrow as pa

from qarp.data.columns import Text
from qarp.data.frames import as_typed
from qarp.data.inference import Understood, understand
from qarp.data.rules.spelling import GAPS


def read_aside(name: str, cells: pa.ChunkedArray, mark: str | None) -> np.ndarray:
    """Numbers, dates or text. Text stays text wherever making numbers of it would lose a value."""
    understood = understand(name, cells, mark, "keep", dates=False)
    too_long = isinstance(understood.cells, np.ndarray) and (np.abs(understood.cells) > 2**53).any()
    if understood.column.strays or (too_long and understood.column.kind == "number"):
        return np.asarray(Text.of(cells).categories(GAPS))
    return as_array(understood)


def as_array(understood: Understood) -> np.ndarray:
    return np.asarray(as_typed(understood.column, understood.cells))
