"""--dry-run, for the commands that can reach a remote device."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from qarp.cli import terminal

if TYPE_CHECKING:
    from qarp.backends.base import Backend


@contextmanager
def stopping_if(dry_run: bool, backend: "Backend", as_json: bool) -> Iterator[None]:
    """With `dry_run`, end the command where it would first send something, or now if it never would."""
    if not dry_run:
        yield
        return
    from qarp.backends import spending

    estimate = None
    if backend.remote:
        try:
            with spending.dry_run():
                yield
        except spending.DryRun as stop:
            estimate = stop.estimate
    if as_json:
        terminal.emit_json({"dry_run": True, "backend": backend.name, "estimate": estimate})
    else:
        terminal.say(
            "Dry run: nothing was sent." if estimate else f"Dry run: {backend.name} is local, and free."
        )
    raise click.exceptions.Exit(0)
