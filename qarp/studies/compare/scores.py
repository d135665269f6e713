"""Everything that was scored on one table."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from qarp.studies.compare.checkpoint import Outcome


@dataclass(frozen=True, eq=False)
class TableScores:
    """`facts` describe the table. All scores are for the same folds, and `baselines` has the constant guess's too."""

    facts: dict[str, Any]
    higher_is_better: bool
    test_ratio: float
    guess_name: str
    baselines: dict[str, np.ndarray]
    circuits: dict[str, Outcome] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.facts["name"]

    def of_circuit(self, name: str) -> np.ndarray:
        """One that can't run here has learnt nothing, so it counts as the constant guess."""
        return np.array(self.circuits[name].scores or self.baselines[self.guess_name])

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1

    def merit(self, scores: np.ndarray) -> float:
        """Higher is better, on a scale that tables share: an error counts as a share of the constant guess's."""
        unit = 1.0 if self.higher_is_better else self.baselines[self.guess_name].mean() or 1.0
        return float(self.sign * scores.mean() / unit)
