import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler, TargetEncoder

from qarp.data.dataset import Dataset
from qarp.data.features import FeatureFitter
from qarp.data.means import PRIOR_ROWS
from qarp.data.schema import Schema
from qarp.data.storage import features_from_data, features_to_data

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


def test_components_of_a_wide_table_are_nearly_exact():
    rows = np.random.default_rng(1).normal(size=(300, 400)) + np.tile(X[:, :4], 100)
    data, fitted = features(rows, Y, reduction="pca", columns=2)
    expected = PCA(2, svd_solver="full").fit_transform(StandardScaler().fit_transform(rows))
    expected /= np.sqrt(expected.var(axis=0).mean())
    np.testing.assert_allclose(np.abs(fitted.transform(data.values)), np.abs(expected), atol=1e-3)


@pytest.mark.parametrize("reduction", ["select", "pca"])
@pytest.mark.parametrize("scaling", ["standard", "quantile"])
def test_a_value_beyond_the_range_acts_as_the_edge_does(scaling, reduction):
    data = Dataset.of(X, Y)
    fitted = data.fitter.fit(scaling, reduction, 3)
    far, known = fitted.transform(5 * X), fitted.transform(X)
    np.testing.assert_array_equal(far, fitted.transform((5 * X).clip(X.min(axis=0), X.max(axis=0))))
    assert (far >= known.min(axis=0) - 1e-9).all() and (far <= known.max(axis=0) + 1e-9).all()


def towns(count, classes, rows=600):
    rng = np.random.default_rng(2)
    table = pd.DataFrame(
        {"town": [f"t{n}" for n in rng.integers(count, size=rows)], "size": rng.normal(size=rows)}
    )
    y = rng.integers(classes, size=rows) if classes else rng.normal(size=rows)
    schema, values = Schema.read(table)
    return table, y, schema, values, FeatureFitter(values, schema, y)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_mean_targets_agree_with_scikit_learn(classes):
    table, y, schema, _, fitter = towns(100, classes)
    new = table[:50].replace(table["town"][0], "unseen")
    expected = TargetEncoder(smooth=PRIOR_ROWS).fit(table[["town"]], y).transform(new[["town"]])
    np.testing.assert_allclose(fitter.encoder.transform(schema.values(new))[:, :-1], expected, atol=1e-12)


def test_no_training_row_sees_its_own_label():
    table, y, *_ = towns(300, 2)
    data = Dataset.of(table, y)
    fitted = data.fitter.fit("standard", "select", 2)
    honest, leaking = data.training_inputs(fitted), fitted.transform(data.values)
    assert abs(np.corrcoef(honest[:, 0], y)[0, 1]) < 0.12 and np.corrcoef(leaking[:, 0], y)[0, 1] > 0.5


@pytest.mark.parametrize("classes", [2, 26])
def test_many_text_columns_make_few_features_and_the_right_one_is_found(classes):
    codes = np.random.default_rng(3).integers(26, size=(400, 100))
    schema, values = Schema.read(np.char.add("c", codes.astype(str)))
    fitter = FeatureFitter(values, schema, codes[:, 42] % classes)
    assert fitter.available <= 1024 and fitter.fit("standard", "select", 1).sources.tolist() == [42]


@pytest.mark.parametrize("reduction", ["select", "pca"])
@pytest.mark.parametrize("kept", [[], [2, 0], [1, 3, 5]])
def test_a_subset_is_those_inputs_and_is_stored_whole(reduction, kept):
    _, _, schema, values, fitter = towns(100, 3)
    whole = fitter.fit("quantile", reduction, 4, width=6)
    stored = features_from_data(features_to_data(whole.subset(kept)), schema, len(kept))
    np.testing.assert_allclose(stored.transform(values), whole.transform(values)[:, kept], atol=1e-12)


def test_weights_and_ignored_columns_steer_the_selection():
    schema, values = Schema.read(X)
    first_half = np.arange(300) < 150
    y = np.where(first_half, X[:, 0] > 0, X[:, 3] > 0).astype(int)
    for weights, column in ((first_half + 0.01, 0), (1.0 - first_half, 3)):
        assert FeatureFitter(values, schema, y, weights).fit("standard", "select", 1).sources == [column]
    assert FeatureFitter(values, schema.ignoring(["x0"]), y).fit("standard", "pca", 2).sources.tolist() == [
        1,
        2,
        3,
        4,
        5,
    ]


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
