"""What reaches the gates of each built-in embedding, compared with PennyLane's own templates."""

import runpy
from itertools import pairwise

import numpy as np
import pandas as pd
import pennylane as qml
import pytest
from sklearn.preprocessing import scale

import qarp
from qarp import registry
from qarp.circuits.design import Design
from qarp.knowledge.fingerprints import fingerprint_of

RNG = np.random.default_rng(0)
X = RNG.uniform(-3, 3, (40, 3))
Y = X[:, 0] > 0
WIRES = range(3)
TEMPLATES = {
    "angle": lambda row: qml.AngleEmbedding(row, WIRES, rotation="Y"),
    "zz": lambda row: qml.IQPEmbedding(row, WIRES, pattern=list(pairwise(WIRES))),
    "amplitude": lambda row: qml.AmplitudeEmbedding(row, WIRES, pad_with=0, normalize=True),
}
# States of even parity. The last amplitudes tell the classes apart, so a selection would put them first.
STATES = pd.DataFrame(RNG.normal(size=(40, 8)) * [1, 0, 0, 1, 0, 1, 1, 0]).add_prefix("a")
LABELS = (STATES.a6.abs() > 0.7).astype(int)
NEW = pd.DataFrame([[9.0, 1, 2, 3, 4, 5, 6, -9]], columns=STATES.columns)


@qml.qnode(qml.device("default.qubit", wires=3))
def state(embedding, row):
    TEMPLATES[embedding](row)
    return qml.state()


@qml.qnode(qml.device("default.qubit", wires=3))
def readout(embedding, row, weights):
    TEMPLATES[embedding](row)
    registry.ansatze["hardware-efficient"].layer(weights, list(WIRES))
    return qml.expval(qml.Z(2))


def trained(embedding, **settings):
    model = qarp.CircuitClassifier(embedding, "hardware-efficient", 1, qubits=3, readout="last", steps=5)
    return model.set_params(**settings).fit(X, Y)


def through_pennylane(embedding, model, rows):
    weights = model.fitted_.model.weights.reshape(registry.ansatze["hardware-efficient"].shape(3))
    return [readout(embedding, row, weights) for row in rows]


def fidelities(embedding, rows, others):
    left, right = (np.array([state(embedding, row) for row in each]) for each in (rows, others))
    return np.abs(left.conj() @ right.T) ** 2


@pytest.mark.parametrize("embedding", TEMPLATES)
def test_unscaled_rows_reach_the_textbook_gates_unclipped(embedding):
    model, far = trained(embedding, scaling="none"), 4 * X[:4]
    np.testing.assert_allclose(
        model.expectations(far)[:, 0], through_pennylane(embedding, model, far), atol=1e-6
    )


@pytest.mark.parametrize(("embedding", "offset"), [("angle", np.pi / 2), ("zz", 0)])
def test_scaled_features_are_the_angles(embedding, offset, tmp_path):
    model, angles = trained(embedding), offset + 0.6 * scale(X)[:4]
    np.testing.assert_allclose(model.features(X[:4]), angles)
    expected = through_pennylane(embedding, model, angles)
    model.save(tmp_path / "model.qarp")
    (tmp_path / "deployed.py").write_text(model.to_python())
    exported = runpy.run_path(str(tmp_path / "deployed.py"))["expectations"]
    for run in (model.expectations, qarp.load(tmp_path / "model.qarp").expectations, exported):
        np.testing.assert_allclose(run(X[:4])[:, 0], expected, atol=1e-6)


@pytest.mark.parametrize("embedding", TEMPLATES)
def test_a_quantum_kernel_takes_rows_as_they_are(embedding):
    kernel = qarp.QuantumKernel(embedding, qubits=3)
    np.testing.assert_allclose(kernel(X[:4]), fidelities(embedding, X[:4], X[:4]), atol=1e-9)


def test_a_kernels_gains_leave_the_offset_alone(tmp_path):
    qarp.CircuitClassifier(kernel="projected", support_vectors=4).fit(X, Y).save(tmp_path / "model.qarp")
    model = qarp.load(tmp_path / "model.qarp")
    angles = np.pi / 2 + 0.6 * model.fitted_.model.kernel.gains * scale(X)
    np.testing.assert_allclose(model.expectations(X)[:, 2::3], np.cos(angles), atol=1e-6)


