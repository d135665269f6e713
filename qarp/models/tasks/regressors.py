"""The classical baselines of regression: scikit-learn's models, each under a few settings."""

from collections.abc import Iterator

import numpy as np

from qarp.models.tasks.classifiers import EARLY_ROUNDS, TREES, boosting_settings, rbf_kernels, unless_equal
from qarp.support.threads import one_openmp_thread

_RIDGE_PENALTIES = (0.1, 3.0, 30.0)
_SVR_COSTS = (1.0, 10.0)
_FOREST_LEAVES = (1, 5)
# Half the columns at each split usually beats scikit-learn's default of all, and takes half the time.
_FOREST_COLUMNS = 0.5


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

    for leaf in _FOREST_LEAVES:
        model = RandomForestRegressor(
            TREES, min_samples_leaf=leaf, max_features=_FOREST_COLUMNS, random_state=seed
        )
        yield model.fit(known, y, unless_equal(weights)).predict(new)


def _boosting(
    known: np.ndarray, y: np.ndarray, weights: np.ndarray, new: np.ndarray, seed: int
) -> Iterator[np.ndarray]:
    from sklearn.ensemble import HistGradientBoostingRegressor

    model = HistGradientBoostingRegressor(**boosting_settings(len(y), seed))
    with one_openmp_thread():
        stages = list(model.fit(known, y, unless_equal(weights)).staged_predict(new))
    yield from (stages[-1], stages[EARLY_ROUNDS - 1])


MODELS = {"ridge": _ridge, "svr": _svr, "random_forest": _forest, "gradient_boosting": _boosting}
SLOW = ("random_forest", "gradient_boosting")
