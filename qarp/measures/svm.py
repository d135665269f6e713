"""A linear hinge-loss SVM with C = 1 and an unregularised intercept."""

import numpy as np

from qarp.support.jit import kernel

_TOLERANCE = 1e-4
# One pass doesn't solve the inner problem, and a full step of the multiplier would cycle on tiny classes.
_DAMPING = 0.2
# Multiplications per row after which the descent stops where it is. The last digits of nearly
# degenerate problems can take far longer than all the rest.
_WORK_PER_ROW = 1_000_000
_OVERHEAD_PER_VISIT = 40


def decision_values(X: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """Fit on rows with labels +1 and -1, and return each row's decision value."""
    rows, columns = X.shape
    weights, scores = np.zeros(columns), np.empty(rows)
    visits = rows * _WORK_PER_ROW // (columns + _OVERHEAD_PER_VISIT)
    curvature = np.einsum("ij,ij->i", X, X) + 1
    _descend(X, signs, curvature, np.zeros(rows), np.arange(rows), weights, visits)
    np.einsum("ij,j->i", X, weights, out=scores)
    # The loss is piecewise linear in the intercept, and lowest between these two kinks.
    positives = int((signs > 0).sum())
    return scores + np.sort(signs - scores)[positives - 1 : positives + 1].mean()


@kernel(fastmath={"reassoc", "contract"})
def _descend(
    X: np.ndarray,
    signs: np.ndarray,
    curvature: np.ndarray,
    duals: np.ndarray,
    order: np.ndarray,
    weights: np.ndarray,
    visits: int,
) -> None:
    """Dual coordinate descent with shrinking (Hsieh et al., 2008).

    The intercept is the multiplier of the constraint `signs @ duals == 0` in an augmented Lagrangian.
    """
    rows, columns = X.shape
    active, multiplier, imbalance, slack, goal, state = rows, 0.0, 0.0, np.inf, 1.0, 1
    while visits > 0:
        visits -= active
        whole, worst, position = active == rows, 0.0, 0
        while position < active:
            state = (state * 1_103_515_245 + 12_345) & 0x7FFFFFFF
            pick = position + (state * (active - position) >> 31)
            row = order[pick]
            order[pick], order[position] = order[position], row
            score = 0.0
            for column in range(columns):
                score += weights[column] * X[row, column]
            gradient = signs[row] * (score + multiplier + imbalance) - 1
            if (duals[row] == 0 and gradient > slack) or (duals[row] == 1 and gradient < -slack):
                active -= 1
                order[position], order[active] = order[active], row
                continue
            position += 1
            dual = min(max(duals[row] - gradient / curvature[row], 0.0), 1.0)
            if dual != duals[row]:
                worst = max(worst, abs(gradient))
                step = (dual - duals[row]) * signs[row]
                duals[row] = dual
                imbalance += step
                for column in range(columns):
                    weights[column] += step * X[row, column]
        multiplier += _DAMPING * imbalance
        slack = max(worst, abs(imbalance))
        if slack < _TOLERANCE and whole:
            return
        if slack < goal:
            active, goal, slack = rows, max(goal / 4, _TOLERANCE), np.inf
