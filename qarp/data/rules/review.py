"""What is said, or refused, about new rows that are unlike the training rows."""

from collections.abc import Mapping, Sequence

import numpy as np

from qarp.data.rules.column import UNSEEN, Column
from qarp.support.errors import InputError
from qarp.support.progress import note
from qarp.support.words import counted

# This many rows without one known category are spelled in another way, or are another column.
_MANY_ROWS = 20
_MOST_NAMED = 8
_ROUNDING = 1e-6  # single precision mustn't put a training row out of range
_HOLDS = {"number": "numbers", "date": "dates", "duration": "durations"}


def wrong_kind(column: Column, found: str) -> InputError:
    return InputError(f"column {column.name!r} should hold {_HOLDS[column.kind]}, but has {found}")


def strays_remark(column: Column, texts: Sequence[str], strays: Sequence[int], rows: np.ndarray) -> str:
    """`strays` are positions in `texts`, and so is each of `rows`."""
    stray = np.isin(rows, strays)
    where = f"row {stray.argmax() + 1:,}" if stray.sum() == 1 else f"{stray.sum():,} rows"
    words = _quoted([texts[i] for i in strays[:4]])
    return f"Column {column.name!r} holds {_HOLDS[column.kind]}, so {words} ({where}) is read as missing."


def review_words(
    column: Column, texts: Sequence[str], values: np.ndarray, rows: np.ndarray, lenient: bool
) -> None:
    """Refuse words among numbers. With `lenient`, a few are only pointed out."""
    if strays := column.unread(texts, values):
        if not lenient or np.isin(rows, strays).sum() > max(1, np.count_nonzero(~np.isnan(values[rows]))):
            raise wrong_kind(column, _quoted([texts[i] for i in strays[:4]]))
        note(strays_remark(column, texts, strays, rows))


def review_values(columns: Mapping[int, Column], values: np.ndarray) -> None:
    """Say how many rows were out of range, or held unseen categories or gaps. `columns` are keyed by position."""
    lowest, highest = np.fmin.reduce(values).tolist(), np.fmax.reduce(values).tolist()
    gaps = np.isnan(values).sum(axis=0).tolist()
    beyond, unseen = {}, {}
    for position, column in columns.items():
        cells = values[:, position]
        if np.inf in (-lowest[position], highest[position]):
            raise infinity_in(column.name, cells)
        if column.kind == "category" and lowest[position] == UNSEEN:
            unseen[column.name] = count = int((cells == UNSEEN).sum())
            if count >= _MANY_ROWS and highest[position] == UNSEEN and not column.open_ended:
                raise InputError(
                    f"column {column.name!r} shares no category with training ({_quoted(column.levels[:4])}) in "
                    f"{count:,} rows; spell them as in training, or leave them empty"
                )
        elif column.span:
            low, high = column.span
            slack = _ROUNDING * (max(-low, high) if column.kind == "number" else 1)
            if lowest[position] < low - slack or highest[position] > high + slack:
                beyond[column.name] = int(((cells < low - slack) | (cells > high + slack)).sum())
    missing = {column.name: gaps[at] for at, column in columns.items() if column.complete and gaps[at]}
    for what, counts in (
        ("Outside the training range", beyond),
        ("Categories unseen in training", unseen),
        ("Missing, unlike in any training row", missing),
    ):
        if counts:
            note(f"{what}: {_by_column(counts)}.")


def infinity_in(name: str, cells: np.ndarray) -> InputError:
    return InputError(f"column {name!r} contains infinity, first in row {np.isinf(cells).argmax() + 1:,}")


def _by_column(counts: dict[str, int]) -> str:
    worst = sorted(counts, key=counts.__getitem__, reverse=True)[:_MOST_NAMED]
    more = f", and {counted(len(counts) - len(worst), 'more column')}" if len(counts) > len(worst) else ""
    return ", ".join(f"{name[:40]!r} in {counted(counts[name], 'row')}" for name in worst) + more


def _quoted(words: Sequence[str]) -> str:
    return ", ".join(repr(word[:30]) for word in words[:3]) + ", ..." * (len(words) > 3)
