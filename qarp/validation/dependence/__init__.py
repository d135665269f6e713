"""Notices rows that depend on each other, which random folds would score too well."""

from collections.abc import Collection, Mapping

import numpy as np

from qarp.data.schema import Schema
from qarp.validation.dependence import subjects, time
from qarp.validation.dependence.copies import copy_groups
from qarp.validation.dependence.finding import Dependence, Possibility
from qarp.validation.dependence.names import Period, period_named
from qarp.validation.dependence.near_copies import near_copies
from qarp.validation.dependence.neighbours import by_file_order
from qarp.validation.dependence.rounds import by_rounds
from qarp.validation.dependence.sketch import Sketch
from qarp.validation.dependence.subjects import names_of_groups

__all__ = ["Dependence", "Possibility", "copy_groups", "find_dependence", "names_of_groups"]

_FEWEST_ROWS = 20


def find_dependence(
    values: np.ndarray,
    schema: Schema,
    y: np.ndarray,
    aside: Mapping[str, np.ndarray],
    keep: Collection[str] = (),
) -> Dependence:
    """The plainest kind of dependence that the table shows, apart from exact copies.

    `values` are the schema's, in file order. `y` is class numbers, or a target as floats. `aside` holds the columns
    that are no features, and `keep` names those that the user says are no subjects.
    """
    if len(y) < _FEWEST_ROWS:
        return Dependence()
    sketch = Sketch(values, schema.categorical, y)
    if not len(sketch.columns):
        return Dependence()
    times = time.time_columns(sketch, schema, aside)
    dates = [each.name for each in times]
    others = {
        name: column
        for name, column in aside.items()
        if name not in dates and period_named(name) is not Period.BIRTH
    }
    columns = subjects.candidates(sketch, schema.names, schema.categorical, others, keep)
    by_subject = subjects.named_subjects(columns)
    if by_subject.groups is not None:
        return by_subject
    by_time = time.by_time_column(sketch, times)
    if by_time.time is None:
        by_time = time.by_lags(sketch) or time.by_wandering_target(sketch) or by_time
    if by_subject.possibility:
        # That column accounts for any runs and clumps, and grouping by those would keep it from being learned.
        open_ended = by_time.open_ended + by_subject.open_ended
        return by_time._replace(possibility=by_subject.possibility, open_ended=open_ended)
    if by_time.time is not None:
        return by_time
    usable = subjects.unexplained(sketch, columns)
    return (
        by_file_order(sketch, usable)
        or near_copies(sketch, usable)
        or by_rounds(sketch, usable)
        or subjects.subjects_by_trait(columns, usable)
        or by_time
    )
