"""Replays the recommender on a knowledge base's stored scores. They are of whole circuits, so nothing shrinks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from qarp import registry
from qarp.circuits.design import Design
from qarp.circuits.elementary import GateCounts
from qarp.knowledge.generated import is_generated
from qarp.knowledge.prediction.experience import SIZES, Experience
from qarp.knowledge.prediction.ranking import DEFAULT_LEARNER, Ranker
from qarp.knowledge.store import KnowledgeBase
from qarp.search import choice
from qarp.search.prospects import Prospect, costs_of, known_prospects, most_promising
from qarp.studies.evaluation.scoreboard import Scoreboard
from qarp.support.errors import InputError
from qarp.support.progress import track
from qarp.support.threads import one_blas_thread


@one_blas_thread()
def evaluate(
    knowledge: KnowledgeBase, learners: Sequence[str] = (), seed: int = 0, use_measures: Sequence[str] = ()
) -> Scoreboard:
    """The first of `learners` drives the race; the others are compared without one."""
    everything = Experience.of(knowledge, knowledge.candidates, knowledge.measure_sets)
    families = [family for family in dict.fromkeys(everything.families) if not is_generated(family)]
    if len(set(everything.families)) < 2 or not families:
        raise InputError("leaving a family out needs a knowledge base of at least two families")
    results, scored = defaultdict(list), []
    with track("Leaving each family out", len(families)) as advance:
        for family in families:
            own = everything.families == family
            judge = _Judge(
                everything.among(~own).seeing(use_measures or everything.fact_names),
                everything.among(~own).seeing(SIZES),
                list(learners) or [DEFAULT_LEARNER],
                seed,
            )
            for row in np.flatnonzero(own).tolist():
                scored.append(row)
                for method, result in judge(everything, row):
                    results[method].append(result)
            advance(1)
    columns = {method: np.array(rows) for method, rows in results.items()}
    return Scoreboard.of(everything.families[scored], columns | _in_hindsight(everything, scored))


def _in_hindsight(everything: Experience, rows: list[int]) -> dict[str, np.ndarray]:
    """A stricter yardstick than any real choice: the one circuit that did best on these very test rows."""
    _, _, test, two_qubit_gates, gates = (np.asarray(part)[rows] for part in everything.scores)
    means = test.mean(axis=0)  # NaN for a circuit that some dataset lacks
    if np.isnan(means).all():
        return {}
    best = np.nanargmax(means)
    outputs = _outputs(everything.facts[rows, SIZES.index("classes")])
    result = np.column_stack([test[:, best], two_qubit_gates[:, best] * outputs, gates[:, best] * outputs])
    return {"best fixed circuit in hindsight": result}


class _Judge:
    """Every way of choosing, having learned from the other families only."""

    def __init__(self, others: Experience, sizes: Experience, learners: list[str], seed: int) -> None:
        self._main = Ranker(others, learners[0], seed)
        self._rivals = {f"no_verify ({name})": Ranker(others, name, seed) for name in learners[1:]}
        self._rivals["no_verify (sizes only)"] = Ranker(sizes, learners[0], seed)

    def __call__(self, everything: Experience, row: int) -> Iterator[tuple[str, tuple[float, ...]]]:
        accuracy, _, test, two_qubit_gates, gates = (np.asarray(part)[row] for part in everything.scores)
        rows, columns, classes = everything.facts[row, : len(SIZES)].astype(int).tolist()
        fitted = {
            i: (
                _fitted(everything.candidates[i].design, columns),
                GateCounts(int(two_qubit_gates[i]), int(gates[i])),
            )
            for i in np.flatnonzero(np.isfinite(test)).tolist()
        }

        def known(ranker: Ranker) -> list[Prospect]:
            facts = everything.seeing(ranker.experience.fact_names).facts[row]
            return known_prospects(ranker, facts, fitted, int(_outputs(np.array(classes))))

        def predicted(prospects: list[Prospect]) -> Prospect:
            return most_promising(prospects, choice.PREDICTED_TOLERANCE)[0]

        def raced(entrants: list[Prospect]) -> Prospect:
            scores = np.array([accuracy[prospect.listing] for prospect in entrants])
            costs = costs_of(entrants)
            return entrants[choice.smallest_within(scores, costs, choice.tolerance_for(scores, costs, rows))]

        if not (prospects := known(self._main)):
            raise InputError(f"{everything.datasets[row]} shares no candidate with the other families")
        picks = {
            "recommend": raced(most_promising(prospects, choice.PREDICTED_TOLERANCE)),
            "full sweep": raced(prospects),
            "no_verify": predicted(prospects),
            **{name: predicted(known(rival)) for name, rival in self._rivals.items()},
            "best fixed circuit": max(prospects, key=lambda prospect: prospect.typical_gap),
        }
        for method, pick in picks.items():
            yield method, (test[pick.listing], *pick.per_row)
        for name, value in zip(everything.baseline_names, everything.baselines[row], strict=True):
            yield name, (value,)


def _outputs(classes: np.ndarray) -> np.ndarray:
    return np.where(classes == 2, 1, classes)


def _fitted(design: Design, columns: int) -> Design:
    """A plugin's circuit may not be installed here, and is then taken as unlike any other."""
    installed = design.embedding in registry.embeddings.names() and design.ansatz in registry.ansatze.names()
    return design.fitted_to(columns) if installed else design
