import numpy as np
import pennylane as qml
import pytest

from qarp import registry
from qarp.backends.native import NativeBackend
from qarp.backends.reach import is_trainable
from qarp.circuits.design import Design
from qarp.circuits.drawing import draw
from qarp.knowledge.fingerprints import reference
from qarp.knowledge.space import built_in_designs
from qarp.testing.reference import pennylane_expectations

PAPER_WEIGHTS = {"c1": 8, "c2": 4, "c3": 7, "zzfm": 7, "circular": 12, "full": 18}


@pytest.mark.parametrize("ansatz", registry.ansatze.names())
@pytest.mark.parametrize("embedding", registry.embeddings.names())
def test_each_pair_agrees_with_its_own_pennylane_code(embedding, ansatz):
    design, rng = Design(embedding, ansatz, 2, 3).fitted_to(7), np.random.default_rng(0)
    circuit = design.circuit()
    weights, rows = rng.normal(size=(1, circuit.weights)), rng.normal(size=(2, circuit.columns))
    expected = pennylane_expectations(embedding, ansatz, 2, circuit, weights, rows)
    np.testing.assert_allclose(
        NativeBackend().expectations(circuit, weights, rows).values, expected, atol=1e-9
    )


@pytest.mark.parametrize(("ansatz", "weights"), PAPER_WEIGHTS.items())
def test_the_papers_ansatze_have_its_weight_counts(ansatz, weights):
    assert Design("amplitude", ansatz, 3, 4).fitted_to(16).circuit().weights == 3 * weights


@pytest.mark.parametrize("ansatz", PAPER_WEIGHTS)
def test_cnot_counts_match_pennylanes_decomposition(ansatz):
    design, part = Design("amplitude", ansatz, 2, 3).fitted_to(8), registry.ansatze[ansatz]
    rng, wires = np.random.default_rng(0), [0, 1, 2]
    with qml.queuing.AnnotatedQueue() as queue:
        qml.MottonenStatePreparation(np.sqrt(rng.dirichlet(np.ones(8))), wires)
        for _ in range(2):
            part.layer(rng.normal(size=part.shape(3)), wires)
    gates = {"CNOT", "RX", "RY", "RZ", "Hadamard", "GlobalPhase"}
    (tape,), _ = qml.transforms.decompose(qml.tape.QuantumScript.from_queue(queue), gate_set=gates)
    assert design.gate_counts().two_qubit_gates == sum(gate.name == "CNOT" for gate in tape.operations)


def test_counts_by_formula_match_the_built_circuit_for_every_candidate():
    for design in {reference(candidate) for candidate in built_in_designs()}:
        assert design.gate_counts() == design.circuit().elementary.counts, design


def test_the_papers_full_ansatz_cannot_learn():
    assert not is_trainable(Design("amplitude", "full", 2, 3).fitted_to(8).circuit())
    assert is_trainable(Design("amplitude", "full", 2, 3, readout="last").fitted_to(8).circuit())


def test_a_drawing_has_each_gate_and_fits_its_width():
    text = draw(Design("angle", "c2", 9, 3).fitted_to(3).circuit(), 60)
    assert text.count("RY") == 3 + 9 * 3
    assert max(map(len, text.splitlines())) <= 60
