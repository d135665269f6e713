"""Raced entries side by side, and the pick among them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from qarp.models.summary import CircuitSummary
from qarp.models.tasks.task import Prediction
from qarp.search import choice
from qarp.search.race import Entry
from qarp.validation.cross_validation import CrossValidation


@dataclass(frozen=True)
class Standings:
    """With a `tolerance`, the pick is the smallest entry within it of the best. Without, it is the most promising."""

    entries: list[Entry]
    validation: CrossValidation
    tolerance: float | None

    @cached_property
    def costs(self) -> np.ndarray:
        return np.array([entry.summary.cost for entry in self.entries])

    @cached_property
    def _subsets(self) -> np.ndarray:
        """All the tested rows, and then for each split the rows of the others."""
        return np.vstack([np.ones(len(self.validation.rows), bool), self.validation.others])

    @cached_property
    def _scores(self) -> np.ndarray:
        """Shape (subsets, entries), higher being better."""
        scorer = self.validation.scorer
        return np.nan_to_num(
            [scorer.merits(entry.trial.prediction, self._subsets) for entry in self.entries]
        ).T

    @cached_property
    def _merits(self) -> np.ndarray:
        scorer, predicted = self.validation.scorer, np.array([entry.prospect.gap for entry in self.entries])
        errors = np.transpose(
            [scorer.values(e.trial.prediction, self._subsets, scorer.task.error) for e in self.entries]
        )
        return np.array(
            [
                choice.merits(*each, predicted, scorer.effective_rows)
                for each in zip(self._scores, errors, strict=True)
            ]
        )

    @property
    def scores(self) -> np.ndarray:
        return self._scores[0]

    @property
    def merits(self) -> np.ndarray:
        return self._merits[0]

    @cached_property
    def _picks(self) -> list[int]:
        if self.tolerance is None:
            return self._merits.argmax(axis=1).tolist()
        return [choice.smallest_within(scores, self.costs, self.tolerance) for scores in self._scores]

    @property
    def winner(self) -> Entry:
        return self.entries[self._picks[0]]

    @cached_property
    def fair(self) -> Prediction:
        """Each split's rows as predicted by the entry that the other splits pick, so without the winner's luck."""
        return self.validation.spliced([entry.trial.prediction for entry in self.entries], self._picks[1:])

    def corrected(self) -> CircuitSummary:
        """The winner, with the score of `fair`."""
        scorer, noiseless = self.validation.scorer, None
        if exact := [entry.trial.noiseless for entry in self.entries if entry.trial.noiseless]:
            noiseless = float(scorer.values(self.validation.spliced(exact, self._picks[1:]))[0])
        accuracy, error = scorer.score(self.fair)
        return replace(
            self.winner.summary,
            accuracy=accuracy,
            accuracy_error=error,
            accuracy_source="corrected cross-validation",
            noiseless_accuracy=noiseless,
        )
