import json
import pickle
import runpy
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine, make_circles, make_classification, make_friedman1
from sklearn.metrics import log_loss, recall_score

import qarp
from qarp import CircuitClassifier, CircuitRegressor, InputError
from qarp.estimators.exports import to_python
from qarp.models.model import Training
from qarp.support.documents import write_document
from qarp.validation.problem import Problem

X, Y = load_wine(return_X_y=True, as_frame=True)
KNOWN, NEW = (X[::2], Y[::2]), (X[1::2], Y[1::2])
SMALL = {
    "fidelity": {"support_vectors": 6, "columns": 3},
    "entangled": {"embedding": "zz", "qubits": 2, "support_vectors": 5, "columns": 3},
    "amplitudes": {"embedding": "lifted", "support_vectors": 5, "columns": 3},
    "projected": {"kernel": "projected", "embedding": "zz", "columns": 3},
}


@pytest.fixture(scope="module")
def whole():
    return CircuitClassifier(family="kernel").fit(*KNOWN)


@pytest.fixture(scope="module", params=SMALL)
def small(request):
    return CircuitClassifier(**SMALL[request.param]).fit(*KNOWN)


def test_it_learns_classes_and_counts_every_support_vectors_circuit(whole):
    assert whole.score(*NEW) > 0.94
    assert log_loss(NEW[1], whole.predict_proba(NEW[0])) < 0.2
    summary = whole.circuit_
    assert (summary.family, summary.support_vectors, summary.circuits) == ("kernel", 89, 89 * 13)
    assert summary.gates_per_row == 89 * 13 * 2
    assert summary.parameters == summary.classical_parameters == 13 + 89 * 3 + 3
    assert "more classical machinery" in summary.to_dict()["machinery"]
    assert "kernel machine" in whole.draw()


def test_it_learns_numbers_in_their_units_and_its_gains_find_the_columns():
    rows, y = make_friedman1(400, 10, noise=0.3, random_state=0)
    tied, free = (CircuitRegressor(gain_spread=spread).fit(rows[:250], 1e4 * y[:250]) for spread in (0, 1))
    assert free.score(rows[250:], 1e4 * y[250:]) > 0.97 > tied.score(rows[250:], 1e4 * y[250:]) > 0.8


def test_weights_and_the_metric_steer_it():
    rows, y = make_classification(500, 5, weights=[0.9], class_sep=0.6, random_state=0)

    def recall(weights=None, **options):
        model = CircuitClassifier(family="kernel", **options).fit(rows[:250], y[:250], sample_weight=weights)
        return recall_score(y[250:], model.predict(rows[250:]))

    assert min(recall(metric="balanced_accuracy"), recall(1 + 20 * y[:250])) > recall() + 0.15


def test_its_circuits_give_what_its_states_do(small):
    model, features = small.fitted_.model, small.features(NEW[0])
    assert model.head.outputs(small.expectations(NEW[0])) == pytest.approx(
        model.exact_outputs(features), abs=1e-7
    )
    assert small.predict_proba(NEW[0][:3], "default.qubit") == pytest.approx(small.predict_proba(NEW[0][:3]))


def test_each_shrunk_model_is_what_its_candidate_trains(whole):
    problem, candidate = Problem.of(*KNOWN, detect=False), whole.fitted_.candidate
    training = Training(problem.task)
    path = dict(candidate.shrunk(whole.fitted_.model, problem.data, training))
    assert [model.rows_held for model in path.values()] == [64, 32, 16, 8, 4, 2]
    smaller, model = list(path.items())[3]
    assert smaller.fit(problem.data, training).head.coefficients == pytest.approx(model.head.coefficients)
    assert clone(whole).set_params(support_vectors=8).fit(*KNOWN).score(*NEW) > 0.9


def test_a_file_holds_it_whole_and_says_that_it_holds_rows(small, tmp_path, caplog):
    small.save(tmp_path / "model.qarp")
    assert f"holds {small.circuit_.support_vectors} training rows" in caplog.text
    loaded = qarp.load(tmp_path / "model.qarp")
    assert "more classical machinery" in caplog.text
    assert loaded.circuit_ == small.circuit_
    for same in (loaded, clone(loaded).fit(*KNOWN), pickle.loads(pickle.dumps(small))):
        assert same.predict_proba(NEW[0]) == pytest.approx(small.predict_proba(NEW[0]))


@pytest.mark.parametrize("key", ["gains", "support_vectors", "coefficients", "bias"])
def test_a_damaged_file_is_refused(whole, tmp_path, key):
    whole.save(path := tmp_path / "model.qarp")
    content = json.loads(path.read_text())["content"]
    write_document(path, "model", 2, content | {key: content[key][1:]}, 10**7)
    with pytest.raises(InputError, match="damaged"):
        qarp.load(path)


