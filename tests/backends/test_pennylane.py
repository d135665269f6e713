import numpy as np
import pennylane as qml
import pytest

import qarp
from qarp import registry
from qarp.backends.native import NativeBackend
from qarp.backends.qnodes import devices
from qarp.backends.qnodes.backend import PennyLaneBackend
from qarp.backends.spending import DryRun, dry_run
from qarp.circuits.assembly import assemble
from qarp.circuits.tracing.opaque import OpaqueCircuit

PROGRAM = ("angle", "c2", 1, 2, 2)


class Untraceable:
    @qarp.hookimpl
    def qarp_ansatze(self):
        def layer(weights, wires):
            qml.RY(qml.math.sin(weights[0]) * weights[1], wires[1])
            qml.CNOT(wires[::-1])

        return [qarp.Ansatz("curved", layer, lambda qubits: (2,))]


@pytest.mark.parametrize("device", ["default.qubit", "lightning.qubit"])
def test_an_untraced_circuit_has_values_and_gradients(device, random_inputs):
    with registry.registered(Untraceable()):
        circuit = assemble("angle", "curved", 1, 2, 2)
    assert isinstance(circuit, OpaqueCircuit)
    weights, rows = random_inputs(circuit)

    def through_gates(weights):
        return qarp.Backend.expectations(NativeBackend(), circuit, weights, rows).values

    values, pull_back = PennyLaneBackend(device).differentiate(circuit, weights, rows)
    assert values == pytest.approx(through_gates(weights), abs=1e-5)
    step = np.array([[0.01, 0], [0, 0]])
    slope = (through_gates(weights + step) - through_gates(weights - step)).sum() / 0.02
    assert pull_back(np.ones_like(values))[0, 0] == pytest.approx(slope, abs=1e-3)


def test_many_rows_go_in_bounded_calls(monkeypatch, random_inputs):
    monkeypatch.setattr("qarp.backends.qnodes.backend._ROWS_PER_CALL", 3)
    circuit = assemble("amplitude", "c3", 1, 2, 4)
    weights, rows = random_inputs(circuit, rows=7)
    values = PennyLaneBackend("default.qubit").expectations(circuit, weights, rows).values
    assert values == pytest.approx(NativeBackend().expectations(circuit, weights, rows).values, abs=1e-5)


def test_a_devices_failure_is_one_line(backend_of, random_inputs):
    circuit = assemble(*PROGRAM)
    backend = backend_of(kind="pennylane", device="default.qubit", options={"colour": "red"})
    with pytest.raises(qarp.BackendError, match=r"default\.qubit failed: TypeError.*colour"):
        backend.expectations(circuit, *random_inputs(circuit))


@pytest.mark.parametrize(
    ("device", "options", "remote"),
    [
        ("braket.aws.qubit", {"device_arn": "arn:aws:braket:::device/quantum-simulator/amazon/sv1"}, True),
        ("qiskit.remote", {"backend": "ibm_fez", "instance": "mine"}, True),
        ("qiskit.remote", {"backend": "fake_manila"}, False),
        ("braket.local.qubit", {}, False),
    ],
)
def test_what_counts_as_remote(device, options, remote, backend_of):
    assert backend_of(kind="pennylane", device=device, options=options).remote == remote


@pytest.fixture
def vendor(monkeypatch):
    """A device that qarp has never heard of. The list gains an entry whenever it is opened."""
    opened = []

    def device(name, wires):
        opened.append(name)
        return qml.devices.DefaultQubit(wires, seed=len(opened))

    monkeypatch.setattr(devices, "_installed", lambda: ["vendor.qpu"])
    monkeypatch.setattr(qml, "device", device)
    return opened


def test_an_unknown_device_gets_nothing_without_a_budget_for_the_whole_run(vendor, backend_of, random_inputs):
    circuit, keys = assemble(*PROGRAM), {"kind": "pennylane", "device": "vendor.qpu", "shots": 100}
    inputs = circuit, *random_inputs(circuit)
    with pytest.raises(qarp.InputError, match="no budget"):
        backend_of(**keys).expectations(*inputs)
    with pytest.raises(qarp.InputError, match="nothing was sent"):
        backend_of(**keys, budget={"shots": 599}).expectations(*inputs)
    with pytest.raises(qarp.InputError, match="nothing was sent"):
        backend_of(**keys, budget={"shots": 1100}, mitigation=["zne"]).expectations(*inputs)
    with pytest.raises(DryRun), dry_run():
        backend_of(**keys, budget={"shots": 600}).expectations(*inputs)
    assert backend_of(**keys).rehearsal().expectations(*inputs).errors.any()
    assert not vendor


def test_an_unknown_devices_results_are_bought_once(vendor, backend_of, random_inputs):
    circuit = assemble(*PROGRAM)
    inputs = circuit, *random_inputs(circuit)
    keys = {"kind": "pennylane", "device": "vendor.qpu", "shots": 1000, "budget": {"circuits": 6}}
    first, again = (backend_of(**keys).expectations(*inputs).values for _ in range(2))
    assert first == pytest.approx(NativeBackend().expectations(*inputs).values, abs=0.15)
    assert np.array_equal(first, again) and len(vendor) == 6


def test_an_unknown_device_keeps_the_contract(vendor, backend_of):
    from qarp.testing.backends import check_backend

    check_backend(backend_of(kind="pennylane", device="vendor.qpu", budget={"circuits": 100}))
    assert vendor
