"""The two kinds of kernel: exactly, from states, and from the readouts of circuits on a backend."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from math import prod
from typing import ClassVar, NamedTuple, Self

import numpy as np

from qarp.devices.device import PAULIS
from qarp.models.kernel.factors import Factor
from qarp.models.kernel.feature_map import FeatureMap
from qarp.models.kernel.probes import Ending, overlap_endings, pauli_endings, probe
from qarp.models.kernel.readings import Distances, Overlaps, Reading
from qarp.models.model import Part
from qarp.support.errors import unknown

# Up to this many amplitudes, one product of matrices costs less than the pass over its result that it saves.
_MOST_JOINED_AMPLITUDES = 32
_NUDGE = 1e-6


class Points(NamedTuple):
    """Rows as a kernel compares them: an array of (rows, blocks, numbers) a factor, and those gathered in `tables`."""

    by_factor: list[np.ndarray]
    tables: list[np.ndarray]


@dataclass(frozen=True, eq=False)
class Kernel(ABC):
    """With several `copies` of the state, the kernel is one copy's to that power, so only one is ever run."""

    kind: ClassVar[str]
    pairwise: ClassVar[bool]
    """Whether circuits run for each pair of rows, and not for each row."""

    feature_map: FeatureMap
    copies: int = 1

    @property
    def gains(self) -> np.ndarray:
        return self.feature_map.gains

    def with_gains(self, gains: np.ndarray) -> Self:
        return replace(self, feature_map=self.feature_map.with_gains(gains))

    @abstractmethod
    def points(self, rows: np.ndarray) -> Points: ...

    @abstractmethod
    def between(self, left: Points, right: Points) -> np.ndarray:
        """The exact kernel, shape (left rows, right rows)."""

    def gram(self, rows: np.ndarray, others: np.ndarray | None = None) -> np.ndarray:
        points = self.points(rows)
        return self.between(points, points if others is None else self.points(others))

    def gain_slopes(self, rows: np.ndarray, points: Points, upstream: np.ndarray) -> np.ndarray:
        """The slope of `(upstream * log(gram(rows))).sum()` in the log of each gain. `upstream` is symmetric."""
        pulled, width = (
            self._pulled_back(points, 2 * self.copies * upstream),
            self.feature_map.circuit.columns,
        )
        slopes = np.zeros((self.feature_map.blocks, width))
        # Blocks are independent, so one nudge serves a column of each.
        for position in range(width):
            nudge = 1 + _NUDGE * (np.arange(rows.shape[1]) % width == position)
            for pull, before, after in zip(
                pulled,
                points.by_factor,
                self._described(self.feature_map.stretched(rows, nudge)),
                strict=True,
            ):
                slopes[:, position] += np.einsum("rbn,rbn->b", pull.conj(), after - before).real / _NUDGE
        return slopes.ravel()

    @abstractmethod
    def _described(self, rows: np.ndarray) -> list[np.ndarray]:
        """`by_factor` of the rows' points."""

    @abstractmethod
    def _pulled_back(self, points: Points, upstream: np.ndarray) -> list[np.ndarray]:
        """The slope of one copy's `(upstream * log(gram)).sum()` in `by_factor` of the left rows."""

    @abstractmethod
    def _endings(self, factor: Factor) -> list[Ending]: ...

    def parts(self, landmarks: np.ndarray) -> tuple[Part, ...]:
        """The circuits that compare a row with these, for each factor of each block."""
        feature_map = self.feature_map
        given = feature_map.by_block(landmarks)
        angles = feature_map.angles(given.reshape(-1, given.shape[2])).reshape(*given.shape[:2], -1)
        return tuple(
            Part(
                probe(feature_map, block, factor, ending),
                angles[:, block, factor.slots] if self.pairwise else np.empty((1, 0)),
            )
            for factor in feature_map.factors
            for block in range(feature_map.blocks)
            for ending in self._endings(factor)
        )

    @abstractmethod
    def reading(self, landmarks: np.ndarray) -> Reading:
        """What turns the readouts of `parts(landmarks)` into the kernel."""


