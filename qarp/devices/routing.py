"""Fits a circuit to a device's wiring and gates."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from qarp.circuits.elementary import Elementary
from qarp.devices.device import Device, GateTable
from qarp.devices.placement import best_placement
from qarp.devices.routed import Routed
from qarp.devices.swapping import with_fewest_swaps, with_swaps
from qarp.devices.transpiling import transpiled
from qarp.support.errors import InputError

Wiring = tuple[tuple[str, int, bytes], ...]
"""For each gate: its name, its count of qubits, and where it is offered."""

# Qiskit's pass managers hold state, and a second thread would only repeat the first one's work.
_one_at_a_time = threading.Lock()


class Folded(Elementary):
    """A circuit run forwards, backwards and forwards again, to triple its noise on the same qubits."""


def route(circuit: Elementary, device: Device, qubits: Sequence[int] | None = None) -> Routed:
    """On the best qubits that can be found, or else on `qubits` alone, with wire i beginning on `qubits[i]`."""
    room = device.qubits if qubits is None else len(qubits)
    if circuit.qubits > room:
        raise InputError(f"the circuit needs {circuit.qubits} qubits, but {device.name} has {room}")
    with _one_at_a_time:
        if qubits is None:
            return _on_best_qubits(circuit, device.original or device)
        return _on_chosen_qubits(circuit, device, [int(qubit) for qubit in qubits])


def _on_chosen_qubits(circuit: Elementary, device: Device, chosen: list[int]) -> Routed:
    wiring = tuple(
        (name, error.ndim, np.isfinite(error[np.ix_(*[chosen] * error.ndim)]).tobytes())
        for name, (error, _) in device.gates.items()
    )
    return _in_order(circuit, _wired(wiring, len(chosen))).moved(chosen)


@lru_cache(maxsize=512)
def _on_best_qubits(circuit: Elementary, device: Device) -> Routed:
    def weighed(routed: Routed) -> Routed:
        """With three times the measurements too, a folded circuit's best place is the original's."""
        return replace(routed, measured=routed.measured * 3) if isinstance(circuit, Folded) else routed

    routed = Routed.of(circuit)
    if device.is_elementary and (places := best_placement(weighed(routed), device)):
        return routed.moved(places)
    routed = (with_fewest_swaps if device.is_elementary else transpiled)(routed, circuit.qubits, device)
    # Qiskit's own choice of qubits also counts gates that can't reach the readout, and averages over kinds of gate.
    places = best_placement(weighed(routed), device)
    return min(routed, routed.moved(places), key=lambda r: weighed(r).error(device)) if places else routed


@lru_cache(maxsize=512)
def _in_order(circuit: Elementary, device: Device) -> Routed:
    start = tuple(range(circuit.qubits))
    if device.is_elementary:
        return with_swaps(Routed.of(circuit), device.links, start)
    return transpiled(Routed.of(circuit), circuit.qubits, device, start)


@lru_cache(maxsize=256)
def _wired(wiring: Wiring, qubits: int) -> Device:
    """A device without noise, so that all places with the same wiring share one routing."""
    gates = {}
    for name, width, offered in wiring:
        zeros = np.where(np.frombuffer(offered, bool).reshape([qubits] * width), 0.0, np.nan)
        gates[name] = GateTable(zeros, zeros)
    forever = np.full(qubits, np.inf)
    return Device("wiring", gates, forever, forever, np.zeros((qubits, 2)), np.zeros(qubits))
