"""Works out a column's description from its training cells, whatever their source."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from qarp.data.columns import Cells, Text, as_floats, kind_of
from qarp.data.rules.column import Column
from qarp.data.rules.review import strays_remark
from qarp.data.rules.spelling import GAPS, GAPS_AMONG_NUMBERS, folded
from qarp.data.rules.times import day_comes_first, read_instant
from qarp.data.rules.units import conversion, is_symbol
from qarp.support.errors import InputError

# What the user said of a column: that it holds categories, or is to be used as the numbers or dates it holds.
Wish = Literal["categorical", "keep"] | None

FEW_NUMBERS = 10
_MOST_STRAYS = 1000
_SAMPLE = 100
_POSTAL_NAME = re.compile(r"(?i)(?:.*[ _.-])?(?:zip(?:[ _.-]?code|5)?|post(?:al)?[ _.-]?code|postal|plz)")
_CLOCK = re.compile(r"\d\d?:\d\d:\d\d.*")
_DAYS = re.compile(r"-?\d+ days?(?:,? \+?\d\d?:\d\d:\d\d.*)?")


class Understood(NamedTuple):
    """A description without its levels and range, which depend on the rows that are kept."""

    column: Column
    cells: Cells
    remark: str | None = None


def understand(
    name: str, cells: pa.ChunkedArray, mark: str | None, wish: Wish, dates: bool, text: Text | None = None
) -> Understood:
    """`mark` is the decimal mark that the source shows. Without `dates`, dates written as text stay text.

    `text` is that of `cells`, where the caller has it already.
    """
    kind = kind_of(cells)
    if wish == "categorical":
        return _as_categories(name, Text.of(cells))
    if kind in ("date", "duration"):
        return Understood(Column(name, "date" if kind == "date" else "duration"), as_floats(cells))
    if kind == "text" or is_postal(name):
        text = text or Text.of(cells)
        if wish != "keep" and _holds_codes(name, text):
            remark = f"Column {name!r} holds codes, so they are categories; --keep reads them as numbers."
            return _as_categories(name, text, GAPS_AMONG_NUMBERS)._replace(remark=remark)
    if kind == "number" or text is None:
        return Understood(Column(name, decimal=_decimal(mark)), as_floats(cells))
    times = _as_times(name, text, wish) if dates or _mostly(_DAYS.fullmatch, _sample(text)) else None
    return times or _as_numbers(name, text, mark) or _as_categories(name, text)


def is_postal(name: str) -> bool:
    return bool(_POSTAL_NAME.fullmatch(name))


def look_like_dates(texts: list[str]) -> bool:
    """Whether these are dates, or times of day."""
    return _mostly(_is_date, texts) or _mostly(_CLOCK.fullmatch, texts)


def twins(values: Iterable[str]) -> str | None:
    """Two values that differ only in case or a final full stop, and may be meant as one."""
    seen: dict[str, str] = {}
    for value in values:
        if (first := seen.setdefault(folded(value).rstrip("."), value)) != value:
            return f"{first[:40]!r} and {value[:40]!r}"
    return None


def are_short_codes(values: Iterable[str]) -> bool:
    """Among codes such as EU and APAC, NA is one more."""
    return all(2 <= len(value) <= 5 and value.isupper() for value in values)


def _is_date(text: str) -> bool:
    return not (np.isnan(read_instant(text, True)) and np.isnan(read_instant(text, False)))


def _sample(text: Text) -> list[str]:
    return [value for value in text.values[:_SAMPLE].to_pylist() if value not in GAPS_AMONG_NUMBERS]


def _mostly(test: Callable[[str], object], texts: list[str]) -> bool:
    misses = (text for text in texts if not test(text))
    return bool(texts) and next(islice(misses, len(texts) // 5, None), None) is None


def _decimal(mark: str | None) -> Literal[".", ","] | None:
    return "." if mark == "." else "," if mark == "," else None


def _holds_codes(name: str, text: Text) -> bool:
    """Digits that repeat, and are named as postal codes or padded with zeros to one length."""
    digits = text.matching("^[0-9]+$")
    if not digits.any() or 2 * digits.sum() > text.counts[digits].sum():
        return False
    if is_postal(name):
        return True
    if not text.matching("^0[0-9]{3}").any() or not (digits | text.among(GAPS_AMONG_NUMBERS)).all():
        return False
    has_zero = text.matching("^0+$").any()  # as a padded quantity does
    return not has_zero and len(set(map(len, text.values.filter(digits).to_pylist()))) == 1


def _as_categories(name: str, text: Text, gaps: frozenset[str] = GAPS) -> Understood:
    others = _sample(text)
    cells = text.categories(gaps - {"NA"} if others and are_short_codes(others) else gaps)
    alike = twins(cells.categories[:1000].tolist())
    return Understood(
        Column(name, "category"), cells, alike and f"In column {name!r}, {alike} are separate categories."
    )


def _as_times(name: str, text: Text, wish: Wish) -> Understood | None:
    sample = _sample(text)
    if _mostly(lambda value: _CLOCK.fullmatch(value) or _DAYS.fullmatch(value), sample):
        column = Column(name, "duration")
    elif _mostly(_is_date, sample):
        column = Column(name, "date", day_first=day_comes_first(text.texts))
    else:
        return None
    try:
        return _with_strays(column, text, column.read(text.texts))
    except InputError:  # the day can't be told from the month
        if wish == "keep":
            raise
        return None


def _as_numbers(name: str, text: Text, mark: str | None) -> Understood | None:
    """None where the cells are better taken as categories."""
    if not np.isfinite(text.amounts.read(".")).any():  # beside no number, "inf" is a word
        return None
    unit, numeric = _unit_and_numbers(text)
    stray = ~numeric & ~text.among(GAPS_AMONG_NUMBERS)
    good, bad = text.counts[numeric].sum(), text.counts[stray].sum()
    # Among few distinct numbers, a common word is one more category: 2, 3, 4, "5 or more".
    few_words = bad <= max(1, good / 20) or (
        numeric.sum() > FEW_NUMBERS and (bad < good / 4 or stray.sum() <= 2)
    )
    if not (few_words and good > min(bad, 10)):
        return None
    amounts = text.amounts.times(np.where(numeric, 1, np.nan))
    column = Column(name, unit=unit, decimal=_decimal(amounts.mark) or _decimal(mark))
    return _with_strays(column, text, column.read(text.texts, amounts, mark))


def _unit_and_numbers(text: Text) -> tuple[str, np.ndarray]:
    """The column's unit, and which of its distinct values are numbers that can be put in that unit."""
    found, units = text.amounts.found, text.amounts.units
    few = len(found) <= FEW_NUMBERS
    if few:  # categories such as "(1)" or "5more"
        found = found & ~text.matching(r"^\(|-$")
    counts = Counter(units[found & (units != "")].tolist())
    unit = max(counts, key=counts.__getitem__, default="")
    alike = {each for each in counts if conversion(each, unit)}
    shared = not few and 2 * sum(counts[each] for each in alike) + 2 >= len(found)
    if not (shared or is_symbol(unit)):
        unit, alike = "", set()
    return unit, found & pd.Series(units, dtype=object).isin({"", *alike}).to_numpy()


def _with_strays(column: Column, text: Text, values: np.ndarray) -> Understood:
    strays = column.unread(text.texts, values)
    remark = strays_remark(column, text.texts, strays, text.codes) if strays else None
    words = tuple(text.texts[i] for i in strays[:_MOST_STRAYS])
    return Understood(replace(column, strays=words), values[text.codes], remark)
