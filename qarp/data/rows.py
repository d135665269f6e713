"""New rows for a fitted model."""

import os
from collections.abc import Sequence

import numpy as np
import pandas as pd

from qarp.data import spelling
from qarp.data.columns import Column, Text, as_frame, read_feature, read_labels
from qarp.data.readers import open_sheet
from qarp.data.readers.header import Known
from qarp.data.readers.sheet import Sheet, name_at
from qarp.data.roles import choose_target, find_column, listed
from qarp.data.schema import Schema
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
    layout = list(layout or [*schema.names, target or "target"])
    values = {level for levels in schema.levels for level in levels or () if spelling.is_word(level)}
    with open_sheet(os.fspath(source), Known({name.casefold() for name in layout}, values), seed) as sheet:
        for remark in sheet.notes:
            note(remark)
        found = _match(sheet, schema, target, layout)
        text = [name for name, levels in zip(found, schema.levels, strict=True) if levels]
        cells = sheet.read(found, text)
        columns: dict[str, Column] = {}
        for name, in_file, levels in zip(schema.names, found, schema.levels, strict=True):
            if levels:
                columns[name] = _as_levels(Text.of(cells.pop(in_file)), levels)
                continue
            columns[name], stray = read_feature(name, cells.pop(in_file), sheet.decimal, numeric=True)
            if stray:
                note(stray)
        return as_frame(columns)


def load_labelled(
    source: str | os.PathLike[str],
    schema: Schema,
    *,
    target: str | None,
    layout: Sequence[str] | None = None,
    extra: Sequence[str] = (),
    seed: int = 0,
) -> tuple[pd.DataFrame, np.ndarray, dict[str, np.ndarray]]:
    """The rows that have a label, as `load_rows` gives them, their labels, and the `extra` columns."""
    rows = load_rows(source, schema, target=target, layout=layout, seed=seed)
    with open_sheet(os.fspath(source), Known(), seed) as sheet:
        target = choose_target(sheet, target, ())[0]
        names = {each: find_column(sheet.names, each) for each in extra}
        cells = sheet.read([target, *names.values()], [target])
        labels, labelled, _ = read_labels(cells[target])
        beside = {
            each: np.asarray(read_feature(name, cells[name], sheet.decimal)[0])
            for each, name in names.items()
        }
    return rows[labelled], labels, {each: column[labelled] for each, column in beside.items()}


def _as_levels(text: Text, levels: tuple[str, ...]) -> pd.Categorical:
    """Categories spelled as in training, since programs turn `true` into `TRUE`. Unseen ones stay."""
    column = text.categories(tuple(gap for gap in spelling.GAPS if gap not in levels))
    exact, alike = set(levels), {spelling.folded(level): level for level in levels}
    spelled = [v if v in exact else alike.get(spelling.folded(v), v) for v in column.categories.tolist()]
    codes, distinct = pd.factorize(pd.Index(spelled))
    return pd.Categorical.from_codes(np.append(codes, -1)[column.codes], distinct)


def _match(sheet: Sheet, schema: Schema, target: str | None, layout: list[str]) -> list[str]:
    """The sheet's name for each of the schema's columns."""
    exact = set(sheet.names)
    alike = {spelling.folded(name): name for name in sheet.names}
    found = [name if name in exact else alike.get(spelling.folded(name), "") for name in schema.names]
    if sheet.has_header and all(found) and len(set(found)) == len(found):
        return found
    trained_without_names = all(name in (name_at(i), target) for i, name in enumerate(layout))
    if sheet.has_header and schema.named and (any(found) or not trained_without_names):
        missing = [name for name, in_file in zip(schema.names, found, strict=True) if not in_file]
        raise InputError(f"missing columns: {listed(missing or schema.names)}")
    unlabelled = [name for name in layout if name != target]
    for width in range(len(sheet.names), len(sheet.names) - sheet.padding - 1, -1):
        for order in (layout, unlabelled, schema.names):
            if len(order) == width:
                by_position = dict(zip(order, sheet.names, strict=False))
                return [by_position[name] for name in schema.names]
    raise InputError(
        f"columns are matched by position here, so {len(unlabelled):,} are needed, or {len(layout):,} with "
        f"the target, but there are {len(sheet.names):,}; the model uses {listed(schema.names)}"
    )
