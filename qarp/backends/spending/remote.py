"""The base of every backend that may cost money."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np

from qarp.backends.base import Backend, Estimates, Workload
from qarp.backends.spending.budget import Allowance, Budget
from qarp.backends.spending.calls import Call, request_key
from qarp.backends.spending.estimate import DryRun, Estimate, Tariff, is_dry_run, total
from qarp.backends.spending.journal import Job, Journal
from qarp.backends.spending.purchase import Purchase, Run
from qarp.circuits.elementary import Elementary
from qarp.support.errors import BackendError, InputError, QarpError
from qarp.support.progress import note

_AUTHORISATION = re.compile(r"\b(Bearer|apikey|Credential|Signature)([ =])[\w./+=-]{12,}")
_LONGEST_MESSAGE = 400


class RemoteBackend(Backend):
    """Announces each run, holds it to the budget, and buys only what the journal doesn't have.

    Subclass `DirectBackend` or `QueuedBackend`. Set `kind`; and where prices are known, `units` and `tariff`.
    """

    remote = True
    noisy = True
    kind = "custom"
    units: tuple[str, ...] = ("shots", "circuits")
    """What a budget may be stated in."""

    def __init__(self, name: str, device: str, shots: int | None, budget: object = None) -> None:
        """`budget` is the profile's own value, such as `{"shots": 10000}`, and is validated here."""
        self.name, self.device, self.shots = name, device, shots
        units = [unit for unit in self.units if shots or unit != "shots"]
        self.budget = None if budget is None else Budget.parse(name, budget, units)
        self.unit = self.budget.unit if self.budget else units[0]
        self._run: Run | None = None

    def tariff(self, online: bool) -> Tariff:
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

    def sending(self, circuit: Elementary, earlier: list[Job], cost: float) -> AbstractContextManager[None]:
        """Wraps the sending of some jobs, before any is journalled. `earlier` are the run's jobs so far."""
        return nullcontext()

    @abstractmethod
    def send(
        self, job: Job, circuit: Elementary, angles: np.ndarray, ceiling: float, journal: Journal
    ) -> None:
        """Hand over a job that is already journalled, and record what became of it."""

    @abstractmethod
    def recover(self, job: Job, journal: Journal) -> None:
        """Learn what became of an open job from an earlier run. It stays `sending` if it never arrived."""

    @abstractmethod
    def collect(self, job: Job, journal: Journal) -> None:
        """Wait until a job that was sent is no longer open, and record how it ended."""

    def check(self) -> None:
        if self.budget is None:
            raise InputError(f"no budget; {self._how_to_budget}")

    def estimate(self, workloads: Sequence[Workload], tariff: Tariff) -> Estimate:
        circuits = int(total(workloads, lambda rows: rows))
        jobs, cost = None, None
        if tariff.job_cost:
            jobs = int(total(workloads, lambda rows: len(tariff.job_sizes(rows))))
            cost = round(total(workloads, tariff.cost), 9)
        shots = circuits * (self.shots or 0)
        return Estimate(self.name, self.device, circuits, shots, jobs, cost, self.unit, self.budget)

    @contextmanager
    def reserve(self, workloads: Sequence[Workload]) -> Iterator[None]:
        if is_dry_run():
            raise DryRun(self._announce(workloads, self._best_known_tariff()).to_dict())
        if self._run is not None:
            yield
            return
        self._run, finished = self._begin(workloads), len(self._use.finished_calls)
        try:
            yield
        except BaseException:
            # Trying again on this instance must meet the same jobs, not count as a repeat.
            del self._use.finished_calls[finished:]
            raise
        finally:
            self._run = None

    def run(self, circuit: Elementary, angles: np.ndarray) -> Estimates:
        if not len(angles):
            return Estimates.exact(np.empty(0))
        if not np.isfinite(angles).all():
            raise InputError(f"some angles are infinite or undefined, so they weren't sent to {self.name}")
        with self.reserve([Workload(circuit, len(angles))]), self.talking():
            assert self._run
            call = Call.of(self.identity(), circuit, angles, self._use.finished_calls)
            estimates = Purchase(self, self._run, call, circuit, angles).complete()
            self._use.finished_calls.append(call)
            return estimates

    @contextmanager
    def talking(self) -> Iterator[None]:
        """Turns a client library's error into one line. The cause is dropped: it may quote credentials."""
        try:
            yield
        except (QarpError, DryRun):
            raise
        except Exception as error:
            raise BackendError(f"{self.name}: {self.describe(error)}") from None

    def describe(self, problem: object) -> str:
        """What a provider said, as one short line without credentials."""
        text = str(problem) or type(problem).__name__
        for secret in filter(None, self.secrets()):
            text = text.replace(secret, "***")
        return " ".join(_AUTHORISATION.sub(r"\1\2***", text).split())[:_LONGEST_MESSAGE]

    @property
    def _how_to_budget(self) -> str:
        return f"add `budget: {{{self.unit}: N}}` to its profile in backends.yaml"

    def _announce(self, workloads: Sequence[Workload], tariff: Tariff) -> Estimate:
        estimate = self.estimate(workloads, tariff)
        note(str(estimate))
        return estimate

    def _best_known_tariff(self) -> Tariff:
        try:
            with self.talking():
                return self.tariff(online=True)
        except BackendError as error:
            note(f"the price can't be read: {error}")
            return self.tariff(online=False)

    def _begin(self, workloads: Sequence[Workload]) -> Run:
        with self.talking():
            tariff = self.tariff(online=self.budget is not None)
        estimate = self._announce(workloads, tariff)
        if self.budget is None:
            raise InputError(
                f"{self.name} has no budget, so nothing was sent ({estimate.size}); {self._how_to_budget}"
            )
        if estimate.cost is None:
            raise InputError(f"the price of {self.device} can't be read, so nothing was sent to {self.name}")
        run = Run(Journal(), tariff, Allowance(self.name, self.budget, estimate.cost))
        # Whether the journal's jobs are this run's shows only with the angles. If there are any, the same
        # check comes before the first purchase, for what is then left.
        if not any(run.journal.knows(request_key(self.identity(), w.circuit, w.rows)) for w in workloads):
            run.allowance.require_whole_run()
        return run

    def __getstate__(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """A `connection` holds credentials, so copies and pickles of an estimator leave it behind."""
        kept = {name: value for name, value in vars(self).items() if name not in ("connection", "_wiring")}
        return kept | {"_run": None}, {"_use": self._use}
