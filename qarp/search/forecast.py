"""What the knowledge base predicts for one table, and the short list that follows from it."""

from dataclasses import dataclass, replace

import numpy as np

from qarp import registry
from qarp.backends.base import Backend
from qarp.backends.reach import is_trainable
from qarp.circuits.design import Design
from qarp.circuits.elementary import GateCounts
from qarp.data.dataset import Dataset
from qarp.data.splits import balanced_sample
from qarp.knowledge import space
from qarp.knowledge.prediction.experience import SIZES, Experience, describe
from qarp.knowledge.prediction.level import shows_signal
from qarp.knowledge.prediction.ranking import Ranker
from qarp.knowledge.store import Candidate, KnowledgeBase, open_knowledge
from qarp.knowledge.study import digest_of, measure_sets
from qarp.search import choice
from qarp.search.request import Request
from qarp.support import limits
from qarp.support.errors import InputError
from qarp.validation.device import counts_on

_ENOUGH_OTHER_DATASETS = 10


@dataclass(frozen=True)
class Prospect:
    """A fitted design. `gap` and `typical_gap` are NaN if the knowledge base doesn't know it."""

    design: Design
    candidate: int
    gap: float
    typical_gap: float
    counts: GateCounts


def costs_of(prospects: list[Prospect]) -> np.ndarray:
    return np.array([prospect.counts.cost for prospect in prospects])


def _without(knowledge: KnowledgeBase, data: Dataset) -> KnowledgeBase:
    """If this very table is known, its family is left out: its stored scores come from the rows to be scored."""
    digest = digest_of(data)
    others = knowledge.without({record.family for record in knowledge.records if record.digest == digest})
    return others if len(others.records) >= _ENOUGH_OTHER_DATASETS else knowledge


class Forecast:
    def __init__(self, data: Dataset, request: Request) -> None:
        knowledge, self._request, self._available = open_knowledge(request.kb), request, data.fitter.available
        knowledge, data = _without(knowledge, data), data.without_copies
        if request.metric == "balanced_accuracy":
            # Balanced accuracy is plain accuracy on a balanced table, which the knowledge base knows about.
            data = data.take(balanced_sample(data.y, np.random.default_rng(request.seed)))
        sets = [name for name in knowledge.measure_sets if name in registry.measure_sets.names()]
        measured = measure_sets(data, sets, request.seed)
        facts = describe(len(data), self._available, len(data.classes), measured)
        self.measures = {name: value for name, value in facts.items() if name not in SIZES}
        self.signal = shows_signal(self.measures, data.y)
        self._designs = space.designs([candidate.design for candidate in knowledge.candidates])
        candidates = [Candidate(design, space.plugin_fingerprint(design)) for design in self._designs]
        self.experience = Experience.of(knowledge, candidates, list(measured))
        seen = self.experience.seeing(request.use_measures) if request.use_measures else self.experience
        self.ranker = Ranker(seen, request.meta_learner, request.seed)
        self.facts = np.array([facts.get(name, np.nan) for name in seen.fact_names], dtype=float)

    def _prospects(self) -> list[Prospect]:
        """Candidates that come to the same circuit on this table are merged."""
        gaps, fitted = (
            self.ranker.gaps(self.facts[None, :])[0],
            space.fit_designs(self._designs, self._available),
        )
        alike = choice.alike(
            {i: fitted[design] for i, design in enumerate(self._designs) if design in fitted}
        )
        typical = self.ranker.typical_gaps
        return [
            Prospect(design, same[0], gaps[same].mean(), typical[same].max(), design.gate_counts())
            for design, same in alike.items()
        ]

    def best_fixed(self, most_qubits: int = limits.QUBITS) -> Design:
        """The circuit that one would always use without a recommender, which is the yardstick for one."""
        known = [p for p in self._prospects() if np.isfinite(p.gap) and (p.design.qubits or 1) <= most_qubits]
        return max(known, key=lambda prospect: prospect.typical_gap).design

    def shortlist(self, backend: Backend) -> tuple[list[Prospect], list[Prospect]]:
        """The most promising known circuits, best guess first, and all unknown ones. Each fits the limits."""
        request = self._request

        def fits(prospect: Prospect) -> bool:
            qubits = prospect.design.qubits or 1
            return qubits <= backend.max_qubits and request.allows(qubits, prospect.counts)

        def checked(prospect: Prospect) -> Prospect | None:
            # Routing and the trial run are slow, so they wait until a circuit is wanted.
            routed = replace(prospect, counts=counts_on(prospect.design, backend))
            within = request.allows(1, GateCounts(routed.counts.two_qubit_gates, prospect.counts.gates))
            return routed if within and is_trainable(prospect.design.circuit()) else None

        prospects = [prospect for prospect in self._prospects() if fits(prospect)]
        unknown = [ready for p in prospects if np.isnan(p.gap) and (ready := checked(p))]
        known = [p for p in prospects if np.isfinite(p.gap)]
        verdicts: dict[Prospect, Prospect | None] = {}
        listed: list[Prospect] = []
        while known:
            gaps, typical = np.array([(p.gap, p.typical_gap) for p in known]).T
            wanted = [known[i] for i in choice.shortlist(gaps, typical, costs_of(known))]
            verdicts |= {p: checked(p) for p in wanted if p not in verdicts}
            listed = [ready for p in wanted if (ready := verdicts[p])]
            if len(listed) == len(wanted):
                break
            known = [p for p in known if verdicts.get(p, p)]
        if not listed and not (unknown and request.verify):
            raise InputError(f"no circuit fits these limits on {backend.name}; raise them")
        return listed, unknown
