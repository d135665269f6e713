"""Places copies of circuits side by side on a device, so that one execution serves many rows."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from qarp.circuits.elementary import Elementary
from qarp.circuits.gates import NONE, Angle
from qarp.devices.device import Device
from qarp.devices.routed import Routed, lost_fidelity
from qarp.devices.routing import route

# A wide circuit fits a lattice in millions of ways. These bound the search to some tens of milliseconds.
_MOST_PARTIAL_PLACES, _MOST_PLACES = 20_000, 1500
_ATTEMPTS = 8
# A place is good if it loses little more fidelity than the typical one, and not far more than the best.
# The slack of 0.02 shrinks a readout by 4%, which 8% more shots make up for: less than leaving it idle costs.
_PAST_MEDIAN, _PAST_BEST, _SLACK = 1.25, 4.0, 0.02


class Copy(NamedTuple):
    """One place for the circuit with this number. Without `routed`, the provider places it."""

    circuit: int
    routed: Routed | None = None


class Sheet(NamedTuple):
    """Copies that run together as one wide circuit, `frames` times, with new rows each time."""

    copies: tuple[Copy, ...]
    frames: int


@lru_cache(maxsize=256)
def positions(circuit: Elementary, device: Device) -> tuple[Routed, ...]:
    """As many copies as fit on good qubits with an idle qubit between any two, the best first."""
    best = route(circuit, device)
    pattern = best.light_cone
    pattern = pattern.moved({qubit: number for number, qubit in enumerate(_connected_order(pattern))})
    places = _good_places(pattern, device)
    if not len(places):
        return (best,)
    taken = np.zeros((len(places), device.qubits), np.float32)
    np.put_along_axis(taken, places, 1, axis=1)
    clashes = taken @ _nearby(device).astype(np.float32) @ taken.T > 0
    chosen = max((_apart(clashes, attempt) for attempt in range(_ATTEMPTS)), key=lambda c: (len(c), -sum(c)))
    return tuple(pattern.moved(places[index].tolist()) for index in sorted(chosen))


def lay_out(
    places: Sequence[Sequence[Routed | None]], counts: Sequence[int], device: Device | None
) -> list[Sheet]:
    """Sheets that run circuit c `counts[c]` times, at `places[c]`. What doesn't fill a frame shares one."""
    sheets, left_over = [], []
    for circuit, (own, count) in enumerate(zip(places, counts, strict=True)):
        frames, rest = divmod(count, len(own))
        copies = tuple(Copy(circuit, routed) for routed in own)
        if frames:
            sheets.append(Sheet(copies, frames))
        if rest:
            left_over.append((copies, rest))
    return sheets + (_shared_frames(left_over, device) if device else [])


def _shared_frames(left_over: list[tuple[tuple[Copy, ...], int]], device: Device) -> list[Sheet]:
    """Each circuit takes its best free places in the frames so far, and opens one more at most."""
    nearby, frames = _nearby(device), list[tuple[list[Copy], np.ndarray]]()
    for copies, count in left_over:
        frames.append(([], np.zeros(device.qubits, bool)))
        for placed, blocked in frames:
            for copy in copies:
                assert copy.routed
                if count and not blocked[qubits := list(copy.routed.qubits)].any():
                    placed.append(copy)
                    blocked |= nearby[qubits].any(axis=0)
                    count -= 1
    return [Sheet(tuple(placed), 1) for placed, _ in frames if placed]


def _nearby(device: Device) -> np.ndarray:
    return (device.links if device.couplers is None else device.couplers) | np.eye(device.qubits, dtype=bool)


def _pairs(routed: Routed) -> set[frozenset[int]]:
    return {frozenset(each.qubits) for each in routed.operations if len(each.qubits) == 2}


def _connected_order(routed: Routed) -> list[int]:
    """The qubits, so that each has gates with as many earlier ones as it can."""
    pairs, order = _pairs(routed), list[int]()
    while waiting := [qubit for qubit in routed.qubits if qubit not in order]:
        order.append(max(waiting, key=lambda qubit: sum({qubit, other} in pairs for other in order)))
    return order


def _all_places(pattern: Routed, device: Device) -> np.ndarray:
    """A row for each connected set of qubits whose wiring holds the pattern's."""
    pairs, rng = _pairs(pattern), np.random.default_rng(0)
    places = np.arange(device.qubits)[:, None]
    for qubit in range(1, len(pattern.qubits)):
        partners = [other for other in range(qubit) if {qubit, other} in pairs]
        linked = device.links[places[:, partners] if partners else places]
        free = np.array(linked.all(axis=1) if partners else linked.any(axis=1))
        np.put_along_axis(free, places, False, axis=1)
        extended, added = np.nonzero(free)
        places = rng.permutation(np.column_stack([places[extended], added]))[:_MOST_PARTIAL_PLACES]
    return places


def _good_places(pattern: Routed, device: Device) -> np.ndarray:
    """The best first, and each set of qubits only in its best order."""
    places = _all_places(pattern, device)
    errors = lost_fidelity(device.flips.mean(axis=1))[places[:, pattern.measured]].sum(axis=1)
    for (name, qubits), times in Counter(each[:2] for each in pattern.operations).items():
        errors += times * lost_fidelity(device.gates[name].error[*places[:, qubits].T])
    order = np.argsort(errors, kind="stable")[: np.isfinite(errors).sum()]
    if not len(order):
        return places[order]
    order = order[np.sort(np.unique(np.sort(places[order]), axis=0, return_index=True)[1])]
    worst = min(_PAST_MEDIAN * np.median(errors[order]), _PAST_BEST * (errors[order[0]] + _SLACK)) + _SLACK
    return places[order[errors[order] <= worst][:_MOST_PLACES]]


def _apart(clashes: np.ndarray, attempt: int) -> list[int]:
    """Places that don't clash, by taking the one that rules out the fewest. Later attempts break ties by chance."""
    count = len(clashes)
    ruled_out = clashes.sum(axis=1) + np.random.default_rng(attempt).random(count) * min(attempt, 2)
    free, chosen = np.ones(count, bool), []
    while free.any():
        chosen.append(int(np.where(free, ruled_out, np.inf).argmin()))
        lost = free & clashes[chosen[-1]]
        free &= ~lost
        ruled_out -= clashes[lost].sum(axis=0)
    return chosen


def angle_values(angle: Angle, rows: np.ndarray) -> np.ndarray:
    """An operation's angle for each row of slots."""
    values = np.zeros(len(rows))
    for coefficient, _, slot in angle:
        values += coefficient * (1.0 if slot == NONE else rows[:, slot])
    return values
