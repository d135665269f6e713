"""Accuracy and balanced accuracy, both as a weighted mean over rows."""

import numpy as np

METRICS = ("accuracy", "balanced_accuracy")


def row_weights(y: np.ndarray, metric: str) -> np.ndarray:
    """What each row counts for. They sum to 1."""
    weights = 1 / np.bincount(y)[y] if metric == "balanced_accuracy" else np.ones(len(y))
    return weights / weights.sum()


def mean_and_error(hits: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """The weighted mean of a value a row, and its standard error."""
    mean = float(np.average(hits, weights=weights))
    return mean, float(np.sqrt(((weights * (hits - mean)) ** 2).sum()))


def probabilities(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
