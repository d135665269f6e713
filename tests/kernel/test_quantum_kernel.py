import pickle

import numpy as np
import pennylane as qml
import pytest
from sklearn.datasets import load_wine, make_friedman1
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR
from sklearn.utils.estimator_checks import check_estimator

import qarp
from qarp import InputError, QuantumKernel, registry
from qarp.backends.native import NativeBackend
from qarp.models.kernel import tuning
from qarp.models.kernel.feature_map import FeatureMap, Layout
from qarp.models.kernel.kernels import KINDS


def iqp(features, wires):
    qml.IQPEmbedding(features, wires=wires)


def two_pairs(features, wires):
    for wire in wires:
        qml.RX(np.sin(features[wire]) + 0.3, wires=wire)
    qml.CRY(features[0] * features[1], wires=(2, 0))
    qml.IsingXX(0.7, wires=(1, 3))


def untraced(features, wires):
    for wire in wires:
        qml.RY(float(features[wire]), wires=wire)
    qml.CZ(wires=(0, 1))
    qml.RX(float(features[2]), wires=1)


def by_sign(features, wires):
    for wire in wires:
        (qml.RY if features[wire] > 0 else qml.RX)(features[wire], wires=wire)


def angle(features, wires):
    qml.AngleEmbedding(features, wires, rotation="Y")


def amplitude(features, wires):
    qml.AmplitudeEmbedding(features, wires, normalize=True)


@pytest.fixture(autouse=True, scope="module")
def embeddings():
    class Plugin:
        @qarp.hookimpl
        def qarp_embeddings(self):
            return [qarp.Embedding(code.__name__, code) for code in (iqp, two_pairs, untraced, by_sign)]

    with registry.registered(Plugin()):
        yield


class OnlyRun(qarp.Backend):
    """A plugin's backend at its narrowest."""

    def __init__(self):
        self.calls = []

    def run(self, circuit, angles):
        self.calls.append((circuit.qubits, len(angles)))
        return NativeBackend().run(circuit, angles)


def rows(count, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(count, columns))


def reference(code, qubits, X, kind, layers=1):
    @qml.qnode(qml.device("default.qubit", wires=qubits))
    def state(row):
        for _ in range(layers):
            code(row, list(range(qubits)))
        return qml.state()

    states = np.array([state(row) for row in X])
    if kind == "fidelity":
        return abs(states.conj() @ states.T) ** 2
    own = np.stack([qml.math.reduce_statevector(states, [wire]) for wire in range(qubits)], axis=1)
    return np.exp(-(abs(own[:, None] - own[None]) ** 2).sum(axis=(2, 3, 4)))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("code", "columns", "qubits", "layers"),
    [
        (angle, 7, 7, 1),
        (amplitude, 8, 3, 1),
        (iqp, 3, 3, 2),
        (iqp, 5, 5, 1),
        (two_pairs, 4, 4, 1),
        (untraced, 3, 3, 2),
    ],
)
def test_states_and_circuits_both_agree_with_pennylane(kind, code, columns, qubits, layers):
    X = rows(5, columns)
    expected = reference(code, qubits, 0.8 * X, kind, layers)
    for backend in ("native", OnlyRun()):
        kernel = QuantumKernel(code.__name__, kind, backend, bandwidth=0.8, layers=layers)
        assert kernel(X) == pytest.approx(expected, abs=1e-9)
        assert kernel(X[:2], X[1:]) == pytest.approx(expected[:2, 1:], abs=1e-9)
        assert kernel(X[0], X[3]) == pytest.approx(expected[0, 3], abs=1e-9)


def test_an_embedding_that_chooses_its_gates_runs_natively():
    X = rows(6, 2)
    assert QuantumKernel("by_sign")(X) == pytest.approx(reference(by_sign, 2, X, "fidelity"))
    with pytest.raises(InputError, match="chooses its gates"):
        QuantumKernel("by_sign", backend=OnlyRun())(X)


