import numpy as np
import pytest
from sklearn import metrics
from sklearn.datasets import make_classification

import qarp
from qarp.cli import table_options
from qarp.data.terms import Terms
from qarp.models.tasks.classification import Classification
from qarp.models.tasks.task import Prediction
from qarp.validation.problem import Problem
from qarp.validation.scorer import Scorer


def by_scikit_learn(y, answers, probabilities, weights=None):
    two = probabilities.shape[1] == 2
    ranked = (y, probabilities[:, 1]) if two else (np.eye(probabilities.shape[1])[y], probabilities)
    weighted = {"sample_weight": weights}
    return {
        "accuracy": metrics.accuracy_score(y, answers, **weighted),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, answers, **weighted),
        "roc_auc": metrics.roc_auc_score(*ranked, **weighted),
        "average_precision": metrics.average_precision_score(*ranked, **weighted),
        "f1": metrics.f1_score(y, answers, average="binary" if two else "macro", **weighted),
        "mcc": metrics.matthews_corrcoef(y, answers, **weighted),
        "log_loss": metrics.log_loss(y, probabilities, **weighted),
    }


def scorer_of(y, weights=None, units=None):
    problem = Problem.of(np.zeros((len(y), 1)), y, Terms(sample_weight=weights), detect=False)
    return Scorer(problem.task, problem.data, units)


@pytest.mark.parametrize("seed", range(8))
def test_every_metric_is_scikit_learns_with_weights_and_ties(seed):
    rng, classes = np.random.default_rng(seed), 2 + seed % 3
    y, answers, weights = (
        rng.permutation(80) % classes,
        rng.integers(classes, size=80),
        rng.uniform(0.1, 3, 80),
    )
    votes = rng.integers(1, 4, (80, classes)) + np.eye(classes)[y]
    probabilities = votes / votes.sum(axis=1, keepdims=True)
    scores = scorer_of(y, weights).every_metric(Prediction(answers, probabilities))
    assert scores == pytest.approx(by_scikit_learn(y, answers, probabilities, weights))


def test_the_help_lists_every_metric():
    assert set(table_options.METRICS["classification"]) == set(Classification.metrics)


