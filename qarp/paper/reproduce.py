"""The paper's Tables 3 to 10, computed from scratch."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from qarp import registry
from qarp.paper import datasets, published
from qarp.paper.circuits import train_circuits
from qarp.paper.evaluation import Trial, baseline, evaluate
from qarp.paper.figure import draw_datasets, figure_format
from qarp.paper.learners import CLASSIFIERS, REGRESSORS
from qarp.paper.profiles import Profiles, measure_datasets
from qarp.paper.targets import Accuracies
from qarp.paper.tasks import TABLES, Task
from qarp.support import limits
from qarp.support.errors import InputError, unknown
from qarp.support.seeds import RandomState, as_seed

EVERY_TABLE = (3, 4, *TABLES)
LABEL_SOURCES = ("recomputed", "published")
REAL_DATASETS = ("iris", *datasets.UNBUNDLED)


def reproduce(
    tables: int | Sequence[int] | None = None,
    data_dir: str | os.PathLike[str] | None = None,
    *,
    labels: str = "recomputed",
    measures: str = "default",
    learners: Sequence[str] | None = None,
    each_measure: bool = False,
    figure: str | os.PathLike[str] | None = None,
    random_state: RandomState = 0,
) -> dict[str, Any]:
    """Compute the paper's `tables` (all by default), as the plain document that docs/paper.md describes.

    `data_dir` holds pima.csv, haberman.csv and banknote.csv; without it they come from OpenML. `labels` says
    whether Tables 5 to 10 learn from the `recomputed` or the `published` Tables 3 and 4. `learners` replaces
    the paper's meta-learners, `each_measure` also tries every measure alone, and `figure` is a file for
    Figure 12.
    """
    seed = as_seed(random_state)
    numbers = _table_numbers(tables)
    if labels not in LABEL_SOURCES:
        raise unknown("source of labels", labels, LABEL_SOURCES)
    measures = registry.measure_sets[measures].name
    task_tables = [number for number in numbers if number in TABLES]
    if each_measure and not task_tables:
        raise InputError("trying each measure alone needs one of Tables 5 to 10")
    contenders = _contenders(task_tables, learners)
    if figure is not None:
        figure_format(figure)

    loaded, missing = datasets.load(data_dir)
    document: dict[str, Any] = {"datasets": list(loaded), "missing": missing, "seed": seed}
    if figure is not None:
        draw_datasets(loaded, figure)
    paper = {
        3: {name: dict(published.TABLE3[name]) for name in loaded},
        4: {name: dict(published.TABLE4[name]) for name in loaded},
        **{n: {name: dict(row) for name, row in table.items()} for n, table in published.SCORES.items()},
    }
    document["published"] = {f"table{number}": paper[number] for number in numbers}

    circuits: dict[int, Any] = paper
    if {3, 4} & set(numbers) or (task_tables and labels == "recomputed"):
        trained = dict(zip((3, 4), train_circuits(loaded, seed), strict=True))
        document |= {f"table{number}": trained[number] for number in numbers if number in trained}
        if 3 in numbers:
            document["agreement"] = _agreement(document["table3"])
        circuits = trained if labels == "recomputed" else paper
    if task_tables:
        tasks = {name: Task.build(name, circuits[3], circuits[4]) for name in contenders}
        profiles = measure_datasets(loaded, measures, seed)
        document |= {"labels": labels, "measure_set": measures, "measures": profiles}
        document |= _run_tasks(task_tables, tasks, contenders, profiles, each_measure, seed)
    return document


def _table_numbers(tables: int | Sequence[int] | None) -> list[int]:
    if tables is None:
        return list(EVERY_TABLE)
    wanted = tables if isinstance(tables, Iterable) else [tables]
    return sorted({limits.whole_number("a table's number", number, 10, least=3) for number in wanted})


def _contenders(task_tables: list[int], learners: Sequence[str] | None) -> dict[str, list[str]]:
    """The learners for each task: regressors for depths, and classifiers for ansätze."""
    names = list(dict.fromkeys(learners)) if learners else [*CLASSIFIERS, *REGRESSORS]
    contenders = {}
    for number in task_tables:
        task = TABLES[number][0]
        kind = "regressor" if task == "2" else "classifier"
        contenders[task] = [name for name in names if registry.meta_learners[name].task == kind]
        if not contenders[task]:
            raise InputError(f"Table {number} needs a {kind}, and there is none among: {', '.join(names)}")
    return contenders


def _agreement(accuracies: Accuracies) -> dict[str, float]:
    """How far the cells of the real datasets lie from the published ones."""
    gaps = [
        abs(accuracy - published.TABLE3[name][ansatz])
        for name in REAL_DATASETS
        for ansatz, accuracy in accuracies.get(name, {}).items()
    ]
    return {"cells": len(gaps), "mean_difference": sum(gaps) / len(gaps), "largest_difference": max(gaps)}


def _run_tasks(
    numbers: list[int],
    tasks: Mapping[str, Task],
    contenders: Mapping[str, list[str]],
    profiles: Profiles,
    each_measure: bool,
    seed: int,
) -> dict[str, Any]:
    available = list(next(iter(profiles.values())))
    by_table = {}
    for number in numbers:
        task, measure = TABLES[number]
        if measure is not None and measure not in available:
            raise InputError(f"Table {number} needs the measure {measure}, which this measure set lacks")
        by_table[f"table{number}"] = [Trial(task, measure, learner) for learner in contenders[task]]
    singles = available if each_measure else []
    grid = [
        Trial(task, measure, learner) for task in tasks for measure in singles for learner in contenders[task]
    ]
    scores = evaluate(
        [trial for trials in by_table.values() for trial in trials] + grid, tasks, profiles, seed
    )

    document: dict[str, Any] = {"leave_dataset_out": {}, "most_common": {}}
    for table, trials in by_table.items():
        document[table] = {trial.learner: scores[trial].random for trial in trials}
        document["leave_dataset_out"][table] = {trial.learner: scores[trial].left_out for trial in trials}
        floor = baseline(tasks[trials[0].task], seed)
        document["most_common"][table] = {**floor.random, "leave_dataset_out": floor.left_out}
    for trial in grid:
        cells = (
            document.setdefault("each_measure", {}).setdefault(trial.task, {}).setdefault(trial.measure, {})
        )
        cells[trial.learner] = {**scores[trial].random, "leave_dataset_out": scores[trial].left_out}
    return document
