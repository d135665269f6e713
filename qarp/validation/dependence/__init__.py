"""Notices rows that depend on each other, which random folds would score too well."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from qarp.data.order import as_order
from qarp.support.errors import InputError
from qarp.validation.dependence import neighbours, subjects
from qarp.validation.dependence.copies import copy_groups
from qarp.validation.dependence.finding import Dependence
from qarp.validation.dependence.names import suggests_birth, suggests_time
from qarp.validation.dependence.near_copies import near_copies
from qarp.validation.dependence.rounds import by_rounds
from qarp.validation.dependence.sketch import Sketch
from qarp.validation.dependence.subjects import names_of_groups

__all__ = ["Dependence", "copy_groups", "find_dependence", "names_of_groups"]

_FEWEST_ROWS, _MOST_TIME_COLUMNS = 20, 3


def find_dependence(
    values: np.ndarray,
    names: Sequence[str],
    categorical: np.ndarray,
    y: np.ndarray,
    aside: Mapping[str, np.ndarray],
    keep: Collection[str] = (),
    dated: Collection[str] = (),
) -> Dependence:
    """The plainest kind of dependence that the table shows, apart from exact copies.

    `values` are a Schema's, in file order. `y` is class numbers, or a target as floats. `aside` holds the columns
    that are no features, and `keep` names those that the user says are ordinary features. `dated` names the
    features that are dates.
    """
    if len(y) < _FEWEST_ROWS:
        return Dependence()
    sketch = Sketch(values, categorical, y)
    if not len(sketch.columns):
        return Dependence()
    dates = _dates(aside)
    others = {
        name: column for name, column in aside.items() if name not in dates and not suggests_birth(name)
    }
    columns = subjects.candidates(sketch, names, categorical, others, keep)
    free = [(at, name) for at, name in enumerate(names) if name not in keep and not suggests_birth(name)]
    date_features = [at for at, name in free if name in dated][:_MOST_TIME_COLUMNS]
    timelike = [at for at, name in free if suggests_time(name)][:_MOST_TIME_COLUMNS]
    usable = subjects.unexplained(sketch, columns)
    return (
        subjects.named_subjects(columns)
        or neighbours.by_date(sketch, dates)
        or neighbours.by_time_feature(sketch, names, date_features, are_dates=True)
        or neighbours.by_file_order(sketch, usable)
        or neighbours.by_time_feature(sketch, names, timelike, are_dates=False)
        or near_copies(sketch, usable)
        or by_rounds(sketch, usable)
        or subjects.subjects_by_trait(columns, usable)
        or Dependence()
    )


def _dates(aside: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The columns of dates, as numbers that sort like them. Numbers count only under a name such as "date"."""
    dates: dict[str, np.ndarray] = {}
    for name, column in aside.items():
        is_number = np.asarray(column).dtype.kind in "biuf"
        if (
            len(dates) < _MOST_TIME_COLUMNS
            and not suggests_birth(name)
            and (suggests_time(name) or not is_number)
        ):
            try:
                # A row without a date is taken to be as late as the one before it.
                dates[name] = as_order(pd.Series(column).ffill().bfill(), name)
            except InputError:
                continue
    return dates
