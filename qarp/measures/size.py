"""Dimensionality (T2, T3, T4) and class balance (C1, C2)."""

import numpy as np

_VARIANCE_KEPT = 0.95


def dimensionality(X: np.ndarray) -> dict[str, float]:
    """`X` is centred, and its columns keep their relative scales."""
    rows, columns = X.shape
    variances = np.linalg.eigvalsh(X.T @ X if columns <= rows else X @ X.T)[::-1].clip(0).cumsum()
    components = int(np.searchsorted(variances, _VARIANCE_KEPT * variances[-1])) + 1
    return {"T2": columns / rows, "T3": components / rows, "T4": components / columns}


def balance(counts: np.ndarray) -> dict[str, float]:
    classes, rows = len(counts), counts.sum()
    if counts.min() == counts.max():
        return {"C1": 0.0, "C2": 0.0}
    shares = counts / rows
    entropy = -(shares * np.log(shares)).sum()
    imbalance = (classes - 1) / classes * (counts / (rows - counts)).sum()
    return {"C1": float(1 - entropy / np.log(classes)), "C2": float(1 - 1 / imbalance)}
