"""Two choices that hold for every remote backend within a block: dry runs, and what to do with old results."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from qarp.support.errors import unknown

OLD_RESULTS = ("reuse", "buy")


class DryRun(Exception):
    """Ends a dry run where it would first send something. `estimate` is plain data, fit for JSON."""

    def __init__(self, estimate: dict[str, Any]) -> None:
        super().__init__(estimate)
        self.estimate = estimate


# Not context variables, which other threads wouldn't see: they could then spend.
_dry_runs: list[None] = []
_old_results: list[str | None] = [None]


@contextmanager
def dry_run() -> Iterator[None]:
    """Within this block, a remote backend shows its estimate and raises `DryRun` instead of submitting."""
    _dry_runs.append(None)
    try:
        yield
    finally:
        _dry_runs.pop()


def is_dry_run() -> bool:
    return bool(_dry_runs)


@contextmanager
def old_results(choice: str) -> Iterator[None]:
    """Within this block, a finished run that is over a day old is replayed ("reuse") or measured anew ("buy")."""
    if choice not in OLD_RESULTS:
        raise unknown("choice for old results", choice, OLD_RESULTS)
    _old_results.append(choice)
    try:
        yield
    finally:
        _old_results.pop()


def choice_for_old_results() -> str | None:
    return _old_results[-1]
