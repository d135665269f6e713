"""The native engine against PennyLane, on random gate lists that no tracer has touched."""

import numpy as np
import pennylane as qml
import pytest
import torch

from qarp.backends.config.profiles import get_backend
from qarp.backends.native import NativeBackend
from qarp.circuits.assembly import assemble
from qarp.engine.simulate import states
from qarp.testing.reference import pennylane_expectations
from tests.engine.programs import COLUMNS, WEIGHTS, random_program


def in_pennylane(program, weights, row):
    trained, given = torch.cat([weights, torch.ones(1)]), torch.tensor([*row, 1])  # NONE picks the 1

    @qml.qnode(qml.device("default.qubit", wires=program.qubits), interface="torch")
    def circuit():
        for wires, columns in program.loads:
            qml.StatePrep(row[list(columns)], wires=wires, normalize=True)
        for name, wires, angles in program.gates:
            values = [sum(c * trained[w] * given[x] for c, w, x in angle) for angle in angles]
            getattr(qml, name)(*values, wires=wires)
        return qml.expval(qml.prod(*map(qml.Z, program.readout)))

    return circuit()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("qubits", range(1, 9))
def test_values_and_gradients_agree_with_pennylane(qubits, seed):
    rng = np.random.default_rng([qubits, seed])
    program = random_program(qubits, rng)
    weights, rows, upstream = (rng.normal(size=shape) for shape in ((2, WEIGHTS), (2, COLUMNS), (2, 2)))
    leaves = torch.tensor(weights, requires_grad=True)
    truth = torch.stack([torch.stack([in_pennylane(program, own, row) for own in leaves]) for row in rows])
    (truth * torch.tensor(upstream)).sum().backward()
    for backend in (NativeBackend(), get_backend("default.qubit")):
        values, pull_back = backend.differentiate(program, weights, rows)
        np.testing.assert_allclose(values, truth.detach(), atol=1e-9)
        np.testing.assert_allclose(pull_back(upstream), leaves.grad, atol=1e-8)


@pytest.mark.parametrize("qubits", range(1, 9))
def test_the_decomposition_for_devices_gives_the_same_values(qubits):
    rng = np.random.default_rng(qubits)
    program, weights, rows = (
        random_program(qubits, rng),
        rng.normal(size=(1, WEIGHTS)),
        rng.normal(size=(5, COLUMNS)),
    )
    decomposed = NativeBackend().run(program.elementary, program.angles(weights, rows)[:, 0]).values
    np.testing.assert_allclose(
        decomposed, NativeBackend().expectations(program, weights, rows).values[:, 0], atol=1e-9
    )


@pytest.mark.parametrize("readout", ["first", "last"])
@pytest.mark.parametrize("layers", [1, 3, 7])
@pytest.mark.parametrize("ansatz", ["c1", "c3", "tree"])
def test_many_amplitude_rows_are_scored_rightly_whichever_wires_are_idle(ansatz, layers, readout):
    program, rng = assemble("amplitude", ansatz, layers, 6, 64, readout), np.random.default_rng(layers)
    weights, rows = rng.normal(size=(1, program.weights)), rng.normal(size=(2000, 64))
    expected = pennylane_expectations("amplitude", ansatz, layers, program, weights, rows[:2])
    np.testing.assert_allclose(
        NativeBackend().expectations(program, weights, rows).values[:2], expected, atol=1e-9
    )


@pytest.mark.parametrize("count", [1, 15, 16, 17, 333, 20_001])
def test_a_row_gets_the_same_value_in_a_table_of_any_size(count):
    rng = np.random.default_rng(count)
    program, weights, rows = (
        random_program(3, rng),
        rng.normal(size=(3, WEIGHTS)),
        rng.normal(size=(count, COLUMNS)),
    )
    together = NativeBackend().expectations(program, weights, rows).values
    for row in {0, count // 2, count - 1}:
        alone = NativeBackend().expectations(program, weights, rows[row : row + 1]).values[0]
        np.testing.assert_allclose(together[row], alone, atol=1e-9)


@pytest.mark.parametrize("qubits", range(1, 6))
def test_final_states_are_pennylanes_up_to_a_phase(qubits):
    rng = np.random.default_rng(qubits)
    program, weights, rows = (
        random_program(qubits, rng),
        rng.normal(size=WEIGHTS),
        rng.normal(size=(18, COLUMNS)),
    )

    @qml.qnode(qml.device("default.qubit", wires=qubits))
    def state():
        program.queue(weights, rows)
        return qml.state()

    np.testing.assert_allclose(np.abs((states(program, weights, rows) * state().conj()).sum(axis=1)), 1)
