"""A trained model never silently runs a changed circuit."""

import copy
import pickle
import runpy

import numpy as np
import pytest
from sklearn.datasets import make_blobs

import qarp

X, y = make_blobs(60, centers=[[-2, 0], [2, 1]], cluster_std=0.5, random_state=0)
SOURCE = """
import numpy as np
import pennylane as qml

LIMIT = 50

def angle(weight):
    return {}

def layer(weights, wires):
    for wire in wires:
        qml.RY(angle(weights[wire]), wire)
    qml.CNOT([1, 0])
"""
TRACED, UNTRACED = SOURCE.format("2 * weight"), SOURCE.format("np.sin(weight) if weight < LIMIT else 0.0")


@pytest.fixture
def version(plugin, tmp_path_factory):
    def register(source):
        path = tmp_path_factory.mktemp("plugin") / "circuit.py"
        path.write_text(source)
        return plugin(qarp.Ansatz("mine", runpy.run_path(str(path))["layer"], lambda qubits: (qubits,)))

    return register


def train(path):
    classifier = qarp.CircuitClassifier("angle", "mine", 1, steps=20).fit(X, y)
    assert classifier.score(X, y) > 0.8
    classifier.save(path)
    return classifier, pickle.dumps(classifier), classifier.expectations(X)


def test_a_traced_model_outlives_its_plugin_and_ignores_edits(version, tmp_path, cli):
    path = tmp_path / "model.json"
    with version(TRACED):
        _, pickled, expected = train(path)
    with version(TRACED.replace("2 *", "3 *")):
        assert np.array_equal(qarp.load(path).expectations(X), expected)
        assert not np.allclose(train(tmp_path / "new.json")[2], expected)
    for restored in (qarp.load(path), pickle.loads(pickled)):
        assert np.array_equal(restored.expectations(X), expected)
    np.savetxt(tmp_path / "rows.csv", X, delimiter=",")
    assert np.mean(cli("predict", path, tmp_path / "rows.csv", "--json").json["predictions"] == y) > 0.8


def test_an_untraced_model_needs_the_same_code(version, tmp_path):
    path = tmp_path / "model.json"
    with version(UNTRACED):
        classifier, pickled, expected = train(path)
    assert classifier.fitted_.model.losses[-1] < classifier.fitted_.model.losses[0] / 2
    restorers = (lambda: qarp.load(path), lambda: pickle.loads(pickled))
    with version(UNTRACED.replace("    qml.CNOT(", "    # a comment\n\n    qml.CNOT( ")):
        for restore in restorers:
            assert np.array_equal(restore().expectations(X), expected)
    # No trial run would notice the last two.
    for old, new in [("np.sin", "np.tanh"), ("else 0.0", "else 1.0"), ("LIMIT = 50", "LIMIT = 60")]:
        for restore in restorers:
            with version(UNTRACED.replace(old, new)), pytest.raises(qarp.InputError, match="has changed"):
                restore()
    for restore in restorers:
        with pytest.raises(qarp.InputError, match="unknown ansatz 'mine'"):
            restore()
    assert np.array_equal(copy.deepcopy(classifier).expectations(X), expected)
