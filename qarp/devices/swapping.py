"""Brings the qubits of each CNOT together with swaps, on a device that takes the elementary gates."""

from collections.abc import Sequence

import numpy as np

from qarp.devices.device import Device
from qarp.devices.routed import Operation, Routed, lost_fidelity
from qarp.support.errors import BackendError

# As in SABRE (Li, Ding and Xie, 2019), a swap is judged by the next CNOTs too, the nearer the more.
_LOOK_AHEAD = 0.7 ** np.arange(12)
_REGIONS_TRIED = 8
_REFINEMENTS = 3


def with_swaps(circuit: Routed, links: np.ndarray, start: Sequence[int]) -> Routed:
    """`circuit` on the qubits that `links` connects, with wire i beginning on `start[i]`."""
    return _swapped(circuit, _distances(links), start)[0]


def with_fewest_swaps(circuit: Routed, wires: int, device: Device) -> Routed:
    """The best of several starts, each in a compact region of the device."""
    regions = _compact_regions(device, wires)
    if not regions:
        raise BackendError(f"the circuit can't be fitted to the device: it has no {wires} connected qubits")
    backwards, attempts = Routed(circuit.operations[::-1], circuit.measured, circuit.slots), []
    for region in regions:
        distances, start = _distances(device.links[np.ix_(region, region)]), list(range(wires))
        for _ in range(_REFINEMENTS):
            routed, end = _swapped(circuit, distances, start)
            attempts.append(routed.moved(region))
            # Where the reversed circuit ends is a good place for the circuit to begin.
            start = _swapped(backwards, distances, end)[1]
    return min(attempts, key=lambda each: (each.counts, each.error(device)))


def _compact_regions(device: Device, size: int) -> list[list[int]]:
    """Grown from every qubit, by taking the neighbour with the most and best links to the region."""
    appeal = np.where(device.links, 1 / (1 + lost_fidelity(device.link_errors)), 0.0)
    regions: dict[frozenset[int], list[int]] = {}
    for seed in range(device.qubits):
        region = [seed]
        while len(region) < size:
            pull = appeal[region].sum(axis=0)
            pull[region] = 0
            if not pull.any():
                break
            region.append(int(pull.argmax()))
        else:
            regions.setdefault(frozenset(region), region)
    return sorted(regions.values(), key=lambda each: -appeal[np.ix_(each, each)].sum())[:_REGIONS_TRIED]


def _distances(links: np.ndarray) -> np.ndarray:
    distances = np.where(links, 1.0, np.inf)
    np.fill_diagonal(distances, 0)
    for between in range(len(links)):
        distances = np.minimum(distances, distances[:, [between]] + distances[between])
    return distances


def _swapped(circuit: Routed, distances: np.ndarray, start: Sequence[int]) -> tuple[Routed, list[int]]:
    """The routed circuit, and where each wire ends."""
    pairs = np.array([each.qubits for each in circuit.operations if len(each.qubits) == 2]).reshape(-1, 2)
    places, operations, done = np.array(start), [], 0
    for name, wires, angles in circuit.operations:
        if len(wires) == 2:
            while distances[tuple(places[pairs[done]])] > 1:
                here, there = _best_swap(places[pairs[done : done + len(_LOOK_AHEAD)]], distances)
                operations += [Operation("cx", way) for way in ((here, there), (there, here), (here, there))]
                places = _exchanged(places, here, there)
            done += 1
        operations.append(Operation(name, tuple(int(places[wire]) for wire in wires), angles))
    end = places.tolist()
    return Routed(tuple(operations), tuple(end[wire] for wire in circuit.measured), circuit.slots), end


def _best_swap(coming: np.ndarray, distances: np.ndarray) -> tuple[int, int]:
    """Among the swaps that bring the first pair of qubits closer."""
    first, second = coming[0].tolist()
    gap = distances[first, second]
    if np.isinf(gap):
        raise BackendError("the circuit can't be fitted to the device: its qubits aren't connected")
    swaps = [
        (here, there)
        for here, goal in ((first, second), (second, first))
        for there in np.flatnonzero((distances[here] == 1) & (distances[goal] < gap)).tolist()
    ]
    return min(swaps, key=lambda s: distances[*_exchanged(coming, *s).T] @ _LOOK_AHEAD[: len(coming)])


def _exchanged(places: np.ndarray, here: int, there: int) -> np.ndarray:
    return np.where(places == here, there, np.where(places == there, here, places))
