"""Finds the qubits on which a circuit loses the least fidelity."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from qarp.devices.device import Device
from qarp.devices.routed import Routed, lost_fidelity

# Enough to search a 156-qubit chip whole for a circuit of a few qubits, in some milliseconds.
_MOST_TRIES = 3000


def best_placement(routed: Routed, device: Device, free: np.ndarray | None = None) -> dict[int, int] | None:
    """A place for each of the circuit's qubits, among those that are true in `free`. None if none is found."""
    return _Search(routed, device).best(np.ones(device.qubits, bool) if free is None else free)


class _Search:
    """Branch and bound, which tries the cheapest places first."""

    def __init__(self, routed: Routed, device: Device) -> None:
        self._own = {qubit: np.zeros(device.qubits) for qubit in routed.qubits}
        self._shared: dict[int, dict[int, np.ndarray]] = {qubit: {} for qubit in routed.qubits}
        for qubit in routed.measured:
            self._own[qubit] += lost_fidelity(device.flips.mean(axis=1))
        costs = {name: lost_fidelity(table.error) for name, table in device.gates.items()}
        heard = Counter(each[:2] for each in routed.light_cone.operations)
        for name, qubits in dict.fromkeys(each[:2] for each in routed.operations):
            cost = np.where(np.isnan(costs[name]), np.inf, costs[name] * heard[name, qubits])
            if len(qubits) == 1:
                self._own[qubits[0]] += cost
            else:
                first, second = qubits
                self._shared[first][second] = self._shared[first].get(second, 0) + cost
                self._shared[second][first] = self._shared[first][second].T
        self._order = self._neighbours_first()
        self._least_to_come = [
            sum(
                self._least(qubit, self._order[:depth])
                for depth, qubit in list(enumerate(self._order))[start:]
            )
            for start in range(1, len(self._order) + 1)
        ]
        self._bound, self._tries = np.inf, 0

    def _neighbours_first(self) -> list[int]:
        order: list[int] = []
        while waiting := [qubit for qubit in self._own if qubit not in order]:
            order.append(
                max(waiting, key=lambda q: (len(self._shared[q].keys() & order), len(self._shared[q])))
            )
        return order

    def _least(self, qubit: int, earlier: list[int]) -> float:
        links = (cost.min() for other, cost in self._shared[qubit].items() if other in earlier)
        return self._own[qubit].min() + sum(links)

    def best(self, free: np.ndarray) -> dict[int, int] | None:
        improvements = list(self._completions({}, 0.0, free))
        return improvements[-1] if improvements else None

    def _completions(
        self, places: dict[int, int], spent: float, free: np.ndarray
    ) -> Iterator[dict[int, int]]:
        """Each one is better than the one before."""
        if len(places) == len(self._order):
            # The margin keeps rounding from passing for an improvement.
            self._bound = spent - 1e-12
            yield places
            return
        self._tries += 1
        qubit = self._order[len(places)]
        costs = np.where(free, self._own[qubit] + spent, np.inf)
        costs[list(places.values())] = np.inf
        for other, cost in self._shared[qubit].items():
            if other in places:
                costs += cost[:, places[other]]
        for place in np.argsort(costs, kind="stable").tolist():
            if costs[place] + self._least_to_come[len(places)] >= self._bound or self._tries > _MOST_TRIES:
                return
            yield from self._completions(places | {qubit: place}, costs[place], free)
