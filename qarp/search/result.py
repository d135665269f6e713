"""What `recommend` returns."""

from dataclasses import dataclass, field
from math import isfinite
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from qarp.knowledge.prediction.explanation import Influence, Neighbour
from qarp.models.drawing import draw_model
from qarp.models.model import Candidate, Model
from qarp.models.summary import CircuitSummary, as_table
from qarp.models.tasks.classification import Classification
from qarp.models.tasks.task import Prediction
from qarp.support.showing import Showable
from qarp.support.words import counted, in_words, with_error
from qarp.validation.scorer import Score

if TYPE_CHECKING:
    import pandas as pd

# Classes are uneven enough to suggest another metric where one has this many times the rows of another.
_UNEVEN = 1.5


class HeldOut(NamedTuple):
    """The tested rows' targets and weights, and what was predicted for them.

    `noise` is the root mean square by which the backend moved the circuit's answers from the exact ones.
    """

    y: np.ndarray
    weights: np.ndarray
    prediction: Prediction
    noise: float


class Comparison(NamedTuple):
    """A classical `model`'s score on the same folds, and the circuit's paired `lead` over it."""

    model: str
    score: Score
    lead: Score

    def to_dict(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "score": self.score.value,
            "score_error": self.score.error,
        } | _difference(self.lead)


class Entanglement(NamedTuple):
    """The best circuit of each kind, and the paired `lead` of the entangled one."""

    entangled: CircuitSummary
    unentangled: CircuitSummary
    lead: Score

    def to_dict(self) -> dict[str, Any]:
        return {
            "entangled": self.entangled.to_dict(),
            "unentangled": self.unentangled.to_dict(),
        } | _difference(self.lead)


class SecondScore(NamedTuple):
    """The circuit's `score` on another kind of new row, which the table can't rule out. `option` asks for those."""

    tested_on: str
    option: str
    score: Score | None

    def to_dict(self) -> dict[str, Any]:
        value, error = self.score or (None, None)
        return {"tested_on": self.tested_on, "option": self.option, "score": value, "score_error": error}


