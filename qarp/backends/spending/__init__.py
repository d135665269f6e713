"""What every remote backend shares: estimates, budgets, dry runs and the job journal.

Subclass `QueuedBackend` for a provider with job ids, or `DirectBackend` for a device that only answers a
blocking call. Both are `RemoteBackend`s. docs/hardware.md describes what users see.
"""

from qarp.backends.spending.direct import DirectBackend
from qarp.backends.spending.estimate import DryRun, Tariff, dry_run
from qarp.backends.spending.journal import Job
from qarp.backends.spending.queued import Outcome, QueuedBackend
from qarp.backends.spending.remote import RemoteBackend

__all__ = ["DirectBackend", "DryRun", "Job", "Outcome", "QueuedBackend", "RemoteBackend", "Tariff", "dry_run"]
