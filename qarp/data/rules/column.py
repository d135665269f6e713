"""A column's description: learned in training, stored in the model, and applied to every later source."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from qarp.data.rules.amounts import MIXED, Amounts, read_amount
from qarp.data.rules.spelling import GAPS, GAPS_AMONG_NUMBERS, folded, truth
from qarp.data.rules.times import day_comes_first, read_duration, read_instant
from qarp.data.rules.units import CURRENCIES, PERCENT, conversion
from qarp.support.errors import InputError
from qarp.support.progress import note

UNSEEN = -1.0

# Of two readings of the same cells, how far each lies outside the training values, in powers of ten.
_NEAR, _FAR = 0.2, 1.5
_ENOUGH_FOR_A_MEDIAN = 8


@dataclass(frozen=True)
class Column:
    """A category's value is its position in `levels`. Dates and durations are seconds, and gaps are NaN."""

    name: str
    kind: Literal["number", "category", "date", "duration", "empty"] = "number"
    levels: tuple[str, ...] = ()
    open_ended: bool = False  # many categories had one row, so new ones are to be expected
    complete: bool = False  # no training row had a gap, so the model hasn't learned what one means
    unit: str | None = ""  # None where it wasn't recorded: any unit is then passed over
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    strays: tuple[str, ...] = ()  # words among the numbers, which were read as gaps
    caption: str = ""  # what stood under the name, in a line of units
    span: tuple[float, float] | None = None  # the lowest and highest value
    sizes: tuple[float, float, float] | None = None  # the least, median and greatest magnitude, zeros apart

    def read(
        self, texts: Sequence[str], amounts: Amounts | None = None, mark: str | None = None
    ) -> np.ndarray:
        """The value of each trimmed text. `mark` is the decimal mark that the rest of its source shows."""
        if self.kind == "category":
            return np.array(list(map(self._code, texts)), dtype=float)
        if self.kind == "date":
            return self._instants(texts)
        if self.kind == "duration":
            return np.array(list(map(read_duration, texts)), dtype=float)
        if self.kind == "empty":
            return np.full(len(texts), np.nan)
        return self._numbers(texts, amounts or Amounts.of(texts), mark)

    def read_numbers(self, numbers: np.ndarray, unit: str = "") -> np.ndarray:
        """The values of cells that are numbers already, all in this unit."""
        factor = self._factor(unit, numbers)
        return numbers if factor == 1 else numbers * factor

    def unread(self, texts: Sequence[str], values: np.ndarray) -> list[int]:
        """The positions of the texts that became gaps without being a known spelling of one."""
        if self.kind in ("category", "empty"):
            return []
        known = GAPS_AMONG_NUMBERS.union(self.strays)
        return [i for i in np.flatnonzero(np.isnan(values)).tolist() if texts[i] not in known]

    def _code(self, text: str) -> float:
        if text in self._exact:
            return self._exact[text]
        if text in GAPS:
            return np.nan
        found = (codes.get(meaning(text)) for meaning, codes in self._alike)
        return next((code for code in found if code is not None), UNSEEN)

    @cached_property
    def _exact(self) -> dict[str, int]:
        return {level: code for code, level in enumerate(self.levels)}

    @cached_property
    def _alike(self) -> list[tuple[Callable[[str], Hashable], dict[Hashable, int | None]]]:
        """Programs turn `true` into `TRUE` or 1, and `007` into 7. Each way to compare, with the levels' codes."""
        meanings: list[Callable[[str], Hashable]] = [folded, _plain_value]
        if all(truth(level) is not None for level in self.levels):
            meanings.append(truth)
        ways = []
        for meaning in meanings:
            codes: dict[Hashable, int | None] = {None: None}
            for code, key in enumerate(map(meaning, self.levels)):
                codes[key] = None if key in codes else code
            ways.append((meaning, codes))
        return ways

    def _instants(self, texts: Sequence[str]) -> np.ndarray:
        shown = day_comes_first(texts)
        day_first = self.day_first if shown is None else shown
        instants = np.array([read_instant(text, bool(day_first)) for text in texts], dtype=float)
        if day_first is None:
            for text, instant in zip(texts, instants, strict=True):
                if abs(read_instant(text, True) - instant) > 0:
                    raise InputError(
                        f"in column {self.name!r}, {text!r} could start with the day or with the month; "
                        "write dates as 2024-01-31"
                    )
        return instants

    def _numbers(self, texts: Sequence[str], amounts: Amounts, source_mark: str | None) -> np.ndarray:
        factors = np.ones(len(texts))
        if self.strays:
            factors[np.isin(np.asarray(texts, dtype=object), self.strays)] = np.nan
        rough, numbered = amounts.read(amounts.mark or self.decimal or "."), amounts.found & (factors == 1)
        for unit in set(amounts.units[numbered]):
            alike = numbered & (amounts.units == unit)
            factors[alike] = self._factor(unit, rough[alike])
        amounts = amounts.times(factors)
        numbers = amounts.read(self._mark(texts, amounts, source_mark))
        if (
            self.unit is None or self.span == (0, 0) or self.sizes == (1, 1, 1)
        ):  # it may have held true and false
            for i in np.flatnonzero(np.isnan(numbers) & (factors == 1)).tolist():
                numbers[i] = np.nan if (value := truth(texts[i])) is None else value
        return numbers

    def _factor(self, unit: str, numbers: np.ndarray) -> float:
        """What turns these numbers, given in `unit`, into the column's own."""
        if self.unit in (None, unit):
            return 1.0
        if {unit, self.unit} == {"", PERCENT}:
            return self._percent_factor(numbers, 0.01 if unit else 100.0)
        if not unit or (not self.unit and unit in CURRENCIES):
            return 1.0
        if factor := self.unit and conversion(unit, self.unit):
            return factor
        trained = f"in {self.unit!r}" if self.unit else "without a unit"
        raise InputError(
            f"column {self.name!r} has numbers in {unit!r}, but was trained on numbers {trained}"
        )

    def _percent_factor(self, numbers: np.ndarray, other: float) -> float:
        """A bare 0.12 may be 0.12% or, as a workbook holds it, 12%."""
        numbers = numbers[np.abs(numbers) > 0]
        if self.sizes is None or not len(numbers):
            return 1.0
        likelier = self._likelier(numbers, numbers * other)
        if likelier is None:
            example, way = (f"{numbers[0]:g}", "with") if self.unit else (f"{numbers[0]:g}%", "without")
            raise InputError(
                f"in column {self.name!r}, {example} could mean {numbers[0]:g} or {numbers[0] * other:g}"
                f"{self.unit}; write it {way} a % sign, as in training"
            )
        if likelier:
            note(f"In column {self.name!r}, 0.12 and 12% are taken as the same number.")
        return other if likelier else 1.0

    def _mark(self, texts: Sequence[str], amounts: Amounts, source_mark: str | None) -> str:
        """The decimal mark for cells such as `8.200`: as their column shows, or else their source, or training."""
        doubtful, own = amounts.doubtful, amounts.mark
        if own in (".", ",") or not doubtful.any():
            return own or "."
        if self.decimal and source_mark == self.decimal:
            return self.decimal
        expected = source_mark if source_mark in (".", ",") else self.decimal
        readings = amounts.with_point[doubtful], amounts.with_comma[doubtful]
        only_points = (np.abs(readings[0]) < np.abs(readings[1])).all()
        if expected is None and only_points and MIXED not in (own, source_mark):
            expected = None if self.sizes is None and amounts.hundreds_among_thousands else "."
        likelier = {0: ".", 1: ",", None: expected}[self._likelier(*readings)]
        if likelier and (expected is None or likelier in (expected, self.decimal)):
            return likelier
        raise InputError(
            f"in column {self.name!r}, the mark in {texts[int(doubtful.argmax())]!r} could be for decimals or for "
            "thousands; write numbers with decimal points and no thousands separators"
        )

    def _likelier(self, *readings: np.ndarray) -> int | None:
        """Which of two readings of the same cells is like the training values, if only one is."""
        if self.sizes is None:
            return None
        least, median, greatest = np.log10(self.sizes)
        sizes = np.log10(np.abs(readings))
        outside = np.maximum(least - sizes, sizes - greatest).clip(0).mean(axis=1)
        lead = abs(outside[0] - outside[1])
        if lead >= (_NEAR if outside.min() < _NEAR else _FAR):
            return int(outside.argmin())
        off_centre = np.abs(np.median(sizes, axis=1) - median)
        if len(np.unique(sizes[0])) >= _ENOUGH_FOR_A_MEDIAN and off_centre.min() < off_centre.max() / 3:
            return int(off_centre.argmin())
        return None


def _plain_value(text: str) -> float | None:
    with_point, with_comma, unit = read_amount(text)
    value = with_comma if np.isnan(with_point) else with_point
    return value if not unit and abs(value) < 2**53 else None
