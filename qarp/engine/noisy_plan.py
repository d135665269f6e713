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
from qarp.engine.noisy import APPLY, BEGIN, COUPLE, REGISTER, TURN, Channels

MOST_SLOTS = 10
_IDENTITY = np.eye(4)
# Whatever a free slot holds, this makes it a qubit in |0>.
_PREPARE = np.outer([1, 0, 0, 1], [1, 0, 0, 0]).astype(float)
_NO_PARTNERS = np.zeros(16, np.int64)
# About the nanoseconds that each kind of step takes there and back, for each of its repeats on a block.
_EFFORTS = {TURN: 15, COUPLE: 25, BEGIN: 10, APPLY: 22}


class Channel(NamedTuple):
    """A Pauli-transfer matrix, in the order I, X, Y, Z, and then on one wire perhaps an RZ by `angle`.

    On two wires, the matrix only scales and swaps coefficients, as CNOT, CZ and ECR do with depolarising.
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
        _Planner(4**slots + REGISTER),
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


class _Place(NamedTuple):
    """Where a step acts. These are columns of `Channels.steps`."""

    repeats: int
    base: int
    others: int
    first: int
    second: int = 0


class _Planner:
    def __init__(self, size: int) -> None:
        self.angles: list[Angle] = []
        self._size, self._taped, self._effort = size, 0, 0
        self._strides: dict[int, int] = {}
        self._steps: list[tuple[tuple[int, ...], np.ndarray, np.ndarray]] = []

    def couple(self, joint: _Joint) -> None:
        wires, matrix, _ = joint.channel
        for wire, run in zip(wires, joint.runs, strict=True):
            self._run(wire, run)
        # A channel that mixes fully has empty rows, and any partners will do for those.
        partners = np.abs(matrix).argmax(axis=1) if matrix[1].any() else np.arange(16)
        self._add(COUPLE, self._on(wires), factors=matrix[np.arange(16), partners], partners=partners)

    def finish(self, wire: int, run: list[Channel], observable: np.ndarray | None) -> None:
        """Only the coefficients with I on this wire go on, which traces it out."""
        if observable is not None:
            self._run(wire, [*run, Channel((wire,), np.outer(_IDENTITY[0], observable))])
        del self._strides[wire]

    def _run(self, wire: int, run: list[Channel]) -> None:
        pending, turns = _IDENTITY, []
        if wire not in self._strides:
            free = (stride for slot in count() if (stride := LANES * 4**slot) not in self._strides.values())
            self._strides[wire], pending = next(free), _PREPARE
        for _, matrix, angle in run:
            pending = matrix @ pending
            if angle:
                turns.append((pending, angle))
                pending = _IDENTITY
        if not np.array_equal(pending, _IDENTITY):
            turns.append((pending, ()))
        slot, register = self._on((wire,)), (self._size - REGISTER) * LANES
        columns = _Place(4, register, 3 * LANES, 4 * LANES)
        saved = len(turns) * (slot.repeats - columns.repeats) * _EFFORTS[TURN]
        by_register = saved > slot.repeats * _EFFORTS[APPLY]
        if by_register:
            self._add(BEGIN, columns)
        for matrix, angle in turns:
            self._add(TURN, columns if by_register else slot, 2 * bool(angle), matrix.ravel(), angle)
        if by_register:
            self._add(APPLY, slot._replace(base=register), taped=4)
            self._taped += REGISTER

    def _on(self, wires: tuple[int, ...]) -> _Place:
        others = sum(3 * stride for wire, stride in self._strides.items() if wire not in wires)
        return _Place(
            4 ** (len(self._strides) - len(wires)), 0, others, *(self._strides[wire] for wire in wires)
        )

    def _add(
        self,
        kind: int,
        place: _Place,
        taped: int = 0,
        factors: np.ndarray = _IDENTITY.flat[:],
        angle: Angle = (),
        partners: np.ndarray = _NO_PARTNERS,
    ) -> None:
        """`taped` is the count of numbers that each repeat keeps."""
        rotation, tape = len(self.angles) if angle else NONE, (self._size + self._taped) * LANES
        self._steps.append(((kind, *place, rotation, tape), factors, partners))
        self._taped += taped * place.repeats
        self._effort += _EFFORTS[kind] * place.repeats
        if angle:
            self.angles.append(angle)

    def channels(self) -> Channels:
        steps, factors, partners = map(np.array, zip(*self._steps, strict=True))
        return Channels(steps, factors, partners, self._size, self._size + self._taped, self._effort)
