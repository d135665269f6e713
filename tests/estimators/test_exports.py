import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pennylane as qml
import pytest
import torch
from qiskit import qasm3, transpile
from qiskit.primitives import StatevectorSampler
from qiskit.quantum_info import Pauli, Statevector
from qiskit_aer import AerSimulator
from sklearn.datasets import load_iris, load_wine

import qarp
from qarp import registry
from qarp.estimators.exports import input_values, to_python, to_qasm3

X, y = load_iris(return_X_y=True)
ROWS = X[[3, 60, 140]]


class Unusual:
    @qarp.hookimpl
    def qarp_embeddings(self):
        def quotient(features, wires):
            for wire in wires:
                qml.RY(-(features[wire] - 2) / (5 + features[0] * features[0]), wire)

        def curve(features, wires):
            for wire in wires:
                qml.RY(np.arctan(features[wire]) + features[0], wire)

        return [qarp.Embedding("quotient", quotient), qarp.Embedding("curve", curve)]

    @qarp.hookimpl
    def qarp_ansatze(self):
        def layer(weights, wires):
            qml.RY(weights[0] * weights[1], wires[0])

        return [qarp.Ansatz("untraceable", layer, lambda qubits: (2,))]


@pytest.fixture(scope="module", params=[*registry.embeddings.names(), "quotient", "curve"])
def classifier(request):
    readout = "all" if request.param == "angle" else "first"
    with registry.registered(Unusual()):
        return qarp.CircuitClassifier(request.param, "circular", 2, qubits=3, readout=readout, steps=20).fit(
            X, y
        )


def parity(circuit):
    """The exact mean parity of what a bound circuit measures."""
    measured = [circuit.find_bit(each.qubits[0]).index for each in circuit.data if each.name == "measure"]
    state = Statevector(circuit.remove_final_measurements(inplace=False))
    return state.expectation_value(Pauli("Z" * len(measured)), measured).real


def same(values, expected):
    return np.shape(values) == expected.shape and np.allclose(values, expected, atol=1e-4)


def test_qiskit_gives_the_models_values(classifier):
    expected, circuits = classifier.expectations(ROWS), classifier.to_qiskit()
    inputs = input_values(classifier, ROWS)
    assert same([[parity(each.assign_parameters(row)) for each in circuits] for row in inputs], expected)
    bound = classifier.to_qiskit(ROWS)
    assert same([[parity(each) for each in row] for row in bound], expected)
    last, facts = bound[0][2].remove_final_measurements(inplace=False), bound[0][2].metadata
    score = (
        facts["scale"] * Statevector(last).expectation_value(Pauli(facts["observable"])).real + facts["bias"]
    )
    assert score == pytest.approx(classifier.decision_function(ROWS)[0, 2], abs=1e-3)


def test_qasm_gives_the_models_values(classifier):
    expected, fitted = classifier.expectations(ROWS), classifier.fitted_
    circuit = qasm3.loads(to_qasm3(fitted, circuits=[1]).text)
    assert same(
        [parity(circuit.assign_parameters(row)) for row in input_values(classifier, ROWS)], expected[:, 1]
    )
    bound = qasm3.loads(to_qasm3(fitted, {7: classifier.features(ROWS)[2]}, [0]).text)
    assert parity(bound) == pytest.approx(expected[2, 0], abs=1e-4)


def test_pennylane_gives_the_models_values(classifier):
    expected, features, nodes = (
        classifier.expectations(ROWS),
        classifier.features(ROWS),
        classifier.to_pennylane(),
    )
    assert same(np.transpose([node(features) for node in nodes]), expected)
    lightning = classifier.to_pennylane(qml.device("lightning.qubit", wires=3))
    assert same([node(features[1]) for node in lightning], expected[1])


