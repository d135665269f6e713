"""A labelled table from a file, with an account of how the file was understood."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from qarp.data import builtin, roles
from qarp.data.columns import Column, as_frame, read_feature, read_labels
from qarp.data.labels import encode_labels
from qarp.data.readers import open_sheet
from qarp.data.readers.sheet import Columns, Sheet
from qarp.data.roles import listed
from qarp.data.rows import load_rows
from qarp.support.errors import InputError

__all__ = ["Table", "load_rows", "load_table"]

_MOST_REMARKS = 4


@dataclass(frozen=True, eq=False)
class Table:
    """Features and labels. `left_out` gives each unused column's reason, and `layout` every column in order."""

    X: pd.DataFrame
    y: np.ndarray
    target: str
    name: str
    left_out: dict[str, str]
    unlabelled: int
    notes: tuple[str, ...]
    layout: tuple[str, ...]

    @cached_property
    def classes(self) -> int:
        return len(pd.unique(self.y))

    def summary(self) -> dict[str, Any]:
        """The `dataset` object of `--json`."""
        return {
            "name": self.name,
            "rows": len(self.X),
            "features": self.X.shape[1],
            "classes": self.classes,
            "target": self.target,
            "columns": list(self.X.columns),
            "left_out": dict(self.left_out),
            "unlabelled_rows": self.unlabelled,
            "notes": list(self.notes),
        }

    def describe(self) -> list[str]:
        """A few lines on how the file was understood."""
        rows, features = self.X.shape
        lines = [
            f"{self.name}: {_count(rows, 'row')}, {_count(features, 'feature')}, "
            f"{self.classes} classes in {self.target!r}",
            f"Features: {listed(list(self.X.columns), most=6)}",
        ]
        by_reason: dict[str, list[str]] = {}
        for name, reason in self.left_out.items():
            by_reason.setdefault(reason, []).append(name)
        if by_reason:
            groups = (f"{listed(names, most=6)} ({reason})" for reason, names in by_reason.items())
            lines.append(f"Left out: {'; '.join(groups)}")
        if self.unlabelled:
            lines.append(f"Left out {_count(self.unlabelled, 'row')} without a label.")
        return [*lines, *self.notes]


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def load_table(
    source: str | os.PathLike[str],
    target: str | int | None = None,
    drop: Sequence[str | int] = (),
    seed: int = 0,
) -> Table:
    """Read a file, `-` for standard input, or a built-in set.

    `target` and the items of `drop` are column names or positions from 0. `seed` draws the synthetic sets.
    """
    source = os.fspath(source)
    drop = [drop] if isinstance(drop, str) else drop
    is_builtin = builtin.is_builtin(source)
    with open_sheet(source, [*roles.TARGET_NAMES, *map(str, drop), str(target or "")], seed) as sheet:
        notes = list(sheet.notes)
        if not sheet.has_header:
            notes.append("There is no header, so columns are named by position from 0: x0, x1, ...")
        dropped = roles.find_columns(sheet.names, drop)
        if target is None:
            label, why = roles.guess_target(sheet, dropped)
            if not is_builtin:
                notes.append(f"The target is {label!r} because {why}; --target chooses another.")
        else:
            label = roles.find_column(sheet.names, target)
        left_out = dict.fromkeys(dropped, "dropped")
        if label in left_out:
            raise InputError(f"column {label!r} is the target, so it can't be dropped")
        if len(sheet.names) == 1:
            raise InputError("there is only one column; a table needs features and a target")

        cells = sheet.read([name for name in sheet.names if name not in left_out], {label, *sheet.nominal})
        try:
            y, labelled, label_notes = read_labels(cells.pop(label))
            _, classes = encode_labels(y, len(y))
        except InputError as error:
            raise InputError(f"{error} (the target is column {label!r}; --target chooses another)") from error
        left_out |= {name: "nested values" for name in cells if pa.types.is_nested(cells[name].type)}
        columns, remarks = _read_features(sheet, {n: cells.pop(n) for n in list(cells) if n not in left_out})
        blank = _blank_rows(columns, labelled)
        if not is_builtin:
            left_out |= roles.non_features(
                {n: c[~blank] for n, c in columns.items()} if blank.any() else columns, sheet
            )
        columns = {name: column for name, column in columns.items() if name not in left_out}
        if not columns:
            reasons = ", ".join(sorted(set(left_out.values())))
            raise InputError(f"no features are left: {listed(list(left_out))} can't be used ({reasons})")
        X = as_frame(columns)

    if not labelled.all():
        X = X[labelled].reset_index(drop=True)
    notes += label_notes + _shortened([remark for name, remark in remarks.items() if name in columns])
    if not is_builtin and (leaks := roles.giveaways(columns, classes, np.flatnonzero(labelled))):
        notes.append(f"{listed(leaks)} alone gives away the target; --drop it if new rows won't have it.")
    name = "stdin" if source == "-" else Path(source).name
    left_out = {column: left_out[column] for column in sheet.names if column in left_out}
    return Table(X, y, label, name, left_out, int((~labelled & ~blank).sum()), tuple(notes), sheet.names)


def _read_features(sheet: Sheet, cells: Columns) -> tuple[dict[str, Column], dict[str, str]]:
    """The typed columns, and remarks on some. `cells` is emptied on the way, to free its memory."""
    columns, remarks = {}, {}
    for name in list(cells):
        numeric = False if name in sheet.nominal else None
        columns[name], remark = read_feature(name, cells.pop(name), sheet.decimal, numeric)
        if remark:
            remarks[name] = remark
    return columns, remarks


def _blank_rows(columns: dict[str, Column], labelled: np.ndarray) -> np.ndarray:
    """The rows with nothing in them, which spreadsheets leave behind."""
    rows = np.flatnonzero(~labelled)
    for column in columns.values():
        if len(rows):
            rows = rows[pd.isna(column[rows])]
    blank = np.zeros(len(labelled), bool)
    blank[rows] = True
    return blank


def _shortened(remarks: list[str]) -> list[str]:
    if len(remarks) <= _MOST_REMARKS:
        return remarks
    rest = len(remarks) - _MOST_REMARKS
    return [*remarks[:_MOST_REMARKS], f"Words are read as missing in {_count(rest, 'more numeric column')}."]
