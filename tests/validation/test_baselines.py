import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, make_circles, make_classification
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import qarp
from qarp.models.tasks import classifiers

FULL_BASELINES = True


def test_they_score_as_scikit_learns_own_do_on_the_same_folds():
    X, y = load_breast_cancer(return_X_y=True)
    folds = StratifiedKFold(4, shuffle=True, random_state=0)
    result = qarp.recommend(X, y, cv=folds)
    for name, model in {"logistic_regression": LogisticRegression(), "rbf_svm": SVC()}.items():
        expected = np.mean(cross_val_predict(make_pipeline(StandardScaler(), model), X, y, cv=folds) == y)
        assert result.baselines[name] == pytest.approx(expected, abs=0.01)
    assert result.baselines["majority"] == pytest.approx(357 / 569)
    assert min(result.baselines["random_forest"], result.baselines["gradient_boosting"]) > 0.94


@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("random_forest", RandomForestClassifier()),
        ("gradient_boosting", HistGradientBoostingClassifier(l2_regularization=1.0, max_features=0.3)),
    ],
)
def test_the_ensembles_first_setting_predicts_as_scikit_learns_own(name, peer):
    X, y = make_classification(1000, 10, n_informative=6, flip_y=0.2, random_state=0)
    scores = classifiers.learn(name, 2, X[:600], y[:600], np.ones(600), X[600:], seed=0)[0]
    expected = peer.set_params(random_state=0).fit(X[:600], y[:600]).predict(X[600:])
    assert scores.argmax(axis=1).tolist() == expected.tolist()


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    ("name", "peer"),
    [("random_forest", RandomForestClassifier), ("gradient_boosting", GradientBoostingClassifier)],
)
def test_the_ensembles_are_as_good_as_scikit_learns_defaults(name, peer, classes):
    X, y = make_classification(3600, 10, n_informative=6, n_classes=classes, random_state=0)
    settings = classifiers.learn(name, classes, X[:600], y[:600], np.ones(600), X[600:], seed=0)
    expected = peer(random_state=0).fit(X[:600], y[:600]).score(X[600:], y[600:])
    assert max(np.mean(scores.argmax(axis=1) == y[600:]) for scores in settings) > expected - 0.015


def test_on_a_wide_table_they_get_the_circuits_column_selection():
    X = np.random.default_rng(0).normal(size=(150, 600))
    y = X[:, 0] + X[:, 1] > 0
    result = qarp.recommend(X, y)
    assert np.mean(cross_val_predict(LogisticRegression(), X, y) == y) < 0.75
    assert result.baselines["logistic_regression"] > 0.92 and result.comparison.lead.verdict != "ahead"


def test_a_linear_model_is_told_from_a_circuit_that_bends():
    result = qarp.recommend(*make_circles(300, noise=0.05, factor=0.5, random_state=0))
    assert result.linear.score.value < 0.7 and result.linear.lead.verdict == "ahead"
    assert (
        result.comparison.model != "logistic_regression"
        and "linear model of the same inputs does worse" in result.account
    )


def test_the_linear_baseline_follows_a_trend_past_the_training_range():
    rng = np.random.default_rng(0)
    X = np.column_stack([np.arange(300) // 3, rng.normal(size=300)])
    result = qarp.recommend(X, X[:, 0] / 5 + X[:, 1] + 0.3 * rng.normal(size=300), time=X[:, 0])
    assert result.baselines["ridge"] > 0.85 and result.comparison.lead.verdict == "behind"
