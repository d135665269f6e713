"""A user's table and options as one validated problem: its rows, its task, and how its rows may be divided."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from qarp.data.dataset import Dataset
from qarp.data.frames import split_off
from qarp.data.order import as_order, holds_numbers
from qarp.data.roles import find_columns
from qarp.data.schema import Schema
from qarp.data.splitter import Split, Splitter
from qarp.data.table import Table
from qarp.data.targets import Target, given_new_target, given_target
from qarp.data.terms import INDEPENDENT, Terms
from qarp.models.tasks.kinds import KINDS
from qarp.models.tasks.task import Task
from qarp.support import limits
from qarp.support.errors import InputError
from qarp.support.progress import note
from qarp.support.words import counted
from qarp.validation.dependence import Possibility, copy_groups, find_dependence, names_of_groups
from qarp.validation.dependence.names import Suggests, suggested_by


@dataclass(frozen=True, eq=False)
class Problem:
    """Rows to learn from, with their task and their splitter.

    `table` is the file that they came from, if any, and `notes` say what qarp noticed about them. A `possibility`
    gets a second score. Where copies were merged into weights, `unmerged` has the rows as they were given.
    """

    data: Dataset
    task: Task
    splitter: Splitter
    terms: Terms
    table: Table | None = None
    notes: tuple[str, ...] = ()
    possibility: Possibility | None = None
    unmerged: Dataset | None = None

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any = None,
        terms: Terms | None = None,
        *,
        detect: bool = True,
        merge_copies: bool | None = None,
        like: tuple[Schema, Task] | None = None,
    ) -> "Problem":
        """`X` is a table with labels `y`, or a `Table`. Without `detect`, rows are as independent as `terms` say.

        Copies are merged where dependence is looked for, unless `merge_copies` says otherwise.
        With `like`, these are more rows for a model that has that schema and task.
        """
        terms, table = terms or Terms(), X if isinstance(X, Table) else None
        named: dict[str, Any]
        if table:
            table = table.as_amplitudes() if terms.amplitudes else table
            schema, values, y, aside = table.schema, table.values, table.y, table.aside
            named = {term: _set_aside(table, name) for term, name in terms.columns.items()}
        else:
            X, aside = _without_named_columns(X, terms, like[0] if like else None)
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
            problem = problem._with_dependence(aside)
        problem = replace(problem, data=replace(problem.data, folds=problem.splitter.inner_folds()))
        if (detect if merge_copies is None else merge_copies) and not independent:
            problem = problem._with_copies_merged()
        return replace(problem, notes=(*problem.notes, *target.notes))

    def _prepared(self) -> "Problem":
        task, data = self.task.prepared(self.data)
        if not (far := task.outliers(data.y)).any():
            return replace(self, task=task, data=data)
        outliers = counted(int(far.sum()), "target is", "targets are")
        example = task.decode(data.y[far][np.abs(data.y[far]).argmax()])
        way_out = "" if task.metric == "mae" else ", or pass --metric mae"
        remark = (
            f"{outliers} far from the rest, such as {example:g}. "
            f"Every row is trained on, so correct any mistake{way_out}."
        )
        return replace(self, task=task, data=data, notes=(*self.notes, remark))

    def announced(self) -> "Problem":
        for remark in self.notes:
            note(remark)
        return self

    def _with_dependence(self, aside: Mapping[str, np.ndarray]) -> "Problem":
        data, splitter, schema = self.data, self.splitter, self.data.schema
        if splitter.groups is not None:
            return self._ignoring(
                names_of_groups(data.values, schema.names, schema.categorical, splitter.groups)
            )
        if not splitter.at_random:
            return self
        spoken_for = {
            self.table.column_name(name) if self.table else name for name in self.terms.columns.values()
        }
        aside = {name: column for name, column in aside.items() if name not in spoken_for}
        found = find_dependence(data.values, schema, data.y, aside, self._insisted_on)
        data = replace(data, schema=schema.open_ended_in(found.open_ended))
        splitter = replace(splitter, groups=found.groups, time=found.time)
        notes = (*self.notes, found.note) if found.note else self.notes
        problem = replace(self, data=data, splitter=splitter, notes=notes, possibility=found.possibility)
        return problem._ignoring(found.ignored)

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

    def _with_copies_merged(self) -> "Problem":
        """A row and its copies become one row with all their weight, so that no split can part them."""
        data, used = self.data, self.data.schema.used
        copies = copy_groups(data.values if used.all() else data.values[:, used], data.y)
        if copies is None:
            return self
        # The earliest is the original, unless splits are given: the first rows may all be in one of those.
        time = self.splitter.time
        order = np.arange(len(data)) if time is None else np.argsort(time, kind="stable")
        if self.splitter.given is not None:
            order = np.random.default_rng(0).permutation(len(data))
        originals = np.sort(order[np.unique(copies[order], return_index=True)[1]])
        merged, weights = self.take(originals), np.bincount(copies, data.weights)[copies[originals]]
        found = counted(len(data) - len(originals), "row is an exact copy", "rows are exact copies")
        remark = (
            f"{found} of others, so copies count as their original's weight (overrule with --groups none)."
        )
        return replace(
            merged,
            data=replace(merged.data, weights=weights / weights.mean()),
            notes=(*self.notes, remark),
            unmerged=data,
        )

    @property
    def as_given(self) -> Dataset:
        """The rows with their copies, by which a table is recognised."""
        return self.unmerged or self.data

    def take(self, rows: np.ndarray) -> "Problem":
        return replace(
            self,
            data=self.data.take(rows),
            splitter=self.splitter.take(rows),
            possibility=self.possibility and self.possibility.take(rows),
            unmerged=None,
        )

    def for_scoring(self, most_rows: int, rng: np.random.Generator) -> "Problem":
        """A sample, where there are more than `most_rows`."""
        if len(self.data) <= most_rows:
            return replace(self, unmerged=None)
        rows = self.data.sample_rows(most_rows, rng)
        return replace(self.take(rows), data=self.data.standing_in(rows))

    def assuming(self, possibility: Possibility) -> "Problem":
        """With the same training, and scored as if the rows did depend on each other in that way."""
        time = self.splitter.time if possibility.time is None else possibility.time
        return replace(self, splitter=replace(self.splitter, groups=possibility.groups, time=time))


def _without_named_columns(X: Any, terms: Terms, schema: Schema | None) -> tuple[Any, dict[str, np.ndarray]]:
    """The features of a frame, and the columns that `terms` name. A time in numbers, such as a week's, is both."""
    names, time = list(terms.columns.values()), terms.columns.get("time")
    aside = split_off(X, names)[1]
    if (
        time
        and names.count(time) == 1
        and (time in schema.names if schema else holds_numbers(time, aside[time]))
    ):
        names.remove(time)
    if isinstance(X, pd.DataFrame) and isinstance(X.index, pd.DatetimeIndex | pd.PeriodIndex):
        # Saved as a file, the frame would have these dates as a column.
        dates = X.index if isinstance(X.index, pd.DatetimeIndex) else X.index.to_timestamp()
        aside.setdefault(str(X.index.name or "index"), dates.tz_localize(None).to_numpy())
    return split_off(X, names)[0], aside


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


