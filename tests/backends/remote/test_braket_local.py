from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("braket.devices")

from qarp.backends.braket import create
from qarp.backends.config.profiles import get_backend
from qarp.backends.native import NativeBackend
from qarp.circuits.elementary import Elementary, Step
from qarp.support.errors import InputError
from qarp.testing.backends import check_backend
from tests.backends.remote.samples import CIRCUIT, angles

ROWS = angles()


@pytest.mark.parametrize("keys", [{}, {"shots": None}, {"noise": {"two_qubit": 0.01, "t1": 100.0}}])
def test_the_backend_contract(keys):
    check_backend(create("local", keys))


@pytest.mark.parametrize("device", ["braket_sv", "braket_dm"])
@pytest.mark.parametrize("readout", [(0,), (2,), (0, 1)])
def test_exact_values_are_natives(device, readout):
    circuit = replace(CIRCUIT, readout=readout)
    values = create("local", {"device": device, "shots": None}).run(circuit, ROWS).values
    np.testing.assert_allclose(values, NativeBackend().run(circuit, ROWS).values, atol=1e-6)


def test_readout_noise_is_not_dropped():
    flip = Elementary(2, (Step("RX", (1,), 0),), 1, (1,))
    backend = create("local", {"shots": None, "noise": {"readout": [0.1, 0.3]}})
    np.testing.assert_allclose(backend.run(flip, np.array([[0], [np.pi]])).values, [0.8, -0.4])


def test_noise_matches_brakets_own_channels():
    from braket.circuits import Circuit, Observable
    from braket.devices import LocalSimulator

    circuit, (row,) = Circuit(), ROWS[:1]
    for step in CIRCUIT.steps:
        angle = [step.angle] if step.angle else [] if step.slot is None else [row[step.slot]]
        getattr(circuit, {"Hadamard": "h"}.get(step.name, step.name.lower()))(*step.wires, *angle)
        if len(step.wires) == 1:
            circuit.depolarizing(step.wires[0], 0.02 * 3 / 4)
        else:
            circuit.two_qubit_depolarizing(*step.wires, 0.1 * 15 / 16)
        circuit.amplitude_damping(step.wires, 1 - np.exp(-(0.3 if step.name == "CNOT" else 0.035) / 5))
    circuit.bit_flip(0, 0.05).expectation(Observable.Z(), 0)
    expected = LocalSimulator("braket_dm").run(circuit, shots=0).result().values
    noise = {"one_qubit": 0.02, "two_qubit": 0.1, "readout": 0.05, "t1": 5.0}
    values = create("local", {"shots": None, "noise": noise}).run(CIRCUIT, ROWS[:1]).values
    np.testing.assert_allclose(values, expected, atol=1e-9)


def test_shots_follow_the_seed():
    first, again, other = (get_backend("braket-local", seed).run(CIRCUIT, ROWS).values for seed in (0, 0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"device": "braket_sv", "noise": {"readout": 0.1}}, "can't simulate noise"),
        ({"device": "garnet"}, "local, braket_sv, braket_dm, or a device's ARN"),
        (
            {"device": "arn:aws:braket:::device/quantum-simulator/amazon/dm1", "noise": {}},
            "unknown key 'noise'",
        ),
    ],
)
def test_what_would_be_ignored_is_refused(keys, cause):
    with pytest.raises(InputError, match=cause):
        create("profile", keys)