def test_a_plugins_factor_is_applied_and_an_edit_of_it_is_noticed():
    def plugin(factor):
        class Plugin:
            @qarp.hookimpl
            def qarp_embeddings(self):
                return [qarp.Embedding("turn", lambda row, wires: qml.RX(row[0], 0), factor=factor, offset=1)]

        return registry.registered(Plugin())

    fingerprints = set()
    for factor in (2, 3):
        with plugin(factor):
            np.testing.assert_allclose(trained("turn").features(X), 1 + factor * scale(X))
            fingerprints.add(fingerprint_of(Design("turn", "rx", 1, 1)))
    assert len(fingerprints) == 2


@pytest.mark.parametrize(
    "settings",
    [
        {"ansatz": "c2", "layers": 2, "steps": 5},
        {"ansatz": "c2", "layers": 3, "steps": 20, "shrink_to": 23},
        {"protocol": "paper", "steps": 2},
        {"kernel": "fidelity", "support_vectors": 4},
    ],
)
def test_column_j_of_a_file_is_amplitude_j(settings, cli, tmp_path):
    path, saved = tmp_path / "states.csv", tmp_path / "model.qarp"
    STATES.assign(label=LABELS).to_csv(path)
    options = [word for name, value in settings.items() for word in (f"--{name.replace('_', '-')}", value)]
    result = cli("fit", path, "-o", saved, "--embedding", "amplitude", "--no-verify", "--json", *options).json
    assert result["dataset"]["left_out"] == {"x0": "row number"}
    model = qarp.load(saved)
    (tmp_path / "deployed.py").write_text(model.to_python())
    exported = runpy.run_path(str(tmp_path / "deployed.py"))["features"](NEW.to_dict("records"))
    assert model.features(NEW).tolist() == exported.tolist() == NEW.to_numpy().tolist()


@pytest.mark.parametrize(("columns", "kept"), [(4, 4), (5, 4)])
def test_a_column_that_counts_up_is_an_amplitude_where_it_completes_a_state(columns, kept, tmp_path):
    rows = np.column_stack([np.arange(40), RNG.normal(size=(40, columns - 1)), LABELS])
    np.savetxt(tmp_path / "rows.csv", rows, delimiter=",", fmt="%g")
    table = qarp.load_table(tmp_path / "rows.csv")
    model = qarp.fit(table, embedding="amplitude", layers=1, steps=2, verify=False)
    assert model.feature_names_in_.tolist() == [f"x{j}" for j in range(columns - kept, columns)]


def test_a_kernel_machine_compares_whole_states():
    rows = RNG.normal(size=(40, 8))
    machine = qarp.CircuitClassifier("amplitude", kernel="fidelity", copies=1).fit(rows, LABELS).fitted_.model
    np.testing.assert_allclose(machine.kernel.gram(rows[:4]), fidelities("amplitude", rows[:4], rows[:4]))
    wide = qarp.CircuitClassifier("amplitude", kernel="fidelity", support_vectors=2)
    summary = wide.fit(RNG.normal(size=(40, 128)), LABELS).circuit_
    assert (summary.design.qubits, summary.design.columns) == (7, 128)


@pytest.mark.parametrize("options", [{}, {"verify": False}, {"family": "kernel"}])
def test_a_recommendation_of_amplitudes_holds_them_all(options):
    result = qarp.recommend(STATES, LABELS, embedding="amplitude", cv=2, time_budget=0, **options)
    designs = [each.design for each in (result.best, *result.alternatives)]
    assert {(each.columns, each.scaling) for each in designs} == {(8, "none")}
    assert result.inputs == list(STATES.columns)


def test_sweep_and_compare_load_every_amplitude(cli, tmp_path, caplog):
    path = tmp_path / "states.csv"
    pd.concat([STATES, STATES.add_prefix("b")], axis=1).assign(label=LABELS).to_csv(path, index=False)
    swept = cli("sweep", path, "--embedding", "amplitude", "--layers", 1, "--splits", 2, "--json").json
    assert [each["columns"] for each in swept["results"]] == [16]
    circuits = ["amplitude+c2,layers=1", "amplitude+rx,layers=1"]
    compared = qarp.compare(path, circuit=circuits, cv=2, repeats=1, steps=2, baselines=False)
    assert compared.datasets[0]["features"] == 16 and "as one state" not in caplog.text


def test_too_few_qubits_take_the_best_columns_in_order_and_say_so(caplog):
    model = qarp.CircuitClassifier("amplitude", "c2", 1, qubits=2, steps=2).fit(STATES, LABELS)
    assert model.features(NEW).tolist() == [[9, 3, 5, 6]]
    assert "4 of the 8 columns" in caplog.text and "3 qubits" in caplog.text
