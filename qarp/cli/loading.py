"""Loads DATA for a command, and says how it was understood."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from qarp.cli import terminal
from qarp.support.progress import log

if TYPE_CHECKING:
    from qarp.data.table import Table


def load(data: str, target: str | None, drop: Sequence[str], seed: int, as_json: bool) -> "Table":
    from qarp.data.table import load_table

    table = load_table(data, target, drop, seed)
    for line in table.describe():
        if as_json:
            log.info("%s", line)
        else:
            terminal.say(line)
    return table
