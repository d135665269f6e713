"""Finds small, tight clumps of rows anywhere in the file: jittered copies, or repeated readings of a subject."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from qarp.support.words import counted
from qarp.validation.dependence.copies import row_keys
from qarp.validation.dependence.evidence import leak
from qarp.validation.dependence.finding import Dependence
from qarp.validation.dependence.sketch import Sketch, squared_distances

_PROBES, _ROWS_AT_ONCE, _DISTANCES_AT_ONCE, _DISTANCES_IN_ALL = 200, 6000, 2**21, 10**8
# A few clumps are the shape of the classes, and a class needs several for each to be an accident.
_FEWEST_CLUMPS, _CLUMPS_A_CLASS = 20, 3
_MOST_NEIGHBOURS = 160
# In smooth data the largest of a row's scaled spacings is about 5, and passes this once in a thousand rows.
_SURPRISE = 12
# How many times farther the first row outside a clump is than the last inside.
_CLEAR, _TIGHT = 1.2, 5.0
_SHARE_IF_CLEAR, _SHARE_IF_TIGHT = 0.4, 0.08
# With so many columns, even short scales and categories can't put rows close together by chance.
_WIDE = 12


class Clumps(NamedTuple):
    """For each row, the squared distance that holds its clump, and the gap around it: 0 and 1 without one."""

    radius: np.ndarray
    gap: np.ndarray


def near_copies(sketch: Sketch) -> Dependence | None:
    axes = np.isin(sketch.source, sketch.columns if len(sketch.columns) >= _WIDE else sketch.many_valued)
    if axes.sum() < 2:
        return None
    rows = _distinct(sketch, next(_cells(sketch, axes, np.arange(len(sketch)), _ROWS_AT_ONCE)), axes)
    if len(rows) < 2 * _FEWEST_CLUMPS:
        return None
    points = sketch.points(rows)[:, axes]
    gaps = _clumps(squared_distances(sketch.rng.permutation(points)[:_PROBES], points)).gap
    mostly = np.mean(gaps >= _CLEAR) >= _SHARE_IF_CLEAR
    if not mostly and np.mean(gaps >= _TIGHT) < _SHARE_IF_TIGHT:
        return None
    groups = _linked(sketch, axes, _CLEAR if mostly else _TIGHT)
    sizes = np.bincount(groups)
    enough = len(sizes) >= max(_FEWEST_CLUMPS, _CLUMPS_A_CLASS * sketch.classes)
    if not enough or sizes.max() > len(sketch) / 5:
        return None
    found = leak(sketch, groups, axes)
    if found.size < (0.03 if np.mean(gaps >= _TIGHT) >= _SHARE_IF_TIGHT else 0.15):
        return None
    return Dependence(
        groups=groups,
        note=f"{counted(int(sizes[sizes > 1].sum()), 'row')} are near-copies of each other, in "
        f"{counted(int((sizes > 1).sum()), 'set')}, so each set is scored as a group "
        "(overrule with --groups none or --groups COLUMN).",
    )


def _distinct(sketch: Sketch, rows: np.ndarray, axes: np.ndarray) -> np.ndarray:
    return rows[np.unique(row_keys(sketch.points(rows)[:, axes].astype(float)), return_index=True)[1]]


def _cells(sketch: Sketch, axes: np.ndarray, rows: np.ndarray, most: int) -> Iterator[np.ndarray]:
    """`rows` in parts of at most `most`, halved along one column after another, which seldom parts a clump."""
    if len(rows) <= most:
        yield rows
        return
    column = sketch.values[rows, sketch.rng.choice(sketch.source[axes])]
    order = np.argpartition(column, len(rows) // 2)
    for half in np.array_split(rows[order], 2):
        yield from _cells(sketch, axes, half, most)


def _clumps(distances: np.ndarray) -> Clumps:
    """From some rows' squared distances to all rows, their own included.

    Where rows are spread smoothly in any number of dimensions, k times the step in log distance from the k-th
    neighbour to the next has the same exponential law for every k. The edge of a clump is an outlier among them.
    """
    count = int(np.clip(distances.shape[1] // 8, 12, _MOST_NEIGHBOURS))
    nearest = np.sort(np.partition(distances, count, axis=1)[:, : count + 1], axis=1)[:, 1:]
    nearest = nearest.clip(1e-5)  # the rounding error of the distances
    steps = np.diff(np.log(nearest), axis=1) / 2
    spacings = steps * np.arange(1, count)
    inner = 2 * count // 3
    beyond = (spacings.sum(axis=1, keepdims=True) - spacings.cumsum(axis=1))[:, :inner]
    usual = beyond / (count - 2 - np.arange(inner))
    is_edge = (spacings[:, :inner] > _SURPRISE * usual) & (usual > 0)
    # The widest gap, and not the most surprising: two clumps side by side also stand apart from the rest.
    edges = np.where(is_edge, steps[:, :inner], 0)
    rows, widest = np.arange(len(distances)), edges.argmax(axis=1)
    return Clumps(np.where(is_edge.any(axis=1), nearest[rows, widest], 0), np.exp(edges[rows, widest]))


def _linked(sketch: Sketch, axes: np.ndarray, least_gap: float) -> np.ndarray:
    """Each row's clump. A long table is searched in cells, twice over, to mend the clumps that a cut parted."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    everything = np.arange(len(sketch))
    most = _ROWS_AT_ONCE if len(sketch) <= _ROWS_AT_ONCE else max(_DISTANCES_IN_ALL // len(sketch), 256)
    links = [
        _links(sketch, axes, rows, least_gap)
        for _ in range(1 if len(sketch) <= most else 2)
        for rows in _cells(sketch, axes, everything, most)
    ]
    first, second = np.hstack(links)
    graph = coo_array((np.ones(len(first), bool), (first, second)), shape=(len(sketch), len(sketch)))
    return connected_components(graph, directed=False)[1]


def _links(sketch: Sketch, axes: np.ndarray, rows: np.ndarray, least_gap: float) -> np.ndarray:
    """Pairs of rows in one clump, shape (2, pairs)."""
    points = sketch.points(rows)[:, axes]
    _, firsts, original = np.unique(row_keys(points.astype(float)), return_index=True, return_inverse=True)
    links = [np.stack([rows, rows[firsts[original]]])]
    rows, points = rows[firsts], points[firsts]
    if len(rows) < _FEWEST_CLUMPS:
        return links[0]
    parts = np.array_split(np.arange(len(rows)), 1 + len(rows) ** 2 // _DISTANCES_AT_ONCE)
    radius, gap = np.hstack([_clumps(squared_distances(points[part], points)) for part in parts])
    clumped = gap >= least_gap
    if not clumped.any():
        return links[0]
    # A radius far above the usual one holds several clumps, and a row without a clear edge may still be in one.
    usual = float(np.median(radius[clumped]))
    radius = np.where(clumped, radius.clip(max=4 * usual), usual / 2) * 1.001 + 1e-5
    for part in parts:
        first, second = np.nonzero(
            squared_distances(points[part], points) <= np.minimum.outer(radius[part], radius)
        )
        links.append(np.stack([rows[part[first]], rows[second]]))
    return np.hstack(links)
