"""Finds where a table starts among a file's first rows, and whether it has a header.

A training file is judged by its looks, and titles and a line of units are skipped. A file to predict is judged
by what the model knows, and anything that could be a row is one.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from typing import NamedTuple

from qarp.data.rules.amounts import is_number, is_word, read_amount
from qarp.data.rules.spelling import GAPS
from qarp.data.rules.units import looks_like_unit
from qarp.support.errors import InputError

Row = list[str]

_MOST_COLUMNS = 64  # looked at on either side of a wide table
_CELLS_FOR_A_TYPE = 20
_ROWS_FOR_A_PATTERN = 10  # in fewer, a first row can stand out by chance
_ROWS_FOR_ROW_NAMES = 5


@dataclass(frozen=True)
class Known:
    """What the caller expects of a file: column names, case-folded, and the rest where a model was trained."""

    names: Collection[str] = ()
    values: Collection[str] = ()  # words that training rows held
    captions: Collection[str] = ()  # the cells of the training file's line of units
    width: int | None = None  # how many columns the model needs
    decimal_commas: bool = False

    @property
    def keeps_rows(self) -> bool:
        return self.width is not None


class Top(NamedTuple):
    """The header, the position of the first row of data, and the line of units between them."""

    header: Row | None
    start: int
    units: Row | None = None


def usual_width(rows: list[Row]) -> int:
    """The commonest number of cells; the larger of two as common, since titles are short."""
    counts = Counter(len(row) for row in rows if any(row)) or Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width), default=0)


def is_comment(row: Row) -> bool:
    return bool(row) and row[0].startswith(("#", "%", "//"))


def ragged(cells: int, width: int, text: str) -> InputError:
    return InputError(f"rows differ in length: most have {width:,} cells, but {text[:60]!r} has {cells:,}")


def find_header(rows: list[Row], known: Known) -> Top:
    width = usual_width(rows)
    full = [i for i, row in enumerate(rows) if len(row) == width and any(row)]
    if not full:
        return Top(None, 0)
    places = [i for i in full if not _is_title(rows[i], known)] or full
    grid = _Grid([_ends(rows[i]) for i in places], known)
    found = grid.header_of_new_rows() if known.keeps_rows else grid.header_of_training_rows()
    top = places[found or 0]
    _refuse_ragged_rows(rows[:top], width)
    if found is not None:
        header = [rows[top][0].removeprefix("# "), *rows[top][1:]]
        if found + 1 < len(places) and grid.is_line_of_units(found + 1):
            return Top(header, places[found + 1] + 1, rows[places[found + 1]])
        return Top(header, top + 1)
    if odd := _header_of_another_width(rows, top, width, known):
        return Top(odd, top)
    while top and _is_sparse_row(rows[top - 1], width, known):
        top -= 1
    return Top(None, top)


class _Grid:
    """The first rows of full width. Those in the lower half show which columns hold numbers."""

    def __init__(self, rows: list[Row], known: Known) -> None:
        self.rows, self.known = rows, known
        self.first, self.columns = rows[0], list(zip(*rows, strict=True))
        self.numeric = [i for i, cells in enumerate(self.columns) if _mostly_numbers(cells[len(rows) // 2 :])]
        self.text = [i for i, cells in enumerate(self.columns) if i not in self.numeric and any(cells)]

    def header_of_training_rows(self) -> int | None:
        if worded := self._worded_rows_above_the_numbers():
            return max(worded, key=self._fullness)
        if self._first_has_expected_names():
            return 0
        if len(self.rows) == 1:
            return 0 if all(map(is_word, self.first)) else None
        return (
            0 if (self._first_is_numbers_as_names() if self.numeric else self._first_is_new_words()) else None
        )

    def header_of_new_rows(self) -> int | None:
        expected = [len(self._expected_names(row)) for row in self.rows]
        best = expected.index(max(expected))
        if expected[best] and (
            best == 0 or 2 * expected[best] >= min(len(self.first), self.known.width or 0)
        ):
            return best
        if any(cell in self.known.values for cell in self.first):
            return None
        if self.numeric:
            names = [self.first[i] for i in self.numeric]
            in_words = all(map(_could_be_a_name, names)) and len(set(names)) == len(names)
            return 0 if in_words or self._first_is_positions() else None
        if len(self.rows) == 1:
            return 0 if not self.known.values and all(map(_could_be_a_name, self.first)) else None
        return 0 if all(map(_could_be_a_name, self.first)) and self._first_is_new_words() else None

    def is_line_of_units(self, position: int) -> bool:
        """Whether this row is a second header line, such as `cm, kg, -`."""
        row, below = self.rows[position], self.rows[position + 1 :]
        words = [row[i] for i in self.numeric if is_word(row[i])]
        if not words or not below or any(map(is_number, row)):
            return False
        if self.known.keeps_rows:
            unit_like = all(word in self.known.captions or looks_like_unit(word) for word in words)
            return unit_like and not any(cell in self.known.values for cell in row)
        recurs = any(cell and cell == other[i] for other in below for i, cell in enumerate(row))
        return len(below) + 1 >= _ROWS_FOR_A_PATTERN and not recurs

    def _worded_rows_above_the_numbers(self) -> list[int]:
        under_numeric = ([row[i] for i in self.numeric] for row in self.rows)
        above = takewhile(lambda cells: not _mostly_numbers(cells), under_numeric)
        return [position for position, cells in enumerate(above) if any(map(is_word, cells))]

    def _fullness(self, position: int) -> tuple[int, bool]:
        """A header has more cells filled than a title has. Its first may be blank, above an index."""
        row = self.rows[position]
        return sum(map(bool, row[1:])), not is_comment(row)

    def _expected_names(self, row: Row) -> list[int]:
        """The cells that hold an expected name. Numbers count only if the whole row does."""
        names, values = self.known.names, self.known.values
        found = [i for i, cell in enumerate(row) if cell.casefold() in names]
        if len(found) == len(set(row)) == len(row) and not all(cell in values for cell in row):
            return found
        return [i for i in found if is_word(row[i]) and row[i] not in values]

    def _is_new(self, column: int) -> bool:
        """Whether the column's first cell stands nowhere below it."""
        first, *below = self.columns[column]
        return first not in GAPS and first not in below

    def _first_has_expected_names(self) -> bool:
        expected = self._expected_names(self.first)
        return len(expected) == len(self.first) or any(map(self._is_new, expected))

    def _first_is_new_words(self) -> bool:
        """Over columns of categories, a name is the one value that doesn't repeat."""
        repeating = [i for i in self.text if len(set(self.columns[i][1:])) <= (len(self.rows) - 1) / 2]
        return sum(map(self._is_new, repeating)) > len(repeating) / 2

    def _first_is_positions(self) -> bool:
        """pandas heads an array's columns 0, 1, 2, ..., which stands out above words or fractions."""
        positions = len(self.first) > 1 and self.first[:_MOST_COLUMNS] == _positions(
            self.first[:_MOST_COLUMNS]
        )
        unlike = (not any(cell.lstrip("-").isdecimal() for cell in cells[1:]) for cells in self.columns)
        return positions and len(self.rows) > 1 and (len(self.first) > 3 or any(unlike))

    def _first_is_numbers_as_names(self) -> bool:
        """Names such as 0, 1, 2, or wavelengths such as 400, 410, 420 beside a word."""
        distinct = len(set(self.first)) == len(self.first)
        if not (distinct and len(self.rows) >= _ROWS_FOR_A_PATTERN and all(map(self._is_new, self.text))):
            return False
        if is_word(self.first[-1]) and len(self.first) - 1 in self.numeric:
            return True
        numbers = [self.first[i] for i in self.numeric if not is_word(self.first[i])][:_MOST_COLUMNS]
        if len(numbers) < 2 or not all(cell.isdecimal() for cell in numbers):
            return False
        if numbers == _positions(numbers):
            return any(map(self._is_new, range(len(self.first))))
        evenly_spaced = len({int(b) - int(a) for a, b in pairwise(numbers)}) == 1
        return evenly_spaced and len(numbers) > 2 and bool(self.text)


