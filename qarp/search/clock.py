"""Keeps a search within its time budget."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from qarp.models.kernel.design import KernelDesign
from qarp.search.prospects import Prospect

# Training has fixed costs worth about this many gates on one qubit.
_OVERHEAD_GATES = 60
# A kernel machine takes as long as this many gates would for each support vector, whatever its circuits.
_GATES_PER_SUPPORT_VECTOR = 20


def _work(prospect: Prospect) -> float:
    if isinstance(design := prospect.candidate.design, KernelDesign):
        return _OVERHEAD_GATES + _GATES_PER_SUPPORT_VECTOR * (design.support_vectors or 0)
    return _OVERHEAD_GATES + prospect.per_row.gates * 2 ** ((prospect.candidate.design.qubits or 1) - 1)


class Clock:
    """It starts when it is made, and learns how long a race takes on this table and machine."""

    def __init__(self, budget: float | None) -> None:
        self.budget, self._started = budget, monotonic()
        self._seconds_per_work: float | None = None

    @contextmanager
    def timing(self, prospect: Prospect) -> Iterator[None]:
        started = monotonic()
        yield
        # The least, since the first run also loads the kernels.
        self._seconds_per_work = min(
            (monotonic() - started) / _work(prospect), self._seconds_per_work or float("inf")
        )

    def has_time_for(self, prospect: Prospect, races: float = 1.0, share: float = 1.0) -> bool:
        """Whether `races` of the prospect would end within `share` of the budget. The first always does."""
        if self.budget is None or self._seconds_per_work is None:
            return True
        return (
            monotonic() - self._started + races * self._seconds_per_work * _work(prospect)
            <= share * self.budget
        )
