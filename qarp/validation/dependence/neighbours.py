"""Finds rows that resemble their neighbours, in the file or in order of a date."""

from collections.abc import Mapping, Sequence

import numpy as np

from qarp.support.text import shortened
from qarp.validation.dependence.evidence import Likeness, is_plain_without_a_name, leak, likeness
from qarp.validation.dependence.finding import Dependence
from qarp.validation.dependence.runs import cut_into_runs, reach_of
from qarp.validation.dependence.sketch import Sketch, stretches

_PAIRS, _ROWS_FOR_KEYS = 2000, 8000
# Rows this share of the table apart are no neighbours, but a column that the file is sorted by has hardly moved.
_APART = (0.04, 0.1)
_BLOCKS_FOR_LEAK = 15
# Likeness that lasts for this share of the table is drift, which only later rows can test.
_LONG_REACH = 0.02


def by_date(sketch: Sketch, dates: Mapping[str, np.ndarray]) -> Dependence | None:
    """A date is reason enough to expect later rows, so any likeness in its order counts, even slow drift."""
    found = {}
    for name, moments in dates.items():
        sequence = np.lexsort((sketch.rng.random(len(sketch)), moments))
        found[name] = max(_likeness_along(sketch, sequence, np.ones(len(sketch.source), bool), (0.2, 0.5)))
    name = max(found, key=found.__getitem__, default=None)
    return _in_time(name, dates[name]) if name is not None and found[name] >= 0.05 else None


def by_time_feature(sketch: Sketch, names: Sequence[str], positions: Sequence[int]) -> Dependence | None:
    """A feature called "time" may as well be a duration, so its order must make neighbours plainly alike."""
    for position in positions:
        moments = sketch.values[:, position]
        if position in sketch.many_valued and not np.isnan(moments).any():
            sequence = np.lexsort((sketch.rng.random(len(sketch)), moments))
            if _are_related(sketch, sequence, sketch.source != position):
                return _in_time(names[position], moments)
    return None


def by_file_order(sketch: Sketch) -> Dependence | None:
    sequence = np.arange(len(sketch))
    axes = ~np.isin(sketch.source, _sort_keys(sketch))
    if not _are_related(sketch, sequence, axes):
        return None
    reach = reach_of(sketch, axes)
    runs = cut_into_runs(sketch, axes, reach.rows)
    drifts = reach.is_gradual and (reach.rows >= _LONG_REACH * len(sketch) or reach.lingers)
    if drifts and _classes_come_throughout(sketch):
        return Dependence(
            time=runs,
            note="Neighbouring rows resemble each other as in a time series, so scores are on later rows "
            "(overrule with --groups none, --groups COLUMN or --time COLUMN).",
        )
    return Dependence(
        groups=runs,
        note="Neighbouring rows resemble each other, so each run of them is scored as a group "
        "(overrule with --groups none, --groups COLUMN or --time rows).",
    )


def _in_time(name: str, moments: np.ndarray) -> Dependence:
    return Dependence(
        time=moments,
        note=f"Rows that are close in {shortened(name, 40)!r} resemble each other, so scores are on later rows "
        "(overrule with --groups none, --groups COLUMN or --time COLUMN).",
    )


def _are_related(sketch: Sketch, sequence: np.ndarray, axes: np.ndarray) -> bool:
    alike = _likeness_along(sketch, sequence, axes, _APART).features
    if sketch.has_classes:
        # Where each subject goes through the classes in turn, its rows of one class are the most alike.
        by_class = sequence[np.argsort(sketch.y[sequence].astype(np.int16), kind="stable")]
        alike = max(alike, _likeness_along(sketch, by_class, axes, _APART).features) if alike else 0.0
    if not alike:
        return False
    blocks = np.empty(len(sketch), int)
    blocks[sequence] = np.arange(len(sketch)) * _BLOCKS_FOR_LEAK // len(sketch)
    found = leak(sketch, blocks, axes)
    if not np.isin(sketch.source[axes], sketch.many_valued).any():
        # A list of all positions in a game, or of all combinations of answers, also changes little by the row.
        return alike >= 0.75 or (found.share >= 0.85 and is_plain_without_a_name(alike, found))
    return is_plain_without_a_name(alike, found)


def _likeness_along(
    sketch: Sketch, sequence: np.ndarray, axes: np.ndarray, apart: tuple[float, float]
) -> Likeness:
    count = len(sequence)
    places = sketch.rng.choice(count - 1, min(count - 1, _PAIRS), replace=False)
    lags = 1 + (count * sketch.rng.uniform(*apart, len(places))).astype(int)
    far = np.where(places + lags < count, places + lags, places - lags)
    return likeness(sketch, sequence[places], sequence[places + 1], sequence[far], axes)


def _sort_keys(sketch: Sketch) -> list[int]:
    """The columns that the file is sorted by: first, then among ties, and so on. The label may be one."""
    rows = stretches(np.arange(len(sketch)), _ROWS_FOR_KEYS, 100)
    cells = np.column_stack([np.nan_to_num(sketch.cells(rows), nan=np.finfo(float).max), sketch.y[rows]])
    rises, falls = cells[1:] > cells[:-1], cells[1:] < cells[:-1]
    for position in np.flatnonzero(sketch.categorical):
        # Categories can be sorted in any order: a fall is a return to one that was left.
        is_first = np.isin(np.arange(1, len(rows)), np.unique(cells[:, position], return_index=True)[1])
        changes = rises[:, position] | falls[:, position]
        if (changes == is_first).all():
            rises[:, position], falls[:, position] = changes, False
    keys: list[int] = []
    tied = np.ones(len(rows) - 1, bool)
    while tied.any():
        up, down = rises[tied].sum(axis=0), falls[tied].sum(axis=0)
        one_way = np.flatnonzero((np.minimum(up, down) <= 0.02 * (up + down)) & (up + down > 0))
        if not len(one_way):
            break
        keys.append(one_way[(up + down)[one_way].argmin()])
        tied &= ~(rises | falls)[:, keys[-1]]
    return [sketch.columns[key] for key in keys if key < len(sketch.columns)]


def _classes_come_throughout(sketch: Sketch) -> bool:
    """In a file that is sorted by class, or by its target, earlier rows can't teach the later ones."""
    early, late = np.array_split(sketch.y, 2)
    if not sketch.has_classes:
        return bool(np.mean(np.diff(sketch.y) >= 0) < 0.95 and np.mean(np.diff(sketch.y) <= 0) < 0.95)
    shares = [np.bincount(half, minlength=sketch.classes) / len(half) for half in (early, late)]
    return bool(np.minimum(*shares).sum() >= 0.6)
