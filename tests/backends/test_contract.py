"""Every local kind keeps the shared contract, and the contract catches backends that don't."""

import numpy as np
import pytest

from qarp import registry
from qarp.backends.base import Backend, Estimates
from qarp.backends.config.profiles import get_backend
from qarp.backends.native import NativeBackend
from qarp.circuits.design import Design
from qarp.circuits.elementary import Elementary
from qarp.testing.backends import check_backend

RATES = {"one_qubit": 0.002, "two_qubit": 0.01, "readout": [0.01, 0.03], "t1": 80, "t2": 50}
# Its centre is the last qubit, so any layout is a permutation, and three-qubit rings need swaps.
STAR = [[4, 0], [4, 1], [4, 2], [4, 3]]


def pennylane(device, **keys):
    return {"kind": "pennylane", "device": device, **keys}


PROFILES = {
    "default.qubit with shots": pennylane("default.qubit", shots=2000),
    "default.mixed": pennylane("default.mixed"),
    "default.mixed with noise": pennylane("default.mixed", noise=RATES, shots=2000),
    "qiskit.aer": pennylane("qiskit.aer", shots=2000),
    "qiskit.remote": pennylane("qiskit.remote", options={"backend": "aer_simulator"}),
    "braket.local.qubit": pennylane("braket.local.qubit", shots=2000),
    "aer with wiring": {"kind": "aer", "coupling": STAR, "shots": None},
    "mitigated native": {"kind": "native", "shots": 2000, "mitigation": ["readout", "zne"]},
}
SHIPPED = ("native", "native-shots", "default.qubit", "lightning.qubit", "aer-ideal", "aer-manila")


@pytest.mark.parametrize(
    "name", [*SHIPPED, "aer-manila-mitigated", "aer-torino", "aer-rates", "braket-local"]
)
def test_shipped_profiles_keep_the_contract(name):
    check_backend(get_backend(name))


@pytest.mark.parametrize("name", PROFILES)
def test_other_profiles_keep_the_contract(name, backend_of):
    check_backend(backend_of(**PROFILES[name]))


class ReversedWires(Backend):
    def run(self, circuit, angles):
        readout = tuple(circuit.qubits - 1 - wire for wire in circuit.readout)
        return NativeBackend().run(Elementary(circuit.qubits, circuit.steps, circuit.slots, readout), angles)


class FixedSeed(Backend):
    shots = 1000

    def run(self, circuit, angles):
        return NativeBackend(self.shots).run(circuit, angles)


class NoErrors(FixedSeed):
    def run(self, circuit, angles):
        return Estimates.exact(super().run(circuit, angles).values)


class WrongGradient(NativeBackend):
    def differentiate(self, circuit, weights, rows):
        values, pull_back = super().differentiate(circuit, weights, rows)
        return values, lambda upstream: -pull_back(upstream)


@pytest.mark.parametrize(
    ("broken", "complaint"),
    [
        (ReversedWires, "exact values"),
        (FixedSeed, "same shot noise"),
        (NoErrors, "1000 shots"),
        (WrongGradient, "gradient"),
    ],
)
def test_the_contract_catches(broken, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check_backend(broken())


def designs(every_pair):
    """Each built-in embedding and ansatz: in every pairing, or else at least once."""
    embeddings, ansatze = registry.embeddings.names(), registry.ansatze.names()
    pairs = [(e, a) for e in embeddings for a in ansatze]
    if not every_pair:
        count = max(len(embeddings), len(ansatze))
        pairs = [(embeddings[i % len(embeddings)], ansatze[i % len(ansatze)]) for i in range(count)]
    return [Design(embedding, ansatz, 1, qubits=3).fitted_to(5) for embedding, ansatz in pairs]


IDEAL = {
    "aer": {"kind": "aer", "shots": None},
    "aer, permuted": {"kind": "aer", "shots": None, "coupling": STAR},
    "aer, Torino's gates": {"kind": "aer", "shots": None, "noise": {"device": "fake_torino", "strength": 0}},
    "default.qubit": pennylane("default.qubit"),
    "lightning.qubit": pennylane("lightning.qubit"),
    "default.mixed": pennylane("default.mixed"),
    "qiskit.aer": pennylane("qiskit.aer"),
    "qiskit.remote": pennylane(
        "qiskit.remote", shots=4000, options={"backend": "aer_simulator", "initial_layout": [2, 0, 1]}
    ),
    "braket.local.qubit": pennylane("braket.local.qubit"),
}


@pytest.mark.parametrize("name", IDEAL)
def test_ideal_backends_agree_with_native(name, backend_of, random_inputs):
    backend, quick = backend_of(**IDEAL[name]), name.startswith(("aer", "default"))
    for design in designs(every_pair=quick):
        circuit = design.circuit()
        weights, rows = random_inputs(circuit, *((3, 2) if quick else (2, 1)))
        values, errors = backend.expectations(circuit, weights, rows)
        exact = NativeBackend().expectations(circuit, weights, rows).values
        assert (np.abs(values - exact) <= 5 * errors + (2e-3 if backend.shots else 1e-5)).all(), design


@pytest.mark.parametrize("name", ["aer-ideal", "aer-manila-mitigated", "default.qubit", "lightning.qubit"])
def test_no_rows_and_no_slots(name):
    from qarp.circuits.elementary import Step

    flip = Elementary(1, (Step("RX", (0,), angle=np.pi),), 0, (0,))
    assert get_backend(name).run(flip, np.empty((0, 0))).values.shape == (0,)
    assert get_backend(name).run(flip, np.empty((3, 0))).values == pytest.approx([-1, -1, -1], abs=0.1)