def _positions(row: Row) -> Row:
    return [str(position) for position in range(len(row))]


def _ends(row: Row) -> Row:
    return row if len(row) <= 2 * _MOST_COLUMNS else row[:_MOST_COLUMNS] + row[-_MOST_COLUMNS:]


def _could_be_a_name(cell: str) -> bool:
    """A word, and neither a number with its unit nor one that stands for 0 or 1."""
    return (
        is_word(cell) and not read_amount(cell)[2] and cell.casefold() not in ("true", "false", "yes", "no")
    )


def _mostly_numbers(cells: Sequence[str]) -> bool:
    cells = cells[:_CELLS_FOR_A_TYPE]
    return sum(map(is_number, cells)) > sum(map(is_word, cells))


def _is_title(row: Row, known: Known) -> bool:
    """A spreadsheet pads a title with empty cells to the width of the table."""
    lone_name = known.width == 1 and row[0].casefold() in known.names
    return len(row) > 1 and is_word(row[0]) and not any(row[1:]) and not lone_name


def _is_sparse_row(row: Row, width: int, known: Known) -> bool:
    """Whether a line above the first full row is a row too. Of one column, so is a blank line."""
    if known.keeps_rows:
        return max(len(row), 1) == width
    return len(row) == width and not any(row)


def _refuse_ragged_rows(above: list[Row], width: int) -> None:
    """Numbers above the table are a broken row, and no title."""
    for row in above:
        if len(row) not in (1, width) and any(row) and all(map(is_number, row[:-1])):
            raise ragged(len(row), width, ",".join(row))


def _header_of_another_width(rows: list[Row], start: int, width: int, known: Known) -> Row | None:
    above = next((row for row in reversed(rows[:start]) if any(row)), [])
    if above[:1] == ["#"] and len(above) == width + 1:
        return above[1:]
    if (
        len(above) < max(2, width - 2)
        or is_comment(above)
        or _is_title(above, known)
        or any(map(is_number, above))
    ):
        return None
    body = [row for row in rows[start:] if len(row) == width]
    if len(above) > width and not any(above[width:]):  # only the header ends in separators
        return above[:width]
    if len(above) == width - 1 and not any(row[-1] for row in body):  # only the rows do
        return [*above, ""]
    if len(above) == width - 1 and _start_with_row_names(body):  # R leaves out the name above those
        return ["", *above]
    raise InputError(f"the header has {len(above):,} names, but the rows have {width:,} cells")


def _start_with_row_names(body: list[Row]) -> bool:
    names = {row[0] for row in body}
    return len(names) == len(body) >= _ROWS_FOR_ROW_NAMES and all(n.isdecimal() or is_word(n) for n in names)
