"""A queue whose jobs hold many circuits, side by side where the device allows it."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from qarp.backends.base import AUTO, USUAL_SHOTS, Estimates, Workload
from qarp.backends.config.options import Options, Shots
from qarp.backends.orders import Economy, Order, Samples
from qarp.backends.spending.calls import Call, order_key, request_key
from qarp.backends.spending.journal import Journal
from qarp.backends.spending.modes import is_dry_run
from qarp.backends.spending.purchase import to_be_bought_anew
from qarp.backends.spending.queued import JobQueue
from qarp.backends.spending.terms import Terms
from qarp.circuits.elementary import Elementary


class PackingOptions(Options):
    """`timeout` is in seconds, for each job."""

    shots: Shots | Literal["auto"] = AUTO
    pack: Annotated[bool, Field(strict=True)] = True
    budget: Any = None
    timeout: float | None = Field(None, strict=True, gt=0)


class PackingBackend(JobQueue):
    names_qubits = True

    def __init__(self, name: str, device: str, options: PackingOptions) -> None:
        self.auto_shots, self.packs, self.timeout = options.shots == AUTO, options.pack, options.timeout
        super().__init__(
            name, device, USUAL_SHOTS if options.shots == AUTO else options.shots, options.budget
        )

    @abstractmethod
    def tariff(self, online: bool) -> Terms: ...

    def plain_identity(self) -> dict[str, Any]:
        """`identity` for one circuit at a time and fixed shots, which is all that format 1 knew."""
        return super().identity()

    def identity(self) -> dict[str, Any]:
        changes = ({"shots": AUTO} if self.auto_shots else {}) | ({"pack": True} if self.packs else {})
        return self.plain_identity() | changes

    def sample(self, order: Order) -> Samples:
        return self._buy(order)

    def workloads(self, order: Order) -> list[Any]:
        return [order]

    def economy(self, circuits: Sequence[Elementary]) -> Economy | None:
        # Without a budget the run will be refused, and before anything is contacted.
        may_ask = self.budget or is_dry_run() or self._use.prices_readable
        terms = self._best_known_tariff() if may_ask else self.tariff(online=False)
        assert isinstance(terms, Terms)
        with self.talking():
            return terms.economy(circuits)

    def _call_for(self, order: Order, journal: Journal) -> tuple[Call, Order]:
        """What a release without packing has already bought, or queued, isn't bought again."""
        call, _ = super()._call_for(order, journal)
        plain = replace(order, shots=self.shots, repeats=None)
        if order.after is None and journal.knows(order_key(self.plain_identity(), plain)):
            old_call = Call.of(self.plain_identity(), plain, self._use.finished_calls)
            old = journal.jobs_of(old_call)
            paid_for = any(job.layout is None and (job.results or job.open) for job in old)
            if paid_for and not journal.jobs_of(call) and not to_be_bought_anew(old, self.name):
                return old_call, plain
        return call, order

    def _keys(self, workload: Workload | Order) -> list[str]:
        sizes = (
            [(circuit, len(angles)) for circuit, angles in workload.batches]
            if isinstance(workload, Order)
            else [(workload.circuit, workload.rows)]
        )
        return [*super()._keys(workload), request_key(self.plain_identity(), sizes)]


def parities(bits: np.ndarray, columns: Sequence[Sequence[int]]) -> Estimates:
    """From bits of shape (frames, shots, bits), the readouts by frame and then by copy. A copy has `columns`."""
    values = np.stack(
        [1 - 2 * (bits[..., list(own)].sum(axis=-1) % 2).mean(axis=-1) for own in columns], axis=-1
    )
    return Estimates.sampled(values.ravel(), bits.shape[-2])
