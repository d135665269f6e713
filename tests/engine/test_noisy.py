"""The noisy engine against Aer's density matrix, on random gate lists, rates and device snapshots."""

import subprocess
import sys
from functools import cache
from types import SimpleNamespace

import numpy as np
import pennylane as qml
import pytest

from qarp import registry
from qarp.backends.aer import AerBackend
from qarp.backends.fake_devices import fake_backend
from qarp.backends.rates import Rates
from qarp.circuits.assembly import assemble
from qarp.devices.device import Device
from qarp.devices.noise import noisy_simulation
from qarp.devices.routing import route
from qarp.hookspecs import Ansatz, hookimpl
from tests.engine.programs import COLUMNS, WEIGHTS, random_program

# With CNOT, CZ, one-way ECR, and the old U gates.
SNAPSHOTS = ["fake_manila", "fake_torino", "fake_brisbane", "fake_essex"]


@cache
def snapshot(name):
    return Device.from_target(fake_backend(name).target)


def random_rates(rng):
    t1 = rng.uniform(3, 50)
    every = {
        "one_qubit": rng.uniform(0, 0.02),
        "two_qubit": rng.uniform(0, 0.05),
        "readout": tuple(rng.uniform(0, 0.2, 2).tolist()),
        "t1": t1,
        "t2": rng.uniform(0.3, 2) * t1,
    }
    rates = Rates(**{key: value for key, value in every.items() if key == "t1" or rng.random() < 0.7})
    return rates.as_device([(qubit, qubit + 1) for qubit in range(5)] if rng.random() < 0.5 else None)


def assert_equals_aer(circuit, device, rng, strength=1.0):
    weights, rows = rng.normal(size=(2, circuit.weights)), rng.normal(size=(3, circuit.columns))
    native, aer = (AerBackend(device, None, strength, simulator) for simulator in ("auto", "aer"))
    assert noisy_simulation(route(circuit.elementary, device), device) is not None
    expected = aer.expectations(circuit, weights, rows).values
    np.testing.assert_allclose(native.expectations(circuit, weights, rows).values, expected, atol=1e-7)
    angles = circuit.angles(weights, rows)[:, 0]
    np.testing.assert_allclose(native.run(circuit.elementary, angles).values, expected[:, 0], atol=1e-7)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("qubits", range(1, 7))
def test_values_under_rates(qubits, seed):
    rng = np.random.default_rng([qubits, seed])
    assert_equals_aer(random_program(qubits, rng), random_rates(rng), rng)


@pytest.mark.parametrize(("qubits", "strength"), [(1, 20), (2, 1000), (2, 8), (3, 1), (4, 1), (5, 0.3)])
@pytest.mark.parametrize("name", SNAPSHOTS)
def test_values_under_a_calibration(name, qubits, strength):
    rng = np.random.default_rng([qubits, len(name)])
    assert_equals_aer(random_program(qubits, rng), snapshot(name), rng, strength)


@pytest.mark.parametrize("readout", ["first", "last", "all"])
@pytest.mark.parametrize("ansatz", ["tree", "c2", "qcnn", "rx"])
def test_values_where_qubits_share_slots(ansatz, readout):
    rng = np.random.default_rng(len(ansatz + readout))
    assert_equals_aer(assemble("angle", ansatz, 1, 6, 6, readout), random_rates(rng), rng)


@pytest.mark.parametrize("turn", [lambda angle: angle, qml.math.sin], ids=["traced", "untraced"])
def test_values_of_a_plugins_circuit(turn):
    def layer(weights, wires):
        qml.IsingXX(turn(weights[0]), wires=wires[:2])
        qml.Toffoli(wires=wires)
        qml.U3(*weights[1:], wires=wires[2])

    offer = hookimpl(lambda: [Ansatz("odd", layer, lambda n: (4,))])
    with registry.registered(SimpleNamespace(qarp_ansatze=offer)):
        circuit = assemble("lifted", "odd", 2, 3, 5, "all")
        assert_equals_aer(circuit, snapshot("fake_manila"), np.random.default_rng(0))


@pytest.mark.parametrize("source", ["rates", "fake_torino"])
@pytest.mark.parametrize("qubits", range(1, 6))
def test_gradients_agree_with_differences(qubits, source):
    rng = np.random.default_rng(qubits)
    backend = AerBackend(random_rates(rng) if source == "rates" else snapshot(source), None)
    program = random_program(qubits, rng)
    weights, rows, upstream = (rng.normal(size=shape) for shape in ((1, WEIGHTS), (20, COLUMNS), (20, 1)))
    up, down = (
        backend.expectations(program, weights + h * np.eye(WEIGHTS), rows).values for h in (1e-5, -1e-5)
    )
    _, pull_back = backend.differentiate(program, weights, rows)
    np.testing.assert_allclose(pull_back(upstream), upstream.T @ (up - down) / 2e-5, atol=1e-6)


def test_a_wide_and_shallow_circuit_is_exact_and_a_dense_one_is_left_to_aer():
    device = Rates(two_qubit=0.1).as_device()
    chain, dense = assemble("angle", "c2", 1, 16, 16, "last"), assemble("angle", "full", 2, 12, 12, "all")
    # With every qubit in |0>, each of the 15 CNOTs keeps nine tenths of the readout.
    values = AerBackend(device, None).run(chain.elementary, np.zeros((1, chain.elementary.slots))).values
    assert values == pytest.approx([0.9**15])
    assert noisy_simulation(route(dense.elementary, device), device) is None


def test_rates_need_no_qiskit():
    script = """
import sys
sys.modules.update(qiskit=None, qiskit_aer=None)
import numpy as np
from qarp.backends.aer import create
from qarp.circuits.assembly import assemble
backend = create("line", {"coupling": [[0, 1], [1, 2]], "noise": {"two_qubit": 0.1}, "shots": None})
backend.check()
circuit = assemble("angle", "full", 1, 3, 3, "all").elementary
print(backend.run(circuit, np.zeros((1, circuit.slots))).values[0])
"""
    assert 0 < float(subprocess.check_output([sys.executable, "-c", script])) < 0.9**6
