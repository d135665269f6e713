"""The paper's recommender: one learner names the ansatz, and another the depth."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from qarp import registry
from qarp.data.dataset import Dataset
from qarp.hookspecs import MetaLearner
from qarp.paper.fitting import fit_and_predict
from qarp.paper.profiles import Profiles, averaged_profile
from qarp.paper.published import ANSATZE, DEPTHS, NEED_TWO_QUBITS, TABLE3, TABLE4
from qarp.paper.stored import known_profiles
from qarp.paper.tasks import Task
from qarp.support.errors import InputError, unknown
from qarp.support.seeds import RandomState, as_seed

_ANSATZ_LEARNER, _ANSATZ_MEASURE = "DT", "T2"
_DEPTH_LEARNER, _DEPTH_MEASURE = "Adaboost", "N2"


@dataclass(frozen=True)
class PaperRecommendation:
    """A circuit for amplitude embedding, and which learner chose what from which measures.

    `measures` are taken as in the paper, on rows of norm 1, so they differ from `qarp.measure`'s.
    """

    ansatz: str
    layers: int
    qubits: int
    measures: dict[str, float]
    measure_set: str
    meta_learner: str
    depth_learner: str
    ansatz_measures: tuple[str, ...]
    depth_measures: tuple[str, ...]


def recommend_as_paper(
    X: Any,
    y: Any,
    *,
    meta_learner: str | None = None,
    depth_learner: str | None = None,
    measures: str = "default",
    use_measures: Sequence[str] | None = None,
    random_state: RandomState = 0,
) -> PaperRecommendation:
    """Choose among the paper's six ansätze and six depths, having learned from its Tables 3 and 4.

    By default a decision tree on T2 chooses the ansatz, and AdaBoost on N2 the depth. Either can be any
    registered meta-learner. `use_measures` names the measures of the set `measures` that both then see.
    """
    seed = as_seed(random_state)
    ansatz_model = registry.meta_learners[meta_learner or _ANSATZ_LEARNER]
    depth_model = registry.meta_learners[depth_learner or _DEPTH_LEARNER]
    measures = registry.measure_sets[measures].name
    data = Dataset.of(X, y)
    known = known_profiles(measures)
    available = list(next(iter(known.values())))
    ansatz_measures = _chosen(use_measures, _ANSATZ_MEASURE, available)
    depth_measures = _chosen(use_measures, _DEPTH_MEASURE, available)

    own = averaged_profile(data.fitter.encoder.transform(data.values), data.y, measures, seed)
    qubits = max((data.fitter.available - 1).bit_length(), 1)
    return PaperRecommendation(
        ansatz=_ansatz(_Predictor(ansatz_model, known, own, ansatz_measures, seed), qubits),
        layers=_depth(_Predictor(depth_model, known, own, depth_measures, seed)),
        qubits=qubits,
        measures=own,
        measure_set=measures,
        meta_learner=ansatz_model.name,
        depth_learner=depth_model.name,
        ansatz_measures=tuple(ansatz_measures),
        depth_measures=tuple(depth_measures),
    )


def _chosen(wanted: Sequence[str] | None, usual: str, available: list[str]) -> list[str]:
    if not wanted:
        return [usual] if usual in available else available
    names = [wanted] if isinstance(wanted, str) else list(dict.fromkeys(wanted))
    for name in names:
        if name not in available:
            raise unknown("measure", name, available)
    return names


@dataclass(frozen=True)
class _Predictor:
    """A learner, with the known datasets' measures and the new table's."""

    learner: MetaLearner
    known: Profiles
    own: dict[str, float]
    measures: list[str]
    seed: int

    def learn(self, task: Task) -> Any:
        """Fit on the task's examples, and answer for the new table."""
        try:
            query = np.array([[self.own[name] for name in self.measures]])
            X = task.features(self.known, self.measures)
            answer = fit_and_predict(self.learner.build(self.seed), X, task.answers, query).item()
            if self.learner.task == "classifier" and answer not in task.answers.tolist():
                raise ValueError(f"it answered {answer!r}, which it was never taught")
            if self.learner.task == "regressor" and not np.isfinite(answer):
                raise ValueError(f"it predicted {answer}")
        except Exception as error:
            raise InputError(
                f"the meta-learner {self.learner.name!r} failed: {type(error).__name__}: {error}"
            ) from error
        return answer


def _ansatz(predictor: _Predictor, qubits: int) -> str:
    possible = [name for name in ANSATZE if qubits > 1 or name not in NEED_TWO_QUBITS]
    table = {name: {a: TABLE3[name][a] for a in possible if a in TABLE3[name]} for name in predictor.known}
    if predictor.learner.task == "classifier":
        return predictor.learn(Task.build("1-B", table, TABLE4))

    def advantage(ansatz: str) -> float:
        # Relative to each dataset's best, since not every ansatz ran on every dataset.
        gaps = {name: row[ansatz] - max(row.values()) for name, row in table.items() if ansatz in row}
        return predictor.learn(Task(ansatz, np.array(list(gaps)), np.array(list(gaps.values()))))

    return max(possible, key=advantage)


def _depth(predictor: _Predictor) -> int:
    predicted = predictor.learn(Task.build("2", {name: TABLE3[name] for name in predictor.known}, TABLE4))
    return min(reversed(DEPTHS), key=lambda depth: abs(depth - predicted))