def splitter_for(strata: np.ndarray, groups: Any, time: Any, time_name: str = "time") -> Splitter:
    """A splitter for a user's `groups` and `time`: each a value a row, None, or the word that `Terms` allows."""
    splitter, rows = Splitter(strata), len(strata)
    if groups is not None and not isinstance(groups, str):
        splitter = replace(splitter, groups=group_numbers(groups, rows))
    if time is not None:
        order = np.arange(rows) if isinstance(time, str) else _column(time, rows, "time")
        splitter = replace(splitter, time=as_order(order, time_name))
    return splitter


def _declared(data: Dataset, given: Terms, asked: Terms) -> Splitter:
    """The splitter that the user asked for. `given` is `asked`, with values in place of column names."""
    splitter = splitter_for(data.strata, given.groups, given.time, asked.columns.get("time", "time"))
    if given.cv is None or isinstance(given.cv, Integral):
        count = given.cv if given.cv is None else limits.whole_number("cv", given.cv, limits.SPLITS, least=2)
        return replace(splitter, count=count)
    if splitter.time is not None:
        raise InputError("give either time or the splits in cv, not both")
    return replace(splitter, given=_given_splits(given.cv, data, splitter.groups))


def group_numbers(groups: Any, rows: int) -> np.ndarray:
    """A number for each row's group. A row whose group is unknown is a group of its own."""
    numbers = pd.factorize(_column(groups, rows, "groups"))[0]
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
