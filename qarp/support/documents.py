"""The envelope of what qarp stores: JSON with a format name, a version and a checksum."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from qarp import __version__
from qarp.support import limits
from qarp.support.errors import InputError
from qarp.support.files import write_atomically

PathLike = str | os.PathLike[str]


def _compact(content: Any) -> str:
    return json.dumps(
        content, separators=(",", ":"), sort_keys=True, allow_nan=False, default=lambda a: a.tolist()
    )


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def write_document(path: PathLike, kind: str, version: int, content: dict[str, Any], most_bytes: int) -> None:
    text = _compact(content)
    limits.check(f"bytes in the {kind}", len(text) + 1000, most_bytes)
    header = {
        "format": f"qarp {kind}",
        "version": version,
        "written_by": __version__,
        "sha256": _checksum(text),
    }
    write_atomically(path, f'{json.dumps(header)[:-1]}, "content":\n{text}}}\n')


@contextmanager
def reading_document(path: PathLike, kind: str, version: int, most_bytes: int) -> Iterator[dict[str, Any]]:
    """Yields the content. Whatever goes wrong in taking it apart is reported as a damaged file."""
    try:
        with Path(path).open("rb") as file:
            limits.check(f"bytes in the {kind} {path}", os.fstat(file.fileno()).st_size, most_bytes)
            data = file.read(most_bytes)
    except OSError as error:
        raise InputError(f"can't read the {kind} {path}: {error.strerror}") from error
    try:
        document = json.loads(data)
        if not isinstance(document, dict) or document.get("format") != f"qarp {kind}":
            raise InputError(f"{path} isn't a qarp {kind}")
        if document["version"] > version:
            raise InputError(f"{path} has format version {document['version']}, which needs a newer qarp")
        if _checksum(_compact(document["content"])) != document["sha256"]:
            raise ValueError("its checksum doesn't match")
        yield document["content"]
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f"{path} is damaged, or isn't a qarp {kind}: {error}") from error


def expect(condition: object, what: str) -> None:
    """For use while reading a document: `what` must be as the format says."""
    if not condition:
        raise ValueError(f"invalid {what}")


def among(kind: Any, values: dict[str, Any]) -> Any:
    """The dataclass `kind`, from those of `values` that are its fields."""
    return kind(**{field.name: values[field.name] for field in fields(kind) if field.name in values})
