"""Raced entries side by side, and the pick among them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from qarp.models.summary import CircuitSummary
from qarp.models.tasks.task import Prediction
from qarp.search import choice
from qarp.search.race import Entry
from qarp.validation.cross_validation import CrossValidation

# In standard errors. The luckiest of a few dozen circuits is about two ahead of its due.
_MOST_LUCK = 3.0


@dataclass(frozen=True)
class Standings:
    """The pick is the smallest entry within a tolerance of the best, or if `ignoring_size` the most promising.

    Unless one is `given`, the tolerance follows from the scores.
    """

    entries: list[Entry]
    validation: CrossValidation
    given: float | None = None
    ignoring_size: bool = False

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

    @property
    def tolerance(self) -> float | None:
        return None if self.ignoring_size else self._tolerance_for(self.scores)

    def _tolerance_for(self, scores: np.ndarray) -> float:
        gates = np.array([entry.summary.gates_per_row for entry in self.entries])
        return (
            choice.tolerance_for(scores, gates, self.validation.scorer.effective_rows)
            if self.given is None
            else self.given
        )

    @cached_property
    def _picks(self) -> list[int]:
        """The entry that each of the subsets picks."""
        if self.ignoring_size:
            return self._merits.argmax(axis=1).tolist()
        return [
            choice.smallest_within(scores, self.costs, self._tolerance_for(scores)) for scores in self._scores
        ]

    @cached_property
    def _stand_ins(self) -> list[int]:
        """For each split, the entry that the other splits pick.

        Luck can only have lifted the winner so far. A stand-in that costs more than that has failed on its split,
        which is just why the winner was picked over it, and so the winner takes that split back.
        """
        scorer, own, stand_ins = self.validation.scorer, self.winner.trial.prediction, self._picks[1:]
        error = max(scorer.sampling_error(own, scorer.task.yardstick), 1 / scorer.effective_rows)

        def merit(chosen: list[int]) -> float:
            return scorer.merits(self._spliced(chosen))[0]

        while merit(stand_ins) < self.scores[self._picks[0]] - _MOST_LUCK * error:
            others = [part for part, chosen in enumerate(stand_ins) if chosen != self._picks[0]]
            stand_ins = max(
                ([*stand_ins[:part], self._picks[0], *stand_ins[part + 1 :]] for part in others), key=merit
            )
        return stand_ins

    def _spliced(self, chosen: list[int]) -> Prediction:
        return self.validation.spliced([entry.trial.prediction for entry in self.entries], chosen)

    @property
    def winner(self) -> Entry:
        return self.entries[self._picks[0]]

    @cached_property
    def fair(self) -> Prediction:
        """Each split's rows as predicted by the entry that the other splits pick, so without the winner's luck."""
        return self._spliced(self._stand_ins)

    def corrected(self) -> CircuitSummary:
        """The winner, with the score of `fair`."""
        scorer, noiseless = self.validation.scorer, None
        if exact := [entry.trial.noiseless for entry in self.entries if entry.trial.noiseless]:
            noiseless = float(scorer.values(self.validation.spliced(exact, self._stand_ins))[0])
        accuracy, error = scorer.score(self.fair)
        return replace(
            self.winner.summary,
            accuracy=accuracy,
            accuracy_error=error,
            accuracy_source="corrected cross-validation",
            noiseless_accuracy=noiseless,
        )
