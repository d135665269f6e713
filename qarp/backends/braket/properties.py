"""A Braket QPU's published wiring and calibration, as a `Device`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from qarp.devices.device import Device

# Rigetti publishes a fidelity of 0 or 0.5 for what it hasn't measured. No working part is as bad as a coin toss.
_LEAST_REAL_FIDELITY = 0.5
_UNMEASURED_ERROR = 1 - _LEAST_REAL_FIDELITY


class _Published(NamedTuple):
    """Fidelities of one kind: by qubit or by pair, and for the device as a whole."""

    by_part: Mapping[tuple[int, ...], list[float]]
    overall: list[float]

    def errors(self, parts: Iterable[tuple[int, ...]]) -> np.ndarray | None:
        """A part that wasn't measured counts as broken, unless no part was. None if the whole wasn't either."""
        own = np.array([_error(self.by_part.get(part, ())) for part in parts])
        known = np.isfinite(own)
        filled = np.where(known, own, _UNMEASURED_ERROR if known.any() else _error(self.overall))
        return filled if np.isfinite(filled).all() else None


def _error(fidelities: Iterable[float]) -> float:
    real = [each for each in fidelities if each > _LEAST_REAL_FIDELITY]
    return 1 - float(np.median(real)) if real else np.nan


def calibration(properties: Any, name: str) -> Device | None:
    """None if the device publishes no fidelity of its two-qubit gates. Fidelities already include relaxation."""
    if not hasattr(getattr(properties, "paradigm", None), "connectivity"):
        return None
    labels, links = _wiring(properties.paradigm)
    one, two, readout = _fidelities(properties)
    pairs, qubits = np.argwhere(links), [(label,) for label in labels]
    pair_errors = two.errors(tuple(sorted((labels[a], labels[b]))) for a, b in pairs)
    if pair_errors is None:
        return None
    two_qubit = np.zeros(links.shape)
    two_qubit[*pairs.T] = pair_errors
    one_qubit, flips = (
        np.zeros(len(labels)) if (found := each.errors(qubits)) is None else found for each in (one, readout)
    )
    # Routing counts gates before errors, so an unmeasured pair or qubit has to be taken out of the wiring.
    measured = np.maximum(one_qubit, flips) < _UNMEASURED_ERROR
    usable = links & (two_qubit < _UNMEASURED_ERROR) & np.outer(measured, measured)
    device = Device.from_errors(
        usable, one_qubit=one_qubit, two_qubit=two_qubit, flips=flips[:, None], name=name, labels=labels
    )
    return replace(device, couplers=links)


def _wiring(paradigm: Any) -> tuple[tuple[int, ...], np.ndarray]:
    """The provider's numbers for the qubits, and which are connected."""
    if paradigm.connectivity.fullyConnected:
        return tuple(range(paradigm.qubitCount)), ~np.eye(paradigm.qubitCount, dtype=bool)
    graph = paradigm.connectivity.connectivityGraph
    pairs = np.array([(int(a), int(b)) for a, others in graph.items() for b in others], int).reshape(-1, 2)
    labels = np.unique(pairs)
    links = np.zeros((len(labels), len(labels)), bool)
    links[*np.searchsorted(labels, pairs).T] = True
    return tuple(labels.tolist()), links | links.T


def _of_gate_in_use(fidelities: list[Any]) -> list[Any]:
    """Packed circuits use CZ, so where a pair lists it, the pair's other gates don't count."""
    return [each for each in fidelities if getattr(each, "gateName", "").upper() == "CZ"] or fidelities


def _fidelities(properties: Any) -> tuple[_Published, _Published, _Published]:
    """Of one-qubit gates, two-qubit gates and readout, from whichever of three forms the device uses."""
    standard = getattr(properties, "standardized", None)
    providers_own = getattr(getattr(properties, "provider", None), "fidelity", {})

    def by_part(owners: str, listed: str, ending: str = "") -> dict[tuple[int, ...], list[float]]:
        return {
            tuple(sorted(map(int, part.split("-")))): [
                each.fidelity
                for each in _of_gate_in_use(getattr(owner, listed))
                if getattr(each.fidelityType, "name", "").endswith(ending)
            ]
            for part, owner in (getattr(standard, owners, None) or {}).items()
        }

    def overall(listed: str, key: str) -> list[float]:
        mean = [providers_own[key]["mean"]] if "mean" in providers_own.get(key, ()) else []
        return [each.fidelity for each in getattr(standard, listed, None) or ()] or mean

    of_qubits = "oneQubitProperties", "oneQubitFidelity"
    return (
        _Published(by_part(*of_qubits, "RANDOMIZED_BENCHMARKING"), overall("singleQubitFidelity", "1Q")),
        _Published(
            by_part("twoQubitProperties", "twoQubitGateFidelity"), overall("twoQubitGateFidelity", "2Q")
        ),
        _Published(by_part(*of_qubits, "READOUT"), overall("readoutFidelity", "spam")),
    )