def test_errors_are_binomial_for_rows_and_larger_for_groups_that_err_together():
    y, right = np.arange(200) % 2, np.arange(200) < 150
    prediction = Prediction(np.where(right, y, 1 - y), np.full((200, 2), 0.5))
    assert scorer_of(y).score(prediction) == pytest.approx((0.75, np.sqrt(0.75 * 0.25 / 199)))
    grouped = scorer_of(y, units=np.arange(200) // 10).score(prediction)
    assert grouped == pytest.approx((0.75, np.sqrt(0.75 * 0.25 / 19)))


def test_a_paired_lead_is_clear_where_the_two_error_bars_overlap():
    y, scorer = np.arange(200) % 2, scorer_of(np.arange(200) % 2)
    better, worse = (
        Prediction(np.where(np.arange(200) < n, y, 1 - y), np.full((200, 2), 0.5)) for n in (150, 142)
    )
    assert scorer.lead(better, worse).value == pytest.approx(0.04) and scorer.score(better).error > 0.03
    verdicts = [scorer.lead(*pair).verdict for pair in ((better, worse), (worse, better), (better, better))]
    assert verdicts == ["ahead", "behind", "level"]


@pytest.mark.parametrize(
    ("labels", "positive"), [((0, 1), 1), (("no", "yes"), 1), (("fraud", "ok"), 0), (("a", "b"), 0)]
)
def test_the_positive_class_is_the_affirmative_or_else_the_rarer(labels, positive):
    assert Classification.of(np.array(labels)[[0, 1, 1, 1]], 4)[0].positive == positive


X, Y = make_classification(8000, 6, weights=[0.93], class_sep=0.7, random_state=0)
KNOWN, NEW = slice(0, 3000), slice(3000, None)


@pytest.fixture(scope="module")
def plain():
    return qarp.score(qarp.CircuitClassifier().fit(X[KNOWN], Y[KNOWN]), X[NEW], Y[NEW])


@pytest.mark.parametrize(
    "setting", [*({"metric": name} for name in Classification.metrics), {"class_weight": {1: 10}}]
)
def test_probabilities_follow_the_real_shares_under_every_metric(setting, plain):
    chances = qarp.CircuitClassifier(**setting).fit(X[KNOWN], Y[KNOWN]).predict_proba(X[NEW])[:, 1]
    assert metrics.log_loss(Y[NEW], chances) < plain["log_loss"] + 0.025
    for rows in np.array_split(np.argsort(chances), 5):
        assert chances[rows].mean() == pytest.approx(Y[NEW][rows].mean(), abs=0.035)


@pytest.mark.parametrize("metric", ["f1", "mcc", "balanced_accuracy"])
def test_a_tuned_threshold_beats_the_likeliest_class(metric):
    clf = qarp.CircuitClassifier(metric=metric).fit(X[KNOWN], Y[KNOWN])
    chances = clf.predict_proba(X[NEW])
    likeliest = by_scikit_learn(Y[NEW], chances.argmax(axis=1), chances)
    assert qarp.score(clf, X[NEW], Y[NEW])[metric] > likeliest[metric] + 0.03
    assert ((clf.decision_function(X[NEW]) > 0) == clf.predict(X[NEW])).all()


@pytest.mark.parametrize("metric", ["roc_auc", "f1", "log_loss"])
def test_a_race_reports_what_new_rows_then_score(metric):
    result = qarp.recommend(X[:1200], Y[:1200], metric=metric, test=(X[NEW], Y[NEW]), max_qubits=1)
    assert result.best.accuracy == pytest.approx(result.test[metric], abs=3 * result.best.accuracy_error)
    scores = [circuit.accuracy for circuit in result.frontier]
    assert scores == sorted(scores, reverse=metric == "log_loss")


def test_class_weights_find_more_of_their_class():
    usual, weighted = (
        qarp.CircuitClassifier(class_weight=w).fit(X[KNOWN], Y[KNOWN]).predict(X[NEW])
        for w in (None, "balanced")
    )
    assert metrics.recall_score(Y[NEW], weighted) > metrics.recall_score(Y[NEW], usual) + 0.2


def test_row_weights_decide_between_rows_that_disagree():
    x = np.random.default_rng(0).normal(size=(400, 1))
    trusted = np.arange(400) % 4 == 0
    y = (x[:, 0] > 0) == trusted
    result = qarp.recommend(x, y, sample_weight=np.where(trusted, 300.0, 1.0), test=(x, x[:, 0] > 0))
    assert result.best.accuracy > 0.93 and result.test["accuracy"] > 0.93
    assert min(score for name, score in result.baselines.items() if name != "majority") > 0.85


def test_rows_of_weight_zero_are_as_if_absent():
    weighted = qarp.CircuitClassifier().fit(X[:400], Y[:400], sample_weight=np.arange(400) < 300)
    np.testing.assert_array_equal(
        weighted.predict_proba(X[:50]), qarp.CircuitClassifier().fit(X[:300], Y[:300]).predict_proba(X[:50])
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sample_weight": [1, -1, 1, 1]}, "row 2"),
        ({"sample_weight": [1, 1, "heavy", 1]}, "row 3"),
        ({"sample_weight": [0, 0, 0, 0]}, "zero"),
        ({"sample_weight": [1, 1]}, "4 values"),
        ({"class_weight": {0: 1, 7: 2}}, "7"),
        ({"class_weight": "even"}, "balanced"),
        ({"metric": "auc"}, "roc_auc"),
    ],
)
def test_unusable_weights_and_metrics_are_named(options, cause):
    with pytest.raises(qarp.InputError, match=cause):
        qarp.recommend([[0], [1], [2], [3]], [0, 0, 1, 1], **options)
