"""A user's table and options as one validated problem: its rows, its task, and how its rows may be divided."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from qarp.data.dataset import Dataset
from qarp.data.frames import split_off
from qarp.data.order import as_order
from qarp.data.roles import find_columns
from qarp.data.schema import Schema
from qarp.data.table import Table
from qarp.data.targets import Target, given_new_target, given_target
from qarp.data.terms import INDEPENDENT, Terms
from qarp.models.tasks.kinds import KINDS
from qarp.models.tasks.task import Task
from qarp.support import limits
from qarp.support.errors import InputError
from qarp.support.progress import note
from qarp.support.words import counted
from qarp.validation.dependence import copy_groups, find_dependence, names_of_groups
from qarp.validation.dependence.names import Suggests, suggested_by
from qarp.validation.splitter import Split, Splitter


@dataclass(frozen=True, eq=False)
class Problem:
    """`table` is the file that it came from, if any. `notes` say what qarp did about rows that depend on others."""

    data: Dataset
    task: Task
    splitter: Splitter
    terms: Terms
    table: Table | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any = None,
        terms: Terms | None = None,
        *,
        detect: bool = True,
        like: tuple[Schema, Task] | None = None,
    ) -> "Problem":
        """`X` is a table with labels `y`, or a `Table`. Without `detect`, rows are as independent as `terms` say.

        With `like`, these are more rows for a model that has that schema and task.
        """
        terms, table = terms or Terms(), X if isinstance(X, Table) else None
        named: dict[str, Any]
        if table:
            table = table.as_amplitudes() if terms.amplitudes else table
            schema, values, y, aside = table.schema, table.values, table.y, table.aside
            named = {term: _set_aside(table, name) for term, name in terms.columns.items()}
        else:
            X, aside = split_off(X, list(terms.columns.values()))
            schema, values = (
                (like[0], like[0].values(X)) if like else Schema.read(X, terms.keep, terms.categorical)
            )
            named = {term: aside[name] for term, name in terms.columns.items()}
        if like:
            target = given_new_target(X, y, len(values), like[0].target, like[1].name)
            task, encoded = like[1].continued(target.y, terms.metric, terms.class_weight)
        else:
            if table and terms.task in (None, table.task):
                target = Target.whole(table.task, y, schema.target)
            else:
                target = given_target(table.X if table else X, y, schema, values, terms.task)
            schema = replace(schema, target=target.column)
            task, encoded = KINDS[target.task].of(target.y, len(target.y), terms.metric, terms.class_weight)
        given = replace(terms, **named)
        weights = row_weights(given.sample_weight, len(values)) * target.labelled
        data = Dataset(schema, values, target.on_every_row(encoded), weights)
        problem = cls(data, task, _declared(data, given, terms), terms, table)
        if not (weighty := task.scoring_weights(data) > 0).all():
            problem = problem.take(np.flatnonzero(weighty))
            aside = {name: column[weighty] for name, column in aside.items()}
        problem = problem._prepared()
        independent = isinstance(terms.groups, str) and terms.groups == INDEPENDENT
        if detect and not independent:
            problem = problem._with_dependence(aside)._with_copies_marked()
        return replace(problem, notes=(*problem.notes, *target.notes))

    def _prepared(self) -> "Problem":
        task, data = self.task.prepared(self.data)
        if data.usual.all():
            return replace(self, task=task, data=data)
        outliers = counted(int((~data.usual).sum()), "target is", "targets are")
        example = task.decode(data.observed[np.abs(data.observed - data.y).argmax()])
        remark = (
            f"{outliers} far from the rest, such as {example:g}, and the features don't say why. "
            "Training and the pick pass over such rows; scores count them."
        )
        return replace(self, task=task, data=data, notes=(*self.notes, remark))

    def announced(self) -> "Problem":
        for remark in self.notes:
            note(remark)
        return self

    def _with_dependence(self, aside: Mapping[str, np.ndarray]) -> "Problem":
        data, splitter, schema = self.data, self.splitter, self.data.schema
        table = data.values, schema.names, schema.categorical
        if splitter.groups is not None:
            return self._ignoring(names_of_groups(*table, splitter.groups))
        if not splitter.at_random:
            return self
        spoken_for = {
            self.table.column_name(name) if self.table else name for name in self.terms.columns.values()
        }
        aside = {name: column for name, column in aside.items() if name not in spoken_for}
        dated = [column.name for column in schema.columns if column.kind == "date"]
        found = find_dependence(*table, data.y, aside, self._insisted_on, dated)
        splitter = replace(splitter, groups=found.groups, time=found.time)
        notes = (*self.notes, found.note) if found.note else self.notes
        return replace(self, splitter=splitter, notes=notes)._ignoring(found.ignored)

    @property
    def _insisted_on(self) -> list[str]:
        """The columns that the user has declared features, by name or as amplitudes."""
        given = [
            name
            for names in (self.terms.keep, self.terms.categorical)
            for name in np.atleast_1d(names).tolist()
        ]
        if self.terms.amplitudes:
            numeric = (column.name for column in self.data.schema.columns if column.kind == "number")
            given += [name for name in numeric if suggested_by(name) is Suggests.NOTHING]
        return find_columns(self.table.layout, given) if self.table else list(map(str, given))

    def _ignoring(self, names: Iterable[str]) -> "Problem":
        ignored = [name for name in names if name not in self._insisted_on]
        if not 0 < len(ignored) < self.data.schema.used.sum():
            return self
        return replace(self, data=replace(self.data, schema=self.data.schema.ignoring(ignored)))

    def _with_copies_marked(self) -> "Problem":
        """For scoring, where a row's copy among the training rows would give its label away."""
        used = self.data.schema.used
        copies = copy_groups(self.data.values if used.all() else self.data.values[:, used], self.data.y)
        if copies is None:
            return self
        # In time, the earliest is the original. Otherwise any is, and the first ones may all be in one given fold.
        time = self.splitter.time
        order = (
            np.random.default_rng(0).permutation(len(copies))
            if time is None
            else np.argsort(time, kind="stable")
        )
        scored = np.empty(len(copies), bool)
        scored[order] = ~pd.Series(copies[order]).duplicated().to_numpy()
        left_out = counted(int((~scored).sum()), "exact copy", "exact copies")
        remark = f"Scores leave out {left_out} of other rows; --groups none counts them."
        return replace(self, splitter=replace(self.splitter, scored=scored), notes=(*self.notes, remark))

    def take(self, rows: np.ndarray) -> "Problem":
        return replace(self, data=self.data.take(rows), splitter=self.splitter.take(rows))

    def without_copies(self) -> "Problem":
        return self if self.splitter.scored.all() else self.take(np.flatnonzero(self.splitter.scored))

    def for_scoring(self, most_rows: int, rng: np.random.Generator) -> "Problem":
        """Without copies, and on a sample where there are more than `most_rows`."""
        problem = self.without_copies()
        if len(problem.data) <= most_rows:
            return problem
        rows = problem.data.sample_rows(most_rows, rng)
        return replace(problem, data=problem.data.standing_in(rows), splitter=problem.splitter.take(rows))


