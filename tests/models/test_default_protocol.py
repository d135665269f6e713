import numpy as np
import pytest
from sklearn.datasets import load_wine, make_circles, make_classification
from sklearn.metrics import balanced_accuracy_score, log_loss

import qarp

X, Y = load_wine(return_X_y=True)


@pytest.mark.parametrize("classes", [2, 3])
def test_pennylane_and_the_compiled_loop_train_the_same_model(classes):
    native, other = (
        qarp.CircuitClassifier(layers=1, columns=4, steps=12, backend=name).fit(X, Y % classes)
        for name in ("native", "default.qubit")
    )
    np.testing.assert_allclose(native.predict_proba(X), other.predict_proba(X), atol=1e-6)


def test_the_recorded_loss_is_the_cross_entropy():
    rows = slice(40, 168, 4)  # one batch exactly
    clf = qarp.CircuitClassifier().fit(X[rows], Y[rows])
    assert clf.fitted_.model.losses[-1] == pytest.approx(
        log_loss(Y[rows], clf.predict_proba(X[rows])), abs=1e-3
    )


def test_training_converges():
    usual, longer = (qarp.CircuitClassifier(steps=steps).fit(X, Y) for steps in (None, 5000))
    assert log_loss(Y, usual.predict_proba(X)) < log_loss(Y, longer.predict_proba(X)) + 0.03


@pytest.mark.parametrize("embedding", ["reupload", "lifted"])
def test_the_circles_that_defeat_plain_amplitudes_are_learned(embedding):
    points, labels = make_circles(400, noise=0.05, factor=0.5, random_state=0)
    clf = qarp.CircuitClassifier(embedding, "strongly-entangling", 3).fit(points[:200], labels[:200])
    assert clf.score(points[200:], labels[200:]) > 0.95


def test_balanced_training_finds_a_rare_class():
    rows, labels = make_classification(4000, 6, weights=[0.96], class_sep=0.6, random_state=0)
    plain, balanced = (
        balanced_accuracy_score(
            labels[2000:],
            qarp.CircuitClassifier(metric=m).fit(rows[:2000], labels[:2000]).predict(rows[2000:]),
        )
        for m in ("accuracy", "balanced_accuracy")
    )
    assert balanced > plain + 0.08