def test_many_columns_need_no_large_state_and_each_pair_runs_once():
    X, backend = 0.2 * rows(6, 100), OnlyRun()
    expected = (np.cos((X[:, None] - X[None]) / 2) ** 6).prod(axis=2)
    assert QuantumKernel(copies=3)(X) == pytest.approx(expected)
    assert QuantumKernel(backend=backend, copies=3, qubits=1)(X) == pytest.approx(expected)
    assert backend.calls == [(1, 15 * 100)]


def test_columns_that_do_not_fit_go_to_further_blocks():
    X = rows(4, 6)
    halves = [reference(iqp, 3, half, "fidelity") for half in np.hsplit(X, 2)]
    assert QuantumKernel("iqp", qubits=3)(X) == pytest.approx(halves[0] * halves[1])


@pytest.mark.parametrize(
    ("objective", "folds"),
    [(tuning.held_out_error, None), (tuning.held_out_error, np.arange(20) % 6), (tuning.misalignment, None)],
)
@pytest.mark.parametrize(
    ("kind", "embedding", "qubits"), [("fidelity", "angle", 1), ("fidelity", "zz", 2), ("projected", "zz", 3)]
)
def test_the_slopes_in_the_gains_are_the_losses(objective, folds, kind, embedding, qubits):
    sample = tuning.Sample(rows(20, 6), rows(20, 1, seed=1), 1 + np.arange(20) % 3, folds).centred()
    kernel = KINDS[kind](FeatureMap.of(embedding, Layout.of(embedding, 6, qubits)), copies=2)

    def loss(logs):
        value = objective(kernel.with_gains(np.exp(logs)).gram(sample.rows), 0.1, sample).loss
        return 10 * np.log(value) if objective is tuning.held_out_error else 20 * value

    gram = kernel.gram(sample.rows)
    slopes = kernel.gain_slopes(
        sample.rows, kernel.points(sample.rows), objective(gram, 0.1, sample).gram * gram
    )
    assert slopes == pytest.approx([(loss(step) - loss(-step)) / 2e-5 for step in 1e-5 * np.eye(6)], abs=1e-4)


def test_neither_copies_nor_declared_groups_narrow_the_tuned_kernel():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 3))
    y, group = X[:, 0] + rng.normal(size=60), np.tile(np.arange(60), 4)
    alone = QuantumKernel().fit(X, y).bandwidth_
    assert QuantumKernel().fit(X[group], y[group]).bandwidth_ == pytest.approx(alone)
    near = X[group] + rng.normal(0, 0.001, (240, 3))
    assert QuantumKernel().fit(near, y[group], groups=group).bandwidth_ < 1.1 * alone
    assert QuantumKernel().fit(near, y[group]).bandwidth_ > 1.2 * alone
    with pytest.raises(InputError, match="a value a row"):
        QuantumKernel().fit(X, y, groups="patient")


@pytest.mark.parametrize("kind", KINDS)
def test_it_serves_scikit_learns_machines(kind):
    X, y = load_wine(return_X_y=True)
    machine = SVC(kernel=QuantumKernel(kind=kind))
    search = GridSearchCV(machine, {"kernel__bandwidth": [20.0, 0.5]}, cv=2).fit(scale(X), y)
    assert search.best_params_ == {"kernel__bandwidth": 0.5}
    assert search.best_score_ > 0.9
    assert pickle.loads(pickle.dumps(search)).score(scale(X), y) > 0.95
    X = rows(60, 2)
    y = np.sin(X[:, 0]) * X[:, 1]
    for machine in (
        SVR(kernel=QuantumKernel(kind=kind), C=30),
        KernelRidge(0.01, kernel=QuantumKernel(kind=kind)),
    ):
        assert machine.fit(X[:45], y[:45]).score(X[45:], y[45:]) > 0.85


def test_fit_tunes_the_bandwidth_in_any_units_and_frozen_keeps_it():
    X, y = load_wine(return_X_y=True)
    X = 50 * scale(X)
    kernel = QuantumKernel().fit(X, y)
    assert cross_val_score(SVC(kernel=QuantumKernel()), X, y, cv=2).mean() < 0.6
    assert cross_val_score(SVC(kernel=kernel.frozen()), X, y, cv=2).mean() > 0.95
    assert kernel.frozen()(X[:5]) == pytest.approx(kernel(X[:5]))
    assert QuantumKernel().fit(X)(X).mean() == pytest.approx(0.5, abs=0.1)


