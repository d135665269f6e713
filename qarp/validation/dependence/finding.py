"""What was found about a table's rows."""

import shlex
from typing import NamedTuple

import numpy as np

from qarp.support.text import shortened

_LONGEST_NAME = 40


class Possibility(NamedTuple):
    """A dependence that the table can't settle, and which therefore gets a second score.

    `tested_on` says which rows that score is for, and `option` makes it the main one.
    """

    tested_on: str
    option: str
    groups: np.ndarray | None = None
    time: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Possibility":
        groups, time = (None if column is None else column[rows] for column in (self.groups, self.time))
        return self._replace(groups=groups, time=time)


class Dependence(NamedTuple):
    """Rows with one number in `groups` stay in one fold, or are scored only on rows of a later `time`.

    `ignored` are feature columns to stop using, and `open_ended` those in which new rows may bring new categories.
    `note` tells the user in one line. For independent rows all are empty.
    """

    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    ignored: tuple[str, ...] = ()
    open_ended: tuple[str, ...] = ()
    note: str | None = None
    possibility: Possibility | None = None


def quoted(name: str) -> str:
    """A column's name for a sentence."""
    return repr(shortened(name, _LONGEST_NAME))


def as_argument(name: str) -> str:
    """A column's name for a command line."""
    return shlex.quote(name) if shortened(name, _LONGEST_NAME) == name else "COLUMN"
