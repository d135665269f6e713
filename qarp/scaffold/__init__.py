"""Writes a new plugin package."""

import re
import shutil
import tempfile
from pathlib import Path
from string import Template

from qarp import registry
from qarp.support.errors import InputError

PREFIX = "qarp-plugin-"

_NAME = re.compile(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*")
_LONGEST_NAME = 40
_FILES = {
    "pyproject.toml": "pyproject.toml.in",
    "README.md": "README.md.in",
    "$module.py": "plugin.py.in",
    "tests/test_$identifier.py": "test.py.in",
}


def new_plugin(name: str, parent: Path) -> tuple[Path, list[str]]:
    """Write a package that adds the ansatz `name`, whole or not at all. Returns its folder and its files."""
    name = name.removeprefix(PREFIX)
    if not _NAME.fullmatch(name) or len(name) > _LONGEST_NAME:
        raise InputError(
            f"NAME must be up to {_LONGEST_NAME} lower-case letters and digits, starting with a letter, "
            f"with '-' or '_' between words, not {name!r}"
        )
    if name in registry.ansatze.names() and registry.ansatze.origin(name) == registry.BUILT_IN:
        raise InputError(f"{name!r} is the name of a built-in ansatz; choose another")
    identifier, package = name.replace("-", "_"), PREFIX + name.replace("_", "-")
    words = {
        "name": name,
        "identifier": identifier,
        "package": package,
        "module": f"qarp_plugin_{identifier}",
    }
    files = {
        Template(target).substitute(words): Template(_read(source)).substitute(words)
        for target, source in _FILES.items()
    }
    folder = parent / package
    try:
        if folder.exists() or folder.is_symlink():
            raise InputError(f"{folder} already exists, and is left as it is")
        _write(folder, files)
    except OSError as error:
        raise InputError(f"can't write {folder}: {error.strerror}") from error
    return folder, list(files)


def _read(template: str) -> str:
    return (Path(__file__).with_name("template") / template).read_text(encoding="utf-8")


def _write(folder: Path, files: dict[str, str]) -> None:
    staging = Path(tempfile.mkdtemp(prefix=".qarp-", dir=folder.parent))
    try:
        for name, text in files.items():
            path = staging / folder.name / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        (staging / folder.name).rename(folder)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
