"""New rows for a fitted model, from a file."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pandas as pd

from qarp.data.aside import read_aside
from qarp.data.columns import Cells, read_cells
from qarp.data.frames import as_frame, describing_target
from qarp.data.labels import CLASSIFICATION, REGRESSION
from qarp.data.readers import open_sheet
from qarp.data.readers.header import Known
from qarp.data.readers.sheet import Sheet, name_at
from qarp.data.roles import choose_target, find_column
from qarp.data.rules.amounts import is_word
from qarp.data.rules.column import Column
from qarp.data.rules.names import listed, match_names
from qarp.data.schema import Schema
from qarp.data.targets import read_new_target
from qarp.support.errors import InputError
from qarp.support.progress import note


def load_rows(
    source: str | os.PathLike[str],
    schema: Schema,
    *,
    target: str | None,
    layout: Sequence[str] | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Every row of `source`, in order, with exactly the schema's columns and types.

    `layout` is `Table.layout` of the training file, by which a file with no header is matched.
    """
    with _matched(source, schema, target, layout, seed) as (sheet, found):
        return _read_rows(sheet, schema, found)


def load_labelled(
    source: str | os.PathLike[str],
    schema: Schema,
    *,
    target: str | None,
    layout: Sequence[str] | None = None,
    extra: Sequence[str] = (),
    task: str | None = None,
    seed: int = 0,
) -> tuple[pd.DataFrame, np.ndarray, dict[str, np.ndarray]]:
    """The rows that have a label, as `load_rows` gives them, their labels, and the `extra` columns.

    The labels are read as the schema's target was, which also gives the default `task`.
    """
    task = task or (REGRESSION if schema.target and schema.target.span else CLASSIFICATION)
    with _matched(source, schema, target, layout, seed) as (sheet, found):
        beside = {name: found.get(name) or find_column(sheet.names, name) for name in extra}
        taken = [*(found[name] for name in schema.names if name in found), *beside.values()]
        label = _label_column(sheet, found, target, taken)
        cells = sheet.read(list(dict.fromkeys([label, *beside.values()])), {label, *beside.values()})
        read = read_new_target(schema.target, label, cells[label], sheet.decimal, task, lenient=True)
        for remark in read.noting_unlabelled().notes:
            note(remark)
        labelled = read.labelled
        columns = {name: read_aside(name, cells[beside[name]], sheet.decimal)[labelled] for name in extra}
        return describing_target(_read_rows(sheet, schema, found)[labelled], read.column), read.y, columns


@contextmanager
def _matched(
    source: str | os.PathLike[str],
    schema: Schema,
    target: str | None,
    layout: Sequence[str] | None,
    seed: int,
) -> Iterator[tuple[Sheet, dict[str, str]]]:
    """The open file, and its name for each of the training file's columns that it has."""
    layout = list(layout or [*schema.names, target or "target"])
    described = [*schema.columns, *([schema.target] if schema.target else [])]
    known = Known(
        names={name.casefold() for name in layout},
        values={
            word for column in schema.columns for word in (*column.levels, *column.strays) if is_word(word)
        },
        captions={column.caption for column in described},
        width=len(schema.needed),
        decimal_commas=any(column.decimal == "," for column in described),
    )
    with open_sheet(os.fspath(source), known, seed) as sheet:
        for remark in sheet.notes:
            note(remark)
        yield sheet, _by_name(sheet, schema, target, layout) or _by_position(sheet, schema, target, layout)


def _by_name(sheet: Sheet, schema: Schema, target: str | None, layout: list[str]) -> dict[str, str] | None:
    """None where names can't be compared, since this file or the training file has none."""
    if not sheet.has_header:
        return None
    found = match_names(list(dict.fromkeys([*schema.names, *layout])), sheet.names)
    missing = [column.name for column in schema.needed.values() if column.name not in found]
    if not missing:
        return found
    trained_without_names = all(name in (name_at(i), target) for i, name in enumerate(layout))
    if schema.named and (len(missing) < len(schema.needed) or not trained_without_names):
        raise InputError(f"missing columns: {listed(missing)}")
    if not sheet.curated:
        note(f"The model has no column names, so it takes {listed(sheet.names, most=3)} by position.")
    return None


def _by_position(sheet: Sheet, schema: Schema, target: str | None, layout: list[str]) -> dict[str, str]:
    unlabelled = [name for name in layout if name != target]
    needed = [column.name for column in schema.needed.values()]
    for width in range(len(sheet.names), len(sheet.names) - sheet.padding - 1, -1):
        for order in (layout, unlabelled, schema.names, needed):
            if len(order) == width:
                return dict(zip(order, sheet.names, strict=False))
    raise InputError(
        f"columns are matched by position here, so {len(unlabelled):,} are needed, or {len(layout):,} with "
        f"the target, but there are {len(sheet.names):,}; the model uses {listed(needed)}"
    )


def _label_column(sheet: Sheet, found: dict[str, str], target: str | None, taken: list[str]) -> str:
    if target in found:
        return found[target]
    if set(sheet.names) <= set(taken):
        raise InputError(
            f"there is no column of labels{f' ({target!r})' if target else ''} beside the features"
        )
    label, why = choose_target(sheet, target, taken)
    if why:
        note(f"The labels are in {label!r} because {why}; --target chooses another column.")
    return label


def _read_rows(sheet: Sheet, schema: Schema, found: dict[str, str]) -> pd.DataFrame:
    needed = list(schema.needed.values())
    verbatim = {found[column.name] for column in needed if _needs_spelling(column, sheet)}
    given = sheet.read([found[column.name] for column in needed], verbatim)
    cells: dict[str, Cells] = {
        column.name: read_cells(column, given.pop(found[column.name]), sheet.decimal, lenient=True)
        for column in needed
    }
    nothing = np.full(len(cells[needed[0].name]), np.nan)
    return as_frame(schema.columns, dict.fromkeys(schema.ignored, nothing) | cells)


def _needs_spelling(column: Column, sheet: Sheet) -> bool:
    """Whether the reader, left to itself, might make other numbers of the cells than training did."""
    return column.kind != "number" or (column.decimal == "," and sheet.decimal != ",")
