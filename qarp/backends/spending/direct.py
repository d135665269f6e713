"""Remote devices that answer a blocking call and give no job id."""

from abc import abstractmethod

import numpy as np

from qarp.backends.base import Backend, Estimates
from qarp.backends.native import NativeBackend
from qarp.backends.orders import Loaded
from qarp.backends.spending.job import Job
from qarp.backends.spending.journal import Journal
from qarp.backends.spending.remote import RemoteBackend
from qarp.circuits.elementary import Elementary
from qarp.support.errors import InputError, MissingExtraError
from qarp.support.progress import note


class DirectBackend(RemoteBackend):
    """A subclass needs only `execute`. Results are journalled, but a job cut off in flight is lost."""

    @abstractmethod
    def execute(self, circuit: Elementary, angles: np.ndarray) -> Estimates:
        """Run these rows on the device, and wait for them."""

    def rehearsal(self) -> Backend:
        note(f"qarp doesn't know the noise of {self.device}, so it rehearses with shot noise alone")
        stand_in = NativeBackend(self.shots)
        stand_in.name, stand_in.seed = self.name, self.seed
        return stand_in

    def send(self, job: Job, sheets: list[list[Loaded]], ceiling: float, journal: Journal) -> None:
        (((circuit, _, angles),),) = sheets
        try:
            job.finish("done", self.execute(circuit, angles))
        except Exception as error:
            job.finish("failed", reason=self.describe(error))
            if isinstance(error, InputError | MissingExtraError):
                journal.save(job)
                raise
        journal.save(job)

    def recover(self, job: Job, journal: Journal) -> None:
        job.finish("failed", reason="it was interrupted and may have been charged, but has no id to ask for")
        journal.save(job)

    def collect(self, job: Job, journal: Journal) -> None:
        """`send` has already waited."""
