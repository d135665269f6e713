import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import qarp

X, Y = load_wine(return_X_y=True, as_frame=True)


def only_on_average(estimator):
    """As for scikit-learn's own SGD and forests."""
    return {"check_sample_weight_equivalence_on_dense_data": "batches are drawn at random, by weight"}


@parametrize_with_checks(
    [qarp.CircuitClassifier(), qarp.AutoCircuitClassifier(verify=False)],
    expected_failed_checks=only_on_average,
)
def test_scikit_learns_contract(estimator, check):
    check(estimator)


def test_a_pipeline_is_searched_in_parallel_and_pickled():
    pipeline = make_pipeline(StandardScaler(), qarp.CircuitClassifier("angle"))
    grid = {"circuitclassifier__ansatz": ["full", "strongly-entangling"]}
    search = GridSearchCV(pipeline, grid, cv=3, n_jobs=2, error_score="raise").fit(X, Y)
    assert search.best_params_ == {"circuitclassifier__ansatz": "strongly-entangling"}
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(search)).predict_proba(X), search.predict_proba(X)
    )


@pytest.mark.parametrize(
    ("classes", "protocol", "circuits"), [(2, "default", 1), (3, "default", 3), (2, "paper", 2)]
)
def test_the_circuits_alone_classify(classes, protocol, circuits):
    clf = qarp.CircuitClassifier(protocol=protocol).fit(X, Y % classes)
    values, (scale, bias, _) = clf.expectations(X), clf.fitted_.model.head
    assert values.shape == (len(X), circuits) and np.abs(values).max() <= 1
    scores = values * scale + bias
    assert (clf.predict(X) == (scores[:, 0] > 0 if circuits == 1 else scores.argmax(axis=1))).all()


def test_a_seed_repeats_a_fit_and_another_changes_it():
    first, again, other = (
        qarp.CircuitClassifier(random_state=s).fit(X, Y).expectations(X) for s in (1, 1, 2)
    )
    assert (first == again).all() and not np.allclose(first, other)


@pytest.mark.parametrize(
    "settings", [{"protocol": "paper"}, {"embedding": "amplitude"}, {"embedding": "lifted"}]
)
def test_rows_of_zeros_give_numbers(settings):
    rows = X.to_numpy() * (np.arange(len(X)) % 3 > 0)[:, None]
    assert np.isfinite(qarp.CircuitClassifier(**settings).fit(rows, Y).predict_proba(rows)).all()


def test_text_gaps_and_a_class_of_one_row_are_handled():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"colour": rng.choice(["red", "green", "blue", None], 200), "size": rng.normal(size=200)}
    )
    labels = np.where((table.colour == "red") | table.colour.isna(), "warm", "cool")
    table.loc[::7, "size"], labels[0] = np.nan, "odd"
    clf = qarp.AutoCircuitClassifier().fit(table[:100], labels[:100])
    assert clf.score(table[100:][["size", "colour"]], labels[100:]) == 1


@pytest.mark.parametrize("names", [list(range(13)), [*"abc", *range(10)], list(range(20, 7, -1))])
def test_columns_are_matched_by_names_of_any_type(names):
    table = X.set_axis(names, axis=1)
    clf = qarp.CircuitClassifier(layers=1).fit(table, Y)
    np.testing.assert_array_equal(clf.predict_proba(table.iloc[:, ::-1]), clf.predict_proba(table.to_numpy()))


@pytest.mark.parametrize("labels", [[1, "2", "a"], [b"x", b"y", b"z"]])
def test_odd_labels_are_kept_apart_and_scored(labels):
    given = [labels[i] for i in Y]
    clf = qarp.CircuitClassifier().fit(X, given)
    assert set(clf.predict(X)) == set(labels) and clf.score(X, given) > 0.95


def test_a_gap_among_text_labels_is_no_class():
    with pytest.raises(qarp.InputError, match="missing"):
        qarp.CircuitClassifier().fit(X, [["a", "b", np.nan][i] for i in Y])


def test_the_automatic_classifier_trains_what_is_recommended():
    clf = qarp.AutoCircuitClassifier(max_gates=30, random_state=3).fit(X, Y)
    assert clf.circuit_ == qarp.recommend(X, Y, max_gates=30, random_state=3).best
    assert dict(clf.circuit_) == clf.circuit_.to_dict() and "gates" in clf.circuit_
    assert clf.fitted_.model.template.elementary.counts.gates == clf.circuit_.gates <= 30


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"ansatz": "c22"}, "c22"),
        ({"layers": 0}, "layers"),
        ({"qubits": 99}, "qubits"),
        ({"ansatz": "circular", "qubits": 1}, "at least 2 qubits"),
        ({"protocol": "paper", "embedding": "angle"}, "amplitude"),
        ({"learning_rate": -1}, "learning_rate"),
        ({"learning_rate": 1e300}, "diverged"),
        ({"backend": "nowhere"}, "nowhere"),
    ],
)
def test_a_bad_setting_is_named(settings, cause):
    with pytest.raises(qarp.InputError, match=cause):
        qarp.CircuitClassifier(**settings).fit(X, Y)
