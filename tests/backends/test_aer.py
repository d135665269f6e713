"""Aer's noise, against runs built from Qiskit alone."""

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.transpiler import Target
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, ReadoutError, depolarizing_error, thermal_relaxation_error
from qiskit_aer.noise.device import basic_device_gate_errors
from qiskit_ibm_runtime.fake_provider import FakeManilaV2, FakeTorino

from qarp import InputError
from qarp.backends.aer import AerBackend, simulation
from qarp.backends.config.profiles import get_backend
from qarp.backends.native import NativeBackend
from qarp.backends.rates import Rates
from qarp.circuits.assembly import assemble
from qarp.circuits.elementary import Elementary, Step
from qarp.devices import routing
from qarp.devices.device import Device
from qarp.devices.routing import route
from qarp.devices.transpiling import to_qiskit

RATES = {"one_qubit": 0.01, "two_qubit": 0.05, "readout": [0.02, 0.08], "t1": 9, "t2": 5}
PROBE = Elementary(
    3,
    (
        Step("RY", (0,), 0),
        Step("RX", (1,), 1),
        Step("Hadamard", (2,)),
        Step("CNOT", (0, 1)),
        Step("RZ", (2,), 2),
        Step("Hadamard", (2,)),
        Step("CNOT", (2, 0)),
    ),
    3,
    (1, 2),
)
ANGLES = np.array([[0.4, 2.5, 0.3], [2.9, 0.2, 2.4]])


def density_run(circuit, noise_model, qubits, flips):
    """The parity of `qubits` from Aer's own noise handling, with readout errors applied by hand."""
    circuit = circuit.copy()
    circuit.save_probabilities(qubits)
    simulator = AerSimulator(method="density_matrix", noise_model=noise_model)
    chances = simulator.run(circuit, shots=1).result().data()["probabilities"].reshape([2] * len(qubits))
    for up, down in flips:
        chances = chances @ np.array([[1 - up, up], [down, 1 - down]]) @ [1, -1]
    return float(chances)


def by_hand(angles):
    circuit = QuantumCircuit(3)
    circuit.ry(angles[0], 0)
    circuit.rx(angles[1], 1)
    circuit.h(2)
    circuit.cx(0, 1)
    circuit.rz(angles[2], 2)
    circuit.h(2)
    circuit.cx(2, 0)
    return circuit


def rates_model():
    model, one, two = NoiseModel(), thermal_relaxation_error(9, 5, 0.035), thermal_relaxation_error(9, 5, 0.3)
    model.add_all_qubit_quantum_error(depolarizing_error(0.01, 1).compose(one), ["rx", "ry", "rz", "h"])
    model.add_all_qubit_quantum_error(depolarizing_error(0.05, 2).compose(two.expand(two)), ["cx"])
    return model


@pytest.mark.parametrize(
    "keys",
    [
        {"kind": "aer", "shots": None},
        {"kind": "aer", "shots": None, "simulator": "aer"},
        {"kind": "pennylane", "device": "default.mixed"},
        # The plugin's own noise models lose their readout errors.
        {"kind": "pennylane", "device": "braket.local.qubit"},
    ],
    ids=lambda keys: keys.get("device", "aer"),
)
def test_rates_match_a_qiskit_density_matrix_run(keys, backend_of):
    expected = [density_run(by_hand(row), rates_model(), [1, 2], [(0.02, 0.08)] * 2) for row in ANGLES]
    assert backend_of(**keys, noise=RATES).run(PROBE, ANGLES).values == pytest.approx(expected, abs=1e-7)
    assert np.abs(expected - NativeBackend().run(PROBE, ANGLES).values).min() > 0.1


@pytest.mark.parametrize("ansatz", ["c2", "full"])
def test_a_calibration_matches_aers_own_noise_model(ansatz, random_inputs):
    device, circuit = (
        FakeManilaV2(),
        assemble("amplitude", ansatz, 1, 3, 8, "all" if ansatz == "c2" else "first"),
    )
    backend, model = AerBackend.like(device, None), NoiseModel.from_backend(device)
    angles = circuit.angles(*random_inputs(circuit, rows=2, sets=1))[:, 0]
    routed = route(circuit.elementary, backend.device)
    measured = list(routed.measured)
    flips = [(device.target["measure"][(qubit,)].error,) * 2 for qubit in measured]
    bound = (to_qiskit(routed, 5, row).remove_final_measurements(inplace=False) for row in angles)
    expected = [density_run(gates, model, measured, flips) for gates in bound]
    assert backend.run(circuit.elementary, angles).values == pytest.approx(expected, abs=1e-8)


