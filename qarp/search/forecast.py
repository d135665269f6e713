"""What the knowledge base predicts for one table."""

from functools import cached_property

import numpy as np

from qarp import registry
from qarp.circuits.design import Design
from qarp.data.dataset import Dataset
from qarp.data.sampling import balanced_sample
from qarp.knowledge import space
from qarp.knowledge.fingerprints import is_built_in
from qarp.knowledge.prediction.experience import SIZES, Experience, describe
from qarp.knowledge.prediction.level import shows_signal
from qarp.knowledge.prediction.ranking import Ranker
from qarp.knowledge.store import KnowledgeBase, Listing, open_knowledge
from qarp.knowledge.study import classes_in, digest_of, measure_sets
from qarp.search.prospects import Prospect, known_prospects
from qarp.search.request import Request
from qarp.support import limits
from qarp.support.progress import note
from qarp.support.words import counted
from qarp.validation.problem import Problem

_ENOUGH_OTHER_DATASETS = 10


def _without(knowledge: KnowledgeBase, data: Dataset) -> KnowledgeBase:
    """If this very table is known, its family is left out: its stored scores come from the rows to be scored."""
    digest = digest_of(data)
    others = knowledge.without({record.family for record in knowledge.records if record.digest == digest})
    return others if len(others.records) >= _ENOUGH_OTHER_DATASETS else knowledge


def _current(stored: list[Listing], task: str) -> list[Listing]:
    """Today's candidates, then any other built-in circuits that have scores. An edited circuit's don't count."""
    embeddings, ansatze = registry.embeddings.names(), registry.ansatze.names()
    installed = (
        each for each in stored if each.design.embedding in embeddings and each.design.ansatz in ansatze
    )
    built_in = [each for each in installed if is_built_in(each.design)]
    listings = list(
        dict.fromkeys(map(Listing.of, [*space.designs(task), *(each.design for each in built_in)]))
    )
    if stale := set(built_in) - set(listings):
        changed = counted(len(stale), "built-in circuit has", "built-in circuits have")
        note(f"{changed} changed since the knowledge base scored them; `qarp kb build` scores them again.")
    return listings


class Forecast:
    """`facts` are the table's sizes and measures as `ranker` takes them, and `signal` is whether they show any."""

    def __init__(self, problem: Problem, request: Request, seed: int) -> None:
        self.available, self.outputs = problem.data.fitter.available, problem.task.outputs
        task, self._request = problem.task.name, request
        knowledge, data = _without(open_knowledge(request.kb, task), problem.as_given), problem.data
        if problem.task.balanced:
            # Counting each class equally is like having a balanced table, which the knowledge base knows about.
            data = data.take(balanced_sample(data.y, np.random.default_rng(seed)))
        measured = measure_sets(
            data, [n for n in knowledge.measure_sets if n in registry.measure_sets.names()], seed
        )
        facts = describe(len(data), self.available, classes_in(data), measured)
        self.measures = {name: value for name, value in facts.items() if name not in SIZES}
        self.signal = shows_signal(self.measures, data.y)
        self.experience = Experience.of(knowledge, _current(knowledge.candidates, task), list(measured))
        seen = self.experience.seeing(request.use_measures) if request.use_measures else self.experience
        self.ranker = Ranker(seen, request.meta_learner, seed)
        self.facts = np.array([facts.get(name, np.nan) for name in seen.fact_names], dtype=float)

    @cached_property
    def known(self) -> list[Prospect]:
        designs = {
            i: self._request.widened(self.experience.candidates[i].design, self.available)
            for i in np.flatnonzero(self.ranker.known).tolist()
        }
        fitted = space.fit_designs(list(designs.values()), self.available)
        sized = {
            i: (fitted[design], fitted[design].gate_counts())
            for i, design in designs.items()
            if design in fitted
        }
        return known_prospects(self.ranker, self.facts, sized, self.outputs)

    @property
    def unknown_plugins(self) -> list[Design]:
        """The plugins' candidates that the knowledge base has no scores for."""
        listed = zip(self.experience.candidates, self.ranker.known, strict=True)
        return [listing.design for listing, known in listed if not (known or is_built_in(listing.design))]

    def best_fixed(self, most_qubits: int = limits.QUBITS) -> Prospect:
        """The circuit that one would always use without a recommender, which is the yardstick for one."""
        narrow = (each for each in self.known if (each.candidate.design.qubits or 1) <= most_qubits)
        return max(narrow, key=lambda prospect: prospect.typical_gap)
