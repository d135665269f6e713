import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from qarp.data.dataset import Dataset
from qarp.data.splits import folds, holdout

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(300, 6)) @ RNG.normal(size=(6, 6)), RNG.integers(2, size=300)


def features(X, y, scaling="standard", reduction="select", columns=None):
    data = Dataset.of(X, y)
    return data, data.fitter.fit(scaling, reduction, columns or data.fitter.available)


def test_standardising_agrees_with_scikit_learn():
    data, fitted = features(X, Y)
    np.testing.assert_allclose(fitted.transform(data.values), StandardScaler().fit_transform(X), atol=1e-12)


def test_components_agree_with_scikit_learn_up_to_sign_and_one_factor():
    data, fitted = features(X, Y, reduction="pca", columns=3)
    expected = PCA(3).fit_transform(StandardScaler().fit_transform(X))
    expected /= np.sqrt(expected.var(axis=0).mean())
    np.testing.assert_allclose(np.abs(fitted.transform(data.values)), np.abs(expected), atol=1e-9)


def test_quantile_scaling_keeps_the_order_and_removes_skew():
    data, fitted = features(np.exp(3 * X[:, :1]), Y, "quantile")
    scaled = fitted.transform(data.values)[np.argsort(X[:, 0]), 0]
    assert (np.diff(scaled) >= 0).all() and abs(pd.Series(scaled).skew()) < 0.2


def test_selection_finds_a_shifted_and_a_spread_column_among_thousands():
    rows = np.random.default_rng(1).normal(size=(300, 2000))
    rows[:, 1234] += 2 * Y
    rows[:, 77] *= 1 + 5 * Y
    assert set(features(rows, Y, columns=2)[1].encoder.source) == {77, 1234}


def test_gaps_are_filled_from_the_training_rows_and_unseen_categories_are_zeros():
    table = pd.DataFrame({"size": [1.0, 2.0, 9.0, None], "colour": ["red", "green", "blue", "red"]})
    data, fitted = features(table, [0, 1, 0, 1], "none")
    new = data.schema.values(pd.DataFrame({"colour": ["pink", "green"], "size": [None, 100.0]}))
    assert fitted.encoder.names(data.schema) == ["size", "colour = blue", "colour = green", "colour = red"]
    assert fitted.transform(new).tolist() == [[2, 0, 0, 0], [100, 0, 1, 0]]


@pytest.mark.parametrize("scaling", ["standard", "quantile"])
def test_constant_empty_huge_and_tiny_columns_give_finite_features(scaling):
    rows = np.column_stack([np.ones(300), np.full(300, np.nan), 1e300 * X[:, 0], 1e-300 * X[:, 1]])
    data, fitted = features(rows, Y, scaling)
    result = fitted.transform(data.values)
    assert not result[:, :2].any() and result[:, 2:].std(axis=0) == pytest.approx(1)


@pytest.mark.parametrize("seed", range(5))
def test_splits_partition_the_rows_and_keep_the_class_shares(seed):
    rng = np.random.default_rng(seed)
    y = np.append(rng.integers(3, size=rng.integers(20, 200)), 3)
    parts = folds(y, 5, rng)
    assert sorted(np.concatenate([test for _, test in parts])) == list(range(len(y)))
    for training, test in [*parts, holdout(y, 0.2, rng)]:
        assert sorted([*training, *test]) == list(range(len(y)))
        assert np.abs(np.bincount(y[test], minlength=4) - np.bincount(y) / 5).max() < 1.5
    assert 3 in y[holdout(y, 0.3, rng)[0]]
