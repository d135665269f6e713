"""The errors that qarp raises on purpose. Each message is one line that names the cause."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType


class QarpError(Exception):
    """Base class. The command line prints the message and exits with `exit_status`."""

    exit_status = 1


class InputError(QarpError, ValueError):
    """The data, a file, an option or the configuration can't be used."""

    exit_status = 2


class MissingExtraError(QarpError, ImportError):
    """An optional dependency isn't installed."""

    exit_status = 2


class BackendError(QarpError, RuntimeError):
    """A simulator or a device failed."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra provides it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"this needs the '{extra}' extra, qarp[{extra}] ({error}); "
            f"in a checkout, run: pip install '.[{extra}]'"
        ) from error


def unknown(what: str, name: object, choices: Iterable[str], most: int = 40) -> InputError:
    """The error for a name that isn't among `choices`."""
    choices = list(choices)
    close = get_close_matches(str(name), choices, n=1)
    hint = f" (did you mean {close[0]!r}?)" if close else ""
    listed = ", ".join(choices[:most]) + (", ..." if len(choices) > most else "")
    return InputError(f"unknown {what} {name!r}{hint}; choose from: {listed}")
