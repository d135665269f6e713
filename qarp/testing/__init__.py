"""The contracts that a plugin must keep, for its own tests. `qarp plugins check` runs the same ones."""

from qarp.testing.backends import check_backend
from qarp.testing.descriptors import Descriptors, descriptors
from qarp.testing.findings import Finding, Report
from qarp.testing.suite import check, check_plugin, examine

__all__ = [
    "Descriptors",
    "Finding",
    "Report",
    "check",
    "check_backend",
    "check_plugin",
    "descriptors",
    "examine",
]
