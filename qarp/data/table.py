"""A labelled table from a file, with an account of how the file was understood."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from qarp.data import roles
from qarp.data.aside import as_array, read_aside
from qarp.data.columns import Cells
from qarp.data.frames import as_frame, describing_target
from qarp.data.inference import Understood, Wish, understand
from qarp.data.labels import CLASSIFICATION, TASKS, encode_labels
from qarp.data.readers import open_sheet
from qarp.data.readers.header import Known
from qarp.data.readers.sheet import Columns, Sheet
from qarp.data.rows import load_labelled, load_rows
from qarp.data.rules.column import Column
from qarp.data.rules.names import listed
from qarp.data.schema import Schema
from qarp.data.targets import Target, read_target
from qarp.support.errors import InputError, unknown
from qarp.support.words import counted

__all__ = ["Table", "load_labelled", "load_rows", "load_table"]

_Chosen = Sequence[str | int]
_MOST_REMARKS = 4
_DROPPED, _SET_ASIDE, _NESTED = "dropped", "set aside", "nested values"


@dataclass(frozen=True, eq=False)
class Table:
    """Features and labels. `left_out` says why a column is unused; `layout` names all columns, in order.

    `aside` holds the columns that were asked to be set aside, and those left out as IDs or dates.
    `wider` holds the columns of `X` with those that were left out for their values alone, if there are any.
    """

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
    target_column: Column | None = None
    wider: dict[str, Understood] | None = None

    @cached_property
    def _read(self) -> tuple[Schema, np.ndarray]:
        schema, values = Schema.read(self.X)
        return replace(schema, target=self.target_column), values

    @property
    def schema(self) -> Schema:
        return self._read[0]

    @property
    def values(self) -> np.ndarray:
        return self._read[1]

    def as_amplitudes(self) -> "Table":
        """The table for a circuit that takes column j as amplitude j, where a missing one would move the others."""
        if self.wider is None:
            return self
        left_out = {name: reason for name, reason in self.left_out.items() if name not in self.wider}
        aside = {name: column for name, column in self.aside.items() if name not in self.wider}
        return replace(
            self, X=_frame(self.wider, self.target_column), wider=None, left_out=left_out, aside=aside
        )

    def column_name(self, wanted: str | int) -> str:
        """The column that a user means by this name or position."""
        return roles.find_column(self.layout, wanted)

    @cached_property
    def classes(self) -> int | None:
        return len(pd.unique(self.y)) if self.task == CLASSIFICATION else None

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
        target = f"{self.classes} classes in" if self.classes else "regression on"
        lines = [
            f"{self.name}: {counted(rows, 'row')}, {counted(features, 'feature')}, {target} {self.target!r}",
            f"Features: {listed(list(self.X.columns), most=6)}",
        ]
        by_reason: dict[str, list[str]] = {}
        for name, reason in self.left_out.items():
            by_reason.setdefault(reason, []).append(name)
        if by_reason:
            groups = (f"{listed(names, most=6)} ({reason})" for reason, names in by_reason.items())
            lines.append(f"Left out: {'; '.join(groups)}{_way_to_keep(by_reason)}")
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
    time: str | int | None = None,
    task: str | None = None,
) -> Table:
    """Read a file, `-` for standard input, or a built-in set.

    Columns are given by name, or by position from 0. `keep` and `categorical` overrule how a column was
    understood, and those in `aside` go to `Table.aside`. So does the column `time`, which also stays a feature
    if it holds numbers and isn't dropped. `seed` draws the synthetic sets. Without a `task`,
    measurements and counts make a regression, and other targets are classes.
    """
    source = os.fspath(source)
    if task not in (None, *TASKS):
        raise unknown("task", task, TASKS)
    lists = [
        [each] if isinstance(each, str | int) else list(each) for each in (drop, keep, categorical, aside)
    ]
    # "y" is as likely a value as a name, and digits are positions.
    names = {
        str(name).casefold() for name in chain(roles.TARGET_NAMES, [target, time], *lists) if name is not None
    }
    known = Known({name for name in names if name != "y" and not name.isdecimal()})
    with open_sheet(source, known, seed) as sheet:
        plan = _Plan.of(sheet, target, time, *lists)
        return _tabulate(sheet, "stdin" if source == "-" else Path(source).name, plan, task)


@dataclass(frozen=True)
class _Plan:
    """What the user asked of each column. `why` explains a target that was guessed."""

    target: str
    why: str | None
    left_out: dict[str, str]
    aside: list[str]
    wishes: dict[str, Wish]
    time_feature: str | None

    @classmethod
    def of(
        cls,
        sheet: Sheet,
        target: str | int | None,
        time: str | int | None,
        drop: _Chosen,
        keep: _Chosen,
        categorical: _Chosen,
        aside: _Chosen,
    ) -> "_Plan":
        set_aside = [roles.find_column(sheet.names, each) for each in aside]
        left_out = dict.fromkeys(roles.find_columns(sheet.names, drop), _DROPPED)
        wishes = roles.wishes_for(sheet.names, keep, categorical)
        if both := [column for column in wishes if column in left_out]:
            raise InputError(f"column {both[0]!r} can't be both dropped and used")
        times = [] if time is None else [roles.find_column(sheet.names, time)]
        time_feature = next((name for name in times if name not in (*left_out, *set_aside)), None)
        set_aside += times
        left_out |= dict.fromkeys(set_aside, _SET_ASIDE)
        return cls(
            *roles.choose_target(sheet, target, list(left_out)), left_out, set_aside, wishes, time_feature
        )


def _tabulate(sheet: Sheet, name: str, plan: _Plan, task: str | None) -> Table:
    target, left_out = plan.target, dict(plan.left_out)
    wishes: dict[str, Wish] = dict.fromkeys(sheet.nominal, "categorical")
    wishes |= {column: wish for column, wish in plan.wishes.items() if column not in wishes}
    verbatim = {target, *plan.aside, *(column for column in wishes if wishes[column] == "categorical")}
    cells = sheet.read([column for column in sheet.names if left_out.get(column) != _DROPPED], verbatim)
    labels = cells.pop(target)
    aside = {column: read_aside(column, cells[column], sheet.decimal) for column in set(plan.aside)}
    if (time := plan.time_feature) and (time in plan.wishes or aside[time].dtype.kind in "iuf"):
        del left_out[time]
        plan = replace(plan, wishes={time: "keep", **plan.wishes})
    left_out |= {column: _NESTED for column in cells if pa.types.is_nested(cells[column].type)}
    columns = _read_features(sheet, cells, left_out, wishes)
    asked = task or (CLASSIFICATION if wishes.get(target) == "categorical" else None)
    (task, y, labelled, described, label_notes), encoded = _read_labels(sheet, target, labels, asked, columns)
    aside = {column: each[labelled] for column, each in aside.items()}
    unlabelled = _count_unlabelled(columns, labelled)
    useless = {}
    if not labelled.all():
        useless = roles.non_features(columns, sheet)  # while row numbers still count up without gaps
        columns = {
            column: each._replace(cells=_rows_of(each.cells, labelled)) for column, each in columns.items()
        }
    if not sheet.curated:
        useless |= roles.non_features(columns, sheet)
    useless = {column: reason for column, reason in useless.items() if column not in plan.wishes}
    left_out |= useless
    aside |= {
        column: as_array(columns[column]) for column in columns if left_out.get(column) in ("ID", "date")
    }
    unusable = left_out.keys() - roles.possible_amplitudes(columns, useless, sheet)
    wider = {column: each for column, each in columns.items() if column not in unusable}
    columns = {column: each for column, each in columns.items() if column not in left_out}
    if not columns:
        reasons = sorted(set(left_out.values()))
        raise InputError(
            f"no features are left: {listed(list(left_out))} can't be used ({', '.join(reasons)})"
            + _way_to_keep(reasons)
        )

    features = {column: each.cells for column, each in columns.items()}
    notes = [*sheet.notes, *_notes_on_layout(sheet, plan), *label_notes]
    notes += _shortened([each.remark for each in columns.values() if each.remark])
    notes += [] if sheet.curated else _warnings(features, encoded, plan)
    X, wide = _frame(columns, described), wider if len(wider) > len(columns) else None
    left_out = {column: left_out[column] for column in sheet.names if column in left_out}
    return Table(
        X, y, target, name, left_out, unlabelled, tuple(notes), sheet.names, aside, task, described, wide
    )


def _read_labels(
    sheet: Sheet, name: str, cells: pa.ChunkedArray, task: str | None, columns: dict[str, Understood]
) -> tuple[Target, np.ndarray]:
    """The target, and its class numbers or floats."""
    features = (each.cells for each in columns.values() if each.column.kind != "date")
    try:
        target = read_target(name, cells, sheet.decimal, task, features)
        if target.column and name in sheet.captions:
            target = target._replace(column=replace(target.column, caption=sheet.captions[name]))
        if target.task == CLASSIFICATION:
            return target, encode_labels(target.y, len(target.y))[1]
        if np.ptp(target.y) == 0:
            raise InputError(f"the target has only one value ({target.y[0]:g}), so there is nothing to learn")
        if not task and roles.numbers_the_rows(target.y):
            raise InputError(
                "the target only numbers the rows, like an ID; --task regression takes it even so"
            )
        return target, target.y
    except InputError as error:
        raise InputError(f"{error} (the target is column {name!r}; --target chooses another)") from error


def _frame(columns: dict[str, Understood], target: Column | None) -> pd.DataFrame:
    cells = {name: each.cells for name, each in columns.items()}
    return describing_target(as_frame([each.column for each in columns.values()], cells), target)


def _way_to_keep(reasons: Collection[str]) -> str:
    return "; --keep COLUMN uses one all the same" if set(reasons) - {_DROPPED, _SET_ASIDE, _NESTED} else ""


def _notes_on_layout(sheet: Sheet, plan: _Plan) -> Iterator[str]:
    if not sheet.has_header:
        yield "There is no header, so columns are named by position from 0: x0, x1, ..."
    if plan.why and not sheet.curated:
        yield f"The target is {plan.target!r} because {plan.why}; --target chooses another."


def _warnings(features: dict[str, Cells], y: np.ndarray, plan: _Plan) -> Iterator[str]:
    for column, cells in features.items():
        if len(cells) >= 10 and column not in plan.wishes and roles.numbers_the_rows(cells):
            yield f"Column {column!r} counts up by one, and is used; --drop it if it only numbers the rows."
    if leaks := roles.giveaways(features, y):
        subject = "Each of" if len(leaks) > 1 else "Column"
        yield f"{subject} {listed(leaks)} gives away the target; --drop it if new rows won't have it."


def _read_features(
    sheet: Sheet, cells: Columns, skip: Collection[str], wishes: dict[str, Wish]
) -> dict[str, Understood]:
    """`cells` is emptied on the way, to free its memory."""
    columns = {}
    for name in [name for name in cells if name not in skip]:
        wish = wishes.get(name)
        columns[name] = found = understand(name, cells.pop(name), sheet.decimal, wish, dates=wish == "keep")
        if caption := sheet.captions.get(name):
            columns[name] = found._replace(column=replace(found.column, caption=caption))
    return columns


def _count_unlabelled(columns: dict[str, Understood], labelled: np.ndarray) -> int:
    """Rows with nothing in them at all, which spreadsheets leave behind, aren't counted."""
    unlabelled = blank = np.flatnonzero(~labelled)
    for column in columns.values():
        if len(blank):
            blank = blank[pd.isna(column.cells[blank])]
    return len(unlabelled) - len(blank)


def _rows_of(column: Cells, kept: np.ndarray) -> Cells:
    part = column[kept]
    return part.remove_unused_categories() if isinstance(part, pd.Categorical) else part


def _shortened(remarks: list[str]) -> list[str]:
    if len(remarks) <= _MOST_REMARKS:
        return remarks
    rest = len(remarks) - _MOST_REMARKS
    return [*remarks[:_MOST_REMARKS], f"There are such oddities in {counted(rest, 'more column')}."]
