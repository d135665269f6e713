"""A folder of tables, with an optional index.csv that gives each one's family and how it is read."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from qarp.data.columns import Text
from qarp.data.readers import open_sheet
from qarp.data.readers.header import Known
from qarp.data.terms import FILE_ORDER, Terms
from qarp.support.documents import PathLike
from qarp.support.errors import InputError
from qarp.support.progress import Advance, note
from qarp.validation.problem import Problem

Prepared = TypeVar("Prepared")

_INDEX = "index.csv"
_INDEX_COLUMNS = (
    "name",
    "file",
    "family",
    "target",
    "task",
    "drop",
    "groups",
    "time",
    "group_column",
    "time_column",
)
_COMPRESSED = (".gz", ".bz2", ".xz")
_TABLES = (".csv", ".tsv", ".data", ".dat", ".arff", ".xlsx", ".xls", ".ods", ".parquet", ".jsonl")


@dataclass(frozen=True)
class Entry:
    name: str
    family: str
    load: Callable[[], Problem]


def usable(
    entries: Iterable[Entry], prepare: Callable[[Entry], Prepared], skipped: dict[str, str], advance: Advance
) -> Iterator[Prepared]:
    """One table at a time. One that can't be prepared is named, counted as done, and put in `skipped`."""
    for entry in entries:
        try:
            prepared = prepare(entry)
        except InputError as error:
            skipped[entry.name] = str(error)
            note(f"Skipped {entry.name}: {error}")
            advance(1)
        else:
            yield prepared


def _load(
    path: Path, facts: dict[str, str], target: str | None, drop: tuple[str, ...], terms: Terms
) -> Problem:
    """What the index says of a table overrules the options."""
    time = facts.get("time") or facts.get("time_column") or terms.time
    terms = replace(
        terms,
        task=facts.get("task") or terms.task,
        groups=facts.get("groups") or facts.get("group_column") or terms.groups,
        time=FILE_ORDER if time == "row order" else time,
    )
    dropped = (facts["drop"],) if facts.get("drop") else drop
    return Problem.of(terms.read(path, facts.get("target") or target, dropped), terms=terms)


def list_tables(
    folder: PathLike, target: str | None = None, drop: tuple[str, ...] = (), terms: Terms | None = None
) -> list[Entry]:
    """The tables in `folder` and below it. One that no index lists is a family of its own."""
    root = Path(folder)
    if not root.is_dir():
        raise InputError(f"{folder} isn't a folder")
    indexes = {path.parent: _read_index(path) for path in root.rglob(_INDEX)}
    entries = []
    for path in sorted(root.rglob("*")):
        plain = uncompressed(path)
        hidden = any(part.startswith((".", "~$")) for part in path.relative_to(root).parts)
        if path.is_file() and path.name != _INDEX and is_table(path) and not hidden:
            index = indexes.get(path.parent, {})
            facts = index.get(plain.stem) or index.get(path.name, {})
            name = plain.relative_to(root).with_suffix("").as_posix()
            load = partial(_load, path, facts, target, drop, terms or Terms())
            entries.append(Entry(name, facts.get("family") or name, load))
    if not entries:
        raise InputError(f"{folder} holds no tables ({', '.join(_TABLES)})")
    name, count = Counter(entry.name for entry in entries).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} tables in {folder} are both called {name!r}; rename one")
    return entries


def uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path


def is_table(path: Path) -> bool:
    return uncompressed(path).suffix.lower() in _TABLES


def _read_index(path: Path) -> dict[str, dict[str, str]]:
    with open_sheet(str(path), Known({"name", "family"}), seed=0) as sheet:
        wanted = {name: name.lower() for name in sheet.names if name.lower() in _INDEX_COLUMNS}
        if not {"name", "file"} & set(wanted.values()):
            raise InputError("it has no 'name' column")
        cells = {wanted[name]: Text.of(column) for name, column in sheet.read([*wanted], wanted).items()}
    columns = [text.values.take(text.codes).to_pylist() for text in cells.values()]
    rows = [dict(zip(cells, row, strict=True)) for row in zip(*columns, strict=True)]
    return {row.get("name") or row.get("file", ""): row for row in rows}
