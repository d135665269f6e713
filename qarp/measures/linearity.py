"""How well a hyperplane separates each pair of classes: L1, L2 and L3."""

import numpy as np

from qarp.measures.groups import Groups, Pair, interpolations
from qarp.measures.svm import decision_values
from qarp.support.threads import thread_map


def linearity(groups: Groups, seed: int) -> dict[str, float]:
    def of_pair(pair: Pair) -> tuple[float, float, float]:
        side = np.repeat([0, 1], groups.counts[list(pair)])
        scores = decision_values(_standardised(groups, pair), 1.0 - 2 * side)
        wrong = (scores < 0) != side
        # Decision values are linear, so interpolating them equals interpolating the rows.
        first, second, share = interpolations(side, np.random.default_rng([seed, *pair]))
        between = scores[first] + share * (scores[second] - scores[first])
        return np.abs(scores[wrong]).sum() / len(side), wrong.mean(), ((between < 0) != side[first]).mean()

    distance, error, error_between = np.mean(thread_map(of_pair, groups.pairs), axis=0)
    return {"L1": distance / (1 + distance), "L2": error, "L3": error_between}


def _standardised(groups: Groups, pair: Pair) -> np.ndarray:
    a, b = pair
    rows = groups.counts[a] + groups.counts[b]
    gap, share = groups.means[b] - groups.means[a], groups.counts[b] / rows
    squares = groups.squares[a] + groups.squares[b] + groups.counts[a] * share * gap**2
    X = np.concatenate([groups.rows[a], groups.rows[b]])
    X -= groups.means[a] + share * gap
    X *= np.sqrt(rows - 1) / np.sqrt(np.where(squares > 0, squares, np.inf))
    return X
