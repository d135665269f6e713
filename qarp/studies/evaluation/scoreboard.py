"""Means over datasets, with standard errors that allow for datasets of one family being alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

Figure = tuple[float, float | None]


class Line(NamedTuple):
    method: str
    accuracy: float
    accuracy_error: float | None
    lead_over_svm: float
    lead_error: float | None
    two_qubit_gates: float | None = None
    two_qubit_gates_error: float | None = None
    gates: float | None = None
    gates_error: float | None = None


@dataclass
class Scoreboard:
    datasets: int
    families: int
    lines: list[Line]
    checks: dict[str, Figure] = field(default_factory=dict)

    @classmethod
    def of(cls, families: np.ndarray, results: Mapping[str, np.ndarray]) -> "Scoreboard":
        """Each result has a row a dataset: its test accuracy or R², and for a circuit its CNOTs and gates."""
        lines, svm = [], results["svr" if "svr" in results else "rbf_svm"]
        for method, result in results.items():
            accuracy, *sizes = result.T
            columns = (accuracy, accuracy - svm[:, 0], *sizes)
            figures: list[Any] = [number for column in columns for number in mean_over(families, column)]
            lines.append(Line(method, *figures))
        return cls(len(families), len(set(families)), lines)

    def __getitem__(self, method: str) -> Line:
        return {line.method: line for line in self.lines}[method]

    def to_dict(self) -> dict[str, Any]:
        checks = {name: {"value": value, "error": error} for name, (value, error) in self.checks.items()}
        results = [line._asdict() for line in self.lines]
        return {"datasets": self.datasets, "families": self.families, "results": results, "checks": checks}


def mean_over(families: np.ndarray, values: np.ndarray) -> Figure:
    totals = np.bincount(np.unique(families, return_inverse=True)[1], values - values.mean())
    if len(totals) < 2:
        return float(values.mean()), None
    return float(values.mean()), float(
        np.sqrt((totals**2).sum() * len(totals) / (len(totals) - 1)) / len(values)
    )
