"""Numbers as people write them: with either decimal mark, thousands marks, a currency or a unit."""

import re
import unicodedata
from collections.abc import Iterable
from math import nan
from typing import NamedTuple

import numpy as np

from qarp.data.rules.spelling import GAPS_AMONG_NUMBERS
from qarp.data.rules.units import CURRENCIES, is_symbol

MIXED = "mixed"

_CURRENCY = "|".join(map(re.escape, CURRENCIES))
_AMOUNT = re.compile(
    rf"(?P<sign>[-+]?)(?:(?P<currency>{_CURRENCY}) ?(?P<late_sign>[-+]?))?"
    r"(?:(?P<digits>[.,]?[0-9](?:[0-9.,'\u2019]| (?=[0-9]))*)(?P<exponent>[eE][-+]?[0-9]+)?"
    rf" ?(?P<unit>%|{_CURRENCY}|(?:[^\W\d_]|°)(?:[^\W\d_]|[°/]){{0,7}}[23]?)?|(?i:inf|infinity))"
)
_ACCOUNTANTS_MINUS = re.compile(r"\((.+)\)|(.+[0-9])-")
_LONGEST_AMOUNT = 400


def _digits_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{thousands}'\u2019 ][0-9]{{3}})+"
    lakhs = rf"[1-9][0-9]?(?:[{thousands}][0-9]{{2}})+[{thousands}][0-9]{{3}}"
    return re.compile(rf"([0-9]*|{grouped}|{lakhs})(?:[{decimal}]([0-9]*))?")


_WITH_POINT, _WITH_COMMA = _digits_pattern(".", ","), _digits_pattern(",", ".")
_NO_MARKS = str.maketrans("", "", ".,'\u2019 ")


def read_amount(text: str) -> tuple[float, float, str]:
    """The number if a point marks decimals, the number if a comma does, and the unit. NaN is no number."""
    if len(text) > _LONGEST_AMOUNT:
        return nan, nan, ""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\u2212", "-")
    if owed := _ACCOUNTANTS_MINUS.fullmatch(text):
        text = f"-{owed[1] or owed[2]}"
    if not (parts := _AMOUNT.fullmatch(text)):
        return nan, nan, ""
    sign = -1 if "-" in (parts["sign"], parts["late_sign"]) else 1
    if not parts["digits"]:
        return sign * np.inf, sign * np.inf, ""

    def number(pattern: re.Pattern[str]) -> float:
        if not (digits := pattern.fullmatch(parts["digits"])):
            return nan
        return sign * float(f"0{digits[1].translate(_NO_MARKS)}.{digits[2] or ''}{parts['exponent'] or ''}")

    unit = parts["unit"] or parts["currency"] or ""
    return number(_WITH_POINT), number(_WITH_COMMA), CURRENCIES.get(unit, unit)


def is_number(cell: str) -> bool:
    """Whether the cell is a number, with no more than a symbol beside it."""
    point, comma, unit = read_amount(cell)
    return (point == point or comma == comma) and (not unit or is_symbol(unit))


def is_word(cell: str) -> bool:
    return cell not in GAPS_AMONG_NUMBERS and not is_number(cell)


class Amounts(NamedTuple):
    """`read_amount` of many cells."""

    with_point: np.ndarray
    with_comma: np.ndarray
    units: np.ndarray

    @classmethod
    def of(cls, cells: Iterable[str]) -> "Amounts":
        read = np.array(list(map(read_amount, cells)), dtype=object).reshape(-1, 3)
        return cls(read[:, 0].astype(float), read[:, 1].astype(float), read[:, 2])

    @property
    def found(self) -> np.ndarray:
        return ~np.isnan(self.with_point) | ~np.isnan(self.with_comma)

    @property
    def doubtful(self) -> np.ndarray:
        """Those that either mark makes a number of, and not the same one: `1,234` and `1.234`."""
        return (self.with_point < self.with_comma) | (self.with_point > self.with_comma)

    @property
    def hundreds_among_thousands(self) -> bool:
        """Whether cells such as `523` and `870` stand out among `4.600`s. One alone may be a code for a gap."""
        whole = np.abs(self.with_point[self.with_point == self.with_comma])
        hundreds = whole[whole > max(99, np.median(np.abs(self.with_point[self.doubtful])))]
        return len(np.unique(hundreds)) > 1 and hundreds.max() < 1000

    @property
    def mark(self) -> str | None:
        """The decimal mark that the cells need in order to be numbers, or MIXED, or None if they don't tell."""
        points, commas = (
            (self.found & np.isnan(other)).sum() for other in (self.with_comma, self.with_point)
        )
        if min(points, commas) > max(points, commas) / 10:
            return MIXED
        return None if points == commas else "." if points > commas else ","

    def read(self, mark: str) -> np.ndarray:
        first, second = (
            (self.with_comma, self.with_point) if mark == "," else (self.with_point, self.with_comma)
        )
        return np.where(np.isnan(first), second, first)

    def times(self, factors: np.ndarray) -> "Amounts":
        return Amounts(self.with_point * factors, self.with_comma * factors, self.units)
