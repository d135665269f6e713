"""Routing keeps a circuit's values, obeys the wiring, and prefers good qubits."""

from itertools import permutations

import numpy as np
import pytest
from qiskit.quantum_info import Statevector
from qiskit_ibm_runtime.fake_provider import FakeBrisbane, FakeManilaV2

from qarp import BackendError
from qarp.backends.aer import AerBackend
from qarp.backends.native import NativeBackend
from qarp.backends.rates import Rates
from qarp.circuits.assembly import assemble
from qarp.circuits.elementary import Elementary, Step
from qarp.devices.device import Device
from qarp.devices.routed import Routed
from qarp.devices.routing import route
from qarp.devices.transpiling import to_qiskit

LINE = [(qubit, qubit + 1) for qubit in range(5)]
BELL = Elementary(2, (Step("RY", (0,), 0), Step("CNOT", (0, 1))), 1, (1,))


@pytest.fixture(scope="module", params=["line", "one-way gates"])
def device(request):
    return Rates().as_device(LINE) if request.param == "line" else Device.from_target(FakeBrisbane().target)


def by_qiskit(routed, angles):
    compact = routed.moved({qubit: index for index, qubit in enumerate(routed.qubits)})
    circuit = to_qiskit(compact, len(compact.qubits), angles).remove_final_measurements(inplace=False)
    chances = Statevector(circuit).probabilities(compact.measured)
    return chances @ (-1.0) ** np.bitwise_count(np.arange(len(chances)))


@pytest.mark.parametrize("qubits", [None, (3, 1, 2, 4)])
@pytest.mark.parametrize(("ansatz", "readout"), [("full", "last"), ("c2", "all"), ("tree", "first")])
def test_a_routed_circuit_obeys_the_wiring_and_keeps_its_values(device, qubits, ansatz, readout):
    circuit = assemble("angle", ansatz, 2, 4, 4, readout).elementary
    routed, angles = route(circuit, device, qubits), np.random.default_rng(0).normal(size=(1, circuit.slots))
    assert all(np.isfinite(device.gates[name].error[on]) for name, on, _ in routed.operations)
    assert qubits is None or set(routed.qubits) <= set(qubits)
    assert by_qiskit(routed, angles[0]) == pytest.approx(NativeBackend().run(circuit, angles).values[0])


def test_a_circuit_that_fits_the_wiring_gets_no_swaps():
    circuit = assemble("angle", "tree", 3, 4, 4).elementary
    assert route(circuit, Rates().as_device(LINE)).counts == circuit.counts


@pytest.mark.parametrize("seed", range(5))
def test_no_other_placement_has_less_error(seed):
    rng, circuit = np.random.default_rng(seed), assemble("angle", "c2", 2, 3, 3, "last").elementary
    two_qubit = rng.uniform(0, 0.05, (6, 6))
    device = Device.from_errors(
        Rates().as_device([*LINE, (1, 4)]).links,
        one_qubit=rng.uniform(0, 0.01, 6),
        two_qubit=two_qubit + two_qubit.T,
        flips=rng.uniform(0, 0.1, (6, 2)),
    )
    errors = [Routed.of(circuit).moved(places).error(device) for places in permutations(range(6), 3)]
    assert route(circuit, device).error(device) == pytest.approx(np.nanmin(errors))


def test_a_copy_gets_the_noise_of_its_own_qubits():
    flips = np.array([[0.0, 0.0], [0.1, 0.2], [0.0, 0.0], [0.3, 0.05]])
    device = Device.from_errors(Rates().as_device(LINE[:3]).links, one_qubit=0, two_qubit=0, flips=flips)
    backend, angles = AerBackend(device, None), np.array([[0.0], [np.pi]])
    for qubits, expected in {(0, 1): [0.8, -0.6], (2, 3): [0.4, -0.9], (1, 0): [1, -1]}.items():
        assert backend.run_routed(route(BELL, device, qubits), angles).values == pytest.approx(expected)


def test_the_duration_is_the_one_that_qiskit_estimates():
    target, circuit = FakeManilaV2().target, assemble("angle", "c2", 2, 3, 3, "all").elementary
    routed = route(circuit, device := Device.from_target(target))
    assert routed.duration(device) == pytest.approx(to_qiskit(routed, 5).estimate_duration(target), rel=0.01)


@pytest.mark.parametrize("qubits", [None, (0, 1, 2)])
def test_qubits_that_are_not_connected_are_refused(qubits):
    with pytest.raises(BackendError, match="connected"):
        route(assemble("angle", "c2", 1, 3, 3).elementary, Rates().as_device([(0, 1), (2, 3)]), qubits)
