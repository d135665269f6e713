"""What every reader returns."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from qarp.support import limits
from qarp.support.errors import InputError

Columns = dict[str, pa.ChunkedArray]


@dataclass(frozen=True)
class Sheet:
    """A table whose columns are known and whose rows are still to be read.

    `read(wanted, verbatim)` gives the wanted columns, with those in `verbatim` spelled as in the file.
    """

    names: tuple[str, ...]
    read: Callable[[Sequence[str], Collection[str]], Columns]
    has_header: bool = True
    decimal: str | None = None  # the decimal mark, where the file shows it
    padding: int = 0  # trailing columns with no name and, in the first rows, no value
    nominal: frozenset[str] = frozenset()  # declared as categories, even if they hold digits
    target: str | None = None  # declared as the label
    curated: bool = False  # a built-in set, all of whose columns are meant as they are
    notes: tuple[str, ...] = ()
    captions: dict[str, str] = field(default_factory=dict)  # the line of units under the header


def name_at(position: int) -> str:
    """The name of a column that has none."""
    return f"x{position}"


def column_names(header: Sequence[str]) -> tuple[str, ...]:
    """The header with its spacing tidied and its blanks named."""
    limits.check("columns", len(header), limits.COLUMNS)
    names = [" ".join(cell.split()) for cell in header]
    counts = Counter(names)
    if repeated := [name for name, count in counts.items() if name and count > 1]:
        raise InputError(f"two columns are both named {repeated[0]!r}; rename one")
    spare = (name_at(i) + "_" * (name_at(i) in counts) for i in range(len(names)))
    return tuple(name or fallback for name, fallback in zip(names, spare, strict=True))


def check_size(rows: int, columns: int) -> None:
    limits.check("rows", rows, limits.ROWS)
    limits.check("cells", rows * columns, limits.CELLS)
