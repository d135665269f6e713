"""Runs what a checkpoint lacks of a comparison."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from qarp.knowledge.corpus import Entry, usable
from qarp.studies.compare import tables
from qarp.studies.compare.checkpoint import Checkpoint, Outcome
from qarp.studies.compare.folds import Folds
from qarp.studies.compare.jobs import BaselinesJob, CircuitJob, Contender, table_key
from qarp.studies.compare.scores import TableScores
from qarp.support.batches import as_finished
from qarp.support.errors import InputError
from qarp.support.progress import Advance, note, track

_Job = Callable[[], tuple[str, Outcome]]


class _Planned(NamedTuple):
    """A table's scores, with the keys of the outcomes that are still to be filled in."""

    scores: TableScores
    circuits: dict[str, str]
    baselines: str | None


@dataclass
class Study:
    """`computed` and `reused` count jobs, and `skipped` has the cause for each table that couldn't be used."""

    contenders: list[Contender]
    repeats: int
    baselines: bool
    seed: int
    checkpoint: Checkpoint
    computed: int = 0
    reused: int = 0
    skipped: dict[str, str] = field(default_factory=dict)
    _planned: list[_Planned] = field(default_factory=list)
    _names_by_rows: dict[str, str] = field(default_factory=dict)

    def run(self, entries: list[Entry], scheduler: str | None) -> list[TableScores]:
        with track("Comparing", len(entries) * self._jobs_a_table) as advance:
            for key, outcome in as_finished(self._missing(entries, advance), scheduler):
                self.checkpoint.add(key, outcome)
                self.computed += 1
                advance(1)
        if not self._planned:
            name, cause = next(iter(self.skipped.items()))
            raise InputError(f"no table can be used; {name}: {cause}")
        return list(map(self._filled, self._planned))

    @property
    def _jobs_a_table(self) -> int:
        return len(self.contenders) + self.baselines

    def _missing(self, entries: list[Entry], advance: Advance) -> Iterator[_Job]:
        for jobs in usable(
            entries, self._plan, self.skipped, lambda count: advance(count * self._jobs_a_table)
        ):
            missing = [job for job in jobs if not self.checkpoint.holds(job.key)]
            self.reused += len(jobs) - len(missing)
            advance(len(jobs) - len(missing))
            yield from missing

    def _plan(self, entry: Entry) -> list[CircuitJob | BaselinesJob]:
        whole = entry.load()
        problem = tables.as_scored(whole, self.seed)
        venues = {each.venue.name: each.venue for each in self.contenders}
        folds = Folds.of(problem, venues.values(), self.repeats, self.seed)
        key = table_key(folds)
        if (first := self._names_by_rows.setdefault(tables.rows_key(whole), entry.name)) != entry.name:
            raise InputError(f"it has the same rows as {first}, which would count twice")
        for remark in whole.notes:
            note(f"{entry.name}: {remark}")
        jobs = {each.name: CircuitJob(key, each.identity(folds), folds, each) for each in self.contenders}
        scores = TableScores(
            tables.described(entry, whole, problem) | self._how_divided(folds),
            problem.task.measure.higher_is_better,
            folds.test_ratio,
            problem.task.guess_name,
            {problem.task.guess_name: folds.guesses},
        )
        keys = {name: job.key for name, job in jobs.items()}
        self._planned.append(_Planned(scores, keys, key if self.baselines else None))
        return [*jobs.values(), *[BaselinesJob(key, folds)] * self.baselines]

    @staticmethod
    def _how_divided(folds: Folds) -> dict[str, Any]:
        return {
            "folds": len(folds.guesses),
            "repeats": len(folds.seeds),
            "test_ratio": folds.test_ratio,
        }

    def _filled(self, planned: _Planned) -> TableScores:
        outcomes, scores = self.checkpoint.outcomes, planned.scores
        classical = outcomes[planned.baselines].baselines if planned.baselines else {}
        return replace(
            scores,
            circuits={name: outcomes[key] for name, key in planned.circuits.items()},
            baselines=scores.baselines | {name: np.array(classical[name]) for name in sorted(classical)},
        )
