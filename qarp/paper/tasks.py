"""The paper's three meta-learning tasks, and the two ways to split them."""

from dataclasses import dataclass

import numpy as np

from qarp.paper.profiles import Profiles
from qarp.paper.targets import Accuracies, Layers, best_ansatze, safe_depth

TestRows = tuple[int, ...]

_RANDOM_SPLITS = 30
_TEST_ROWS = {"1-A": 1, "1-B": 2, "2": 1}

# Each table's task, and the one measure that it uses, or None for all.
TABLES = {
    5: ("1-A", None),
    6: ("1-A", "N4"),
    7: ("1-B", None),
    8: ("1-B", "T2"),
    9: ("2", None),
    10: ("2", "N2"),
}


@dataclass(frozen=True)
class Task:
    """Examples, each a dataset with an answer.

    In Task 1-A the answer is the simplest best ansatz, and in Task 2 a depth. Task 1-B has an example for
    each ansatz that ties for best, and accepts any of them.
    """

    name: str
    datasets: np.ndarray
    answers: np.ndarray

    @classmethod
    def build(cls, name: str, accuracies: Accuracies, layers: Layers) -> "Task":
        def answers_for(dataset: str) -> list[str] | list[int]:
            if name == "2":
                return [safe_depth(accuracies[dataset], layers[dataset])]
            return best_ansatze(accuracies[dataset])[: 1 if name == "1-A" else None]

        examples = [(dataset, answer) for dataset in accuracies for answer in answers_for(dataset)]
        return cls(name, *map(np.array, zip(*examples, strict=True)))

    @property
    def predicts_depth(self) -> bool:
        return self.name == "2"

    def features(self, profiles: Profiles, measures: list[str]) -> np.ndarray:
        return np.array([[profiles[dataset][name] for name in measures] for dataset in self.datasets])

    def random_splits(self, seed: int) -> list[TestRows]:
        """The paper's splits, which ignore that one dataset can have several examples."""
        rng = np.random.default_rng(seed)
        draws = (
            rng.choice(len(self.answers), _TEST_ROWS[self.name], replace=False) for _ in range(_RANDOM_SPLITS)
        )
        return [tuple(sorted(rows.tolist())) for rows in draws]

    def dataset_splits(self) -> list[TestRows]:
        """Each dataset in turn, with all of its examples."""
        return [
            tuple(np.flatnonzero(self.datasets == name).tolist()) for name in dict.fromkeys(self.datasets)
        ]

    def score(self, test: TestRows, predictions: np.ndarray) -> float:
        """Accuracy, or for depths the mean absolute error in whole layers."""
        if self.predicts_depth:
            return float(np.abs(np.round(predictions) - self.answers[list(test)]).mean())
        accepted = (self.answers[self.datasets == self.datasets[row]].tolist() for row in test)
        return float(np.mean([guess in right for guess, right in zip(predictions, accepted, strict=True)]))
