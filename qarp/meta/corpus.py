"""A folder of tables, with an optional index.csv that gives each one's family, target and columns to drop."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from qarp.data.dataset import Dataset
from qarp.data.table import load_table
from qarp.support.documents import PathLike
from qarp.support.errors import InputError

_INDEX = "index.csv"
_COMPRESSED = (".gz", ".bz2", ".xz")
_TABLES = (".csv", ".tsv", ".data", ".dat", ".arff", ".xlsx", ".xls", ".ods", ".parquet", ".jsonl")


@dataclass(frozen=True)
class Entry:
    name: str
    family: str
    load: Callable[[], Dataset]


def _load(path: Path, target: str | None, drop: tuple[str, ...]) -> Dataset:
    table = load_table(path, target, drop)
    return Dataset.of(table.X, table.y)


def list_tables(folder: PathLike, target: str | None = None, drop: tuple[str, ...] = ()) -> list[Entry]:
    """The tables in `folder` and below it. One that no index lists is a family of its own."""
    root = Path(folder)
    if not root.is_dir():
        raise InputError(f"{folder} isn't a folder")
    indexes = {path.parent: _read_index(path) for path in root.rglob(_INDEX)}
    entries = []
    for path in sorted(root.rglob("*")):
        plain = path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path
        hidden = any(part.startswith((".", "~$")) for part in path.relative_to(root).parts)
        if path.is_file() and path.name != _INDEX and plain.suffix.lower() in _TABLES and not hidden:
            facts = indexes.get(path.parent, {}).get(plain.stem, {})
            name = plain.relative_to(root).with_suffix("").as_posix()
            dropped = (facts["drop"],) if facts.get("drop") else drop
            load = partial(_load, path, facts.get("target") or target, dropped)
            entries.append(Entry(name, facts.get("family") or plain.stem, load))
    if not entries:
        raise InputError(f"{folder} holds no tables ({', '.join(_TABLES)})")
    name, count = Counter(entry.name for entry in entries).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} tables in {folder} are both called {name!r}; rename one")
    return entries


def _read_index(path: Path) -> dict[str, dict[str, str]]:
    try:
        index = pd.read_csv(
            path,
            sep=None,
            engine="python",
            dtype=str,
            keep_default_na=False,
            encoding="utf-8-sig",
            encoding_errors="replace",
        )
    except Exception as error:
        raise InputError(f"can't read {path}: {error}") from error
    rows = [
        {str(key).strip().lower(): str(value).strip() for key, value in row.items()}
        for row in index.to_dict("records")
    ]
    if rows and "family" in rows[0] and "name" not in rows[0]:
        raise InputError(f"{path} gives families, but has no 'name' column")
    return {row["name"]: row for row in rows if "name" in row}
