"""The classical baselines of classification: scikit-learn's models, each under a few settings.

The two ensembles grow scikit-learn's trees in plain loops. Its own ensembles spend over a millisecond a tree on
checks, which was a quarter of a whole recommendation.
"""

from collections.abc import Iterator

import numpy as np

# The usual setting comes first.
_LOGISTIC_COSTS = (1.0, 0.05)
_SVM_COSTS = (1.0, 10.0)
# Trees by their fewest rows in a leaf. Both kinds together are a third setting, which costs nothing more.
_FOREST_TREES = {1: 50, 4: 25}
# Boosting is also read off at a third of its rounds. Its leaves are penalised as XGBoost's are.
_ROUNDS, _RATE, _LEAVES, _LEAF_PENALTY = 60, 0.2, 24, 1.0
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
    """Breiman's random forest: rows drawn by weight for each tree, and a few columns for each split."""
    from sklearn.tree import DecisionTreeClassifier

    known, new, rng = known.astype(np.float32), new.astype(np.float32), np.random.RandomState(seed)

    def vote(leaf: int) -> np.ndarray:
        drawn = rng.multinomial(len(y), weights / weights.sum()).astype(float)
        tree = DecisionTreeClassifier(min_samples_leaf=leaf, max_features="sqrt", random_state=rng)
        return tree.fit(known, y, drawn, check_input=False).predict_proba(new, check_input=False)

    votes = [sum(vote(leaf) for _ in range(trees)) / trees for leaf, trees in _FOREST_TREES.items()]
    for shares in (np.average(votes, axis=0, weights=list(_FOREST_TREES.values())), *votes):
        yield np.log(shares + _LEAST_VOTE)


def _boosting(
    known: np.ndarray, y: np.ndarray, weights: np.ndarray, new: np.ndarray, seed: int
) -> Iterator[np.ndarray]:
    """Gradient boosting of the cross-entropy. One tree a round serves all classes, with a Newton step in each leaf."""
    from scipy.special import softmax
    from sklearn.tree import DecisionTreeRegressor

    known, new, rng = known.astype(np.float32), new.astype(np.float32), np.random.RandomState(seed)
    targets = (y[:, None] == np.unique(y)).astype(float)
    scores, new_scores = (np.tile(np.log(weights @ targets), (len(rows), 1)) for rows in (known, new))
    # Moving every class's score by its own step would overshoot (Friedman, 2001, section 4.6).
    rate = _RATE * (1 - 1 / targets.shape[1])
    for done in range(1, _ROUNDS + 1):
        chances = softmax(scores, axis=1)
        tree = DecisionTreeRegressor(
            max_leaf_nodes=_LEAVES, min_samples_leaf=5, max_features="sqrt", random_state=rng
        )
        leaf = tree.fit(known, targets - chances, weights, check_input=False).apply(known, check_input=False)
        slope, curvature = (
            np.column_stack([np.bincount(leaf, weights * column, tree.tree_.node_count) for column in each.T])
            for each in (targets - chances, chances * (1 - chances))
        )
        steps = rate * slope / (curvature + _LEAF_PENALTY)
        scores, new_scores = scores + steps[leaf], new_scores + steps[tree.apply(new, check_input=False)]
        if done in (_ROUNDS // 3, _ROUNDS):
            yield new_scores


_MODELS = {
    "logistic_regression": _logistic,
    "rbf_svm": _svm,
    "random_forest": _forest,
    "gradient_boosting": _boosting,
}
