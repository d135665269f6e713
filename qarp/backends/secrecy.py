"""Keeps credentials out of what a provider's client says."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from qarp.support.errors import BackendError, QarpError

_AUTHORISATION = re.compile(r"\b(Bearer|apikey|Credential|Signature)([ =])[\w./+=-]{12,}")
_LONGEST_MESSAGE = 400


def without_secrets(problem: object, secrets: Iterable[str | None]) -> str:
    """As one short line."""
    text = str(problem) or type(problem).__name__
    for secret in filter(None, secrets):
        text = text.replace(secret, "***")
    return " ".join(_AUTHORISATION.sub(r"\1\2***", text).split())[:_LONGEST_MESSAGE]


@contextmanager
def discreetly(profile: str, secrets: Callable[[], Iterable[str | None]]) -> Iterator[None]:
    """Turns a client library's error into one line. The cause is dropped: it may quote credentials."""
    try:
        yield
    except QarpError:
        raise
    except Exception as error:
        raise BackendError(f"{profile}: {without_secrets(error, secrets())}") from None
