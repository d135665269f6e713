"""A knowledge base as arrays to learn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from qarp.knowledge.store import KnowledgeBase, Listing, Score
from qarp.measures.sets import STANDARD
from qarp.support.errors import InputError, unknown

SIZES = ("rows", "columns", "classes")


def describe(
    rows: int, columns: int, classes: int, measures: Mapping[str, Mapping[str, float]]
) -> dict[str, float]:
    """A dataset's sizes and measures under one set of names. A name that is taken becomes `set.name`."""
    facts: dict[str, float] = dict(zip(SIZES, (rows, columns, classes), strict=True))
    for measure_set, values in sorted(measures.items(), key=lambda item: (item[0] not in STANDARD, item[0])):
        facts |= {f"{measure_set}.{name}" if name in facts else name: value for name, value in values.items()}
    return facts


@dataclass(frozen=True)
class Experience:
    """A knowledge base as arrays with a row a dataset. NaN marks what it doesn't hold."""

    datasets: np.ndarray
    families: np.ndarray
    fact_names: list[str]
    facts: np.ndarray
    candidates: list[Listing]
    scores: Score
    baseline_names: list[str]
    baselines: np.ndarray
    task: str

    @classmethod
    def of(
        cls, knowledge: KnowledgeBase, candidates: list[Listing], measure_sets: Sequence[str]
    ) -> "Experience":
        records = [record for record in knowledge.records if record.scores]
        if not records:
            raise InputError("the knowledge base holds no scores")
        facts = [
            describe(r.rows, r.columns, r.classes, {name: r.measures.get(name, {}) for name in measure_sets})
            for r in records
        ]
        names, families = np.array([(record.name, record.family) for record in records]).T
        scores = KnowledgeBase(records).table(candidates)
        return cls(
            names,
            families,
            *_as_matrix(facts),
            candidates,
            scores,
            *_as_matrix([r.baselines for r in records]),
            records[0].task,
        )

    def among(self, rows: np.ndarray) -> "Experience":
        arrays = {name: getattr(self, name)[rows] for name in ("datasets", "families", "facts", "baselines")}
        return replace(self, scores=Score(*(np.asarray(part)[rows] for part in self.scores)), **arrays)

    def seeing(self, names: Sequence[str]) -> "Experience":
        """With only these facts."""
        for name in names:
            if name not in self.fact_names:
                raise unknown("measure", name, self.fact_names)
        return replace(
            self, fact_names=list(names), facts=self.facts[:, [self.fact_names.index(n) for n in names]]
        )

    @cached_property
    def accuracy(self) -> np.ndarray:
        """Over all of a dataset's rows: the 70% that were cross-validated and the 30% that were held out."""
        return 0.7 * np.asarray(self.scores.accuracy) + 0.3 * np.asarray(self.scores.test)

    @cached_property
    def levels(self) -> np.ndarray:
        """The accuracy of each dataset's better circuits."""
        scores = (row[np.isfinite(row)] for row in self.accuracy[:, self.known])
        return np.array([np.percentile(row, 80) if len(row) else np.nan for row in scores])

    @cached_property
    def known(self) -> np.ndarray:
        """Which candidates have scores on enough datasets to be predicted."""
        return np.isfinite(self.accuracy).sum(axis=0) >= min(len(self.datasets), 5)

    def percentiles(self, facts: np.ndarray) -> np.ndarray:
        """Where each fact lies among the known datasets, from 0 to 1. One that is missing lies in the middle."""
        new = facts[:, None, :]
        below, above = (self.facts < new).sum(axis=1), (self.facts > new).sum(axis=1)
        return 0.5 + (below - above) / (2 * np.isfinite(self.facts).sum(axis=0).clip(1))


def _as_matrix(rows: list[dict[str, float]]) -> tuple[list[str], np.ndarray]:
    names = list(dict.fromkeys(name for row in rows for name in row))
    return names, np.array([[row.get(name, np.nan) for name in names] for row in rows], dtype=float)
