"""Why a circuit was recommended: the measures that mattered, and the most similar known datasets."""

from typing import NamedTuple

import numpy as np

from qarp.knowledge.prediction.experience import Experience
from qarp.knowledge.prediction.ranking import Ranker
from qarp.measures.glossary import glossary_for

_SHOWN = 5
_SIZES = {
    "rows": "the number of rows",
    "columns": "the number of encoded columns",
    "classes": "the number of classes",
}


class Influence(NamedTuple):
    """`effect` is what this value adds to the circuit's predicted lead, compared with a typical value."""

    measure: str
    meaning: str
    value: float
    percentile: float
    effect: float


class Neighbour(NamedTuple):
    """`distance` is the root mean square difference in percentiles; `best` scored highest there."""

    name: str
    distance: float
    best: str
    accuracy: float


def influences(ranker: Ranker, facts: np.ndarray, candidate: int) -> list[Influence]:
    """Each measure in turn is made typical, to see what the candidate loses or gains."""
    experience = ranker.experience
    if not ranker.known[candidate]:
        return []
    typical = np.where(np.eye(len(facts), dtype=bool), np.nan, facts)
    gaps = ranker.gaps(np.vstack([facts, typical]))[:, candidate]
    effects, percentiles = gaps[0] - gaps[1:], experience.percentiles(facts[None, :])[0]
    meanings = {name: meaning for name, (_, meaning) in glossary_for(experience.task).items()} | _SIZES
    return [
        Influence(
            name := experience.fact_names[i],
            meanings.get(name, ""),
            *map(float, (facts[i], percentiles[i], effects[i])),
        )
        for i in np.argsort(-np.abs(effects), kind="stable")[:_SHOWN]
        if abs(effects[i]) > 1e-9
    ]


def neighbours(experience: Experience, facts: np.ndarray) -> list[Neighbour]:
    differences = experience.percentiles(experience.facts) - experience.percentiles(facts[None, :])
    distances, accuracy = np.sqrt((differences**2).mean(axis=1)), np.nan_to_num(experience.accuracy)

    def neighbour(row: int) -> Neighbour:
        best = accuracy[row].argmax()
        design = experience.candidates[best].design
        return Neighbour(
            str(experience.datasets[row]), float(distances[row]), design.label, float(accuracy[row, best])
        )

    return [neighbour(row) for row in np.argsort(distances, kind="stable")[:_SHOWN]]
