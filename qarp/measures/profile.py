"""A table's complexity profile: its measures by name."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from qarp import registry
from qarp.data.dataset import Dataset
from qarp.data.encoding import MANY_LEVELS, Encoder
from qarp.data.labels import CLASSIFICATION, REGRESSION
from qarp.data.splitter import random_folds
from qarp.hookspecs import MeasureSet
from qarp.measures import sets
from qarp.measures.sample import canonical_sample
from qarp.measures.size import balance
from qarp.support.errors import InputError, QarpError
from qarp.support.progress import note
from qarp.support.seeds import RandomState, as_seed
from qarp.support.showing import Showable

# The distances cost rows x rows x columns, which would otherwise outweigh the search that they only steer.
_QUICK_CELLS, _LEAST_QUICK_ROWS = 1_500_000, 1000
MOST_ROWS = 5_000


class Profile(dict[str, float], Showable):
    """Measures by name, taken on `rows_used` of the table's `rows`. `origins` has each one's set and own name."""

    def __init__(
        self,
        measures: Mapping[str, float],
        rows: int,
        rows_used: int,
        origins: Mapping[str, tuple[str, str]],
        task: str,
    ) -> None:
        super().__init__(measures)
        self.rows = rows
        self.rows_used = rows_used
        self.origins = origins
        self.task = task


def measure(
    X: Any,
    y: Any,
    measures: str | Sequence[str] = "default",
    random_state: RandomState = 0,
    *,
    task: str | None = None,
) -> Profile:
    """The complexity profile of a table `X` of shape (rows, columns) with labels `y`.

    `measures` names a measure set, or several. A measure whose name an earlier set has taken is called
    `set.name`. Text columns and gaps are allowed. Above 5,000 rows a stratified sample is measured.
    The `task` follows from `y` unless it is given, and "default" names that task's standard set.

    >>> round(measure([[0], [1], [3], [5]], ["a", "a", "b", "b"])["N2"], 4)
    0.3529
    """
    data = Dataset.of(X, y, task)
    return profile(data.values, data.schema.categorical, data.y, measures, as_seed(random_state))


def profile(
    values: np.ndarray,
    categorical: np.ndarray,
    targets: np.ndarray,
    measures: str | Sequence[str] = "default",
    seed: int = 0,
    quick: bool = False,
) -> Profile:
    """`measure`, for a Dataset's `values` and `y`. `quick` takes fewer rows of a wide table."""
    task = REGRESSION if targets.dtype.kind == "f" else CLASSIFICATION
    chosen = _sets_named([measures] if isinstance(measures, str) else measures, task)
    if targets.min() == targets.max():
        raise InputError("the target has only one class or value; at least two are needed")

    most_rows = (
        min(max(_QUICK_CELLS // values.shape[1], _LEAST_QUICK_ROWS), MOST_ROWS) if quick else MOST_ROWS
    )
    rows, y = canonical_sample(values, targets, most_rows, seed)
    if len(rows) < len(values) and not quick:
        note(f"Measuring a stratified sample of {len(rows):,} of the {len(values):,} rows.")
    X = _features(values[rows], categorical, y)
    found: dict[str, float] = {}
    origins = {}
    for measure_set in chosen:
        # Each set but the last gets copies, in case it writes to them.
        table = (X, y) if measure_set is chosen[-1] else (X.copy(), y.copy())
        computed = _run(measure_set, *table, seed)
        if len(rows) < len(values):
            computed |= _for_whole_table(measure_set.name, computed, len(rows), targets)
        for name, value in computed.items():
            key = f"{measure_set.name}.{name}" if name in found else name
            found[key], origins[key] = value, (measure_set.name, name)
    return Profile(found, len(values), len(rows), origins, task)


def _sets_named(names: Sequence[str], task: str) -> list[MeasureSet]:
    meant = dict.fromkeys(sets.standard_set(task) if name == sets.DEFAULT else name for name in names)
    chosen = [registry.measure_sets[name] for name in meant]
    if not chosen:
        raise InputError("name at least one measure set")
    if unfit := [each.name for each in chosen if task not in each.tasks]:
        raise InputError(f"the measure set {unfit[0]!r} isn't for {task}; --task chooses another task")
    return chosen


def _features(values: np.ndarray, categorical: np.ndarray, y: np.ndarray) -> np.ndarray:
    if not categorical.any() and not np.isnan(values).any():
        return np.ascontiguousarray(values)
    folds = random_folds(len(y))
    # The median of values near the largest float can overflow.
    with np.errstate(over="ignore", invalid="ignore"):
        features = Encoder.fit(values, categorical, y, folds, few_levels=MANY_LEVELS).cross_fitted(
            values, folds
        )
    return np.ascontiguousarray(np.nan_to_num(features, copy=False))


def _run(measure_set: MeasureSet, X: np.ndarray, y: np.ndarray, seed: int) -> dict[str, float]:
    culprit = f"the measure set {measure_set.name!r} ({registry.measure_sets.origin(measure_set.name)})"
    try:
        computed = measure_set.compute(X, y, seed)
        if not isinstance(computed, Mapping) or not computed:
            raise TypeError("it must return numbers by name")
        numbers = {str(name): float(value) for name, value in computed.items()}
    except Exception as error:
        if isinstance(error, QarpError) and measure_set.name in (sets.DEFAULT, sets.PROBLEXITY):
            raise
        raise InputError(f"{culprit} failed: {type(error).__name__}: {error}") from error
    if broken := [name for name, value in numbers.items() if not math.isfinite(value)]:
        raise InputError(f"{culprit} gave no finite value for {', '.join(broken)}")
    return numbers


def _for_whole_table(name: str, sampled: dict[str, float], rows_used: int, y: np.ndarray) -> dict[str, float]:
    """The built-in measures that a sample would misstate."""
    if name == sets.REGRESSION:
        return {"T2": sampled["T2"] * len(y) / rows_used}
    if name not in (sets.DEFAULT, sets.PROBLEXITY):
        return {}
    per_row, counts = {key: sampled[key] * rows_used / len(y) for key in ("T2", "T3")}, np.bincount(y)
    return per_row | balance(np.sort(counts[counts > 0])) if name == sets.DEFAULT else per_row
