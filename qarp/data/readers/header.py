"""Finds where a table starts among a file's first rows, and whether it has a header."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from qarp.data.spelling import GAPS, is_number, is_word
from qarp.support.errors import InputError

Row = list[str]

_MOST_COLUMNS = 64  # looked at on either side of a wide table


@dataclass(frozen=True)
class Known:
    """What the caller expects of a file: column names, case-folded, and values of text columns."""

    names: Collection[str] = ()
    values: Collection[str] = ()


def usual_width(rows: list[Row]) -> int:
    """The commonest number of cells; the larger of two as common, since titles are short."""
    counts = Counter(len(row) for row in rows if any(row)) or Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width), default=0)


def is_comment(row: Row) -> bool:
    return bool(row) and row[0].startswith(("#", "%", "//"))


def find_header(rows: list[Row], known: Known) -> tuple[Row | None, int]:
    """The header, if any, and the position of the first row of data."""
    width = usual_width(rows)
    full = [i for i, row in enumerate(rows) if len(row) == width and any(row)]
    if not full:
        return None, 0
    full = [i for i in full if not _is_title(rows[i])] or full
    table = [_ends(rows[i]) for i in full]
    numeric = [
        i for i, column in enumerate(zip(*table[len(table) // 2 :], strict=True)) if _mostly_numbers(column)
    ]
    found = _header_position(table, numeric, known)
    top = full[found or 0]
    for row in rows[:top]:
        if len(row) not in (1, width) and any(row) and all(map(is_number, row[:-1])):
            raise ragged(len(row), width, ",".join(row))
    if found is not None:
        last = found + 1 if _has_units(table[found + 1 :], numeric) else found
        return [rows[top][0].removeprefix("# "), *rows[top][1:]], full[last] + 1
    if header := _odd_header(rows, top, width):
        return header, top
    while (
        top and len(rows[top - 1]) == width and (not any(rows[top - 1]) or rows[top - 1][0] in known.values)
    ):
        top -= 1  # rows to predict, however little they hold
    return None, top


def ragged(cells: int, width: int, text: str) -> InputError:
    return InputError(f"rows differ in length: most have {width:,} cells, but {text[:60]!r} has {cells:,}")


def _ends(row: Row) -> Row:
    return row if len(row) <= 2 * _MOST_COLUMNS else row[:_MOST_COLUMNS] + row[-_MOST_COLUMNS:]


def _is_title(row: Row) -> bool:
    """A spreadsheet pads a title with empty cells to the width of the table."""
    return len(row) > 1 and is_word(row[0]) and not any(row[1:])


def _header_position(table: list[Row], numeric: list[int], known: Known) -> int | None:
    if any(cell in known.values for cell in table[0]) and not _named(table[0], known):
        return None
    above_numbers = takewhile(
        lambda n: not _mostly_numbers([table[n][i] for i in numeric]), range(len(table))
    )
    if worded := [n for n in above_numbers if any(is_word(table[n][i]) for i in numeric)]:
        return max(worded, key=lambda n: (sum(map(bool, table[n][1:])), not is_comment(table[n])))
    return 0 if _reads_as_names(table, numeric, known) else None


def _named(row: Row, known: Known) -> list[int]:
    """The cells that hold an expected name. Numbers count only if the whole row does."""
    found = [i for i, cell in enumerate(row) if cell.casefold() in known.names and cell not in known.values]
    return found if len(found) == len(set(row)) == len(row) else [i for i in found if is_word(row[i])]


def _has_units(body: list[Row], numeric: list[int]) -> bool:
    """Whether the first row is a second header line, such as `cm, kg, -`."""
    if len(body) < 10 or not numeric or any(map(is_number, body[0])):
        return False
    first, *rest = body
    shared = any(cell and cell == row[i] for row in rest for i, cell in enumerate(first))
    return not shared and any(first[i] not in GAPS for i in numeric)


def _mostly_numbers(cells: Sequence[str]) -> bool:
    cells = cells[:20]
    return sum(map(is_number, cells)) > sum(map(is_word, cells))


def _reads_as_names(table: list[Row], numeric: list[int], known: Known) -> bool:
    """Whether the first row is a header where types can't tell: over text, or with numbers for names."""
    first, columns = table[0], list(zip(*table, strict=True))
    novel = [column[0] not in GAPS and column[0] not in column[1:] for column in columns]
    text = [i for i in range(len(first)) if i not in numeric and any(columns[i])]
    if any(novel[i] for i in _named(first, known)) or len(_named(first, known)) == len(first):
        return True
    if len(table) == 1:
        return not known.values and all(map(is_word, first))
    if not numeric:
        repeating = [i for i in text if len(set(columns[i][1:])) <= (len(table) - 1) / 2]
        return sum(novel[i] for i in repeating) > len(repeating) / 2
    numbers = [first[i] for i in numeric if not is_word(first[i])]
    if len(set(first)) < len(first) or len(table) < 10 or not all(novel[i] for i in text):
        return False
    if is_word(first[-1]) and len(first) - 1 in numeric:
        return True
    if len(numbers) < 2 or not all(cell.isdecimal() for cell in numbers):
        return False
    steps = {int(b) - int(a) for a, b in pairwise(numbers[:_MOST_COLUMNS])}
    counts_up = steps == {1} and numbers[0] == "0"
    return (counts_up and any(novel)) or (bool(text) and len(steps) == 1 and len(numbers) > 2)


def _odd_header(rows: list[Row], start: int, width: int) -> Row | None:
    """A header of another length than its rows. R leaves out the name over its row names."""
    above = next((row for row in reversed(rows[:start]) if any(row)), [])
    if above[:1] == ["#"] and len(above) == width + 1:
        return above[1:]
    if len(above) < max(2, width - 2) or is_comment(above) or _is_title(above) or any(map(is_number, above)):
        return None
    body = [row for row in rows[start:] if len(row) == width]
    if not any(above[width:]) and len(above) > width:
        return above[:width]
    if len(above) == width - 1 and not any(row[-1] for row in body):
        return [*above, ""]
    if len(above) == width - 1 and len({row[0] for row in body}) == len(body) and _are_row_names(body):
        return ["", *above]
    raise InputError(f"the header has {len(above):,} names, but the rows have {width:,} cells")


def _are_row_names(body: list[Row]) -> bool:
    return len(body) > 4 and all(row[0].isdecimal() or is_word(row[0]) for row in body)
