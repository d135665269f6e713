"""The default set against ECoL's values, and against other libraries' algorithms."""

from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from scipy.stats import entropy
from sklearn.datasets import load_breast_cancer, load_iris, load_wine, make_classification
from sklearn.decomposition import PCA
from sklearn.feature_selection import f_classif
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC

import qarp
from qarp.measures.glossary import GLOSSARY
from qarp.measures.svm import decision_values

TOLERANCES = {"L1": 1e-3, "L2": 1e-3, "L3": 0.03, "N4": 0.03, "T1": 0.03}


def test_values_match_ecol(shared):
    reference = pd.read_csv(shared / "reference/measures.csv", index_col="dataset")
    assert set(reference.columns) == set(GLOSSARY)
    for dataset, expected in reference.iterrows():
        table = pd.read_csv(shared / f"datasets/corpus/{dataset}.csv.gz")
        profile = qarp.measure(table.drop(columns="target"), table["target"])
        for name, value in expected.items():
            assert profile[name] == pytest.approx(value, abs=TOLERANCES.get(name, 1e-6)), (dataset, name)


ECOL_ON_WINE_AND_BREAST_CANCER = {
    "F1": (0.2722245, 0.3702530),
    "F1v": (0.0174385, 0.0792559),
    "F3": (0.1532644, 0.4833040),
    "L1": (0.0000000, 0.0132304),
    "N1": (0.0898876, 0.0738137),
    "N2": (0.3586430, 0.3510303),
    "N3": (0.0393258, 0.0492091),
    "LSC": (0.8547532, 0.8890601),
    "Density": (0.8310798, 0.8167962),
    "ClsCoef": (0.3504818, 0.4065838),
    "Hubs": (0.7672513, 0.8617469),
    "T3": (0.0056180, 0.0017575),
    "C1": (0.0114452, 0.0473649),
}


@pytest.mark.parametrize("position, load", [(0, load_wine), (1, load_breast_cancer)])
def test_bundled_data_match_ecol(position, load):
    profile = qarp.measure(*load(return_X_y=True))
    for name, values in ECOL_ON_WINE_AND_BREAST_CANCER.items():
        assert profile[name] == pytest.approx(values[position], abs=TOLERANCES.get(name, 1e-6)), name


def test_four_rows_worked_by_hand():
    profile = qarp.measure([[0], [1], [3], [5]], [0, 0, 1, 1])
    expected = {"F1": 2.5 / 14.75, "F2": 0, "F3": 0, "N1": 0.5, "N2": 6 / 17, "N3": 0.125, "T1": 0.5}
    assert {name: profile[name] for name in expected} == pytest.approx(expected)


def test_known_values_of_bundled_data():
    assert qarp.measure(*load_breast_cancer(return_X_y=True))["F4"] == 0
    assert qarp.measure(*load_iris(return_X_y=True))["T2"] == pytest.approx(4 / 150)


@pytest.fixture(
    scope="module",
    params=[(60, 1, 2), (130, 5, 3), (530, 3, 4), (90, 120, 2), (300, 70, 2)],
    ids=lambda shape: "x".join(map(str, shape)),
)
def case(request):
    rows, columns, classes = request.param
    rng = np.random.default_rng(rows)
    y = rng.choice(classes, rows, p=rng.dirichlet([20] * classes))
    X = rng.normal(size=(rows, columns)) + rng.normal(size=(classes, columns))[y] / columns**0.5
    X *= rng.uniform(0.5, 3, columns)
    return X, y, qarp.measure(X, y)


def pairs(X, y):
    return [(X[y == a], X[y == b]) for a, b in combinations(np.unique(y), 2)]


def gower(X):
    return cdist(minmax_scale(X), minmax_scale(X), "cityblock") / X.shape[1]


def standardised(X):
    return (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)


def test_fisher_ratios(case):
    X, y, profile = case
    classes = y.max() + 1
    ratio = f_classif(X, y)[0].max() * (classes - 1) / (len(y) - classes)
    assert profile["F1"] == pytest.approx(1 / (1 + ratio))
    ratios = []
    for a, b in pairs(X, y):
        within = sum(len(rows) * np.atleast_2d(np.cov(rows.T)) for rows in (a, b)) / (len(a) + len(b))
        gap = a.mean(axis=0) - b.mean(axis=0)
        ratios.append(gap @ np.linalg.pinv(within, 1.5e-8) @ gap)
    assert profile["F1v"] == pytest.approx(1 / (1 + np.mean(ratios)))


