"""Turns a list of channels into the arrays that the noisy kernels run.

All that is fixed between two rotations of a wire becomes one matrix. A wire has a slot in the state only from
its first gate with another wire to its last, so a shallow circuit costs far less than 4^qubits.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from qarp.circuits.gates import NONE, Angle
from qarp.engine.lanes import LANES
from qarp.engine.noisy import PARKED, Channels

MOST_SLOTS = 10
_IDENTITY = np.eye(4)
# Whatever a free slot holds, this makes it a qubit in |0>.
_PREPARE = np.outer([1, 0, 0, 1], [1, 0, 0, 0]).astype(float)
_NO_SOURCES = np.zeros(16, np.int64)
# About the nanoseconds that a step takes there and back, for each four coefficients of a block.
_EFFORT_PER_FOUR = 25


class Channel(NamedTuple):
    """A Pauli-transfer matrix, in the order I, X, Y, Z, and then on one wire perhaps an RZ by `angle`.

    On two wires, each row and each column of the matrix has one entry, as for a Clifford gate with depolarising.
    """

    wires: tuple[int, ...]
    matrix: np.ndarray
    angle: Angle = ()


def planned(
    channels: Sequence[Channel], readout: Mapping[int, np.ndarray]
) -> tuple[Channels, list[Angle]] | None:
    """The steps and their angles, or None if they need too many slots.

    The readout is the product over its wires of an observable, given by its coefficients on I, X, Y and Z.
    """
    joints, endings = _joints(channels)
    order = min(joints, _depth_first(joints), key=lambda each: sum(4**width for width in _widths(each)))
    slots = max(_widths(order), default=1)
    if slots > MOST_SLOTS:
        return None
    planner, remaining = (
        _Planner(4**slots + PARKED),
        Counter(w for joint in order for w in joint.channel.wires),
    )
    for wire in readout.keys() - remaining.keys():
        planner.finish(wire, endings[wire], readout[wire])
    for joint in order:
        planner.couple(joint)
        for wire in joint.channel.wires:
            remaining[wire] -= 1
            if not remaining[wire]:
                planner.finish(wire, endings[wire], readout.get(wire))
    return planner.channels(), planner.angles


class _Joint(NamedTuple):
    """A channel on two wires, with each wire's own channels since its last joint, and those joints' positions."""

    channel: Channel
    runs: tuple[list[Channel], ...]
    after: tuple[int, ...]


def _joints(channels: Sequence[Channel]) -> tuple[list[_Joint], dict[int, list[Channel]]]:
    """Also each wire's channels after its last joint."""
    joints: list[_Joint] = []
    runs: dict[int, list[Channel]] = defaultdict(list)
    latest: dict[int, int] = {}
    for channel in channels:
        if len(wires := channel.wires) == 1:
            runs[wires[0]].append(channel)
            continue
        after = tuple(latest[wire] for wire in wires if wire in latest)
        latest.update(dict.fromkeys(wires, len(joints)))
        joints.append(_Joint(channel, tuple(runs.pop(wire, []) for wire in wires), after))
    return joints, runs


def _depth_first(joints: list[_Joint]) -> list[_Joint]:
    """Each joint as early as those before it allow, so that a wire is done with before others begin."""
    followers, waiting = defaultdict(list), [len(joint.after) for joint in joints]
    for position, joint in enumerate(joints):
        for earlier in joint.after:
            followers[earlier].append(position)
    ready, order = [position for position, needs in enumerate(waiting) if not needs], []
    used: set[int] = set()
    while ready:
        position = min(ready, key=lambda each: (len(set(joints[each].channel.wires) - used), each))
        ready.remove(position)
        order.append(joints[position])
        used.update(joints[position].channel.wires)
        for later in followers[position]:
            waiting[later] -= 1
            ready += [later] * (not waiting[later])
    return order


def _widths(order: list[_Joint]) -> list[int]:
    """The slots in use at each joint."""
    last = {wire: position for position, joint in enumerate(order) for wire in joint.channel.wires}
    live: set[int] = set()
    widths = []
    for position, joint in enumerate(order):
        live.update(joint.channel.wires)
        widths.append(len(live))
        live -= {wire for wire in joint.channel.wires if last[wire] == position}
    return widths


class _Planner:
    def __init__(self, size: int) -> None:
        self.angles: list[Angle] = []
        self._size, self._taped, self._fours = size, 0, 0
        self._strides: dict[int, int] = {}
        self._steps: list[tuple[tuple[int, ...], np.ndarray, np.ndarray]] = []

    def couple(self, joint: _Joint) -> None:
        wires, matrix, _ = joint.channel
        for wire, run in zip(wires, joint.runs, strict=True):
            if not np.array_equal(rest := self._run(wire, run), _IDENTITY):
                self._add((wire,), rest)
        sources = np.abs(matrix).argmax(axis=1)
        # A channel that mixes fully has empty rows, and any order will do for those.
        sources = sources if matrix[1].any() else np.arange(16)
        self._add(wires, matrix[np.arange(16), sources], sources=sources)

    def finish(self, wire: int, run: list[Channel], observable: np.ndarray | None) -> None:
        """Only the coefficients with I on this wire go on, which traces it out."""
        if observable is not None:
            self._add((wire,), np.outer(_IDENTITY[0], observable @ self._run(wire, run)))
        del self._strides[wire]

    def _run(self, wire: int, run: list[Channel]) -> np.ndarray:
        """Adds a step for each rotation, and returns the matrix that is left to apply."""
        pending = _IDENTITY
        if wire not in self._strides:
            free = (stride for slot in count() if (stride := LANES * 4**slot) not in self._strides.values())
            self._strides[wire], pending = next(free), _PREPARE
        for _, matrix, angle in run:
            pending = matrix @ pending
            if angle:
                self._add((wire,), pending, angle)
                pending = _IDENTITY
        return pending

    def _add(
        self,
        wires: tuple[int, ...],
        factors: np.ndarray,
        angle: Angle = (),
        sources: np.ndarray = _NO_SOURCES,
    ) -> None:
        others = sum(3 * stride for wire, stride in self._strides.items() if wire not in wires)
        first, second, *_ = (*(self._strides[wire] for wire in wires), 0)
        rotation, tape = len(self.angles) if angle else NONE, (self._size + self._taped) * LANES
        repeats = 4 ** (len(self._strides) - len(wires))
        self._steps.append(((repeats, others, first, second, rotation, tape), factors.ravel(), sources))
        self._fours += 4 ** (len(self._strides) - 1)
        if angle:
            self.angles.append(angle)
            self._taped += 2 * repeats

    def channels(self) -> Channels:
        steps, factors, sources = map(np.array, zip(*self._steps, strict=True))
        return Channels(
            steps, factors, sources, self._size, self._size + self._taped, _EFFORT_PER_FOUR * self._fours
        )