def test_alignment_finds_the_columns_that_matter():
    scores = []
    for seed in range(4):
        X, y = make_friedman1(500, 12, random_state=seed)
        X = scale(X)
        plain, aligned = (QuantumKernel(align=align).fit(X[:200], y[:200]) for align in (False, True))
        assert aligned.gains_[[0, 1, 3]].mean() > 1.5 * np.median(aligned.gains_[5:])
        scores.append(
            [SVR(kernel=k, C=100).fit(X[:200], y[:200]).score(X[200:], y[200:]) for k in (plain, aligned)]
        )
    without, with_alignment = np.mean(scores, axis=0)
    assert with_alignment > without + 0.03


def test_landmarks_approximate_the_kernel_from_fewer_circuits():
    X, backend = rows(150, 3), OnlyRun()
    approximate = QuantumKernel(backend=backend, landmarks=40)(X)
    assert approximate == pytest.approx(QuantumKernel()(X), abs=1e-3)
    assert sum(count for _, count in backend.calls) == 150 * 40 * 3
    X, y = load_wine(return_X_y=True)
    pipeline = make_pipeline(QuantumKernel(landmarks=30), LogisticRegression(C=100))
    assert cross_val_score(pipeline, scale(X), y, cv=2).mean() > 0.9


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("backend", "shots"), [("native", 200), ("aer-rates", None)])
def test_a_measured_gram_matrix_is_semidefinite_and_near_the_exact_one(kind, backend, shots, caplog):
    X = rows(30, 3)
    kernel = QuantumKernel("zz", kind, backend, shots=shots)
    gram = kernel(X, X.copy())
    assert 1e-3 < abs(gram - QuantumKernel("zz", kind)(X)).mean() < 0.1
    assert gram == pytest.approx(gram.T)
    assert np.linalg.eigvalsh(gram).min() > -1e-10
    assert (gram == kernel(X)).all()
    assert "concentrated" not in caplog.text


@pytest.mark.parametrize(
    ("bandwidth", "advice"), [(5.0, "a smaller bandwidth"), (0.02, "a larger bandwidth")]
)
def test_a_concentrated_kernel_is_noted(bandwidth, advice, caplog):
    QuantumKernel(backend="native", shots=100, bandwidth=bandwidth)(rows(12, 12))
    assert "concentrated below the shot noise" in caplog.text
    assert advice in caplog.text


@pytest.mark.parametrize(
    ("options", "X", "cause"),
    [
        ({"kind": "rbf"}, [[1.0]], "kind of kernel"),
        ({"embedding": "nothing"}, [[1.0]], "embedding"),
        ({"bandwidth": np.nan}, [[1.0]], "bandwidth"),
        ({"gains": [1, 2]}, [[1.0]], "gains"),
        ({"landmarks": 0}, [[1.0]], "landmarks"),
        ({}, [[np.nan]], "finite"),
        ({}, [["a"]], "numbers"),
        ({}, np.zeros((40_000, 1)), "too many"),
    ],
)
def test_bad_input_is_refused(options, X, cause):
    with pytest.raises(InputError, match=cause):
        QuantumKernel(**options)(X)


def test_it_passes_scikit_learns_checks():
    reason = "repeated rows change which are left out, and which are landmarks"
    check_estimator(
        QuantumKernel(),
        expected_failed_checks={"check_sample_weight_equivalence_on_dense_data": reason},
        on_skip=None,
    )


def test_a_plugins_untraced_embedding_makes_a_kernel_machine(tmp_path):
    X = rows(40, 3)
    model = qarp.CircuitClassifier("untraced", family="kernel", support_vectors=8).fit(X, X[:, 0] > 0)
    model.save(tmp_path / "model.qarp")
    assert model.score(X, X[:, 0] > 0) > 0.9
    for backend in (OnlyRun(), "default.qubit"):
        assert qarp.load(tmp_path / "model.qarp").predict_proba(X[:2], backend) == pytest.approx(
            model.predict_proba(X[:2])
        )
