"""Loads DATA for a command, and says how it was understood."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from qarp.cli import terminal
from qarp.support.progress import log

if TYPE_CHECKING:
    from qarp.data.table import Table


def load(
    data: str, target: str | None, drop: Sequence[str], seed: int, as_json: bool, choices: Mapping[str, Any]
) -> "Table":
    """`choices` are the command's other options, some of which name columns."""
    from qarp.data.terms import Terms

    table = Terms.among(choices).read(data, target, drop, seed)
    for line in table.describe():
        if as_json:
            log.info("%s", line)
        else:
            terminal.say(line)
    return table
