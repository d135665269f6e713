"""A knowledge base: the measures of known datasets, and what each candidate scored on them."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace
from functools import cache, reduce
from itertools import chain, islice
from math import isfinite
from operator import ior
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from qarp.circuits.design import Design
from qarp.data.labels import CLASSIFICATION, REGRESSION
from qarp.knowledge.fingerprints import fingerprint_in_format_1, fingerprint_of
from qarp.support import limits
from qarp.support.documents import PathLike, expect, reading_document, write_document
from qarp.support.errors import InputError

VERSION = 2
SHIPPED = {
    CLASSIFICATION: Path(__file__).with_name("shipped.json"),
    REGRESSION: Path(__file__).with_name("shipped_regression.json"),
}


class Listing(NamedTuple):
    """A candidate as it is stored. `fingerprint` identifies its gates, so that an edit can't meet stale scores."""

    design: Design
    fingerprint: str

    @classmethod
    def of(cls, design: Design) -> "Listing":
        """As the circuit is today."""
        return cls(design, fingerprint_of(design))


class Score(NamedTuple):
    """Cross-validation on 70% of the rows, accuracy on the other 30%, and the size there of one circuit.

    For regression the accuracies are R², and `brier` is the share of the variance that is left.
    """

    accuracy: float
    brier: float
    test: float
    two_qubit_gates: int
    gates: int


@dataclass
class Record:
    """One dataset. Sizes and measures are of its training 70%, and `baselines` are test accuracies.

    `tested_on` says how the other 30% differ from those rows. A regression has 1 for its `classes`.
    """

    name: str
    family: str
    digest: str
    seed: int
    rows: int
    columns: int
    classes: int
    measures: dict[str, dict[str, float]] = field(default_factory=dict)
    baselines: dict[str, float] = field(default_factory=dict)
    scores: dict[Listing, Score] = field(default_factory=dict)
    tested_on: str = "random rows"
    task: str = CLASSIFICATION


@dataclass(eq=False)
class KnowledgeBase:
    records: list[Record] = field(default_factory=list)

    @property
    def candidates(self) -> list[Listing]:
        return list(reduce(ior, (record.scores for record in self.records), {}))

    @property
    def measure_sets(self) -> list[str]:
        return list(dict.fromkeys(name for record in self.records for name in record.measures))

    @property
    def tasks(self) -> list[str]:
        return sorted({record.task for record in self.records})

    def about(self, task: str) -> "KnowledgeBase":
        """The datasets of one task. Scores and measures mean other things in another."""
        if self.records and task not in self.tasks:
            raise InputError(
                f"the knowledge base has no {task} datasets; `qarp kb build --task {task}` adds some"
            )
        return KnowledgeBase([record for record in self.records if record.task == task])

    def without(self, families: Collection[str]) -> "KnowledgeBase":
        return KnowledgeBase([record for record in self.records if record.family not in families])

    def table(self, candidates: list[Listing]) -> Score:
        """Each field of the scores as a (datasets, candidates) array, with NaN where there is none."""
        # Merging dicts of the very same keys neither hashes nor compares them, as look-ups would for each dataset.
        own = {listing: listing for listing in self.candidates}
        blank = dict.fromkeys(
            (own.get(each, each) for each in candidates), Score._make([np.nan] * len(Score._fields))
        )
        scores = (islice((blank | record.scores).values(), len(blank)) for record in self.records)
        numbers = np.fromiter(chain.from_iterable(chain.from_iterable(scores)), float)
        return Score(*numbers.reshape(len(self.records), len(blank), len(Score._fields)).transpose(2, 0, 1))

    def save(self, path: PathLike) -> None:
        candidates = self.candidates
        content = {
            "candidates": [
                asdict(design) | {"fingerprint": fingerprint} for design, fingerprint in candidates
            ],
            "datasets": [
                vars(record) | {"scores": [record.scores.get(candidate) for candidate in candidates]}
                for record in self.records
            ],
        }
        write_document(path, "knowledge base", VERSION, content, limits.KNOWLEDGE_BASE_BYTES)

    @classmethod
    def load(cls, path: PathLike) -> "KnowledgeBase":
        """The word "shipped" names all that ships with qarp."""
        if path == "shipped":
            return cls([record for each in SHIPPED.values() for record in cls.load(each).records])
        with reading_document(path, "knowledge base", VERSION, limits.KNOWLEDGE_BASE_BYTES) as content:
            candidates = [_candidate(**stored) for stored in content["candidates"]]
            return cls([_record(stored, candidates) for stored in content["datasets"]])


def _candidate(fingerprint: str | None, **stored: Any) -> Listing:
    design = Design(**stored)
    return Listing(design, fingerprint or fingerprint_in_format_1(design))


def _record(stored: dict[str, Any], candidates: list[Listing]) -> Record:
    scores = {
        candidate: Score(*score)
        for candidate, score in zip(candidates, stored["scores"], strict=True)
        if score
    }
    record = replace(Record(**stored), scores=scores)
    numbers = [
        *record.baselines.values(),
        *(v for values in record.measures.values() for v in values.values()),
    ]
    expect(all(map(isfinite, numbers)) and isfinite(sum(map(sum, scores.values()))), "scores")
    expect(min(record.rows, record.columns, record.classes) >= 1, "sizes")
    expect(isinstance(record.name, str) and isinstance(record.family, str), "names")
    expect(record.task in SHIPPED, "task")
    return record


@cache
def _shipped(task: str) -> KnowledgeBase:
    return KnowledgeBase.load(SHIPPED[task])


def open_knowledge(choice: "KnowledgeBase | PathLike | None", task: str | None = None) -> KnowledgeBase:
    """One task's datasets, of those that are given, those in a file, or for None those that ship with qarp.

    Without a `task` it is classification, unless there are only regressions.
    """
    if choice is None:
        return _shipped(task or CLASSIFICATION)
    knowledge = choice if isinstance(choice, KnowledgeBase) else KnowledgeBase.load(choice)
    return knowledge.about(task or min(knowledge.tasks, default=CLASSIFICATION))
