"""The classical baselines of classification: scikit-learn's models, each under a few settings."""

from collections.abc import Iterator

import numpy as np

_LOGISTIC_COSTS = (0.05, 1.0)
_SVM_COSTS = (1.0, 10.0)
# Trees by their fewest rows in a leaf. Both kinds together are a third setting, which costs nothing more.
_FOREST_TREES = {1: 50, 4: 25}
# Boosting grows a tree a class in each round, so many classes get fewer and bolder rounds.
_BOOSTED_TREES, _LEAST_ROUNDS, _TOTAL_RATE, _MOST_RATE = 80, 12, 8.0, 0.3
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

    votes = [
        RandomForestClassifier(trees, min_samples_leaf=leaf, random_state=seed + leaf)
        .fit(known, y, weights)
        .predict_proba(new)
        for leaf, trees in _FOREST_TREES.items()
    ]
    for shares in (np.average(votes, axis=0, weights=list(_FOREST_TREES.values())), *votes):
        yield np.log(shares + _LEAST_VOTE)


def _boosting(
    known: np.ndarray, y: np.ndarray, weights: np.ndarray, new: np.ndarray, seed: int
) -> Iterator[np.ndarray]:
    from sklearn.ensemble import GradientBoostingClassifier

    classes = len(np.unique(y))
    rounds = max(_BOOSTED_TREES // (1 if classes == 2 else classes), _LEAST_ROUNDS)
    model = GradientBoostingClassifier(
        n_estimators=rounds,
        learning_rate=min(_TOTAL_RATE / rounds, _MOST_RATE),
        max_depth=4,
        min_samples_leaf=5,
        max_features="sqrt",
        random_state=seed,
    )
    stages = list(model.fit(known, y, weights).staged_decision_function(new))
    for scores in (stages[-1], stages[rounds // 3]):
        yield scores[:, 0] if classes == 2 else scores


_MODELS = {
    "logistic_regression": _logistic,
    "rbf_svm": _svm,
    "random_forest": _forest,
    "gradient_boosting": _boosting,
}
