import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine, make_classification

import qarp
from qarp.backends.reach import is_trainable
from qarp.models.variational.trainer import Trainer

X, Y = load_wine(return_X_y=True)


@pytest.fixture(scope="module")
def wine():
    return qarp.recommend(X, Y)


def test_a_recommendation_comes_with_its_evidence(wine):
    assert wine.best.accuracy > 0.93 and 0 < wine.best.accuracy_error < 0.03 and wine.beats_majority
    assert wine.table.iloc[0][["ansatz", "gates"]].tolist() == [wine.best.ansatz, wine.best.gates]
    assert wine.confusion.trace() / len(Y) == pytest.approx(wine.best.accuracy)
    assert len(wine.influences) == len(wine.neighbours) == 5
    assert all(is_trainable(circuit.design.circuit()) for circuit in wine.short_list)
    for cheaper, dearer in zip(wine.frontier, wine.frontier[1:], strict=False):
        assert cheaper.cost < dearer.cost and cheaper.accuracy < dearer.accuracy


@pytest.mark.parametrize("name", ["moons", "circles", "xor", "blobs"])
def test_curved_boundaries_get_a_small_circuit_that_solves_them(cli, name):
    result = cli("recommend", name, "--json").json
    assert result["recommendation"]["accuracy"] >= result["baselines"]["rbf_svm"] - 0.02
    assert result["recommendation"]["gates"] <= 60


@pytest.mark.parametrize("verify", [True, False])
@pytest.mark.parametrize(
    ("limit", "most"), [("qubits", 1), ("two_qubit_gates", 0), ("two_qubit_gates", 3), ("gates", 6)]
)
def test_no_listed_circuit_passes_a_limit(verify, limit, most):
    assert qarp.recommend(X, Y, verify=verify, **{f"max_{limit}": most}).table[limit].max() <= most


def test_limits_that_nothing_fits_are_refused():
    with pytest.raises(qarp.InputError, match="no circuit fits"):
        qarp.recommend(X, Y, max_gates=1, entangled=True)


def test_without_verifying_nothing_is_trained_and_figures_are_marked(monkeypatch):
    monkeypatch.delattr(Trainer, "descend")
    result = qarp.recommend(X, Y, verify=False)
    assert not result.verified and set(result.table.accuracy_source) == {"prediction"}
    assert result.best.accuracy == pytest.approx(0.97, abs=0.06)


def test_noise_yields_no_claim_and_no_inflated_score():
    """So many columns would fit any labels, if the test rows had a say in choosing them."""
    rngs = map(np.random.default_rng, range(4))
    results = [qarp.recommend(rng.normal(size=(100, 300)), np.arange(100) % 2) for rng in rngs]
    assert all(result.beats_majority is False and "majority" in result.warnings[0] for result in results)
    assert np.mean([result.best.accuracy for result in results]) < 0.56


@pytest.mark.parametrize("rows", [np.random.default_rng(0).normal(size=(2000, 10)), np.ones((100, 3))])
def test_nothing_is_predicted_for_noise(rows):
    result = qarp.recommend(rows, np.arange(len(rows)) % 2, verify=False)
    assert result.best.accuracy == pytest.approx(0.5) and "no signal" in result.warnings[0]
    assert result.best.cost == result.short_list[0].cost


def test_copies_of_rows_do_not_pass_for_signal(caplog):
    rows, labels = np.random.default_rng(0).normal(size=(100, 8)), np.arange(100) % 2
    with caplog.at_level("INFO", "qarp"):
        result = qarp.recommend(np.tile(rows, (3, 1)), np.tile(labels, 3))
    assert result.beats_majority is False and result.baselines["random_forest"] < 0.65
    assert "200 rows are exact copies" in caplog.text


def test_rows_that_are_equal_by_chance_all_count():
    bits = np.random.default_rng(0).integers(2, size=(400, 6))
    assert qarp.recommend(bits, bits[:, 0] & bits[:, 1]).confusion.sum() == 400


def test_balanced_accuracy_counts_each_class_equally():
    rows, labels = make_classification(600, 6, weights=[0.93], random_state=0)
    result = qarp.recommend(rows, labels, metric="balanced_accuracy")
    assert result.baselines["majority"] == pytest.approx(0.5) and result.beats_majority
    assert result.best.accuracy == pytest.approx((result.confusion.diagonal() / np.bincount(labels)).mean())


def test_a_device_gets_routed_counts_and_scores_under_its_noise():
    result = qarp.recommend(*load_iris(return_X_y=True), backend="aer-manila")
    assert (result.table.routed_two_qubit_gates >= result.table.two_qubit_gates).all()
    assert (result.table.accuracy != result.table.noiseless_accuracy).any()
    assert result.best.qubits <= 5 and result.best.accuracy > 0.9


def test_a_table_of_four_rows_gets_an_answer():
    assert qarp.recommend([[0], [1], [2], [3]], list("aabb")).confusion.sum() == 4


def test_a_sweep_has_a_row_for_each_combination_that_exists():
    table = qarp.sweep(X, Y, ["c2", "circular"], [1, 2], embeddings=["angle"], qubits=[1, 2], splits=3)
    assert sorted(zip(table.ansatz, table.qubits, table.layers, strict=True)) == [
        *[("c2", qubits, layers) for qubits in (1, 2) for layers in (1, 2)],
        *[("circular", 2, layers) for layers in (1, 2)],
    ]
    assert table.accuracy.between(0.6, 1).all()


def test_a_sweep_and_a_race_give_a_circuit_the_same_score(wine):
    swept = (
        qarp.sweep(X, Y)
        .fillna(0)
        .set_index(["ansatz", "layers", "qubits", "columns", "scaling", "weight_decay"])
    )
    for c in (circuit for circuit in wine.short_list if not circuit.shrink_to):
        key = (c.ansatz, c.layers, c.qubits, c.columns, c.scaling, c.weight_decay or 0)
        assert c.accuracy in swept.accuracy[swept.index == key].tolist()
