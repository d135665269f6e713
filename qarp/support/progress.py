"""Notes and progress. The library stays quiet apart from logging; the command line installs a display."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[int], None]
Display = Callable[[str, int], AbstractContextManager[Advance]]

log = logging.getLogger("qarp")
_muted = ContextVar("muted", default=False)


def note(text: str) -> None:
    """Tell the user something that they should know. It goes to stderr unless logging is set up."""
    if not _muted.get():
        log.warning("%s", text)


@contextmanager
def muted() -> Iterator[None]:
    """For trials whose scores say all that a note would."""
    token = _muted.set(True)
    try:
        yield
    finally:
        _muted.reset(token)


@contextmanager
def _silent(label: str, total: int) -> Iterator[Advance]:
    yield lambda done: None


_display: Display = _silent


def show_with(display: Display) -> None:
    global _display
    _display = display


def track(label: str | None, total: int) -> AbstractContextManager[Advance]:
    """A progress bar: `with track("Training", 10) as advance: ...; advance(1)`. None shows none."""
    return _display(label, total) if label else _silent("", total)
