"""Labelled rows to test a model on, read as its training rows were."""

import os
from collections.abc import Sequence
from typing import Any

from qarp.data.dataset import Dataset
from qarp.data.frames import split_off
from qarp.data.schema import Schema
from qarp.data.table import load_labelled
from qarp.data.targets import given_new_target
from qarp.models.tasks.task import Task
from qarp.support.documents import PathLike
from qarp.support.errors import InputError
from qarp.support.progress import note
from qarp.validation.problem import Problem, row_weights


def labelled_file(
    source: PathLike,
    schema: Schema,
    task: Task,
    *,
    target: str | None,
    layout: Sequence[str] | None,
    weights: str | None = None,
    seed: int = 0,
) -> Dataset:
    """The rows of a file that have a label, for a model of this `schema`. `weights` names a column."""
    rows, labels, extra = load_labelled(
        source,
        schema,
        target=target,
        layout=layout,
        extra=[weights] if weights else [],
        task=task.name,
        seed=seed,
    )
    return labelled_rows(rows, labels, schema, task, extra[weights] if weights else None)


def labelled_rows(
    X: Any, y: Any, schema: Schema, task: Task, weights: Any = None, model: str = "the model"
) -> Dataset:
    """`weights` is an array, or names a column of `X`."""
    if isinstance(weights, str):
        X, columns = split_off(X, [weights])
        weights = columns[weights]
    values = schema.values(X, model)
    target = given_new_target(X, y, len(values), schema.target, task.name)
    for remark in target.notes:
        note(remark)
    weights = row_weights(weights, len(values))[target.labelled]
    return Dataset(schema, values[target.labelled], task.encode(target.y), weights)


def held_back(test: Any, problem: Problem, seed: int) -> Dataset | None:
    """The value of `test=`: a file, or a pair (X, y). Where a column weighs the problem's rows, it weighs these."""
    schema, table, weights = problem.data.schema, problem.table, problem.terms.columns.get("sample_weight")
    if test is None:
        return None
    if isinstance(test, str | os.PathLike):
        target, layout = (table.target, table.layout) if table else (None, None)
        weights = table.column_name(weights) if table and weights else weights
        return labelled_file(
            test, schema, problem.task, target=target, layout=layout, weights=weights, seed=seed
        )
    if not isinstance(test, tuple | list) or len(test) != 2:
        raise InputError("test must be a file, or a pair (X, y)")
    return labelled_rows(test[0], test[1], schema, problem.task, weights)
