import numpy as np
import pytest
from problexity import regression as outside
from sklearn.datasets import load_diabetes, make_friedman1, make_regression
from sklearn.neighbors import KNeighborsRegressor

import qarp

TABLES = {
    "friedman": make_friedman1(150, 6, noise=0.5, random_state=0),
    "linear": make_regression(120, 3, noise=20, random_state=0),
    "diabetes": tuple(part[:130] for part in load_diabetes(return_X_y=True)),
}


@pytest.mark.parametrize("name", TABLES)
def test_the_measures_agree_with_problexity(name, monkeypatch):
    X, y = TABLES[name]
    y = y + 1e-6 * np.random.default_rng(0).normal(size=len(y))  # the order of tied targets is arbitrary
    found = qarp.measure(X, y)
    for measure in ("C1", "C2", "C4", "L1", "L2", "S1", "S2", "S3", "T2"):
        assert found[measure] == pytest.approx(getattr(outside, measure.lower())(X, y), abs=1e-9), measure
    # Both bisect, where a correlation may cross the bar more than once.
    assert found["C3"] == pytest.approx(outside.c3(X, y), abs=0.03)
    # These two are random. The paper's S4 has one neighbour, where problexity has five.
    monkeypatch.setattr(outside.geometry, "KNeighborsRegressor", lambda: KNeighborsRegressor(1))
    np.random.seed(0)
    for measure in ("L3", "S4"):
        mean = np.mean([getattr(outside, measure.lower())(X, y) for _ in range(20)])
        assert found[measure] == pytest.approx(mean, rel=0.15), measure


def test_the_order_of_rows_doesnt_matter():
    X, y = load_diabetes(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    assert qarp.measure(X, y, task="regression") == qarp.measure(X[order], y[order], task="regression")


def test_a_set_is_only_used_for_its_tasks():
    with pytest.raises(qarp.InputError, match="isn't for regression"):
        qarp.measure(*TABLES["linear"], "problexity")