def shares_left(a, b):
    total, left = len(a) + len(b), []
    while len(a) and len(b) and a.shape[1]:
        low, high = np.maximum(a.min(axis=0), b.min(axis=0)), np.minimum(a.max(axis=0), b.max(axis=0))
        inside = [(low <= rows) & (rows <= high) for rows in (a, b)]
        column = np.concatenate(inside).sum(axis=0).argmin()
        a, b = (
            np.delete(rows[kept[:, column]], column, 1) for rows, kept in zip((a, b), inside, strict=True)
        )
        left.append((len(a) + len(b)) / total)
    return left[0], left[-1]


@pytest.mark.parametrize("decimals", [0, 8])
def test_column_efficiency(case, decimals):
    X, y = case[0].round(decimals), case[1]
    profile = qarp.measure(X, y)
    expected = np.mean([shares_left(a, b) for a, b in pairs(X, y)], axis=0)
    assert [profile["F3"], profile["F4"]] == pytest.approx(expected)


def test_linearity_follows_libsvm(case):
    X, y, profile = case
    margins = []
    for a, b in pairs(X, y):
        rows, signs = standardised(np.concatenate([a, b])), np.repeat([1, -1], [len(a), len(b)])
        margins.append(signs * SVC(kernel="linear", tol=1e-6).fit(rows, signs).decision_function(rows))
    distance = np.mean([-margin.clip(max=0).mean() for margin in margins])
    assert profile["L1"] == pytest.approx(distance / (1 + distance), abs=1e-3)
    assert profile["L2"] == pytest.approx(np.mean([(margin < 0).mean() for margin in margins]), abs=1e-3)


@pytest.mark.parametrize("minority", [1, 3, 40, 200])
def test_svm_converges_however_small_a_class(minority):
    rng = np.random.default_rng(minority)
    X, signs = rng.standard_t(3, size=(400, 6)), np.where(np.arange(400) < minority, -1.0, 1.0)
    X[:minority, :2] += 60 / minority + 1
    X = standardised(X)
    expected = SVC(kernel="linear", tol=1e-4).fit(X, signs).decision_function(X)
    assert decision_values(X, signs) == pytest.approx(expected, abs=5e-3, rel=5e-3)


def test_neighbourhoods(case):
    X, y, profile = case
    distances, enemies = gower(X), y[:, None] != y
    ends = np.array(minimum_spanning_tree(distances).nonzero())
    assert profile["N1"] == pytest.approx(len(np.unique(ends[:, enemies[tuple(ends)]])) / len(y))
    to_enemy = np.where(enemies, distances, np.inf).min(axis=1)
    assert profile["LSC"] == pytest.approx(1 - (distances < to_enemy[:, None]).mean())
    np.fill_diagonal(distances, np.inf)
    to_friend = np.where(enemies, np.inf, distances).min(axis=1)
    assert profile["N2"] == pytest.approx(to_friend.sum() / (to_friend + to_enemy).sum())
    assert profile["N3"] == pytest.approx((y[distances.argmin(axis=1)] != y).mean())


def test_interpolated_errors_match_a_large_simulation():
    X, y = make_classification(300, 4, flip_y=0.2, random_state=0)
    rng = np.random.default_rng(0)
    first, second = rng.integers(300, size=(2, 30_000))
    usable = (y[first] == y[second]) & (first != second)
    first, second = first[usable], second[usable]
    profile = qarp.measure(X, y)
    for name, model, rows in [
        ("L3", SVC(kernel="linear"), standardised(X)),
        ("N4", KNeighborsClassifier(1, p=1), minmax_scale(X)),
    ]:
        points = rows[first] + rng.random((len(first), 1)) * (rows[second] - rows[first])
        assert profile[name] == pytest.approx(1 - model.fit(rows, y).score(points, y[first]), abs=0.03)


def test_network_follows_networkx(case):
    X, y, profile = case
    distances = gower(X)
    graph = nx.empty_graph(len(y))
    for i, nearest in enumerate(distances.argsort(axis=1)[:, 1 : int(0.15 * len(y)) + 1]):
        graph.add_weighted_edges_from((i, int(j), distances[i, j]) for j in nearest if y[i] == y[j])
    hubs = np.abs(np.linalg.eigh(nx.to_numpy_array(graph))[1][:, -1])
    assert profile["Density"] == pytest.approx(1 - nx.density(graph))
    assert profile["ClsCoef"] == pytest.approx(1 - nx.transitivity(graph))
    assert profile["Hubs"] == pytest.approx(1 - hubs.mean() / hubs.max(), abs=1e-6)


def test_size_and_balance(case):
    X, y, profile = case
    components = PCA(0.95, svd_solver="full").fit(X).n_components_
    assert [profile["T3"], profile["T4"]] == pytest.approx([components / size for size in X.shape])
    assert profile["C1"] == pytest.approx(1 - entropy(np.bincount(y), base=y.max() + 1))
