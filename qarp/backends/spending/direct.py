"""Remote devices that answer a blocking call and give no job id."""

from abc import abstractmethod

import numpy as np

from qarp.backends.base import Estimates
from qarp.backends.orders import Loaded
from qarp.backends.spending.job import Job
from qarp.backends.spending.journal import Journal
from qarp.backends.spending.remote import RemoteBackend
from qarp.circuits.elementary import Elementary
from qarp.support.errors import InputError, MissingExtraError


class DirectBackend(RemoteBackend):
    """A subclass needs only `execute`. Results are journalled, but a job cut off in flight is lost."""

    @abstractmethod
    def execute(self, circuit: Elementary, angles: np.ndarray) -> Estimates:
        """Run these rows on the device, and wait for them."""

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