def _set_aside(table: Table, name: str) -> np.ndarray:
    if (column := table.column_name(name)) not in table.aside:
        raise InputError(
            f"column {column!r} was read as a feature or the target; pass it to load_table in `aside`"
        )
    return table.aside[column]


def _column(values: Any, rows: int, what: str) -> np.ndarray:
    column = np.asarray(values)
    if column.shape != (rows,):
        raise InputError(f"{what} should hold {rows:,} values, one a row; its shape is {column.shape}")
    return column


def row_weights(given: Any, rows: int) -> np.ndarray:
    """With a mean of 1 among the rows that count, so that their unit doesn't matter."""
    if given is None:
        return np.ones(rows)
    weights = pd.to_numeric(_column(given, rows, "sample_weight"), errors="coerce").astype(float)
    if (unusable := ~(np.isfinite(weights) & (weights >= 0))).any():
        raise InputError(
            f"weights must be numbers of at least 0, but that of row {unusable.argmax() + 1:,} isn't"
        )
    if not weights.any():
        raise InputError("every row's weight is zero")
    weights /= weights.max()
    return weights / weights[weights > 0].mean()


def _declared(data: Dataset, given: Terms, asked: Terms) -> Splitter:
    """The splitter that the user asked for. `given` is `asked`, with values in place of column names."""
    splitter = Splitter(data.strata, np.ones(len(data), bool))
    if given.groups is not None and not isinstance(given.groups, str):
        splitter = replace(splitter, groups=_group_numbers(_column(given.groups, len(data), "groups")))
    if given.time is not None:
        order = (
            np.arange(len(data)) if isinstance(given.time, str) else _column(given.time, len(data), "time")
        )
        splitter = replace(splitter, time=as_order(order, asked.columns.get("time", "time")))
    if given.cv is None or isinstance(given.cv, Integral):
        count = given.cv if given.cv is None else limits.whole_number("cv", given.cv, limits.SPLITS, least=2)
        return replace(splitter, count=count)
    if splitter.time is not None:
        raise InputError("give either time or the splits in cv, not both")
    return replace(splitter, given=_given_splits(given.cv, data, splitter.groups))


def _group_numbers(column: np.ndarray) -> np.ndarray:
    """A row whose group is unknown is a group of its own."""
    numbers = pd.factorize(column)[0]
    unknown = numbers < 0
    numbers[unknown] = numbers.max() + 1 + np.arange(unknown.sum())
    if not numbers.any():
        raise InputError("every row is in the same group, so none is left to test on")
    return numbers


def _given_splits(cv: Any, data: Dataset, groups: np.ndarray | None) -> list[Split]:
    """`cv` is a splitter of scikit-learn's, or pairs of training and test rows."""
    try:
        pairs = cv.split(data.values, data.y, groups) if hasattr(cv, "get_n_splits") else cv
        splits = [Split(*(np.arange(len(data))[np.asarray(side)] for side in pair)) for pair in pairs]
    except (TypeError, ValueError, IndexError) as error:
        raise InputError(
            f"cv must be a number of folds, a splitter, or pairs of training and test rows: {error}"
        ) from error
    limits.check("splits", len(splits), limits.SPLITS)
    if any(np.intersect1d(*split).size for split in splits):
        raise InputError("a split in cv tests rows that it also trains on")
    return splits
