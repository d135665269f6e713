"""Replays the recommender on a knowledge base's stored scores."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from qarp.circuits.elementary import GateCounts
from qarp.knowledge.generated import is_generated
from qarp.knowledge.prediction.experience import SIZES, Experience
from qarp.knowledge.prediction.ranking import DEFAULT_LEARNER, Ranker
from qarp.knowledge.store import KnowledgeBase
from qarp.search import choice
from qarp.studies.evaluation.scoreboard import Scoreboard
from qarp.support.errors import InputError
from qarp.support.progress import track
from qarp.support.threads import one_blas_thread


@one_blas_thread()
def evaluate(knowledge: KnowledgeBase, learners: Sequence[str] = (), seed: int = 0) -> Scoreboard:
    """The first of `learners` drives the race; the others are compared without one."""
    everything = Experience.of(knowledge, knowledge.candidates, knowledge.measure_sets)
    families = [family for family in dict.fromkeys(everything.families) if not is_generated(family)]
    if len(set(everything.families)) < 2 or not families:
        raise InputError("leaving a family out needs a knowledge base of at least two families")
    results, scored = defaultdict(list), []
    with track("Leaving each family out", len(families)) as advance:
        for family in families:
            own = everything.families == family
            judge = _Judge(everything.among(~own), list(learners) or [DEFAULT_LEARNER], seed)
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
    result = np.column_stack([part[:, best] for part in (test, two_qubit_gates, gates)])
    return {"best fixed circuit in hindsight": result}


class _Judge:
    """Every way of choosing, having learned from the other families only."""

    def __init__(self, others: Experience, learners: list[str], seed: int) -> None:
        self._main = Ranker(others, learners[0], seed)
        self._rivals = {f"no_verify ({name})": Ranker(others, name, seed) for name in learners[1:]}
        self._rivals["no_verify (sizes only)"] = Ranker(others.seeing(SIZES), learners[0], seed)

    def __call__(self, everything: Experience, row: int) -> Iterator[tuple[str, tuple[float, ...]]]:
        accuracy, brier, test, two_qubit_gates, gates = (np.asarray(part)[row] for part in everything.scores)
        columns, rows = (int(everything.facts[row, SIZES.index(name)]) for name in ("columns", "rows"))
        usable = np.flatnonzero(np.isfinite(test) & self._main.known)
        if not len(usable):
            raise InputError(f"{everything.datasets[row]} shares no candidate with the other families")
        alike = choice.alike({i: _fitted(everything, i, columns) for i in usable.tolist()})
        first = np.array([same[0] for same in alike.values()])
        costs = np.asarray(GateCounts(two_qubit_gates[first], gates[first]).cost)

        def predicted(ranker: Ranker) -> np.ndarray:
            gaps = ranker.gaps(everything.seeing(ranker.experience.fact_names).facts[row : row + 1])[0]
            return np.array([gaps[same].mean() for same in alike.values()])

        def raced(entrants: np.ndarray) -> int:
            merit = choice.merits(accuracy[first][entrants], brier[first][entrants], gaps[entrants], rows)
            return entrants[choice.cheapest_good_enough(merit, costs[entrants])]

        gaps, typical = (
            predicted(self._main),
            np.array([self._main.typical_gaps[same].max() for same in alike.values()]),
        )
        picks = {
            "recommend": raced(np.array(choice.shortlist(gaps, typical, costs))),
            "full sweep": raced(np.arange(len(first))),
            "no_verify": choice.cheapest_good_enough(gaps, costs),
            **{
                name: choice.cheapest_good_enough(predicted(rival), costs)
                for name, rival in self._rivals.items()
            },
            "best fixed circuit": int(typical.argmax()),
        }
        for method, pick in picks.items():
            yield method, (test[first[pick]], two_qubit_gates[first[pick]], gates[first[pick]])
        for name, value in zip(everything.baseline_names, everything.baselines[row], strict=True):
            yield name, (value,)


def _fitted(everything: Experience, candidate: int, columns: int) -> object:
    design, fingerprint = everything.candidates[candidate]
    # A plugin's circuit may not be installed here, so it is taken as unlike any other.
    return candidate if fingerprint else design.fitted_to(columns)
