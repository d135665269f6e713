"""Ways in which the providers' libraries give wrong numbers silently."""

import numpy as np
import pytest

from qarp import InputError
from qarp.backends.config.profiles import get_backend
from qarp.backends.native import NativeBackend
from qarp.circuits.assembly import assemble
from qarp.circuits.elementary import Elementary, Step
from qarp.devices.routing import route

AER = {"kind": "aer", "shots": None}
MIXED = {"kind": "pennylane", "device": "default.mixed"}
BRAKET = {"kind": "pennylane", "device": "braket.local.qubit"}
QISKIT_AER = {"kind": "pennylane", "device": "qiskit.aer"}
MANILA = {"kind": "pennylane", "device": "qiskit.remote", "options": {"backend": "fake_manila"}}
TURN = Elementary(1, (Step("RY", (0,), 0),), 1, (0,))


def label(keys):
    return keys.get("device", keys["kind"])


def ladder(rungs):
    """With an even number of rungs and angles of 0 this ends in |10>, so every change is noise."""
    steps = [step for rung in range(rungs) for step in (Step("RY", (1,), rung), Step("CNOT", (0, 1)))]
    return Elementary(2, (Step("RX", (0,), angle=np.pi), *steps), rungs, (1,))


@pytest.mark.parametrize("keys", [AER, MIXED, BRAKET], ids=label)
def test_state_preparation_is_noisy(keys, backend_of):
    # The ansatz has no two-qubit gates, so only the two that load the amplitudes can add noise.
    circuit, rows = assemble("amplitude", "c1", 1, 2, 4, "first"), np.array([[3.0, 1.0, 0.5, -0.2]])
    weights = np.zeros((1, circuit.weights))
    noisy = backend_of(**keys, noise={"two_qubit": 0.2}).expectations(circuit, weights, rows).values
    assert noisy == pytest.approx(
        0.8**2 * NativeBackend().expectations(circuit, weights, rows).values, abs=1e-5
    )


def test_noise_is_averaged_and_not_one_trajectory(backend_of):
    values = backend_of(**AER, noise={"one_qubit": 0.4}).run(TURN, np.zeros((20, 1))).values
    assert values == pytest.approx(np.full(20, 0.6))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({**QISKIT_AER, "noise": {"readout": 0.1}}, "would drop 'noise'"),
        ({**QISKIT_AER, "options": {"method": "statevector", "noise_model": "x"}}, "options.noise_model"),
        ({**MIXED, "noise": {"device": "fake_manila"}}, "kind: aer"),
        ({**BRAKET, "options": {"noise_model": "x"}}, "options.noise_model"),
        ({**BRAKET, "noise": {"readout": 0.1}, "options": {"backend": "braket_sv"}}, "braket_dm"),
        ({"kind": "pennylane", "device": "default.qubit", "noise": {"one_qubit": 0.1}}, "would drop"),
    ],
)
def test_noise_that_a_plugin_would_drop_is_refused(keys, cause, backend_of):
    with pytest.raises(InputError, match=cause):
        backend_of(**keys)


@pytest.mark.parametrize(
    "keys", [{**AER, "noise": {"device": "fake_manila"}}, {**MANILA, "shots": 4000}], ids=label
)
def test_depth_is_not_merged_away(keys, backend_of):
    backend = backend_of(**keys)
    shallow, deep = (backend.run(ladder(rungs), np.zeros((1, rungs))).values[0] for rungs in (2, 40))
    assert deep < shallow - 0.1


def test_noise_finds_gates_under_a_devices_own_names():
    torino = get_backend("aer-torino")
    torino.shots = None
    assert "cz" in {each.name for each in route(ladder(2), torino.device).operations}
    shallow, deep = (torino.run(ladder(rungs), np.zeros((1, rungs))).values[0] for rungs in (2, 40))
    assert deep < shallow - 0.03


@pytest.mark.parametrize("keys", [AER, MIXED, BRAKET], ids=label)
def test_readout_error_is_kept_and_the_right_way_round(keys, backend_of):
    values = backend_of(**keys, noise={"readout": [0.05, 0.2]}).run(TURN, np.array([[0], [np.pi]])).values
    assert values == pytest.approx([0.9, -0.6])


def test_a_two_qubit_error_stays_on_its_own_qubit():
    from qiskit.circuit import Measure, Parameter
    from qiskit.circuit.library import CXGate, RYGate
    from qiskit.transpiler import InstructionProperties, QubitProperties, Target

    from qarp.backends.aer import AerBackend
    from qarp.devices.device import Device

    # The CNOT can only go from 0 to 1, and only qubit 0 decays.
    target = Target(num_qubits=2, qubit_properties=[QubitProperties(1.0, 1.0), QubitProperties(1e9, 1e9)])
    target.add_instruction(CXGate(), {(0, 1): InstructionProperties(duration=1.0)})
    for gate in (RYGate(Parameter("a")), Measure()):
        target.add_instruction(gate, {(0,): None, (1,): None})
    backend, steps = (
        AerBackend(Device.from_target(target), None),
        (Step("RY", (0,), 0), Step("CNOT", (0, 1))),
    )
    control, other = (
        backend.run(Elementary(2, steps, 1, (w,)), np.array([[np.pi]])).values[0] for w in (0, 1)
    )
    assert (control, other) == pytest.approx((1 - 2 / np.e, -1), abs=1e-6)


@pytest.mark.parametrize(
    "keys", [{"kind": "aer", "noise": {"device": "fake_manila"}}, MANILA, QISKIT_AER], ids=label
)
def test_values_are_counts_of_shots_and_not_gaussian(keys, backend_of):
    backend = backend_of(**keys, shots=501)
    values = backend.run(TURN, np.array([[1.0], [2.0], [0.0]])).values
    assert (values + 1) * 501 / 2 == pytest.approx(np.round((values + 1) * 501 / 2))
    assert (values[2] < 1) == backend.noisy


@pytest.mark.parametrize(
    "keys",
    [
        {"kind": "aer"},
        {"kind": "native"},
        MIXED,
        QISKIT_AER,
        BRAKET,
        {**MANILA, "options": {"backend": "aer_simulator"}},
    ],
    ids=label,
)
def test_seeds_repeat_a_run_but_never_a_call(keys, backend_of):
    def two_calls(seed):
        backend = backend_of(seed, **keys, shots=5000)
        return [tuple(backend.run(TURN, np.full((3, 1), np.pi / 2)).values) for _ in range(2)]

    calls = two_calls(0)
    assert calls == two_calls(0)
    assert len({*calls, *two_calls(1)}) == 4


@pytest.mark.parametrize(
    "keys",
    [
        {**AER, "coupling": [[3, 2], [2, 0], [0, 1]]},
        {**AER, "noise": {"device": "fake_torino"}},
        QISKIT_AER,
        {**MANILA, "options": {"backend": "fake_manila", "initial_layout": [4, 1, 3]}},
    ],
    ids=label,
)
def test_neither_bit_order_nor_layout_moves_the_readout(keys, backend_of):
    backend = backend_of(**keys)
    steps = (Step("RX", (0,), 0), Step("CNOT", (1, 2)), Step("CNOT", (2, 0)), Step("CNOT", (0, 1)))
    for readout, expected in (((0,), -1), ((2,), 1), ((1, 2), -1)):
        value = backend.run(Elementary(3, steps, 1, readout), np.array([[np.pi]])).values[0]
        assert value == pytest.approx(expected, abs=0.5)
