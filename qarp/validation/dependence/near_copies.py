"""Finds small clumps of rows anywhere in the file: jittered copies, or repeated readings of a subject."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from qarp.support.words import counted
from qarp.validation.dependence.copies import row_keys
from qarp.validation.dependence.evidence import leak
from qarp.validation.dependence.finding import Dependence
from qarp.validation.dependence.sketch import Sketch, squared_distances

_PROBES, _ROWS_PROBED, _ROWS_LINKED, _DISTANCES_IN_ALL = 400, 3000, 3000, 10**8
_MOST_NEIGHBOURS = 200
# A few clumps are the shape of the classes, and a class needs several for each to be an accident.
_FEWEST_CLUMPS, _CLUMPS_A_CLASS = 12, 4
# With so many columns, even short scales and categories can't put rows close together by chance.
_WIDE = 12
# With fewer, rounding alone makes loose clumps.
_ROOMY = 4
# Each shell around a row holds this many times the neighbours of the one inside it.
_GROWTH = 1.4
# How many times thicker the shell at a clump's edge is than those on either side.
_FAINT, _CLEAR, _TIGHT = 1.0, 1.8, 5.0
# Pieces of a winding curve have faint edges too, but more than this share of their spread lies along one line.
_ALONG_A_LINE, _ROWS_FOR_A_SHAPE = 0.65, 5
# The least thickness of an edge, as a factor. Whole numbers lie on a lattice, whose first shells differ by 2.
_THICK, _THICK_ON_A_LATTICE = 1.15, 2.1
# The leak from tight clumps, which may be only a few of the rows, and from loose ones, which may be natural.
_LEAK_IF_TIGHT, _LEAK_IF_CLEAR, _LEAK_IF_FAINT = 0.03, 0.15, 0.4
_ROUNDING = 1e-5


class Edge(NamedTuple):
    """Where clumps end: the squared `radius`, and how plain that edge is."""

    radius: float
    contrast: float


def near_copies(sketch: Sketch, usable: np.ndarray) -> Dependence | None:
    axes = usable & np.isin(
        sketch.source, sketch.columns if len(sketch.columns) >= _WIDE else sketch.many_valued
    )
    if axes.sum() < 2:
        return None
    points = sketch.points(next(_cells(sketch, axes, np.arange(len(sketch)), _ROWS_PROBED)))[:, axes]
    distinct = np.unique(row_keys(points.astype(float)), return_index=True)[1]
    edge = _edge_of_clumps(sketch.rng.permutation(points[distinct]))
    if edge is None:
        return None
    is_faint = edge.contrast < _CLEAR
    if is_faint and not _are_round(points[distinct], edge):
        return None
    groups = _linked(sketch, axes, edge)
    sizes = np.bincount(groups)
    enough = (sizes > 1).sum() >= _FEWEST_CLUMPS and len(sizes) >= _CLUMPS_A_CLASS * sketch.classes
    if not enough or sizes.max() > len(sketch) / 6:
        return None
    needed = _LEAK_IF_FAINT if is_faint else _LEAK_IF_CLEAR if edge.contrast < _TIGHT else _LEAK_IF_TIGHT
    if leak(sketch, groups, axes).size < needed:
        return None
    return Dependence(
        groups=groups,
        note=f"{counted(int(sizes[sizes > 1].sum()), 'row')} are near-copies of each other, in "
        f"{counted(int((sizes > 1).sum()), 'set')}, so each set is scored as a group "
        "(overrule with --groups none or --groups COLUMN).",
    )


def _edge_of_clumps(points: np.ndarray) -> Edge | None:
    """Looks at how far out from a row one must go to take in more and more neighbours.

    Where rows are spread smoothly, in any number of dimensions, successive shells are about equally thick on a
    log scale. A thick shell between thin ones is the empty space around clumps.
    """
    count, probes = min(len(points) // 3, _MOST_NEIGHBOURS), min(len(points), _PROBES)
    if count < _FEWEST_CLUMPS:
        return None
    distances = np.partition(squared_distances(points[:probes], points), count, axis=1)[:, : count + 1]
    pooled = np.sort(distances, axis=None)[probes:].clip(_ROUNDING)
    pairs = np.unique((20 * _GROWTH ** np.arange(0, 30, 0.25)).astype(int))
    pairs = pairs[pairs * _GROWTH**4 < len(pooled)]
    nearest, inner, outer, farthest = (
        np.log(pooled[(pairs * _GROWTH**at).astype(int)]) for at in (-2.5, 0, 1.5, 4)
    )
    beside = np.maximum(inner - nearest, farthest - outer) / 2.5
    on_lattice = np.mean(np.diff(np.sort(points, axis=0), axis=0) == 0) > 0.5
    contrast = np.where(
        (outer - inner > np.log(_THICK_ON_A_LATTICE if on_lattice else _THICK)) & (beside > 0),
        (outer - inner) / 1.5 / beside.clip(1e-3),
        0,
    )
    # Few pairs make a shell's thickness uncertain, and loose clumps count only if most rows are in one.
    needed = _FAINT + 4 / np.sqrt(pairs)
    needed[(pairs < probes / 2) | (on_lattice and points.shape[1] < _ROOMY)] = _TIGHT
    if not (contrast >= needed).any():
        return None
    best = int(np.argmax(contrast / needed))
    shell = pooled[pairs[best] : int(pairs[best] * _GROWTH**1.5) + 1]
    radius = np.sqrt(shell[0] * shell[-1])
    return Edge(float(radius), float(contrast[best]))


def _are_round(points: np.ndarray, edge: Edge) -> bool:
    """Whether most points are in clumps large enough to have a shape, and these spread in several directions."""
    clump = _links(points, edge)[1]
    large = np.flatnonzero(np.bincount(clump) >= _ROWS_FOR_A_SHAPE)
    if np.isin(clump, large).mean() < 0.5:
        return False
    members = (points[clump == each] for each in large[:50])
    spreads = [np.linalg.svd(own - own.mean(axis=0), compute_uv=False) ** 2 for own in members]
    return bool(np.median([spread[0] / spread.sum() for spread in spreads]) < _ALONG_A_LINE)


def _cells(sketch: Sketch, axes: np.ndarray, rows: np.ndarray, most: int) -> Iterator[np.ndarray]:
    """`rows` in parts of at most `most`, halved along one column after another, which seldom parts a clump."""
    if len(rows) <= most:
        yield rows
        return
    column = sketch.values[rows, sketch.rng.choice(sketch.source[axes])]
    for half in np.array_split(rows[np.argpartition(column, len(rows) // 2)], 2):
        yield from _cells(sketch, axes, half, most)


def _linked(sketch: Sketch, axes: np.ndarray, edge: Edge) -> np.ndarray:
    """Each row's clump. A long table is searched in cells, twice over, to mend the clumps that a cut parted."""
    count = len(sketch)
    most = max(_DISTANCES_IN_ALL // count, 256) if count > _ROWS_LINKED else count
    links = [
        rows[_links(sketch.points(rows)[:, axes], edge)]
        for _ in range(1 if count <= most else 2)
        for rows in _cells(sketch, axes, np.arange(count), min(most, _ROWS_LINKED))
    ]
    return connected(count, *np.hstack(links))


def _links(points: np.ndarray, edge: Edge) -> np.ndarray:
    """Each point with the first of its clump, shape (2, points). Average linkage keeps touching clumps apart."""
    from scipy.cluster.hierarchy import fcluster, linkage

    clumps = fcluster(linkage(points, "average"), np.sqrt(edge.radius), "distance")
    _, firsts, members = np.unique(clumps, return_index=True, return_inverse=True)
    return np.stack([np.arange(len(points)), firsts[members]])


def connected(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A group's number for each of `count` rows, such that each `first` row is in the group of its `second`."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return connected_components(graph, directed=False)[1]
