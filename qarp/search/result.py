"""What `recommend` returns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from qarp.circuits.drawing import draw
from qarp.circuits.summary import CircuitSummary, as_table
from qarp.knowledge.prediction.explanation import Influence, Neighbour
from qarp.support.showing import Showable

if TYPE_CHECKING:
    import pandas as pd

    from qarp.report.page import Page


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Recommendation(Showable):
    """The recommended circuit, and the evidence for it.

    Attributes
    ----------
    best : the recommended circuit. After a race, its accuracy is that of the whole procedure on folds that
        had no say in the choice, so it is not inflated by picking a winner.
    listed_as : the same circuit with its own cross-validated accuracy, to compare with the alternatives.
    alternatives : the other circuits on the short list, most promising first.
    frontier : those of the short list, cheapest first, that no cheaper one matches.
    baselines, baseline_errors : each classical model's accuracy on the same folds, and its standard error.
    verified : whether circuits were trained. If not, all accuracies are predictions.
    beats_majority : whether the circuit is clearly better than always naming the largest class; None if
        nothing was trained, unless the measures find no signal at all.
    inputs : the columns that the circuit is fed, in order.
    measures : the table's measures. `known_measures` has each one's values on the known datasets.
    influences, neighbours : why this circuit.
    not_considered : plugin circuits that only a race could have judged.
    classes, confusion : the labels, and counts of held-out rows by true (rows) and predicted (columns) class.
    losses : the training loss at each step, for one fold's model.
    """

    best: CircuitSummary
    listed_as: CircuitSummary | None = None
    alternatives: list[CircuitSummary] = field(default_factory=list)
    frontier: list[CircuitSummary] = field(default_factory=list)
    baselines: dict[str, float] = field(default_factory=dict)
    baseline_errors: dict[str, float] = field(default_factory=dict)
    verified: bool
    beats_majority: bool | None = None
    backend: str
    inputs: list[str]
    measures: dict[str, float] = field(default_factory=dict)
    known_measures: dict[str, np.ndarray] = field(default_factory=dict)
    influences: list[Influence] = field(default_factory=list)
    neighbours: list[Neighbour] = field(default_factory=list)
    not_considered: list[str] = field(default_factory=list)
    noise_ignored: bool = False
    classes: np.ndarray
    confusion: np.ndarray | None = None
    losses: np.ndarray | None = None

    @property
    def table(self) -> "pd.DataFrame":
        """A row a circuit, the recommended one first."""
        return as_table([self.best, *self.alternatives])

    @property
    def short_list(self) -> list[CircuitSummary]:
        """Every listed circuit with its own score, cheapest first."""
        return sorted([self.listed_as or self.best, *self.alternatives], key=lambda circuit: circuit.cost)

    @property
    def warnings(self) -> list[str]:
        """What the user should know before relying on the circuit."""
        remarks = []
        if self.beats_majority is False and not self.verified:
            remarks.append(
                "The measures find no signal, so expect the majority class's score. A race would tell."
            )
        elif self.beats_majority is False:
            counts = np.ones(1) if self.confusion is None else self.confusion.sum(axis=1)
            uneven = self.best.metric == "accuracy" and counts.max() > 1.5 * counts.min()
            hint = " If the rare classes matter, use the metric balanced_accuracy." * bool(uneven)
            remarks.append(f"No circuit is clearly better than always predicting the majority class.{hint}")
        if self.not_considered:
            names = ", ".join(self.not_considered)
            remarks.append(
                f"Not considered: {names}. The knowledge base has no scores for them, so only a race can."
            )
        if self.noise_ignored:
            remarks.append(
                f"The predicted accuracies leave out the noise of {self.backend}; a race measures it."
            )
        return remarks

    def draw(self, width: int = 100) -> str:
        return draw(self.best.circuit(), width)

    def _page(self) -> "Page":
        from qarp.report.recommendation import page

        return page(self)

    def to_dict(self) -> dict[str, Any]:
        """The keys of `qarp recommend --json`, apart from `dataset`."""
        plain = (
            "baselines",
            "baseline_errors",
            "verified",
            "beats_majority",
            "backend",
            "inputs",
            "measures",
        )
        return {
            "recommendation": self.best.to_dict(),
            "alternatives": [circuit.to_dict() for circuit in self.alternatives],
            "frontier": [circuit.to_dict() for circuit in self.frontier],
            **{name: getattr(self, name) for name in plain},
            "influences": [influence._asdict() for influence in self.influences],
            "neighbours": [neighbour._asdict() for neighbour in self.neighbours],
            "not_considered": self.not_considered,
            "warnings": self.warnings,
        }

    def __repr__(self) -> str:
        best = self.best
        score = (
            "" if best.accuracy is None else f"; {best.metric} {best.accuracy:.3f} by {best.accuracy_source}"
        )
        return f"<Recommendation: {best.label}; {best.two_qubit_gates} CNOTs, {best.gates} gates{score}>"
