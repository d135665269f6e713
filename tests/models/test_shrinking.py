import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine

import qarp

X, Y = load_wine(return_X_y=True, as_frame=True)


@pytest.mark.parametrize(
    ("embedding", "ansatz", "qubits", "size"),
    [
        ("stacked", "tree", 1, 7),
        ("reupload", "rx", 1, 12),
        ("reupload", "c3", 2, 40),
        ("lifted", "strongly-entangling", 2, 35),
    ],
)
def test_the_pruned_circuits_give_the_models_values_in_pennylane(embedding, ansatz, qubits, size, tmp_path):
    clf = qarp.CircuitClassifier(embedding, ansatz, 2, qubits=qubits, shrink_to=size).fit(X, Y)
    np.testing.assert_allclose(clf.expectations(X[:9], "default.qubit"), clf.expectations(X[:9]), atol=1e-9)
    gates = [len(circuit.elementary.steps) for circuit, _ in clf.fitted_.model.circuits]
    assert sum(gates) == clf.circuit_.gates_per_row <= size and max(gates) == clf.circuit_.gates
    assert clf.score(X, Y) > 0.85
    clf.save(tmp_path / "model")
    loaded = qarp.load(tmp_path / "model")
    assert loaded.circuit_ == clf.circuit_
    np.testing.assert_array_equal(loaded.predict_proba(X), clf.predict_proba(X))


def test_the_columns_that_matter_are_the_ones_that_stay():
    rows = np.random.default_rng(0).normal(size=(400, 12))
    clf = qarp.CircuitClassifier("stacked", "tree", 1, qubits=1, shrink_to=2).fit(
        rows, rows[:, 3] > rows[:, 8]
    )
    assert sorted(clf.fitted_.model.features.sources) == [3, 8] and clf.features(rows).shape == (400, 2)
    assert clf.score(rows, rows[:, 3] > rows[:, 8]) > 0.96 and "·x3" in clf.draw()


def test_three_classes_come_to_need_two_circuits():
    clf = qarp.CircuitClassifier("stacked", "tree", 1, qubits=1, shrink_to=8).fit(X, Y)
    assert clf.circuit_.circuits == 2 and clf.expectations(X).shape == (178, 2)
    assert clf.score(X, Y) > 0.95 and set(clf.predict(X)) == {0, 1, 2} and "with no circuit" in clf.draw()


def test_every_trained_number_is_counted():
    circuit = qarp.CircuitClassifier("reupload", "rx", 2, qubits=1, columns=4).fit(X, Y).circuit_
    gains_and_offsets, angles, scale_and_bias = 2 * 2 * 4, 2, 2
    assert circuit.parameters == 3 * (gains_and_offsets + angles + scale_and_bias)
    assert circuit.classical_parameters == 3 * (gains_and_offsets + scale_and_bias)
    assert (circuit.gates, circuit.gates_per_row, circuit.bound_gates_per_row) == (10, 30, 3)


def test_a_size_below_the_gates_that_no_weight_controls_is_refused():
    with pytest.raises(qarp.InputError, match="can't be shrunk below"):
        qarp.CircuitClassifier("amplitude", "c2", 1, qubits=3, shrink_to=2).fit(X, Y)


@pytest.mark.parametrize("size", [None, 8])
def test_a_warm_start_goes_on_from_the_weights_at_hand(size):
    clf = qarp.CircuitClassifier("reupload", "rx", 1, qubits=1, shrink_to=size, warm_start=True).fit(X, Y)
    gates, before = clf.circuit_.gates_per_row, clf.predict_proba(X)
    clf.set_params(steps=2, learning_rate=1e-3).fit(X[:100], Y[:100])
    assert 0 < np.abs(clf.predict_proba(X) - before).max() < 0.1 and clf.circuit_.gates_per_row == gates
    assert clone(clf).set_params(shrink_to=None).fit(X, Y).score(X, Y) < 0.8
    with pytest.raises(qarp.InputError, match="can't add the class '5'"):
        clf.fit(X, Y.replace(2, 5))
