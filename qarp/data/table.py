"""A labelled table from a file, with an account of how the file was understood."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from qarp.data import roles
from qarp.data.columns import Column, as_frame, read_feature, read_labels
from qarp.data.labels import encode_labels
from qarp.data.readers import open_sheet
from qarp.data.readers.header import Known
from qarp.data.readers.sheet import Columns, Sheet
from qarp.data.roles import listed
from qarp.data.rows import load_labelled, load_rows
from qarp.data.schema import Schema
from qarp.support.errors import InputError
from qarp.support.words import counted

__all__ = ["Table", "load_labelled", "load_rows", "load_table"]

_MOST_REMARKS = 4


@dataclass(frozen=True, eq=False)
class Table:
    """Features and labels. `left_out` says why a column is unused; `layout` names all columns, in order."""

    X: pd.DataFrame
    y: np.ndarray
    target: str
    name: str
    left_out: dict[str, str]
    unlabelled: int
    notes: tuple[str, ...]
    layout: tuple[str, ...]
    aside: dict[str, np.ndarray]
    task: str

    @cached_property
    def _read(self) -> tuple[Schema, np.ndarray]:
        return Schema.read(self.X)

    @property
    def schema(self) -> Schema:
        return self._read[0]

    @property
    def values(self) -> np.ndarray:
        return self._read[1]

    def column_name(self, wanted: str | int) -> str:
        """The column that a user means by this name or position."""
        return roles.find_column(self.layout, wanted)

    @cached_property
    def classes(self) -> int:
        return len(pd.unique(self.y))

    def summary(self) -> dict[str, Any]:
        """The `dataset` object of `--json`."""
        return {
            "name": self.name,
            "rows": len(self.X),
            "features": self.X.shape[1],
            "task": self.task,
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
            f"{self.name}: {counted(rows, 'row')}, {counted(features, 'feature')}, "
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
            lines.append(f"Left out {counted(self.unlabelled, 'row')} without a label.")
        return [*lines, *self.notes]


def load_table(
    source: str | os.PathLike[str],
    target: str | int | None = None,
    drop: Sequence[str | int] = (),
    seed: int = 0,
    *,
    keep: Sequence[str | int] = (),
    categorical: Sequence[str | int] = (),
    aside: Sequence[str | int] = (),
    task: str | None = None,
) -> Table:
    """Read a file, `-` for standard input, or a built-in set.

    `target` and the items of `drop` are column names or positions from 0. `seed` draws the synthetic sets.
    """
    source = os.fspath(source)
    drop = [drop] if isinstance(drop, str) else drop
    # "y" is as likely a value as a name, and digits are positions.
    names = {str(name).casefold() for name in (*roles.TARGET_NAMES, *drop, target) if name is not None}
    known = Known({name for name in names if name != "y" and not name.isdecimal()})
    with open_sheet(source, known, seed) as sheet:
        return _tabulate(sheet, "stdin" if source == "-" else Path(source).name, target, drop, aside)


def _tabulate(
    sheet: Sheet, name: str, target: str | int | None, drop: Sequence[str | int], aside: Sequence[str | int]
) -> Table:
    dropped = roles.find_columns(sheet.names, drop)
    set_aside = [roles.find_column(sheet.names, each) for each in aside]
    target, why = roles.choose_target(sheet, target, [*dropped, *set_aside])
    left_out = {column: "dropped" for column in dropped if column not in set_aside}
    cells = sheet.read([column for column in sheet.names if column not in left_out], {target, *sheet.nominal})
    try:
        y, labelled, label_notes = read_labels(cells.pop(target))
        _, classes = encode_labels(y, len(y))
    except InputError as error:
        raise InputError(f"{error} (the target is column {target!r}; --target chooses another)") from error

    left_out |= {column: "nested values" for column in cells if pa.types.is_nested(cells[column].type)}
    columns, remarks = _read_features(sheet, cells, left_out)
    unlabelled = _count_unlabelled(columns, labelled)
    if not labelled.all():
        left_out |= roles.non_features(columns, sheet)  # while row numbers still count up without gaps
        for column, values in columns.items():
            columns[column] = _rows_of(values, labelled)
    if not sheet.curated:
        left_out |= roles.non_features(columns, sheet)
    left_out |= dict.fromkeys(set_aside, "set aside")
    beside = {
        c: np.asarray(columns[c]) for c, why_not in left_out.items() if why_not in ("set aside", "ID", "date")
    }
    columns = {column: values for column, values in columns.items() if column not in left_out}
    if not columns:
        reasons = ", ".join(sorted(set(left_out.values())))
        raise InputError(f"no features are left: {listed(list(left_out))} can't be used ({reasons})")

    notes = list(sheet.notes)
    if not sheet.has_header:
        notes.append("There is no header, so columns are named by position from 0: x0, x1, ...")
    if why and not sheet.curated:
        notes.append(f"The target is {target!r} because {why}; --target chooses another.")
    notes += label_notes + _shortened([remark for column, remark in remarks.items() if column in columns])
    if not sheet.curated and (leaks := roles.giveaways(columns, classes)):
        subject = "Each of" if len(leaks) > 1 else "Column"
        notes.append(f"{subject} {listed(leaks)} gives away the target; --drop it if new rows won't have it.")
    left_out = {column: left_out[column] for column in sheet.names if column in left_out}
    return Table(
        as_frame(columns),
        y,
        target,
        name,
        left_out,
        unlabelled,
        tuple(notes),
        sheet.names,
        beside,
        "classification",
    )


def _read_features(
    sheet: Sheet, cells: Columns, skip: Collection[str]
) -> tuple[dict[str, Column], dict[str, str]]:
    """The typed columns, and remarks on some. `cells` is emptied on the way, to free its memory."""
    columns, remarks = {}, {}
    for name in [name for name in cells if name not in skip]:
        numeric = False if name in sheet.nominal else None
        columns[name], remark = read_feature(name, cells.pop(name), sheet.decimal, numeric)
        if remark:
            remarks[name] = remark
    return columns, remarks


def _count_unlabelled(columns: dict[str, Column], labelled: np.ndarray) -> int:
    """Rows with nothing in them at all, which spreadsheets leave behind, aren't counted."""
    unlabelled = blank = np.flatnonzero(~labelled)
    for column in columns.values():
        if len(blank):
            blank = blank[pd.isna(column[blank])]
    return len(unlabelled) - len(blank)


def _rows_of(column: Column, kept: np.ndarray) -> Column:
    part = column[kept]
    return part.remove_unused_categories() if isinstance(part, pd.Categorical) else part


def _shortened(remarks: list[str]) -> list[str]:
    if len(remarks) <= _MOST_REMARKS:
        return remarks
    rest = len(remarks) - _MOST_REMARKS
    return [*remarks[:_MOST_REMARKS], f"There are such oddities in {counted(rest, 'more column')}."]