def test_torch_gives_the_models_values(classifier):
    module, features = classifier.to_torch(), torch.tensor(classifier.features(ROWS))
    assert same(module.expectations(features).detach(), classifier.expectations(ROWS))
    assert same(module(features).softmax(1).detach(), classifier.predict_proba(ROWS))
    assert module(features.float()).dtype == torch.float32 and module(features[0]).shape == (3,)


@pytest.mark.parametrize("embedding, gates", [("reupload", 3), ("reupload", 12), ("zz", 45)])
def test_pruned_circuits_take_whole_rows(embedding, gates):
    rows, labels = load_wine(return_X_y=True)
    classifier = qarp.CircuitClassifier(embedding, shrink_to=gates).fit(rows, labels)
    rows, circuits = rows[::60], classifier.to_qiskit()
    expected, inputs, scores = (
        classifier.expectations(rows),
        input_values(classifier, rows),
        classifier.decision_function(rows),
    )
    loaded = [
        qasm3.loads(to_qasm3(classifier.fitted_, circuits=[each]).text) for each in range(len(circuits))
    ]
    for exported in (circuits, loaded):
        assert same([[parity(each.assign_parameters(row)) for each in exported] for row in inputs], expected)
    for position, circuit in enumerate(circuits):
        compiled = transpile(circuit, basis_gates=["rz", "sx", "cx"])
        bits = StatevectorSampler(seed=0).run([(compiled, inputs)], shots=2000).result()[0].data.readout
        assert 1 - 2 * (bits.bitcount() % 2).mean(axis=1) == pytest.approx(expected[:, position], abs=0.08)
    by_class = circuits[0].metadata["constant_scores"] | {
        facts["class"]: facts["scale"] * readout + facts["bias"]
        for facts, readout in zip((each.metadata for each in circuits), expected[0], strict=True)
    }
    assert same([by_class[label] for label in "012"], scores[0])
    features = classifier.features(rows)
    assert same(np.transpose([node(features) for node in classifier.to_pennylane()]), expected)
    assert same(classifier.to_torch()(features).detach(), scores)


def test_plain_inputs_are_the_features():
    classifier = qarp.CircuitClassifier("reupload", "c2", 1, steps=5).fit(np.tile(X, 3) + np.eye(150, 12), y)
    rows = np.tile(ROWS, 3)
    loaded = qasm3.loads(to_qasm3(classifier.fitted_, circuits=[0]).text)
    for circuit in (classifier.to_qiskit()[0], loaded):
        value = parity(circuit.assign_parameters(classifier.features(rows)[0]))
        assert value == pytest.approx(classifier.expectations(rows)[0, 0], abs=1e-4)


def test_the_torch_gradients_are_pennylanes():
    classifier = qarp.CircuitClassifier("angle", "c3", 2, qubits=2, steps=5).fit(X, y)
    module, features = classifier.to_torch(), torch.tensor(classifier.features(ROWS), requires_grad=True)
    module.expectations(features)[:, 1].sum().backward()
    node, rows = classifier.to_pennylane()[1], classifier.features(ROWS)
    weights = module.weights[1].detach().clone().requires_grad_()
    node(rows, weights).sum().backward()
    assert same(module.weights.grad[1], weights.grad.numpy()) and not module.weights.grad[0].any()
    slopes = [(node(rows + step) - node(rows - step)) / 2e-4 for step in 1e-4 * np.eye(2)]
    assert same(features.grad, np.transpose(slopes))


def test_the_torch_module_trains_behind_another_layer_and_leaves_the_model_alone():
    torch.manual_seed(0)
    classifier = qarp.CircuitClassifier("angle", "c2", 2, qubits=2, steps=1).fit(X, y == 2)
    before = classifier.expectations(ROWS)
    network = torch.nn.Sequential(torch.nn.Linear(4, 2), classifier.to_torch())
    rows, labels = torch.tensor((X - X.mean(0)) / X.std(0)).float(), torch.tensor(y == 2).long()
    assert (network(rows).argmax(1) == labels).float().mean() < 0.8
    for _ in range(150):
        network.zero_grad()
        torch.nn.functional.cross_entropy(network(rows), labels).backward()
        with torch.no_grad():
            for parameter in network.parameters():
                parameter -= 0.3 * parameter.grad
    copy = pickle.loads(pickle.dumps(network))
    assert (copy(rows).argmax(1) == labels).float().mean() > 0.9
    assert np.array_equal(classifier.expectations(ROWS), before)
    with pytest.raises(qarp.InputError, match="2 columns"):
        network[1](rows)


