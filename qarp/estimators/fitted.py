"""A model together with the table that it was made for. The command line uses it without scikit-learn."""

from dataclasses import dataclass

import numpy as np

from qarp.backends.base import Backend
from qarp.backends.native import NativeBackend
from qarp.data.labels import REGRESSION
from qarp.data.schema import Schema
from qarp.models import running
from qarp.models.model import Candidate, Model
from qarp.models.summary import CircuitSummary, Size
from qarp.support.errors import InputError
from qarp.support.progress import note
from qarp.support.words import counted
from qarp.validation.cross_validation import MOST_ROWS
from qarp.validation.intervals import Intervals
from qarp.validation.problem import Problem
from qarp.validation.scorer import Scorer


@dataclass(frozen=True, eq=False)
class Fitted:
    """`target` and `layout` describe the training file, where there was one: its label and all its columns."""

    candidate: Candidate
    model: Model
    schema: Schema
    summary: CircuitSummary
    target: str | None = None
    layout: tuple[str, ...] | None = None
    intervals: Intervals | None = None

    def with_interval(self, values: np.ndarray, backend: Backend, coverage: float) -> np.ndarray:
        """Each row's prediction, and the two ends of its interval."""
        if self.model.task.name != REGRESSION:
            raise InputError("intervals are for regression; a classifier has probabilities (--proba)")
        if self.intervals is None:
            raise InputError(
                "this model was never scored on held-out rows, which intervals need: fit it without --no-verify, "
                "or in Python with intervals=True, or call calibrate_intervals"
            )
        return self.intervals.predict(self.model, self.schema, values, backend, coverage)

    @classmethod
    def of(
        cls, problem: Problem, candidate: Candidate, model: Model, summary: CircuitSummary | None = None
    ) -> "Fitted":
        """Without a `summary` to carry over, the model is scored on the rows that it was trained on."""
        if summary is None:
            scored = problem.data.sample(MOST_ROWS, np.random.default_rng(0))
            accuracy = Scorer(problem.task, scored).values(
                running.predict(model, scored.values, NativeBackend())
            )[0]
            summary = CircuitSummary(
                candidate.design,
                Size.of(model),
                candidate.family,
                problem.task.metric,
                float(accuracy),
                "training rows",
            )
        table = problem.table
        return cls(
            candidate,
            model,
            problem.data.schema,
            summary,
            table.target if table else None,
            table.layout if table else None,
        )


def note_held_rows(model: Model, holder: str) -> None:
    """For anything that is written from a model."""
    if model.rows_held:
        rows = counted(model.rows_held, "training row")
        note(
            f"{holder} holds {rows}, as the kernel machine's support vectors. Share it only as you would the data."
        )
