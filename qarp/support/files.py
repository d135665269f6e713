"""Atomic writes, and the folders where qarp keeps things."""

import os
import secrets
import threading
from contextlib import suppress
from pathlib import Path

import platformdirs

from qarp.support.errors import InputError

_drafts: set[Path] = set()
_drafting = threading.RLock()


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Replace `path` whole or not at all, even if the process is killed."""
    data = content.encode() if isinstance(content, str) else content
    target = Path(path)
    try:
        if target.exists() and not target.is_file():
            # A pipe or a device, such as /dev/stdout, must be written to and not replaced.
            target.write_bytes(data)
        else:
            _replace(target.resolve(), data)
    except OSError as error:
        raise InputError(f"can't write {path}: {error.strerror}") from error


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".qarp-{secrets.token_hex(6)}.tmp")
    try:
        with _drafting:
            _drafts.add(draft)
            file = draft.open("xb")
        with file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
        _drafts.discard(draft)


def discard_drafts() -> None:
    """For a process about to end at once: remove the files being written, and let no other thread start one."""
    _drafting.acquire()
    for draft in list(_drafts):
        with suppress(OSError):
            draft.unlink()


def cache_folder() -> Path:
    """Holds only what can be computed again."""
    return Path(os.environ.get("QARP_CACHE_DIR") or platformdirs.user_cache_dir("qarp"))


def state_folder() -> Path:
    """Holds what must not be lost, such as the job journal."""
    return Path(os.environ.get("QARP_STATE_DIR") or platformdirs.user_state_dir("qarp"))


def config_folder() -> Path:
    return Path(platformdirs.user_config_dir("qarp"))
