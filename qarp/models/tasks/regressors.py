"""The classical baselines of regression: scikit-learn's models, each under a few settings."""

from collections.abc import Iterator

import numpy as np

from qarp.models.tasks.classifiers import rbf_kernels

_RIDGE_PENALTIES = (0.1, 3.0, 30.0)
_SVR_COSTS = (1.0, 10.0)
# Trees by their fewest rows in a leaf. Both kinds together are a third setting, which costs nothing more.
_FOREST_TREES = {1: 30, 5: 25}
_FOREST_COLUMNS = 0.5
_BOOSTED_TREES, _BOOSTING_RATE = 100, 0.12


def learn(
    name: str, known: np.ndarray, y: np.ndarray, weights: np.ndarray, new: np.ndarray, seed: int
) -> list[np.ndarray]:
    """For each setting of the baseline `name`, its outputs for `new`, shape (rows, 1)."""
    counted = weights > 0
    return [each[:, None] for each in MODELS[name](known[counted], y[counted], weights[counted], new, seed)]


def _ridge(
    known: np.ndarray, y: np.ndarray, weights: np.ndarray, new: np.ndarray, seed: int
) -> Iterator[np.ndarray]:
    from sklearn.linear_model import Ridge

    for penalty in _RIDGE_PENALTIES:
        yield Ridge(penalty).fit(known, y, weights).predict(new)


def _svr(
    known: np.ndarray, y: np.ndarray, weights: np.ndarray, new: np.ndarray, seed: int
) -> Iterator[np.ndarray]:
    from sklearn.svm import SVR

    among_known, to_new = rbf_kernels(known, new)
    for cost in _SVR_COSTS:
        yield SVR(C=cost, kernel="precomputed", tol=0.02).fit(among_known, y, weights).predict(to_new)


def _forest(
    known: np.ndarray, y: np.ndarray, weights: np.ndarray, new: np.ndarray, seed: int
) -> Iterator[np.ndarray]:
    from sklearn.ensemble import RandomForestRegressor

    answers = [
        RandomForestRegressor(
            trees, min_samples_leaf=leaf, max_features=_FOREST_COLUMNS, random_state=seed + leaf
        )
        .fit(known, y, weights)
        .predict(new)
        for leaf, trees in _FOREST_TREES.items()
    ]
    yield np.average(answers, axis=0, weights=list(_FOREST_TREES.values()))
    yield from answers


def _boosting(
    known: np.ndarray, y: np.ndarray, weights: np.ndarray, new: np.ndarray, seed: int
) -> Iterator[np.ndarray]:
    from sklearn.ensemble import GradientBoostingRegressor

    model = GradientBoostingRegressor(
        n_estimators=_BOOSTED_TREES,
        learning_rate=_BOOSTING_RATE,
        max_depth=4,
        min_samples_leaf=5,
        max_features=0.5,
        random_state=seed,
    )
    stages = list(model.fit(known, y, weights).staged_predict(new))
    yield from (stages[-1], stages[_BOOSTED_TREES // 4])


MODELS = {"ridge": _ridge, "svr": _svr, "random_forest": _forest, "gradient_boosting": _boosting}
SLOW = ("random_forest", "gradient_boosting")
