"""The base of every backend that may cost money."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from qarp.backends.base import Backend, Estimates, Workload
from qarp.backends.costs import Budget, Estimate, largest
from qarp.backends.fingerprints import fingerprint
from qarp.backends.orders import Batch, Demand, Economy, Loaded, Order, Samples
from qarp.backends.secrecy import discreetly, without_secrets
from qarp.backends.spending.budget import Allowance
from qarp.backends.spending.calls import Call, order_key, request_key
from qarp.backends.spending.job import Job
from qarp.backends.spending.journal import Journal
from qarp.backends.spending.modes import DryRun, is_dry_run
from qarp.backends.spending.purchase import Purchase
from qarp.backends.spending.run import Run
from qarp.backends.spending.tariff import Pricing, Tariff
from qarp.circuits.elementary import Elementary
from qarp.support.errors import InputError, QarpError
from qarp.support.progress import note
from qarp.support.threads import checkpoint

# The open runs of the calling context. qarp's workers inherit their caller's, and other threads start their own.
_runs: ContextVar[tuple[Run, ...]] = ContextVar("runs", default=())


class RemoteBackend(Backend):
    """Announces each run, holds it to the budget, and buys only what the journal doesn't have.

    Subclass `DirectBackend` or `QueuedBackend`. Set `kind`; and where prices are known, `units` and `tariff`.
    """

    remote = True
    noisy = True
    kind = "custom"
    units: tuple[str, ...] = ("shots", "circuits")
    """What a budget may be stated in."""
    usage_lags = False
    """Whether a job's usage may be reported only some time after the job has ended."""

    def __init__(self, name: str, device: str, shots: int | None, budget: object = None) -> None:
        """`budget` is the profile's own value, such as `{"shots": 10000}`, and is validated here."""
        self.name, self.device, self.shots = name, device, shots
        units = [unit for unit in self.units if shots or unit != "shots"]
        self.budget = None if budget is None else Budget.parse(name, budget, units)
        self.unit = self.budget.unit if self.budget else units[0]
        self._original = object()  # Copies with another seed or other shots keep it, and so share a run.

    def tariff(self, online: bool) -> Pricing:
        """The device's limits and prices. Unless `online`, this must contact nothing."""
        each = self.shots if self.unit == "shots" and self.shots else 1
        return Tariff(lambda circuits: circuits * each, circuits_per_job=100)

    def identity(self) -> dict[str, Any]:
        """The settings that results depend on, as JSON data. Only a digest of them is stored."""
        return {"kind": self.kind, "device": self.device, "shots": self.shots, "seed": self.seed}

    def address(self) -> dict[str, Any] | None:
        """Profile options from which `kind` can reach a job again. They are stored, so hold no secret."""
        return None

    def secrets(self) -> Iterable[str | None]:
        """Credentials in use, to be struck from whatever the provider says."""
        return ()

    def stay_with(self, earlier: list[Job]) -> None:
        """Hears of the call's jobs so far, so that a backend which picks its device can keep to theirs."""

    def sending(self, cost: float) -> AbstractContextManager[None]:
        """Wraps the sending of some jobs, before any is journalled."""
        return nullcontext()

    def new_job(self, call: Call, rows: list[int], readout: list[int], shots: int | None, cost: float) -> Job:
        return Job(
            call, rows, readout, self.name, self.kind, self.device, self.address(), shots, self.unit, cost
        )

    @abstractmethod
    def send(self, job: Job, sheets: list[list[Loaded]], ceiling: float, journal: Journal) -> None:
        """Hand over a job that is already journalled, and record what became of it."""

    @abstractmethod
    def recover(self, job: Job, journal: Journal) -> None:
        """Learn what became of an open job from an earlier run. It stays `sending` if it never arrived."""

    @abstractmethod
    def collect(self, job: Job, journal: Journal) -> None:
        """Wait until a job that was sent is no longer open, and record how it ended."""

    def update_usage(self, job: Job, journal: Journal) -> None:
        """Where `usage_lags`, ask again for the usage of a job that has ended, and record it if it is final."""

    def check(self) -> None:
        if self.budget is None:
            raise InputError(f"no budget; {self._how_to_budget}")

    @property
    def place(self) -> str:
        settings = {key: value for key, value in self.identity().items() if key not in ("shots", "seed")}
        return f"{self.device} {fingerprint(settings)}"

    def economy(self, circuits: Sequence[Elementary]) -> Economy | None:
        return None

    def quote(self, workloads: Sequence[Workload | Order]) -> Estimate:
        return self._estimate(workloads, self._best_known_tariff())

    @contextmanager
    def reserve(self, workloads: Sequence[Workload | Order]) -> Iterator[None]:
        with self._running(workloads):
            yield

    @contextmanager
    def _running(self, workloads: Sequence[Workload | Order]) -> Iterator[Run]:
        """The run that the caller is within, or else a new one of these workloads."""
        if is_dry_run():
            raise DryRun(self._announce(workloads, self._best_known_tariff()).to_dict())
        if run := next((each for each in _runs.get() if each.backend is self._original), None):
            yield run
            return
        run = self._begin(workloads)
        token = _runs.set((*_runs.get(), run))
        try:
            yield run
            run.close()
        except BaseException as error:
            run.abandon()
            if isinstance(error, QarpError):
                run.wait_for_usage(briefly=True)
            raise
        finally:
            _runs.reset(token)

    def run(self, circuit: Elementary, angles: np.ndarray) -> Estimates:
        if not len(angles):
            return Estimates.exact(np.empty(0))
        samples = self._buy(Order((Batch(circuit, angles),), self.shots))
        return Estimates(samples.values, samples.errors)

    def talking(self) -> AbstractContextManager[None]:
        """Turns a client library's error into one line without credentials."""
        return discreetly(self.name, self.secrets)

    def describe(self, problem: object) -> str:
        """What a provider said, as one short line without credentials."""
        return without_secrets(problem, self.secrets())

    def _buy(self, order: Order) -> Samples:
        if not all(np.isfinite(batch.angles).all() for batch in order.batches):
            raise InputError(f"some angles are infinite or undefined, so they weren't sent to {self.name}")
        with self._running([order]) as run, run.lock, self.talking():
            checkpoint()
            call, bought = self._call_for(order, run.journal)
            samples = Purchase(self, run, call, bought, order, self._online_tariff).complete()
            run.record(call, self._use.finished_calls)
            return samples

    def _call_for(self, order: Order, journal: Journal) -> tuple[Call, Order]:
        """The order as the journal knows it."""
        return Call.of(self.identity(), order, self._use.finished_calls), order

    def _keys(self, workload: Workload | Order) -> list[str]:
        """The requests under which the journal would have its jobs."""
        if isinstance(workload, Order):
            return [order_key(self.identity(), workload)]
        return [request_key(self.identity(), [(workload.circuit, workload.rows)])]

    @property
    def _how_to_budget(self) -> str:
        return f"add `budget: {{{self.unit}: N}}` to its profile in backends.yaml"

    def _estimate(self, workloads: Sequence[Workload | Order], pricing: Pricing) -> Estimate:
        circuits, shots, reserve, costs = 0, 0, 0.0, list[tuple[float | None, int]]()
        for each in workloads:
            demand, calls = (
                (each.demand(), 1)
                if isinstance(each, Order)
                else (Demand((each.circuit,), (each.rows,), self.shots), each.calls)
            )
            with self.talking():
                parcels = pricing.parcels(demand)
            circuits += (count := calls * sum(parcel.circuits for parcel in parcels))
            shots += count * (demand.shots or 0)
            costs += [(parcel.cost, calls) for parcel in parcels]
            # A run splits one job at most.
            reserve = max([reserve, *(parcel.reserve for parcel in parcels if calls)])
        known = all(cost is not None for cost, _ in costs)
        jobs = sum(calls for _, calls in costs) if known else None
        cost = round(reserve + sum((cost or 0) * calls for cost, calls in costs), 9) if known else None
        return Estimate(self.name, self.device, circuits, shots, jobs, cost, self.unit, self.budget)

    def _announce(self, workloads: Sequence[Workload | Order], pricing: Pricing) -> Estimate:
        estimate = self._estimate(workloads, pricing)
        note(str(estimate))
        return estimate

    def _online_tariff(self) -> Pricing:
        with self.talking():
            return self.tariff(online=True)

    def _best_known_tariff(self) -> Pricing:
        if self._use.prices_readable is not False:
            try:
                tariff, self._use.prices_readable = self._online_tariff(), True
                return tariff
            except QarpError as error:
                self._use.prices_readable = False
                if is_dry_run():
                    note(f"the current price can't be read, so this estimate is a rough one: {error}")
        return self.tariff(online=False)

    def _fewer_shots(self, workloads: Sequence[Workload | Order]) -> list[str]:
        """The most shots at which the budget covers these, as an option, if there are any."""

        def quote(shots: int) -> Estimate | None:
            cheaper = [replace(each, shots=shots) if isinstance(each, Order) else each for each in workloads]
            with suppress(InputError):
                return self.with_shots(shots).quote(cheaper)
            return None

        # Shots that the device doesn't take are too few, so the search goes on above them.
        shots = largest(
            range(1, self.shots or 0), lambda n: (found := quote(n)) is None or found.within_budget
        )
        return [f"--shots {shots}"] if shots and quote(shots) else []

    def _begin(self, workloads: Sequence[Workload | Order]) -> Run:
        if self.budget is None:
            with self.talking():
                estimate = self._announce(workloads, self.tariff(online=False))
            raise InputError(
                f"{self.name} has no budget, so nothing was sent ({estimate.size}); {self._how_to_budget}"
            )
        allowance = Allowance(self.name, self.budget)
        run = Run(
            self._original,
            Journal(),
            allowance,
            self._online_tariff,
            partial(self._announce, workloads),
            partial(self._fewer_shots, workloads),
            self.update_usage,
        )
        # Whether the journal's jobs are this run's shows only with the angles. If there are any, the same
        # check comes before the first purchase, for what is then left.
        if not any(run.journal.knows(key) for workload in workloads for key in self._keys(workload)):
            run.require_whole_budget()
        return run

    def __getstate__(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """A `connection` holds credentials, so copies and pickles of an estimator leave it behind."""
        kept = {name: value for name, value in vars(self).items() if name not in ("connection", "_imitation")}
        return kept, {"_use": self._use}
