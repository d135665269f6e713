"""Which columns, or which principal axes, to keep when a circuit can't take them all."""

import numpy as np

# Shrinks each step's fit, so that near-copies of a chosen column still count for something.
_RIDGE = 0.1
_EXACT_PCA_SIZE = 300


def rank_columns(
    X: np.ndarray, y: np.ndarray, count: int, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The `count` most useful columns, best first, and the share of the classes' variance that each adds.

    Each step takes the column that explains most of what is still unexplained in the class indicators. A
    column's own square counts too, so that one whose classes differ in spread is found.
    """
    count = min(count, X.shape[1])
    weights = np.ones(len(X)) if weights is None else weights / weights.mean()
    root_weights = np.sqrt(weights)[:, None]
    columns = _unit_columns(X, weights)
    if y.dtype.kind == "f":
        targets = _unit_columns(y[:, None], weights)
    else:
        targets = np.eye(y.max() + 1)[y] / np.sqrt(np.bincount(y, weights).clip(len(X) / 50))
        targets -= weights @ targets / len(X)
    squares = _unit_columns(columns**2, weights)
    for table in (columns, targets, squares):
        table *= root_weights
    squares -= columns * np.einsum("ij,ij->j", squares, columns)
    curvature = ((squares.T @ targets) ** 2).sum(axis=1)
    overlap, room = columns.T @ targets, np.einsum("ij,ij->j", columns, columns) * (1 + _RIDGE)
    factors, chosen = np.zeros((count, X.shape[1])), np.empty(count, int)
    explained = np.empty(count)
    for step in range(count):
        gain = (overlap**2).sum(axis=1) / room.clip(1e-9) + 0.25 * curvature
        gain[chosen[:step]] = -1
        best = chosen[step] = gain.argmax()
        explained[step] = gain[best] - 0.25 * curvature[best]
        root = np.sqrt(max(room[best], 1e-9))
        factors[step] = (columns[:, best] @ columns - factors[:step, best] @ factors[:step]) / root
        overlap -= np.outer(factors[step], overlap[best] / root)
        room -= factors[step] ** 2
    return chosen, explained / ((targets**2).sum() or 1.0)


def _unit_columns(X: np.ndarray, weights: np.ndarray) -> np.ndarray:
    centred = X / np.abs(X).max(axis=0).clip(np.finfo(float).tiny)
    centred -= weights @ centred / len(X)
    norms = np.sqrt(np.einsum("i,ij,ij->j", weights, centred, centred))
    return np.divide(centred, np.where(norms > 1e-9, norms, np.inf), out=centred)


def principal_axes(X: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` leading axes, shape (columns, axes). Large tables use a randomised range finder."""
    centred, count = X - X.mean(axis=0), min(count, *X.shape)
    if X.shape[1] <= max(_EXACT_PCA_SIZE, 2 * count):
        axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
    else:
        from sklearn.utils.extmath import randomized_svd

        axes = randomized_svd(centred, count, n_iter=2, random_state=0)[2].T
    axes = axes[:, :count]
    # An axis and its negative are equally valid, so fix the choice.
    return axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(count)])
