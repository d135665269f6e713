"""The rules that pick a short list, and a circuit from it. They work on arrays with an entry a circuit.

A circuit's cost is the gates that run for a row. Scores are signed so that higher is better. The numbers were tuned
for test accuracy and size on the tables of the shipped knowledge base; docs/choosing.md has what else was tried.
"""

import numpy as np

# The short list takes the best remaining circuit when a gate must buy each of these in accuracy.
_PRICES = (0.0, 2e-5, 1e-4, 2e-5, 1e-4)
# And the best linear one at each of these, since those shrink furthest.
_LINEAR_PRICES = (0.0, 1e-4)
# Where size is no object, so many more of the best join it.
_MORE_IF_THOROUGH = 3
# Without a price, the circuit to shrink would often be the largest for no gain.
_SHRINKING_PRICE = 2e-5
# A linear circuit this far behind won't be picked. Two-qubit gates seldom shrink away, so its stand-in has few.
_FAR_BEHIND, _TWO_QUBIT_PRICE = 0.05, 2e-3

# The prediction from known tables is as much evidence as a race on this many rows.
_ROWS_WORTH_THE_PREDICTION = 300
# Across circuits, accuracy changes by about this much per unit of Brier score.
_ERROR_SLOPE = 1.3
# The Brier score tells circuits apart on far fewer rows than accuracy does, so it gets the rest of the say.
_METRIC_SHARE = 0.15

# The best circuit must win a row for each so many of its gates, or yield to a smaller one.
_GATES_PER_ROW_WON = 30
_LEAST_TOLERANCE, _MOST_TOLERANCE = 0.002, 0.02
# Predictions have no luck in them, and differ less than raced scores do.
PREDICTED_TOLERANCE = 0.005


def tolerance_for(scores: np.ndarray, gates: np.ndarray, rows: int) -> float:
    """How far below the best a circuit may score: further where the best is large, or few rows have tested it."""
    due = gates[smallest_within(scores, gates, 0.0)] / _GATES_PER_ROW_WON / rows
    return round(float(np.clip(due, _LEAST_TOLERANCE, _MOST_TOLERANCE)), 4)


def smallest_within(scores: np.ndarray, costs: np.ndarray, tolerance: float) -> int:
    """The cheapest circuit that is at most `tolerance` behind the best; of equally cheap ones, the better."""
    close = np.flatnonzero(scores >= scores.max() - tolerance - 1e-12)
    return int(close[np.lexsort((-scores[close], costs[close]))[0]])


def shortlist(
    predicted: np.ndarray, costs: np.ndarray, linear: np.ndarray, tolerance: float, thorough: bool
) -> list[int]:
    """The best guess, then the most promising circuits from large to small."""
    chosen = [smallest_within(predicted, costs, tolerance)]
    anything = np.ones(len(costs), bool)
    searches = [(linear, price) for price in _LINEAR_PRICES] + [(anything, price) for price in _PRICES]
    for among, price in searches + [(anything, 0.0)] * _MORE_IF_THOROUGH * thorough:
        ranked = np.argsort(price * costs - predicted, kind="stable").tolist()
        chosen += [i for i in ranked if among[i] and i not in chosen][:1]
    return chosen


def merits(scores: np.ndarray, errors: np.ndarray, predicted: np.ndarray, rows: int) -> np.ndarray:
    """The best guess at each circuit's score on new rows, up to a constant, from a race and from the prediction."""
    raced = _METRIC_SHARE * scores - (1 - _METRIC_SHARE) * _ERROR_SLOPE * errors
    trust, known = rows / (rows + _ROWS_WORTH_THE_PREDICTION), np.isfinite(predicted)
    # A circuit that the knowledge base doesn't know starts level with its rivals.
    fair = np.median(predicted[known]) if known.any() else 0.0
    return trust * raced + (1 - trust) * np.where(known, predicted, fair)


def worth_shrinking(
    merit: np.ndarray, costs: np.ndarray, two_qubit_gates: np.ndarray, linear: np.ndarray
) -> list[int]:
    """The most promising circuit, and one that should shrink further: a linear one, unless those are far behind."""
    best = int(np.argmax(merit - _SHRINKING_PRICE * costs))
    if (close := linear & (merit > merit[best] - _FAR_BEHIND)).any():
        second = np.where(close, merit, -np.inf).argmax()
    else:
        second = np.argmax(merit - _TWO_QUBIT_PRICE * two_qubit_gates - _SHRINKING_PRICE * costs)
    return list(dict.fromkeys([best, int(second)]))


def frontier(scores: np.ndarray, costs: np.ndarray) -> list[int]:
    """The circuits, cheapest first, that score higher than every cheaper one."""
    kept: list[int] = []
    for i in np.lexsort((-scores, costs)):
        if not kept or scores[i] > scores[kept[-1]] + 1e-12:
            kept.append(int(i))
    return kept