def test_channels_are_aers_own_on_good_and_broken_qubits():
    target = FakeTorino().target
    device, by_error = (
        Device.from_target(target),
        sorted(target["cz"], key=lambda q: target["cz"][q].error),
    )
    assert target["cz"][by_error[-1]].error == 1
    for name, qubits in [("sx", (0,)), *(("cz", by_error[position]) for position in (0, 150, -1))]:
        alone = Target(qubit_properties=target.qubit_properties)
        alone.add_instruction(target.operation_from_name(name), {qubits: target[name][qubits]})
        ((_, _, error),) = basic_device_gate_errors(target=alone)
        assert simulation.gate_noise(device, name, qubits) == error.to_quantumchannel()


def test_shots_match_measuring_on_aer(backend_of):
    model, circuit = rates_model(), by_hand(ANGLES[0])
    model.add_all_qubit_readout_error(ReadoutError([[0.98, 0.02], [0.08, 0.92]]))
    circuit.measure_all()
    simulator = AerSimulator(method="density_matrix", noise_model=model, seed_simulator=3)
    counts = simulator.run(circuit, shots=40_000).result().get_counts()
    expected = sum(times * (-1) ** bits[:2].count("1") for bits, times in counts.items()) / 40_000
    values, errors = backend_of(kind="aer", shots=200, noise=RATES).run(PROBE, np.tile(ANGLES[0], (2000, 1)))
    assert values.mean() == pytest.approx(expected, abs=0.02)
    assert values.std() == pytest.approx(errors.mean(), rel=0.06)


def test_a_circuit_too_wide_for_a_density_matrix_takes_a_trajectory_a_shot(monkeypatch):
    exact = AerBackend.from_rates(Rates(**RATES), None).run(PROBE, ANGLES).values
    monkeypatch.setattr(simulation, "MOST_DENSITY_QUBITS", 2)
    values, errors = AerBackend(Rates(**RATES).as_device(), 3000, simulator="aer").run(PROBE, ANGLES)
    assert (np.abs(values - exact) < 4 * errors).all()
    with pytest.raises(InputError, match="needs shots"):
        AerBackend(Rates(**RATES).as_device(), None, simulator="aer").run(PROBE, ANGLES)


def test_only_qubits_that_reach_the_readout_are_simulated():
    torino = get_backend("aer-torino")
    assert torino.max_qubits == 16
    unentangled = assemble("angle", "c1", 1, 8, 8, "first").elementary
    for circuit, qubits in ((unentangled, 1), (PROBE, 3)):
        assert simulation.prepare(route(circuit, torino.device), torino.device).qubits == qubits


def test_many_rows_go_in_bounded_calls(monkeypatch):
    monkeypatch.setattr(simulation, "_ROWS_PER_CALL", 4)
    angles = np.random.default_rng(0).normal(size=(11, 3))
    values = AerBackend(Rates().as_device(), None, simulator="aer").run(PROBE, angles).values
    assert values == pytest.approx(NativeBackend().run(PROBE, angles).values, abs=1e-5)


def test_a_circuit_is_transpiled_once(monkeypatch):
    calls, transpile = [], routing.transpiled
    monkeypatch.setattr(routing, "transpiled", lambda *given: calls.append(1) or transpile(*given))
    circuit = assemble("angle", "c3", 5, 3, 3).elementary
    for _ in range(2):
        get_backend("aer-manila").run(circuit, np.ones((4, circuit.slots)))
        get_backend("aer-manila").routed_counts(circuit)
    assert len(calls) == 1


def test_routing_adds_gates_and_a_device_limits_qubits():
    manila, ring = get_backend("aer-manila"), assemble("angle", "circular", 2, 4, 4, "all")
    assert manila.routed_counts(ring.elementary).two_qubit_gates > ring.elementary.counts.two_qubit_gates
    assert get_backend("aer-rates").routed_counts(ring.elementary) == ring.elementary.counts
    with pytest.raises(InputError, match="6 qubits, but aer-manila has 5"):
        manila.check_fits(assemble("angle", "c2", 1, 6, 6))


@pytest.mark.parametrize("source", [{"device": "fake_manila"}, RATES])
def test_strength_scales_the_noise(source, backend_of):
    exact = NativeBackend().run(PROBE, ANGLES).values
    gaps = [
        np.abs(
            backend_of(kind="aer", shots=None, noise={**source, "strength": s}).run(PROBE, ANGLES).values
            - exact
        )
        for s in (0, 0.01, 0.02, 1000)
    ]
    assert gaps[0].max() < 1e-5
    assert gaps[2] == pytest.approx(2 * gaps[1], rel=0.02)
    assert gaps[3] == pytest.approx(np.abs(exact), abs=1e-5)