def _difference(lead: Score) -> dict[str, Any]:
    return {"difference": lead.value, "difference_error": lead.error, "verdict": lead.verdict}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Recommendation(Showable):
    """The recommended circuit, and the evidence for it.

    Attributes
    ----------
    best : the recommended circuit. After a race, its accuracy is that of the whole procedure on folds that
        had no say in the choice, so it is not inflated by picking a winner.
    seed : what `model` was trained from. It is the given seed, unless that one ended in a poor local minimum.
    listed_as : the same circuit with its own cross-validated score, to compare with the alternatives.
    alternatives : the other circuits on the short list, best first.
    frontier : those of the short list, cheapest first, that no cheaper one matches.
    tolerance : how far behind the best the pick could be. It is None where size was ignored, and infinite
        where the table shows no signal.
    baselines, baseline_errors : each classical model's score on the same folds, and its standard error.
    comparison, linear : against the best baseline, and against a linear model of the circuit's own inputs.
    entanglement : the best entangled circuit beside the best unentangled one.
    verified : whether circuits were scored. If not, all accuracies are predictions.
    tested_on, notes : what the tested rows were, and what qarp noticed about rows that depend on others.
    without_outliers : the held-out score on the rows whose targets are no outliers, where some are.
    second_score : where it is unclear whether new rows will bring new values of a column, or come later, the
        circuit's score if they do.
    why_no_score : why nothing was scored, although that was asked for.
    beats_majority : whether the circuit is clearly better than always giving one answer; None if nothing was
        trained, unless the measures find no signal at all.
    test, test_baselines : every metric on the test rows, for the circuit and for each baseline.
    inputs : the columns that the circuit is fed, in order.
    measures : the table's measures. `known_measures` has each one's values on the known datasets.
    influences, neighbours : why this circuit.
    not_considered : plugin circuits that only a race could have judged.
    losses : the training loss at each step, for one fold's model.
    spend : on a paid device, the estimate for predicting 1,000 rows, with the keys of a dry run's choices.
    """

    best: CircuitSummary
    candidate: Candidate
    model: Model
    trained: bool
    seed: int
    backend: str
    inputs: list[str]
    tested_on: str
    notes: list[str]
    listed_as: CircuitSummary | None = None
    alternatives: list[CircuitSummary] = field(default_factory=list)
    frontier: list[CircuitSummary] = field(default_factory=list)
    tolerance: float | None = None
    verified: bool = False
    held_out: HeldOut | None = None
    losses: np.ndarray | None = None
    without_outliers: float | None = None
    second_score: SecondScore | None = None
    why_no_score: str | None = None
    beats_majority: bool | None = None
    baselines: dict[str, float] = field(default_factory=dict)
    baseline_errors: dict[str, float] = field(default_factory=dict)
    comparison: Comparison | None = None
    linear: Comparison | None = None
    entanglement: Entanglement | None = None
    test: dict[str, float] | None = None
    test_baselines: dict[str, dict[str, float]] = field(default_factory=dict)
    measures: dict[str, float] = field(default_factory=dict)
    known_measures: dict[str, np.ndarray] = field(default_factory=dict)
    influences: list[Influence] = field(default_factory=list)
    neighbours: list[Neighbour] = field(default_factory=list)
    not_considered: list[str] = field(default_factory=list)
    noise_ignored: bool = False
    spend: dict[str, Any] | None = None

    @property
    def task(self) -> str:
        return self.model.task.name

    @property
    def classes(self) -> np.ndarray | None:
        return self.model.task.classes if isinstance(self.model.task, Classification) else None

    @property
    def confusion(self) -> np.ndarray | None:
        """Counts of held-out rows by true (rows) and predicted (columns) class."""
        if self.held_out is None or self.classes is None:
            return None
        size = len(self.classes)
        return np.bincount(
            self.held_out.y * size + self.held_out.prediction.answers, minlength=size**2
        ).reshape(size, size)

    @property
    def table(self) -> "pd.DataFrame":
        """A row a circuit, the recommended one first."""
        return as_table([self.best, *self.alternatives])

    @property
    def short_list(self) -> list[CircuitSummary]:
        """Every listed circuit with its own score, cheapest first."""
        return sorted([self.listed_as or self.best, *self.alternatives], key=lambda circuit: circuit.cost)

    @property
    def rule(self) -> str | None:
        """How the circuit was picked from the short list, in a sentence."""
        if self.listed_as is None:
            return None
        if self.tolerance is None or (self.tolerance == 0 and not self.verified):
            return "The pick is the circuit that should do best on new rows, whatever its size."
        if not isfinite(self.tolerance):
            return "The table shows no signal, so the pick is the smallest circuit."
        best = self.frontier[-1].accuracy
        figure = "" if best is None else f", {with_error(best)}"
        score = f"the best {'score' if self.verified else 'prediction'}{figure}"
        scale = self.model.task.yardstick_name
        tolerance = f"{self.tolerance:g}{f' in {in_words(scale)}' * (scale != self.best.metric)}"
        return f"The pick is the smallest circuit within {tolerance} of {score}."

    @property
    def account(self) -> str:
        """What is quantum about the circuit, in one plain sentence."""
        size, qubits = self.best.size, counted(self.model.qubits, "qubit")
        clauses = [
            f"It uses {qubits} {'with' if self.best.entangled else 'and no'} entanglement",
            f"{size.classical_parameters:,} of its {size.parameters:,} trained numbers are applied classically",
            f"a row's values leave {counted(size.bound_gates_per_row, 'gate')} of {size.gates_per_row:,}",
        ]
        if self.entanglement:
            effect = {"ahead": "helps", "level": "makes no clear difference", "behind": "does worse"}
            clauses.append(f"entanglement {effect[self.entanglement.lead.verdict]} here")
        if self.linear:
            effect = {"ahead": "does worse", "level": "does as well", "behind": "does better"}
            clauses.append(f"a linear model of the same inputs {effect[self.linear.lead.verdict]}")
        return f"{', '.join(clauses[:-1])}, and {clauses[-1]}."

    @property
    def verdict(self) -> str | None:
        """The circuit against the best baseline, in a sentence."""
        if self.comparison is None:
            return None
        model, score, lead = self.comparison
        standing = {"ahead": "ahead of", "level": "level with", "behind": "behind"}[lead.verdict]
        rival = f"{in_words(model)} at {with_error(score.value)}"
        return f"It is {standing} the best classical baseline, {rival} (lead {with_error(*lead)})."

    @property
    def warnings(self) -> list[str]:
        """What the user should know before relying on the circuit."""
        remarks, guess = [], in_words(self.model.task.guess_name)
        if self.why_no_score:
            remarks.append(
                f"There is no score: {self.why_no_score}. The circuit was picked by prediction alone."
            )
        if self.second_score:
            tested_on, option, score = self.second_score
            figure = f"{in_words(self.best.metric)} is {with_error(*score)}" if score else "score is unknown"
            remarks.append(f"On {tested_on}, its {figure}. If your new rows will be such, pass {option}.")
        if self.beats_majority and self.best.metric == "r2" and (self.best.accuracy or 0) < 0:
            remarks.append(
                "The target drifts, and no circuit extrapolates. Its change since the last known value "
                "may be a better target."
            )
        if self.without_outliers is not None:
            figure = f"{in_words(self.best.metric)} is {with_error(self.without_outliers)}"
            remarks.append(f"Outliers weigh on the score. On the other held-out rows, its {figure}.")
        if self.beats_majority is False and self.held_out is None:
            remarks.append(f"The measures find no signal, so expect the {guess}'s score. A race would tell.")
        elif self.beats_majority is False and self.held_out:
            counts = np.unique(self.held_out.y, return_counts=True)[1]
            uneven = self.best.metric == "accuracy" and counts.max() > _UNEVEN * counts.min()
            hint = " If the rare classes matter, use the metric balanced_accuracy." * bool(uneven)
            remarks.append(f"No circuit is clearly better than always predicting the {guess}.{hint}")
        if self.not_considered:
            names = ", ".join(self.not_considered)
            remarks.append(
                f"Not considered: {names}. The knowledge base has no scores for them, so only a race can."
            )
        if self.noise_ignored:
            remarks.append(f"The predicted scores leave out the noise of {self.backend}; a race measures it.")
        return remarks

    def draw(self, width: int = 100) -> str:
        return draw_model(self.model, self.inputs, width, self.trained)

    def to_dict(self) -> dict[str, Any]:
        """The keys of `qarp recommend --json`, apart from `dataset`."""
        plain = (
            "without_outliers",
            "baselines",
            "baseline_errors",
            "verified",
            "beats_majority",
            "backend",
            "inputs",
            "spend",
            "measures",
        )
        words = ("task", "tested_on", "notes", "rule", "account", "not_considered", "warnings")
        comparisons = {
            name: getattr(self, name) for name in ("comparison", "linear", "entanglement", "second_score")
        }
        return {
            "recommendation": self.best.to_dict(),
            "listed_as": self.listed_as and self.listed_as.to_dict(),
            "alternatives": [circuit.to_dict() for circuit in self.alternatives],
            "frontier": [circuit.to_dict() for circuit in self.frontier],
            "tolerance": self.tolerance if isfinite(self.tolerance or 0) else None,
            "parameters": self.model.parameters._asdict(),
            **{name: getattr(self, name) for name in (*plain, *words)},
            **{name: each and each.to_dict() for name, each in comparisons.items()},
            **({} if self.test is None else {"test": self.test, "test_baselines": self.test_baselines}),
            "influences": [influence._asdict() for influence in self.influences],
            "neighbours": [neighbour._asdict() for neighbour in self.neighbours],
        }

    def __repr__(self) -> str:
        best = self.best
        score = (
            ""
            if best.accuracy is None
            else f"; {best.metric} {with_error(best.accuracy)} by {best.accuracy_source}"
        )
        return f"<Recommendation: {best.label}; {counted(best.cost, 'gate')} a row{score}>"
