"""The tables of a comparison, from files, folders, built-in names and arrays."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from qarp.backends.fingerprints import fingerprint
from qarp.data.builtin import is_builtin
from qarp.data.labels import CLASSIFICATION, REGRESSION
from qarp.data.table import Table
from qarp.data.terms import Terms
from qarp.knowledge.corpus import Entry, list_tables, uncompressed
from qarp.models.tasks.kinds import KINDS
from qarp.studies.compare.suite import suite
from qarp.support.errors import InputError
from qarp.validation.cross_validation import MOST_ROWS
from qarp.validation.dependence.copies import row_keys
from qarp.validation.problem import Problem

_PATH = str | os.PathLike


@dataclass(frozen=True)
class Reader:
    """The same options hold for every table, unless a folder's index overrules them."""

    terms: Terms
    target: str | None
    drop: tuple[str, ...]
    seed: int

    def entries(self, data: tuple[Any, ...]) -> list[Entry]:
        """A table that is named by itself is read now, so that a mistake in it costs no work."""
        entries: dict[str, Entry] = {}
        for name, source in _named(data or self._suite()):
            for entry in self._entries_of(name, source):
                where = f"{entry.name} ({source if isinstance(source, _PATH) else len(entries) + 1})"
                unique = where if entry.name in entries else entry.name
                family = unique if entry.family == entry.name else entry.family
                entries[unique] = Entry(unique, family, entry.load)
        if not entries:
            raise InputError("there is no table to compare on")
        return list(entries.values())

    def _suite(self) -> dict[str, Any]:
        regression = self.terms.task == REGRESSION or self.terms.metric in KINDS[REGRESSION].metrics
        return suite(REGRESSION if regression else CLASSIFICATION)

    def _entries_of(self, name: str, source: Any) -> list[Entry]:
        if isinstance(source, _PATH) and Path(source).is_dir() and not is_builtin(os.fspath(source)):
            return list_tables(source, self.target, self.drop, self.terms)
        if isinstance(source, _PATH):
            source = self.terms.read(source, self.target, self.drop, self.seed)
        X, y = (source, None) if isinstance(source, Table) else source
        try:
            problem = Problem.of(X, y, self.terms)
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        return [Entry(name, name, partial(replace, problem))]


def _named(source: Any, name: str | None = None) -> Iterator[tuple[str, Any]]:
    """Lists and mappings are taken apart into paths, tables and pairs (X, y)."""
    if isinstance(source, _PATH):
        yield name or uncompressed(Path(source).absolute()).stem, source
    elif isinstance(source, Table):
        yield name or source.name, source
    elif isinstance(source, Mapping):
        for key, each in source.items():
            yield from _named(each, str(key))
    elif (
        isinstance(source, tuple)
        and len(source) == 2
        and not isinstance(source[1], _PATH | Table | Mapping | tuple)
    ):
        yield name or "table", source
    elif isinstance(source, list | tuple):
        for each in source:
            yield from _named(each, name)
    else:
        raise InputError(
            "a table is a file, a folder, a built-in name, a result of load_table or a pair (X, y), "
            f"not {type(source).__name__}"
        )


def as_scored(whole: Problem, seed: int) -> Problem:
    """Only the rows that take part, which is all that a worker is sent."""
    return replace(whole.for_scoring(MOST_ROWS, np.random.default_rng(seed)), table=None, terms=Terms())


def identity(problem: Problem) -> str:
    """Of all that a score on this table depends on."""
    data, task = problem.data, problem.task
    rows = data.values, data.y, task.scoring_weights(data), task.training_weights(data)
    return fingerprint((repr(task), rows, data.schema.used, data.schema.categorical, problem.splitter))


def rows_key(problem: Problem) -> str:
    """A key that tables with the same rows share, whatever the order of their rows and columns, and their copies."""
    data = problem.as_given
    # Rounded, since a numeric target's standard units come from sums whose last bits depend on the order.
    target = data.y.round(6).astype(float)
    by_column = [np.unique(row_keys(column[:, None])).sum() for column in data.values.T]
    values = data.values[:, np.argsort(by_column, kind="stable")]
    return fingerprint(np.unique(row_keys(np.column_stack([values, target]))))


def described(entry: Entry, whole: Problem, scored: Problem) -> dict[str, Any]:
    """An entry of `datasets`."""
    sizes: dict[str, Any] = {
        "rows": len(whole.as_given),
        "features": int(whole.data.schema.used.sum()),
        "target": None,
        "notes": [],
    }
    read = whole.table.summary() if whole.table else sizes
    return read | {
        "name": entry.name,
        "family": entry.family,
        "task": whole.task.name,
        "metric": whole.task.metric,
        "scored_rows": len(scored.data),
        "tested_on": whole.splitter.scheme,
        "notes": [*read["notes"], *whole.notes],
    }