def test_an_untraced_circuit_exports_for_given_rows():
    with registry.registered(Unusual()):
        classifier = qarp.CircuitClassifier("angle", "untraceable", 1, qubits=2, steps=1).fit(
            X[::9], y[::9] == 0
        )
        expected, features = classifier.expectations(ROWS), classifier.features(ROWS)
        assert same([[parity(each) for each in row] for row in classifier.to_qiskit(ROWS)], expected)
        assert same([[classifier.to_pennylane()[0](row)] for row in features], expected)
        module = classifier.to_torch()
        module(features).sum().backward()
        assert module.weights.grad.any()
        with pytest.raises(qarp.InputError, match="only for given rows"):
            classifier.to_qiskit()
        with pytest.raises(qarp.InputError, match="can't be traced"):
            to_python(classifier.fitted_)


@pytest.fixture
def saved(tmp_path):
    """A model whose labels try to break out of a comment, and rows for it."""
    labels = np.array(["a\nx q[0];", "b\r*/ \u2028x q[1];", "c\x1b[31m"])[y]
    frame = pd.DataFrame(X, columns=list("abcd"))
    classifier = qarp.CircuitClassifier("angle", "c2", 1, qubits=2, steps=30).fit(frame, labels)
    classifier.save(tmp_path / "model")
    frame.iloc[[3, 140]].to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path / "model", tmp_path / "rows.csv", classifier.expectations(frame.iloc[[3, 140]])


def test_the_command_writes_one_program_for_every_row_and_circuit(saved, cli, tmp_path):
    model, rows, expected = saved
    document = cli(
        "export", model, "--format", "qasm3", "--data", rows, "-o", tmp_path / "out", "--json"
    ).json
    text = (tmp_path / "out").read_text()
    assert text == document["program"] and text.isascii() and "\nx q" not in text and "\x1b" not in text
    circuit = qasm3.loads(text)
    assert [each.name for each in circuit.cregs] == [each["register"] for each in document["circuits"]]
    counts = AerSimulator(seed_simulator=1).run(circuit, shots=4000).result().get_counts()
    means = sum(times * (1 - 2 * np.array(bits.split()[::-1], int)) for bits, times in counts.items()) / 4000
    assert means == pytest.approx(expected.ravel(), abs=0.06)


def test_the_command_prints_a_program_with_inputs(saved, cli):
    model, rows, expected = saved
    circuit = qasm3.loads(cli("export", model, "--format", "qasm3").out)
    assert (circuit.num_parameters, len(circuit.cregs)) == (2, 3)
    one = qasm3.loads(cli("export", model, "--data", rows, "--row", 1, "--circuit", 2).out)
    assert parity(one) == pytest.approx(expected[1, 2], abs=1e-4)
    assert cli("export", model, "--circuit", 3).refused("from 0 to 2")
    assert cli("export", model, "--data", rows, "--row", 2).refused("from 0 to 1")
    assert cli("export", model, "--row", 0).refused("--data")
    assert cli("export", model, "--format", "quil").refused("qasm3")
    assert cli("export", rows).refused("isn't a qarp model")


def test_the_command_imports_no_framework(saved):
    code = f"""
import sys
from qarp.cli import run
assert run(["export", {str(saved[0])!r}, "--data", {str(saved[1])!r}]) == 0
assert not {{"sklearn", "qiskit", "pennylane", "torch"}} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
