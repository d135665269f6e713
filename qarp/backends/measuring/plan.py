"""The orders that a question takes on a backend, before anything is run."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from qarp.backends.base import Backend
from qarp.backends.measuring import shots
from qarp.backends.measuring.pooling import Measurement
from qarp.backends.measuring.question import Question
from qarp.backends.orders import Economy, Order

# Enough simulated answers to know the agreement to about a tenth of a percent.
_SIMULATED_ROWS = 40_000


@dataclass(frozen=True, eq=False)
class Plan:
    backend: Backend
    question: Question

    @cached_property
    def economy(self) -> Economy | None:
        return self.backend.economy([batch.circuit for batch in self.question.batches])

    @property
    def automatic(self) -> bool:
        return self.backend.auto_shots and self.economy is not None

    @cached_property
    def first(self) -> Order:
        if not self.automatic:
            return Order(self.question.batches, self.backend.shots)
        assert self.economy
        clearance = self._clearances(self.question.exact)
        if self.question.precision.required:
            return Order(self.question.batches, *shots.enough(clearance, self.economy))
        copies = np.array(self.economy.copies)[self._batch]
        return Order(self.question.batches, *shots.first_round(clearance, copies, self.economy))

    def second(self, so_far: Measurement) -> Order:
        """It may be empty."""
        assert self.economy and self.first.shots
        had, clearance = self.question.by_cell(so_far.shots), self._clearances(so_far.calibrated)
        repeats = shots.second_round(clearance, had, self.first.shots, self._batch, self._room, self.economy)
        return replace(self.first, repeats=repeats, after=so_far.raw.values.ravel())

    @property
    def workloads(self) -> list[Any]:
        """The first round, and the largest second one."""
        workloads = self.backend.workloads(self.first)
        if self.automatic:
            largest = np.zeros(len(self._batch), int)
            largest[self.first.starts[:-1]] = self._room
            workloads += self.backend.workloads(replace(self.first, repeats=largest))
        return workloads

    def agreement(self) -> float:
        """The expected share of rows that get the exact values' answer, after one round and a perfect calibration."""
        question, order, rng = self.question, self.first, np.random.default_rng(0)
        if order.shots is None:
            return 1.0
        rows = np.resize(
            rng.permutation(len(question.exact)), min(_SIMULATED_ROWS, 2_000_000 // len(question.exact.T))
        )
        counts = question.as_table(np.bincount(order.cells) * order.shots)[rows]
        exact, gains = question.exact[rows], question.as_table(self._gains)[rows]
        ones = rng.binomial(counts, (1 + (gains * exact).clip(-1, 1)) / 2)
        return float(question.precision.agrees((2 * ones / counts - 1) / gains, exact).mean())

    @cached_property
    def _batch(self) -> np.ndarray:
        return self.question.by_cell(self.question.batch_of_readout)

    @cached_property
    def _gains(self) -> np.ndarray:
        return np.array(self.economy.gains)[self._batch] if self.economy else np.ones(len(self._batch))

    @cached_property
    def _room(self) -> np.ndarray:
        assert self.economy and self.first.shots and self.first.repeats is not None
        if self.question.precision.required:  # no row is ever undecided
            return np.zeros(len(self.question.batches), int)
        return shots.second_round_room(
            shots.Allocation(self.first.shots, self.first.repeats), self._batch, self.economy
        )

    def _clearances(self, readouts: np.ndarray) -> np.ndarray:
        by_cell = self.question.by_cell
        return shots.clearances(
            by_cell(self.question.precision.tolerance(readouts)), by_cell(readouts), self._gains
        )
