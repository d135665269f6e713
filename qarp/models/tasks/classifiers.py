"""The classical baselines of classification: scikit-learn's models, each under a few settings."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from qarp.support.threads import one_openmp_thread

# The usual setting comes first.
_LOGISTIC_COSTS = (1.0, 0.05)
_SVM_COSTS = (1.0, 10.0)
# The ensembles have scikit-learn's default sizes. Boosting is also read off early, as noisy tables need.
TREES, ROUNDS, EARLY_ROUNDS = 100, 100, 30
_FOREST_LEAVES = (1, 4)
# scikit-learn's 20 rows a leaf would leave a small table without a split.
_LEAF_ROWS, _LEAST_LEAF_ROWS, _ROWS_PER_LEAF_ROW = 20, 4, 15
# XGBoost's penalty on a leaf, and a share of the columns at each split. Without them it overfits small tables.
_LEAF_PENALTY, _SPLIT_COLUMNS = 1.0, 0.3
# Each class grows its own trees, whose time goes into the bins. A quarter of the usual number scores nearly as well.
_BINS_FOR_MANY_CLASSES = 63
# A forest's vote of 0 would be infinitely wrong in the log loss.
_LEAST_VOTE = 0.005
# An SVM gives margins. At this slope they pass for log odds, much as Platt's fit would make them.
_ODDS_PER_MARGIN = 2.0
_NEVER_SEEN = -30.0


def learn(
    name: str, classes: int, known: np.ndarray, y: np.ndarray, weights: np.ndarray, new: np.ndarray, seed: int
) -> list[np.ndarray]:
    """For each setting of the baseline `name`, a score a class for each row of `new`. One class has one setting."""
    present = np.unique(y)
    results = []
    for scores in _MODELS[name](known, y, weights, new, seed) if len(present) > 1 else [np.zeros((1, 1))]:
        padded = np.full((len(new), classes), _NEVER_SEEN)
        padded[:, present] = scores if scores.ndim == 2 else np.column_stack([np.zeros(len(new)), scores])
        results.append(padded)
    return results


def _logistic(
    known: np.ndarray, y: np.ndarray, weights: np.ndarray, new: np.ndarray, seed: int
) -> Iterator[np.ndarray]:
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(tol=1e-3, warm_start=True)
    for cost in _LOGISTIC_COSTS:
        yield model.set_params(C=cost).fit(known, y, weights).decision_function(new)


def rbf_kernels(known: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The kernel of SVC() and SVR(), which BLAS makes far faster on wide tables than libsvm does."""
    from sklearn.metrics.pairwise import rbf_kernel

    gamma = 1 / (known.shape[1] * known.var() or 1.0)
    return rbf_kernel(known, known, gamma=gamma), rbf_kernel(new, known, gamma=gamma)


def _svm(
    known: np.ndarray, y: np.ndarray, weights: np.ndarray, new: np.ndarray, seed: int
) -> Iterator[np.ndarray]:
    from sklearn.svm import SVC

    among_known, to_new = rbf_kernels(known, new)
    for cost in _SVM_COSTS:
        model = SVC(C=cost, kernel="precomputed").fit(among_known, y, weights)
        yield _ODDS_PER_MARGIN * model.decision_function(to_new)


def _forest(
    known: np.ndarray, y: np.ndarray, weights: np.ndarray, new: np.ndarray, seed: int
) -> Iterator[np.ndarray]:
    from sklearn.ensemble import RandomForestClassifier

    for leaf in _FOREST_LEAVES:
        model = RandomForestClassifier(TREES, min_samples_leaf=leaf, random_state=seed)
        yield np.log(model.fit(known, y, unless_equal(weights)).predict_proba(new) + _LEAST_VOTE)


def _boosting(
    known: np.ndarray, y: np.ndarray, weights: np.ndarray, new: np.ndarray, seed: int
) -> Iterator[np.ndarray]:
    from sklearn.ensemble import HistGradientBoostingClassifier

    bins = {"max_bins": _BINS_FOR_MANY_CLASSES} if len(np.unique(y)) > 2 else {}
    model = HistGradientBoostingClassifier(**boosting_settings(len(y), seed), **bins)
    with one_openmp_thread():
        stages = list(model.fit(known, y, unless_equal(weights)).staged_decision_function(new))
    for scores in (stages[-1], stages[EARLY_ROUNDS - 1]):
        yield scores[:, 0] if scores.shape[1:] == (1,) else scores


def boosting_settings(rows: int, seed: int) -> dict[str, Any]:
    """Early stopping is off, since it would hold out random rows whatever the splitter."""
    leaf = int(np.clip(rows // _ROWS_PER_LEAF_ROW, _LEAST_LEAF_ROWS, _LEAF_ROWS))
    return {
        "max_iter": ROUNDS,
        "min_samples_leaf": leaf,
        "l2_regularization": _LEAF_PENALTY,
        "max_features": _SPLIT_COLUMNS,
        "early_stopping": False,
        "random_state": seed,
    }


def unless_equal(weights: np.ndarray) -> np.ndarray | None:
    """The ensembles are faster without weights."""
    return weights if np.ptp(weights) else None


_MODELS = {
    "logistic_regression": _logistic,
    "rbf_svm": _svm,
    "random_forest": _forest,
    "gradient_boosting": _boosting,
}
