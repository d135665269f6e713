"""Finds rows that are in time: by a column of dates or periods, by lagged columns, or by a target that wanders."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from qarp.data.order import as_order
from qarp.data.schema import Schema
from qarp.support.errors import InputError
from qarp.validation.dependence.finding import Dependence, Possibility, as_argument, quoted
from qarp.validation.dependence.names import Period, period_named
from qarp.validation.dependence.neighbours import (
    APART_IF_SORTED,
    can_go_forward,
    is_monotone,
    likeness_along,
    sort_keys,
)
from qarp.validation.dependence.sketch import Sketch

_MOST_COLUMNS, _FEWEST_MOMENTS = 6, 4
# The shares of the table between rows that are no neighbours in time. They are far apart, so that slow drift shows.
_APART = (0.2, 0.5)
# The share of the variance that must go with time: for any drift, and for a series whose rows were shuffled.
_DRIFT, _SERIES = 0.05, 0.4
# The label's mean is compared over so many stretches, and must differ by so many standard errors of chance.
_STRETCHES, _ERRORS = 8, 6
# Under a name such as "date", numbers this large are a spreadsheet's days, 20240131 or Unix time.
_LEAST_SERIAL_DATE = 10_000
_YEARS = (1800, 2100)
_SHORT_SCALE = 10
# A lag of up to a year of days is looked for, on so many rows.
_LONGEST_LAG, _ROWS_COMPARED = 400, 40
# A random walk's squared step is a small share of its variance, and over four rows it is four times as large.
_SMALL_STEP, _STEPS, _ADDING_UP = 0.1, 4, 2.0
_LATER_ROWS = "so scores are on later rows (overrule with --groups none, --groups COLUMN or --time COLUMN)."


class TimeColumn(NamedTuple):
    """A column that may say when each row was taken. `position` is None for one that is no feature."""

    name: str
    moments: np.ndarray
    position: int | None
    period: Period


def time_columns(sketch: Sketch, schema: Schema, aside: Mapping[str, np.ndarray]) -> list[TimeColumn]:
    """Those that are most plainly times come first."""

    def every() -> Iterator[TimeColumn]:
        for name, cells in aside.items():
            period = period_named(name)
            if period is not Period.BIRTH and (period or np.asarray(cells).dtype.kind not in "biuf"):
                with suppress(InputError):
                    yield TimeColumn(name, as_order(_filled(cells), name), None, Period.DATE)
        for position, column in enumerate(schema.columns):
            period, cells = period_named(column.name), sketch.values[:, position]
            if period is Period.BIRTH or not (column.span or column.levels):
                continue
            if column.levels and period >= Period.CYCLIC:
                with suppress(InputError):  # "2024-Q1" is in time, and "Monday" isn't
                    order = np.append(as_order(list(column.levels), column.name), np.nan)
                    codes = np.nan_to_num(cells, nan=-1).astype(int)
                    yield TimeColumn(column.name, _filled(order[codes]), position, period)
            elif column.span:
                low, high = column.span
                if column.kind == "date" or (period is Period.DATE and low > _LEAST_SERIAL_DATE):
                    period = Period.DATE
                elif period is Period.DATE or (not period and _YEARS[0] <= low < high <= _YEARS[1]):
                    period = Period.CYCLIC
                if period or _counts_up(cells):
                    yield TimeColumn(column.name, _filled(cells), position, period)

    varied = (each for each in every() if len(pd.unique(each.moments)) >= _FEWEST_MOMENTS)
    return sorted(varied, key=lambda each: -each.period)[:_MOST_COLUMNS]


def by_time_column(sketch: Sketch, columns: Sequence[TimeColumn]) -> Dependence:
    """Later rows are scored if the rows drift along a date, or along a period that the file is sorted by.

    Where they drift along a column that only may be a time, that is a possibility.
    """
    possibility = None
    for name, moments, position, period in columns:
        sequence, axes = np.lexsort((sketch.rng.random(len(sketch)), moments)), sketch.source != position
        if max(*likeness_along(sketch, sequence, axes, _APART), _label_drift(sketch, sequence)) < _DRIFT:
            continue
        steps = np.diff(moments)
        in_order = steps.min() >= 0 or steps.max() <= 0
        is_time = (
            period is Period.DATE
            or (in_order and period >= Period.CYCLIC)
            or (in_order and period is Period.ELAPSED and _evenly_spaced(moments))
            or (period and likeness_along(sketch, sequence, axes, APART_IF_SORTED).features >= _SERIES)
        )
        if is_time and (not sketch.has_classes or can_go_forward(sketch, sequence)):
            return Dependence(
                time=moments,
                open_ended=(name,),
                note=f"Rows that are close in {quoted(name)} resemble each other, {_LATER_ROWS}",
            )
        if not possibility and (in_order or period >= Period.RUNNING):
            tested_on = f"later rows by {quoted(name)}"
            possibility = Possibility(tested_on, f"--time {as_argument(name)}", time=moments)
    return Dependence(possibility=possibility)


def by_lags(sketch: Sketch) -> Dependence | None:
    """Finds a column that repeats another, or a numeric target, a fixed number of rows later."""
    middle, reach = len(sketch) // 2, min(_LONGEST_LAG, (len(sketch) - _ROWS_COMPARED) // 2)
    if reach < 1:
        return None
    rows = np.arange(middle - _ROWS_COMPARED // 2 - reach, middle + _ROWS_COMPARED // 2 + reach)
    cells = sketch.cells(rows)[:, ~sketch.categorical]
    if not sketch.has_classes:
        cells = np.column_stack([cells, sketch.y[rows]])
    # The target is in standard units by now, so stretches are compared by their ups and downs.
    moves = np.sign(np.nan_to_num(np.diff(cells, axis=0)))
    stretches = np.lib.stride_tricks.sliding_window_view(moves, _ROWS_COMPARED - 1, axis=0)
    values = np.lib.stride_tricks.sliding_window_view(cells, _ROWS_COMPARED, axis=0)
    for column, (own, own_moves) in enumerate(zip(values[reach], stretches[reach], strict=True)):
        matches = (stretches == own_moves).all(axis=2)
        # A stretch that recurs in its own column is a cycle or a steady rise, which any such column would match.
        if matches[:, column].sum() > 1 or len(np.unique(own)) < _FEWEST_MOMENTS:
            continue
        matches[reach] = False
        if any(np.corrcoef(own, other)[0, 1] > 1 - 1e-9 for other in values[matches]):
            return _in_file_order(sketch, "Some columns are lagged values of one series")
    return None


def by_wandering_target(sketch: Sketch) -> Dependence | None:
    """Finds a numeric target that moves by small steps which add up, as a price does."""
    if sketch.has_classes or is_monotone(sketch.y):
        return None
    rows = np.arange(len(sketch) - _STEPS)
    one, several = (sketch.disagreement(rows, rows + lag) for lag in (1, _STEPS))
    # In a file that is sorted by a feature, the target may only be a smooth function of that.
    if one.mean() > _SMALL_STEP or np.median(several) <= _ADDING_UP * np.median(one) or sort_keys(sketch):
        return None
    return _in_file_order(sketch, "The target wanders from row to row as in a time series")


def _in_file_order(sketch: Sketch, sign: str) -> Dependence:
    return Dependence(time=np.arange(len(sketch), dtype=float), note=f"{sign}, {_LATER_ROWS}")


def _filled(cells: np.ndarray) -> np.ndarray:
    """A row without a date is taken to be as late as the one before it."""
    return pd.Series(cells).ffill().bfill().to_numpy()


def _evenly_spaced(moments: np.ndarray) -> bool:
    steps = np.diff(np.unique(moments))
    return bool(np.isclose(steps, np.median(steps), rtol=0.01).mean() > 0.9)


def _counts_up(cells: np.ndarray) -> bool:
    """Whether a column rises by ones, as a day's number does, and further than a short scale."""
    return cells[-1] - cells[0] >= _SHORT_SCALE and bool(np.isin(np.diff(cells), (0, 1)).all())


def _label_drift(sketch: Sketch, sequence: np.ndarray) -> float:
    """The share of the label's variance that lies between stretches of the sequence. Zero, unless beyond chance."""
    y, count = sketch.y[sequence], len(sequence)
    stretch = np.arange(count) * _STRETCHES // count
    sizes = np.bincount(stretch)
    if sketch.has_classes:
        shares = np.bincount(y) / count
        found = np.bincount(stretch * len(shares) + y, minlength=_STRETCHES * len(shares)).reshape(
            _STRETCHES, -1
        )
        between, variance = ((found / sizes[:, None] - shares) ** 2).sum(axis=1), shares @ (1 - shares)
    else:
        ranks = pd.Series(y).rank().to_numpy()  # so that a long tail doesn't decide it
        between, variance = (np.bincount(stretch, ranks) / sizes - ranks.mean()) ** 2, ranks.var()
    statistic, by_chance = sizes @ between / max(variance, 1e-12), _STRETCHES - 1
    return (
        (statistic - by_chance) / count if statistic > by_chance + _ERRORS * np.sqrt(2 * by_chance) else 0.0
    )
