"""The rules that pick a short list, and a circuit from it. They work on arrays with an entry a circuit.

A circuit's cost is the gates that run for a row. Scores are signed so that higher is better.
"""

from math import sqrt

import numpy as np

# The short list takes the best remaining circuit when a gate must buy each of these in accuracy.
PRICES = (2e-5, 1e-4, 4e-4, 2e-3, 2e-5, 5e-5)
THOROUGH_PRICES = (*PRICES, 0, 0, 0, 0)

# The prediction from known tables is as much evidence as a race on this many rows.
_ROWS_WORTH_THE_PREDICTION = 200
# Across circuits, accuracy changes by about this much per unit of Brier score.
_ERROR_SLOPE = 1.3
# The Brier score tells circuits apart on far fewer rows than accuracy does, so it gets the rest of the say.
_METRIC_SHARE = 0.15

_TOLERANCE, _TOLERANCE_ROWS = 0.004, 0.1
PREDICTED_TOLERANCE = 0.005


def tolerance_for(rows: int) -> float:
    """How far below the best a circuit may score. On few rows, the best is mostly the luckiest."""
    return round(_TOLERANCE + _TOLERANCE_ROWS / sqrt(rows), 3)


def smallest_within(scores: np.ndarray, costs: np.ndarray, tolerance: float) -> int:
    """The cheapest circuit that is at most `tolerance` behind the best; of equally cheap ones, the better."""
    close = np.flatnonzero(scores >= scores.max() - tolerance - 1e-12)
    return int(close[np.lexsort((-scores[close], costs[close]))[0]])


def shortlist(
    predicted: np.ndarray, typical: np.ndarray, costs: np.ndarray, tolerance: float, prices: tuple[float, ...]
) -> list[int]:
    """The best guess, then the most promising circuits from large to tiny.

    The one that is best on a `typical` table is insurance for a table unlike any that is known.
    """
    chosen = [smallest_within(predicted, costs, tolerance)]
    for merit in [typical, *(predicted - price * costs for price in prices)]:
        chosen += [int(i) for i in np.argsort(-merit, kind="stable") if i not in chosen][:1]
    return chosen


def merits(scores: np.ndarray, errors: np.ndarray, predicted: np.ndarray, rows: int) -> np.ndarray:
    """The best guess at each circuit's score on new rows, up to a constant, from a race and from the prediction."""
    raced = _METRIC_SHARE * scores - (1 - _METRIC_SHARE) * _ERROR_SLOPE * errors
    trust, known = rows / (rows + _ROWS_WORTH_THE_PREDICTION), np.isfinite(predicted)
    # A circuit that the knowledge base doesn't know starts level with its rivals.
    fair = np.median(predicted[known]) if known.any() else 0.0
    return trust * raced + (1 - trust) * np.where(known, predicted, fair)


def worth_shrinking(merit: np.ndarray, costs: np.ndarray) -> list[int]:
    return list(dict.fromkeys([int(np.argmax(merit - 2e-5 * costs)), int(np.argmax(merit - 4e-4 * costs))]))


def frontier(scores: np.ndarray, costs: np.ndarray) -> list[int]:
    """The circuits, cheapest first, that score higher than every cheaper one."""
    kept: list[int] = []
    for i in np.lexsort((-scores, costs)):
        if not kept or scores[i] > scores[kept[-1]] + 1e-12:
            kept.append(int(i))
    return kept
