"""Trains a short list on the user's table, and picks from it."""

from dataclasses import replace

import numpy as np

from qarp.backends.base import Backend
from qarp.circuits.summary import CircuitSummary
from qarp.search import choice
from qarp.search.forecast import Prospect, costs_of
from qarp.support.progress import track
from qarp.validation.device import summarise
from qarp.validation.validation import Trial, Validation


class Race:
    """`summaries` and `merits` have an entry for each prospect, and `winner` is a position in them."""

    def __init__(self, prospects: list[Prospect], validation: Validation, backend: Backend) -> None:
        self._validation, self.costs = validation, costs_of(prospects)
        self._predicted = np.array([prospect.gap for prospect in prospects])
        trials = validation.trials((prospect.design for prospect in prospects), "Racing the short list")
        self._noiseless, outcomes = list(trials.values()), []
        with track(None if backend.exact else f"Testing on {backend.name}", len(trials)) as advance:
            for design, trial in trials.items():
                outcomes.append(summarise(design, trial, validation, backend))
                advance(1)
        self.summaries, self.trials = [summary for summary, _ in outcomes], [trial for _, trial in outcomes]
        self.merits = self._merits_on(np.ones(len(validation.y), bool))
        self.winner = choice.cheapest_good_enough(self.merits, self.costs)

    def _merits_on(self, rows: np.ndarray) -> np.ndarray:
        weights = self._validation.weights[rows]
        accuracy, brier = np.average([(t.hits[rows], t.brier[rows]) for t in self.trials], 2, weights).T
        return choice.merits(accuracy, brier, self._predicted, round(weights.sum() ** 2 / (weights**2).sum()))

    def without_hindsight(self) -> tuple[CircuitSummary, Trial]:
        """The winner, with each fold scored by the circuit that the other folds would have chosen."""
        part = self._validation.part
        winners = [
            choice.cheapest_good_enough(self._merits_on(part != k), self.costs) for k in range(part.max() + 1)
        ]
        chosen, rows = np.array(winners)[part], np.arange(len(part))

        def spliced(trials: list[Trial]) -> Trial:
            return Trial(
                *(np.array(column)[chosen, rows] for column in zip(*(t[:3] for t in trials), strict=True))
            )

        own, fair = self.summaries[self.winner], spliced(self.trials)
        accuracy, error = self._validation.accuracy(fair.hits)
        noiseless = own.noiseless_accuracy and self._validation.accuracy(spliced(self._noiseless).hits)[0]
        source = "corrected cross-validation"
        return replace(
            own, accuracy=accuracy, accuracy_error=error, accuracy_source=source, noiseless_accuracy=noiseless
        ), fair
