"""Finds rows that resemble their neighbours in the file."""

import numpy as np

from qarp.validation.dependence.evidence import Leak, Likeness, leak, likeness
from qarp.validation.dependence.finding import Dependence
from qarp.validation.dependence.runs import cut_into_runs, reach_of
from qarp.validation.dependence.sketch import Sketch, stretches

_PAIRS, _ROWS_FOR_KEYS = 2000, 8000
# The shares of the table between rows that are no neighbours. In a sorted file they are closer, so that the
# columns that follow its key have hardly moved.
APART_IF_SORTED, _APART = (0.02, 0.05), (0.1, 0.25)
# Half of all ordinary files show some likeness between neighbours, so alone it must be strong.
_SLIGHT, _STRONG, _OVERWHELMING = 0.12, 0.6, 0.75
# A leak that is beyond the noise of its estimate, one that is plain, and a share that leaves nothing to learn.
_SOME_LEAK, _PLAIN_LEAK, _NEARLY_ALL = 0.04, 0.09, 0.85
# How often the label changes between neighbours, against random rows, where it belongs to a subject or a spell.
_SELDOM = 0.35
# Likeness that lasts for this share of the table is drift, which only later rows can test.
_LONG_REACH = 0.02


def by_file_order(sketch: Sketch, usable: np.ndarray) -> Dependence | None:
    keys = sort_keys(sketch)
    axes = usable & ~np.isin(sketch.source, keys)
    local = _likeness_in_file(sketch, axes, APART_IF_SORTED)
    # Rows that are no more alike next door than some way off only follow a trend, or a key that isn't in the file.
    if local < (_SLIGHT if keys else _SLIGHT / 2):
        return None
    alike = local if keys else max(local, _likeness_in_file(sketch, axes, _APART))
    if alike < _SLIGHT:
        return None
    reach = reach_of(sketch, axes)
    # In a file sorted by a feature, a label that follows that feature comes in runs for no other reason.
    in_spells = not keys and _labels_come_in_runs(sketch)
    spell = len(sketch) // int(np.count_nonzero(np.diff(sketch.y)) + 1) if in_spells else 0
    reach = reach._replace(rows=max(reach.rows, spell))
    runs = cut_into_runs(sketch, axes, reach.rows)
    if not _matters(sketch, axes, alike, in_spells, leak(sketch, runs, axes)):
        return None
    drifts = (
        alike >= _STRONG and reach.is_gradual and (reach.rows >= _LONG_REACH * len(sketch) or reach.lingers)
    )
    if drifts and can_go_forward(sketch, np.arange(len(sketch))):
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


def _likeness_in_file(sketch: Sketch, axes: np.ndarray, apart: tuple[float, float]) -> float:
    alike = likeness_along(sketch, np.arange(len(sketch)), axes, apart).features
    if not sketch.has_classes:
        return alike
    # Where each subject goes through the classes in turn, its rows of one class are the most alike.
    by_class = np.argsort(sketch.strata, kind="stable")
    return max(alike, likeness_along(sketch, by_class, axes, apart).features)


def _matters(sketch: Sketch, axes: np.ndarray, alike: float, in_spells: bool, found: Leak) -> bool:
    if found.size >= _PLAIN_LEAK and found.share >= _NEARLY_ALL:
        return True
    if alike >= _OVERWHELMING and found.size >= _SOME_LEAK:
        return True
    if not np.isin(sketch.source[axes], sketch.many_valued).any():
        # A list of all positions in a game, or of all combinations of answers, also changes little by the row.
        return False
    if in_spells:
        return found.size >= _SOME_LEAK or alike >= _OVERWHELMING
    return alike >= _STRONG and found.size >= _PLAIN_LEAK


def _labels_come_in_runs(sketch: Sketch) -> bool:
    """Whether the label seldom changes from row to row, but far more often than in a sorted file."""
    changes = np.count_nonzero(np.diff(sketch.y))
    by_chance = np.count_nonzero(np.diff(sketch.rng.permutation(sketch.y)))
    is_sorted = sketch.is_sorted_by_class or is_monotone(sketch.y)
    return bool(not is_sorted and changes <= _SELDOM * by_chance)


def is_monotone(values: np.ndarray) -> bool:
    rises, falls = np.count_nonzero(np.diff(values) > 0), np.count_nonzero(np.diff(values) < 0)
    return bool(min(rises, falls) <= 0.05 * max(rises, falls))


def likeness_along(
    sketch: Sketch, sequence: np.ndarray, axes: np.ndarray, apart: tuple[float, float]
) -> Likeness:
    count = len(sequence)
    places = sketch.rng.choice(count - 1, min(count - 1, _PAIRS), replace=False)
    lags = 1 + (count * sketch.rng.uniform(*apart, len(places))).astype(int)
    far = np.where(places + lags < count, places + lags, places - lags)
    return likeness(sketch, sequence[places], sequence[places + 1], sequence[far], axes)


def sort_keys(sketch: Sketch) -> list[int]:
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


def can_go_forward(sketch: Sketch, sequence: np.ndarray) -> bool:
    """Where rows are in order of their class or target, the earlier ones can't teach the later ones."""
    y = sketch.y[sequence]
    if not sketch.has_classes:
        return not is_monotone(y)
    early, _, late = (
        np.bincount(part, minlength=sketch.classes) / len(part) for part in np.array_split(y, 3)
    )
    shares = np.bincount(y) / len(y)
    return bool((np.minimum(early, late) > shares / 10)[shares >= 0.2 / sketch.classes].all())
