"""What a model wants measured."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from qarp.backends.orders import Batch, Lines
from qarp.circuits.elementary import Elementary


class Precision(Protocol):
    """How exactly the rows' answers need their readouts, which are of shape (rows, readouts)."""

    @property
    def required(self) -> bool:
        """Whether the tolerance must be met. Otherwise the risk of passing it is weighed against the price."""

    def tolerance(self, readouts: np.ndarray) -> np.ndarray:
        """How far each readout may be off before its row's answer is. It may be infinite."""

    def agrees(self, readouts: np.ndarray, exact: np.ndarray) -> np.ndarray:
        """For each row, whether its answer is the one that the exact readouts give."""


@dataclass(frozen=True, eq=False)
class Question:
    """`parts` has each circuit with its angles, of shape (rows, its readouts, slots).

    `exact` holds the simulated readouts. They choose the shots and calibrate the places, and no row's own exact
    value enters its result.
    """

    parts: Sequence[tuple[Elementary, np.ndarray]]
    exact: np.ndarray
    precision: Precision
    lines: Lines

    @cached_property
    def batches(self) -> tuple[Batch, ...]:
        """Equal circuits share a batch, row by row."""
        by_circuit: dict[Elementary, list[np.ndarray]] = {}
        for circuit, angles in self.parts:
            by_circuit.setdefault(circuit, []).append(angles)
        return tuple(Batch(circuit, np.concatenate(np.hstack(own))) for circuit, own in by_circuit.items())

    @cached_property
    def batch_of_readout(self) -> np.ndarray:
        number = {batch.circuit: index for index, batch in enumerate(self.batches)}
        return np.concatenate([[number[circuit]] * angles.shape[1] for circuit, angles in self.parts])

    @cached_property
    def first_of_batch(self) -> np.ndarray:
        """Each batch's first readout."""
        return np.unique(self.batch_of_readout, return_index=True)[1]

    @cached_property
    def _entries(self) -> np.ndarray:
        """Where each cell is in a flattened table of rows and readouts."""
        return np.argsort(np.tile(self.batch_of_readout, len(self.exact)), kind="stable")

    def first_rows(self, count: int) -> "Question":
        parts = [(circuit, angles[:count]) for circuit, angles in self.parts]
        return replace(self, parts=parts, exact=self.exact[:count])

    def probes(self, count: int) -> "Question":
        """A readout for each batch, with `count` of its cells that span their exact values."""
        exact, batch_of_cell = self.by_cell(self.exact), self.by_cell(self.batch_of_readout)
        parts, columns = [], []
        for number, (circuit, angles) in enumerate(self.batches):
            own = exact[batch_of_cell == number]
            chosen = np.argsort(own, kind="stable")[np.linspace(0, len(own) - 1, count).round().astype(int)]
            parts.append((circuit, angles[chosen, None]))
            columns.append(own[chosen])
        return replace(self, parts=parts, exact=np.column_stack(columns))

    def by_cell(self, table: np.ndarray) -> np.ndarray:
        """From anything that broadcasts to (rows, readouts)."""
        return np.broadcast_to(table, self.exact.shape).ravel()[self._entries]

    def as_table(self, cells: np.ndarray) -> np.ndarray:
        table = np.empty(self.exact.size, cells.dtype)
        table[self._entries] = cells
        return table.reshape(self.exact.shape)
