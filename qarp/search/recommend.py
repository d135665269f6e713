"""The main job: measure a table, rank the circuits, race a short list, and pick the smallest good one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from qarp import registry
from qarp.backends.base import Backend
from qarp.backends.config.profiles import get_backend
from qarp.circuits.design import Design
from qarp.circuits.summary import CircuitSummary
from qarp.data.dataset import Dataset
from qarp.knowledge.prediction import explanation
from qarp.knowledge.prediction.level import predict_level
from qarp.knowledge.store import KnowledgeBase
from qarp.models.metrics import row_weights
from qarp.models.variational.protocols import Protocol
from qarp.search import choice
from qarp.search.assessment import input_names, measured_evidence
from qarp.search.forecast import Forecast, Prospect, costs_of
from qarp.search.race import Race
from qarp.search.request import Request
from qarp.search.result import Recommendation
from qarp.support.documents import PathLike
from qarp.support.seeds import RandomState, as_seed
from qarp.support.threads import one_blas_thread
from qarp.validation.device import routed
from qarp.validation.validation import Validation


def recommend(
    X: Any,
    y: Any,
    backend: str | Backend | None = None,
    verify: bool = True,
    random_state: RandomState = 0,
    *,
    max_qubits: int | None = None,
    max_two_qubit_gates: int | None = None,
    max_gates: int | None = None,
    metric: str = "accuracy",
    kb: KnowledgeBase | PathLike | None = None,
    meta_learner: str | None = None,
    use_measures: Sequence[str] | None = None,
) -> Recommendation:
    """The cheapest circuit that isn't clearly worse than the best, for a table `X` with labels `y`.

    Parameters
    ----------
    backend : a profile from backends.yaml. Circuits are routed for its device and tested under its noise. A
        paid device is imitated from its calibration, and nothing is submitted.
    verify : race a short list on the table. Otherwise train nothing, and only predict.
    max_qubits, max_two_qubit_gates, max_gates : limits on one circuit. Two-qubit gates count after routing.
    metric : "accuracy" or "balanced_accuracy".
    kb : a knowledge base from `qarp kb build`, in place of the shipped one.
    meta_learner, use_measures : a registered meta-learner, and the only measures that it may see.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> result = recommend(*load_iris(return_X_y=True), max_qubits=2)
    >>> result.best.qubits <= 2 and result.best.accuracy > 0.9
    True
    """
    seed = as_seed(random_state)
    request = Request(
        verify, max_qubits, max_two_qubit_gates, max_gates, metric, kb, meta_learner, use_measures, seed
    )
    return recommend_for(Dataset.of(X, y), request, get_backend(backend, seed))


@one_blas_thread()
def recommend_for(
    data: Dataset, request: Request, backend: Backend, baselines: bool = True
) -> Recommendation:
    """`recommend`, for checked input. Callers that want only the circuit can skip the `baselines`."""
    device, forecast = backend.rehearsal(), Forecast(data, request)
    listed, unknown = forecast.shortlist(device)
    if request.verify:
        listed += unknown
        winner, evidence = _race(data, listed, request, device, baselines)
    else:
        winner, evidence = _predict(data, listed, unknown, forecast, request, device)
    experience = forecast.experience
    return Recommendation(
        **evidence,
        verified=request.verify,
        backend=backend.name,
        inputs=input_names(data, winner.design),
        measures=forecast.measures,
        known_measures={
            name: known[np.isfinite(known)]
            for name, known in zip(experience.fact_names, experience.facts.T, strict=True)
        },
        influences=explanation.influences(forecast.ranker, forecast.facts, winner.candidate),
        neighbours=explanation.neighbours(forecast.ranker.experience, forecast.facts),
        classes=data.classes,
    )


def _standings(
    summaries: list[CircuitSummary], merits: np.ndarray, costs: np.ndarray, winner: int
) -> dict[str, Any]:
    accuracy = np.array([summary.accuracy for summary in summaries])
    return {
        "best": summaries[winner],
        "listed_as": summaries[winner],
        "alternatives": [summaries[i] for i in np.argsort(-merits, kind="stable") if i != winner],
        "frontier": [summaries[i] for i in choice.frontier(accuracy, costs)],
    }


def _race(
    data: Dataset, listed: list[Prospect], request: Request, device: Backend, baselines: bool
) -> tuple[Prospect, dict[str, Any]]:
    validation = Validation.by_folds(data, Protocol(metric=request.metric), request.seed)
    race = Race(listed, validation, device)
    best, fair = race.without_hindsight()
    evidence = measured_evidence(fair, race.trials[race.winner].models[0], validation, baselines)
    return listed[race.winner], _standings(
        race.summaries, race.merits, race.costs, race.winner
    ) | evidence | {"best": best}


def _predict(
    data: Dataset,
    listed: list[Prospect],
    unknown: list[Prospect],
    forecast: Forecast,
    request: Request,
    device: Backend,
) -> tuple[Prospect, dict[str, Any]]:
    gaps, costs = np.array([prospect.gap for prospect in listed]) * forecast.signal, costs_of(listed)
    majority = float(np.bincount(data.y, row_weights(data.y, request.metric)).max())
    level = predict_level(forecast.ranker.experience, forecast.facts, majority, forecast.signal)
    summaries = [
        CircuitSummary.of(
            prospect.design,
            prospect.design.gate_counts(),
            circuits=Protocol().circuits(len(data.classes)),
            accuracy=float(np.clip(level.accuracy + gap, 0, 1)),
            accuracy_error=level.error,
            accuracy_source="prediction",
            metric=request.metric,
        )
        for prospect, gap in zip(listed, gaps, strict=True)
    ]
    summaries = [routed(summary, device) for summary in summaries]
    winner = choice.cheapest_good_enough(gaps, costs)
    return listed[winner], _standings(summaries, gaps, costs, winner) | {
        "baselines": level.baselines,
        "beats_majority": None if forecast.signal else False,
        "not_considered": sorted({name for prospect in unknown for name in _plugin_parts(prospect.design)}),
        "noise_ignored": not device.exact,
    }


def _plugin_parts(design: Design) -> list[str]:
    parts = ((registry.embeddings, design.embedding), (registry.ansatze, design.ansatz))
    return [name for catalogue, name in parts if catalogue.origin(name) != registry.BUILT_IN]
