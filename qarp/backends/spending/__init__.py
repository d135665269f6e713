"""What every remote backend shares: estimates, budgets, dry runs and the job journal.

Subclass `QueuedBackend` for a provider with job ids, or `DirectBackend` for a device that only answers a
blocking call. Both are `RemoteBackend`s. docs/hardware.md describes what users see.
"""

from qarp.backends.spending.direct import DirectBackend
from qarp.backends.spending.job import Job
from qarp.backends.spending.modes import DryRun, dry_run, old_results
from qarp.backends.spending.queued import Outcome, QueuedBackend
from qarp.backends.spending.remote import RemoteBackend
from qarp.backends.spending.tariff import Tariff

__all__ = [
    "DirectBackend",
    "DryRun",
    "Job",
    "Outcome",
    "QueuedBackend",
    "RemoteBackend",
    "Tariff",
    "dry_run",
    "old_results",
]
