"""Tables from a folder, each with a knowledge base that has never seen its family."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from qarp.data.dataset import Dataset
from qarp.data.terms import Terms
from qarp.knowledge.corpus import list_tables
from qarp.knowledge.store import KnowledgeBase, open_knowledge
from qarp.validation.problem import Problem


class Case(NamedTuple):
    name: str
    training: Problem
    test: Dataset
    knowledge: KnowledgeBase


def cases(folder: str, count: int, most_rows: int, task: str = "classification") -> Iterator[Case]:
    """`count` tables, evenly spaced in the order of their names, each split 70/30."""
    entries = list_tables(folder, terms=Terms(task=task))
    for position in np.unique(np.linspace(0, len(entries) - 1, count).round().astype(int)):
        entry, rng = entries[position], np.random.default_rng(position)
        problem = entry.load().for_scoring(most_rows, rng)
        training, test = problem.splitter.holdout(0.3, rng)
        yield Case(
            entry.name,
            problem.take(training),
            problem.data.take(test),
            open_knowledge(None, task).without({entry.family}),
        )
