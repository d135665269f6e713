"""What the meta-learners are taught, read from Tables 3 and 4."""

from collections.abc import Mapping

Accuracies = dict[str, dict[str, float]]
Layers = dict[str, dict[str, int]]


def best_ansatze(accuracies: Mapping[str, float]) -> list[str]:
    """The ansätze that tie for the best accuracy, simplest first."""
    best = max(accuracies.values())
    return [ansatz for ansatz, accuracy in accuracies.items() if accuracy == best]


def safe_depth(accuracies: Mapping[str, float], layers: Mapping[str, int]) -> int:
    """The most layers that any of the best ansätze needs."""
    return max(layers[ansatz] for ansatz in best_ansatze(accuracies))