class Fidelity(Kernel):
    """|<x|z>|², which is the product of the factors' own."""

    kind, pairwise = "fidelity", True

    def _described(self, rows: np.ndarray) -> list[np.ndarray]:
        return self.feature_map.states(rows)

    def _runs(self, states: np.ndarray) -> Iterator[np.ndarray]:
        """One factor's states, as many blocks at a time as are worth joining."""
        size = max(int(np.log2(_MOST_JOINED_AMPLITUDES) / np.log2(states.shape[2])), 1)
        return (states[:, start : start + size] for start in range(0, states.shape[1], size))

    def points(self, rows: np.ndarray) -> Points:
        states = self._described(rows)
        return Points(states, [_joined(run) for each in states for run in self._runs(each)])

    def between(self, left: Points, right: Points) -> np.ndarray:
        overlaps = (one @ other.conj().T for one, other in zip(left.tables, right.tables, strict=True))
        overlap = reduce(np.multiply, overlaps)
        fidelity = overlap.real**2 + overlap.imag**2 if np.iscomplexobj(overlap) else overlap**2
        return _raised(fidelity, self.copies)

    def _pulled_back(self, points: Points, upstream: np.ndarray) -> list[np.ndarray]:
        tables, pulled = iter(points.tables), []
        for states in points.by_factor:
            by_block: list[np.ndarray] = []
            for run in self._runs(states):
                joined = next(tables)
                overlap = joined.conj() @ joined.T
                overlap[overlap == 0] = 1
                by_block += _by_block(2 * np.divide(upstream, overlap, out=overlap) @ joined, joined, run)
            pulled.append(np.stack(by_block, axis=1))
        return pulled

    def _endings(self, factor: Factor) -> list[Ending]:
        return overlap_endings(factor)

    def reading(self, landmarks: np.ndarray) -> Reading:
        circuits = [len(self._endings(factor)) for factor in self.feature_map.factors]
        return Overlaps(np.repeat(circuits, self.feature_map.blocks), self.copies)


class Projected(Kernel):
    """A Gaussian of the distances between each wire's own states (Huang et al., 2021), from their Bloch vectors."""

    kind, pairwise = "projected", False

    def _described(self, rows: np.ndarray) -> list[np.ndarray]:
        return [_bloch_vectors(states) for states in self.feature_map.states(rows)]

    def points(self, rows: np.ndarray) -> Points:
        vectors = self._described(rows)
        return Points(
            vectors, [np.hstack([each.reshape(len(rows), prod(each.shape[1:])) for each in vectors])]
        )

    def between(self, left: Points, right: Points) -> np.ndarray:
        return Distances(right.tables[0], self.copies).kernel(left.tables[0])

    def _pulled_back(self, points: Points, upstream: np.ndarray) -> list[np.ndarray]:
        totals = upstream.sum(axis=1)[:, None, None]
        return [np.tensordot(upstream, each, axes=1) - totals * each for each in points.by_factor]

    def _endings(self, factor: Factor) -> list[Ending]:
        return pauli_endings(factor)

    def reading(self, landmarks: np.ndarray) -> Reading:
        return Distances(self.points(landmarks).tables[0], self.copies)


KINDS: dict[str, type[Kernel]] = {kernel.kind: kernel for kernel in (Fidelity, Projected)}


def kind_named(name: object) -> type[Kernel]:
    if not isinstance(name, str) or name not in KINDS:
        raise unknown("kind of kernel", name, KINDS)
    return KINDS[name]


def _raised(values: np.ndarray, power: int) -> np.ndarray:
    """By squaring, which is many times quicker than NumPy's general power."""
    if power == 1:
        return values
    half = _raised(values * values, power // 2)
    return half * values if power % 2 else half


def _joined(states: np.ndarray) -> np.ndarray:
    """The tensor product of (rows, blocks, amplitudes), the first block being the most significant."""
    joined = states[:, 0]
    for block in range(1, states.shape[1]):
        size = joined.shape[1] * states.shape[2]
        joined = (joined[:, :, None] * states[:, block, None, :]).reshape(len(states), size)
    return np.ascontiguousarray(joined)


def _by_block(pull: np.ndarray, joined: np.ndarray, states: np.ndarray) -> Iterator[np.ndarray]:
    """From a slope in the tensor product `joined`, the slope in each of its unit `states`."""
    rows, blocks, size = states.shape
    for block in range(blocks):
        shape = rows, size**block, size, -1
        others = np.einsum("ragb,rg->rab", joined.reshape(shape).conj(), states[:, block])
        yield np.einsum("rahb,rab->rh", pull.reshape(shape), others)


def _bloch_vectors(states: np.ndarray) -> np.ndarray:
    """<X>, <Y> and <Z> of each wire in turn, shape (rows, blocks, 3 * wires)."""
    rows, blocks, size = states.shape
    vectors = []
    for wire in range(size.bit_length() - 1):
        split = states.reshape(rows, blocks, 2**wire, 2, size // 2 ** (wire + 1))
        density = np.einsum("rbxiy,rbxjy->rbij", split, split.conj())
        vectors.append(np.einsum("pji,rbij->rbp", PAULIS[1:], density).real)
    return np.concatenate(vectors, axis=2)
