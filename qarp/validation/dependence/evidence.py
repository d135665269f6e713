"""Two questions about rows that may belong together: are they alike, and do they give each other's labels away?"""

from typing import NamedTuple

import numpy as np

from qarp.validation.dependence.sketch import Sketch, squared_distances, stretches

_POOL, _PROBES, _NEIGHBOURS = 3000, 500, 2
_FEWEST_PAIRS = 15
# Dozens of columns and orders are tried on each table, so a likeness must be this many errors above zero.
_ERRORS = 4


class Likeness(NamedTuple):
    """The share of the variance that related rows have in common. Zero, unless it is beyond chance."""

    features: float
    labels: float


def likeness(
    sketch: Sketch, rows: np.ndarray, related: np.ndarray, unrelated: np.ndarray, axes: np.ndarray
) -> Likeness:
    """How much nearer `rows` are to their `related` rows than to the `unrelated` ones, on these `axes`."""
    own = sketch.keys(rows)
    distinct = (own != sketch.keys(related)) & (own != sketch.keys(unrelated))
    labels = _beyond_chance(sketch.disagreement(rows, unrelated) - sketch.disagreement(rows, related))
    if distinct.sum() < _FEWEST_PAIRS or not axes.any():
        return Likeness(0.0, labels)
    here, near, far = (sketch.residuals(each[distinct])[:, axes] for each in (rows, related, unrelated))
    nearer_by = ((here - far) ** 2).sum(axis=1) - ((here - near) ** 2).sum(axis=1)
    return Likeness(_beyond_chance(nearer_by / max(2 * far.var(axis=0).sum(), 1e-6)), labels)


def _beyond_chance(gains: np.ndarray) -> float:
    if len(gains) < _FEWEST_PAIRS:
        return 0.0
    mean = float(gains.mean())
    return mean if mean > _ERRORS * gains.std() / np.sqrt(len(gains)) else 0.0


class Leak(NamedTuple):
    """The skill of nearest neighbours, from 0 for guessing to 1, with and without a row's own group."""

    flattered: float
    honest: float

    @property
    def size(self) -> float:
        return self.flattered - self.honest

    @property
    def share(self) -> float:
        """How much of the skill is the leak."""
        return min(self.size / self.flattered, 1.0) if self.size > 0 < self.flattered else 0.0


def leak(sketch: Sketch, groups: np.ndarray, axes: np.ndarray) -> Leak:
    rng = sketch.rng
    pool = stretches(np.argsort(groups, kind="stable"), _POOL)
    pool = pool[np.unique(sketch.keys(pool), return_index=True)[1]]
    if len(pool) < _FEWEST_PAIRS:
        return Leak(0.0, 0.0)
    probes, points = rng.permutation(len(pool))[:_PROBES], sketch.points(pool)[:, axes]
    distances = squared_distances(points[probes], points)
    distances[np.arange(len(probes)), probes] = np.inf

    def skill(hidden: np.ndarray) -> float:
        others, errors = np.where(hidden[probes, None] == hidden, np.float32(np.inf), distances), []
        for _ in range(_NEIGHBOURS):
            nearest = others.argmin(axis=1)
            others[np.arange(len(probes)), nearest] = np.inf
            errors.append(sketch.disagreement(pool[probes], pool[nearest]))
        return 1 - float(np.mean(errors))

    # Hiding any rows costs skill, above all rows of a rare class, so as many of each class are hidden by lot.
    classes = sketch.y[pool] if sketch.has_classes else np.zeros(len(pool))
    by_lot = np.empty_like(groups[pool])
    by_lot[np.argsort(classes, kind="stable")] = groups[pool][np.lexsort((rng.random(len(pool)), classes))]
    return Leak(skill(by_lot), skill(groups[pool]))
