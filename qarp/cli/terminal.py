"""Everything that the command line prints. Users' text is shown as text, never as markup or escapes."""

import json
import logging
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import IO, TYPE_CHECKING, Any

import click

from qarp.support import progress
from qarp.support.stdout import diverted_stdout
from qarp.support.threads import process_wide

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BETWEEN_LINES = 5.0
_reserved: IO[str] | None = None


@contextmanager
def reserved_stdout() -> Iterator[None]:
    """Keep stdout for this module, so that what a plugin or a library prints can't corrupt a result."""
    global _reserved
    _reserved = sys.stdout
    try:
        with diverted_stdout():
            yield
    finally:
        _reserved = None


def plain(text: object) -> str:
    """`text` on one line, with control characters spelled out."""
    line = str(text)
    return line if line.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)


def say(text: object = "") -> None:
    print(plain(text), file=_reserved)


def say_block(text: str) -> None:
    print("\n".join(map(plain, text.splitlines())), file=_reserved)


def say_wrapped(items: Sequence[str]) -> None:
    """Short items, as many to a line as fit."""
    width, line = min(shutil.get_terminal_size((100, 24)).columns, 120), ""
    for item in map(plain, items):
        if line and len(line) + len(item) > width:
            say(line.rstrip())
            line = ""
        line += f"{item}   "
    say(line.rstrip())


def heading(text: str) -> None:
    click.secho(f"\n{plain(text)}", file=_reserved, bold=True)


def error(text: str) -> None:
    print(f"error: {plain(' '.join(text.splitlines()))}", file=sys.stderr)


def emit_json(document: Any) -> None:
    """The one JSON document of a `--json` run. NumPy values become plain ones."""
    print(
        json.dumps(document, indent=2, allow_nan=False, default=lambda value: value.tolist()), file=_reserved
    )


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    """Print a table. Floats get three decimals, and None a dash."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(value: object) -> Text:
        return Text("-" if value is None else f"{value:.3f}" if isinstance(value, float) else plain(value))

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        grid.add_column(cell(header), overflow="fold")
    for row in rows:
        grid.add_row(*map(cell, row))
    console = Console(file=_reserved, width=None if (_reserved or sys.stdout).isatty() else 200)
    if title:
        heading(title)
    console.print(grid)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(plain(record.getMessage()), file=sys.stderr)


@cache
def _bars() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress, TextColumn

    columns = (TextColumn("{task.description}", markup=False), *Progress.get_default_columns()[1:])
    return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)


# A terminal has one live display, so bars of nested work and of several threads share it.
_showing_bars = process_wide(_bars)


@contextmanager
def _bar(label: str, total: int) -> Iterator[progress.Advance]:
    with _showing_bars():
        task = _bars().add_task(plain(label), total=total)
        try:
            yield lambda done: _bars().advance(task, done)
        finally:
            _bars().remove_task(task)


@contextmanager
def _lines(label: str, total: int) -> Iterator[progress.Advance]:
    """Progress for a log file: a line now and then, and none for quick work."""
    finished, last = 0, time.monotonic()

    def advance(done: int) -> None:
        nonlocal finished, last
        finished += done
        if time.monotonic() - last > _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            print(f"{plain(label)}: {finished:,} of {total:,}", file=sys.stderr)

    yield advance


@contextmanager
def session() -> Iterator[None]:
    """Send notes and progress to stderr while a command runs."""
    handler = _Notes()
    progress.log.addHandler(handler)
    progress.log.setLevel(logging.INFO)
    progress.show_with(_bar if sys.stderr.isatty() else _lines)
    try:
        yield
    finally:
        progress.log.removeHandler(handler)
