"""What was found about a table's rows."""

from typing import NamedTuple

import numpy as np


class Dependence(NamedTuple):
    """Rows with one number in `groups` stay in one fold, or are scored only on rows of a later `time`.

    `ignored` are feature columns to stop using, and `note` tells the user in one line. For independent rows
    all are empty.
    """

    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    ignored: tuple[str, ...] = ()
    note: str | None = None
