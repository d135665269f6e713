"""The rules that pick a short list, and a circuit from it. They work on arrays with an entry a circuit."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

Key = TypeVar("Key")

# The accuracy that a unit of cost must buy.
_PRICE = 2e-5
# The short list takes the best remaining circuit at each of these multiples of that price.
_MARKUPS = (1, 5, 20, 100, 1, 2.5)
_ROWS_WORTH_THE_PREDICTION = 200
# Across circuits, accuracy changes by about this much per unit of Brier score.
_BRIER_SLOPE = 1.3
_ACCURACY_SHARE = 0.15
# The share of its errors that a circuit may be charged for, beyond what the race showed.
_DOUBT = 0.06


def alike(fitted: Mapping[int, Key]) -> dict[Key, list[int]]:
    """The candidates that come to the same circuit on one table."""
    groups: dict[Key, list[int]] = {}
    for candidate, design in fitted.items():
        groups.setdefault(design, []).append(candidate)
    return groups


def shortlist(predicted: np.ndarray, typical: np.ndarray, costs: np.ndarray) -> list[int]:
    """The most promising circuits from tiny to large, and the one that is best on a `typical` dataset.

    That one is insurance for a table unlike any that the knowledge base has seen.
    """
    chosen = [cheapest_good_enough(predicted, costs)]
    for merit in [typical, *(predicted - markup * _PRICE * costs for markup in _MARKUPS)]:
        chosen += [int(i) for i in np.argsort(-merit, kind="stable") if i not in chosen][:1]
    return chosen


def merits(accuracy: np.ndarray, brier: np.ndarray, predicted: np.ndarray, rows: int) -> np.ndarray:
    """Accuracy on new rows, up to a constant, judged from a race and from the prediction.

    The Brier score tells circuits apart on far fewer rows than accuracy does, so it counts for more.
    """
    raced = _ACCURACY_SHARE * accuracy - (1 - _ACCURACY_SHARE) * _BRIER_SLOPE * brier
    trust = rows / (rows + _ROWS_WORTH_THE_PREDICTION)
    # A circuit that the knowledge base doesn't know starts level with its rivals.
    fair = np.median(predicted[np.isfinite(predicted)]) if np.isfinite(predicted).any() else 0.0
    merit = trust * raced + (1 - trust) * np.where(np.isfinite(predicted), predicted, fair)
    # On an easy table, large circuits have better Brier scores only because they are more confident.
    most_behind = (accuracy[merit.argmax()] - accuracy).clip(0) + _DOUBT * (1 - accuracy)
    return np.maximum(merit, merit.max() - most_behind)


def cheapest_good_enough(merit: np.ndarray, costs: np.ndarray) -> int:
    """The circuit that no dearer one beats by enough to pay for its extra gates."""
    return int(np.argmax(merit - _PRICE * costs))


def frontier(accuracy: np.ndarray, costs: np.ndarray) -> list[int]:
    """The circuits, cheapest first, that are more accurate than every cheaper one."""
    kept: list[int] = []
    for i in np.lexsort((-accuracy, costs)):
        if not kept or accuracy[i] > accuracy[kept[-1]]:
            kept.append(int(i))
    return kept