def test_predicting_does_not_import_scikit_learn(whole, tmp_path):
    whole.save(tmp_path / "model.qarp")
    NEW[0].to_csv(tmp_path / "rows.csv", index=False)
    code = "import sys, qarp.cli; sys.exit(qarp.cli.run(sys.argv[1:]) or 'sklearn' in sys.modules)"
    command = [sys.executable, "-c", code, "predict", "model.qarp", "rows.csv"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, check=False).returncode == 0


def test_exports_give_its_scores(small, tmp_path):
    from qiskit.quantum_info import Pauli, Statevector

    rows, expected = NEW[0][:3], small.expectations(NEW[0][:3])
    (tmp_path / "model.py").write_text(text := to_python(small.fitted_))
    exported = runpy.run_path(str(tmp_path / "model.py"))
    assert "more classical machinery" in text
    assert exported["predict_proba"](rows.to_dict("records")) == pytest.approx(small.predict_proba(rows))
    circuits = small.to_qiskit(rows[:1])[0]
    values = [
        Statevector(each.remove_final_measurements(inplace=False))
        .expectation_value(Pauli(each.metadata["observable"]))
        .real
        for each in circuits
    ]
    assert values == pytest.approx(expected[0])
    assert len(circuits[0].metadata["kernel_machine"]["coefficients"]) == small.circuit_.support_vectors
    assert small.to_pennylane()[-1](small.features(rows)) == pytest.approx(expected[:, -1])


def test_the_torch_module_gives_its_scores_and_their_slopes(whole):
    torch = pytest.importorskip("torch")
    module, features = whole.to_torch(), torch.tensor(whole.features(NEW[0][:2]), requires_grad=True)
    assert module(features).detach().numpy() == pytest.approx(whole.decision_function(NEW[0][:2]))
    assert torch.autograd.gradcheck(module, features, atol=1e-4)


def test_the_command_line_trains_exports_and_says_what_it_is(cli, tmp_path):
    model = tmp_path / "model.qarp"
    trained = cli("fit", "iris", "-o", model, "--support-vectors", 4)
    assert "more classical machinery" in " ".join(trained.out.split())
    assert "holds 4 training rows" in trained.err
    exported = cli("export", model, "--json")
    assert "holds 4 training rows" in exported.err
    assert "// A kernel machine has more classical machinery" in exported.json["program"]
    assert len(exported.json["circuits"]) == 16
    assert exported.json["kernel_machine"]["circuits"] == [1] * 4
    assert cli("score", model, "iris", "--json").json["scores"]["accuracy"] > 0.9
    assert cli("noise", model, "iris", "--studies", "shots", "--backend", "aer-rates", "--json").json[
        "results"
    ]
    assert cli(
        "fit", "iris", "-o", model, "--kernel", "fidelity", "--copies", 2, "--steps", 5, "--json"
    ).refused("no steps")


@pytest.mark.parametrize(("backend", "shots"), [("native", 256), ("native", "auto"), ("aer-rates", 1024)])
@pytest.mark.parametrize(("kept", "trained_for_it"), [(40, True), (6, False), (120, False)])
def test_it_stands_shots_and_noise(backend, shots, kept, trained_for_it):
    rows, y = make_circles(200, noise=0.05, factor=0.6, random_state=0)
    there = {"backend": backend, "shots": shots}
    model = CircuitClassifier(support_vectors=kept, **(there if trained_for_it else {})).fit(
        rows[:120], y[:120]
    )
    assert (
        model.score(rows[120:], y[120:], **there)
        > model.score(rows[120:], y[120:], backend="native") - 0.04
        > 0.8
    )


def test_too_few_shots_are_noted(whole, caplog):
    whole.predict(NEW[0][:2], "native", shots=1024)
    assert "shot noise" not in caplog.text
    whole.predict(NEW[0][:2], "native", shots=1)
    assert "shot noise" in caplog.text


def test_a_warm_start_keeps_the_features_and_learns_the_new_rows():
    model = CircuitClassifier(family="kernel", warm_start=True).fit(*KNOWN)
    features = model.features(X)
    assert model.fit(NEW[0], 2 - NEW[1]).score(KNOWN[0], 2 - KNOWN[1]) > 0.9
    assert (model.features(X) == features).all()


def test_awkward_tables_give_finite_answers():
    rows = pd.DataFrame({"same": [1.0] * 12, "text": list("ab") * 6, "gaps": [np.nan, 1, 2] * 4})
    model = CircuitClassifier(support_vectors=8).fit(rows, ["x", "y"] * 6)
    assert model.score(rows, ["x", "y"] * 6) == 1
    assert np.isfinite(
        CircuitClassifier(family="kernel").fit([[0.0], [1.0]], [0, 1]).predict_proba([[0.5]])
    ).all()
