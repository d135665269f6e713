"""The candidates for one table, each with what the knowledge base expects of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from qarp.circuits.design import Design
from qarp.circuits.elementary import GateCounts
from qarp.knowledge.prediction.ranking import Ranker
from qarp.knowledge.space import is_linear
from qarp.models.model import Candidate
from qarp.models.summary import Size
from qarp.models.variational.candidate import VariationalCandidate
from qarp.search import choice


@dataclass(frozen=True)
class Prospect:
    """`gap` is how far it should score from the table's better circuits, and `typical_gap` from any table's.

    `listing` is its position among the ranker's candidates. One that isn't known has none, and NaN for its gaps.
    `size` is given where a model of all rows is larger than a fold's.
    """

    candidate: Candidate
    per_row: GateCounts
    listing: int | None = None
    gap: float = np.nan
    typical_gap: float = np.nan
    size: Size | None = None


def known_prospects(
    ranker: Ranker, facts: np.ndarray, fitted: Mapping[int, tuple[Design, GateCounts]], outputs: int
) -> list[Prospect]:
    """`fitted` has listings as they are for the table, with one circuit's size. Those that come to the same merge."""
    gaps, typical = ranker.gaps(facts[None, :])[0], ranker.typical_gaps
    alike: dict[tuple[Design, GateCounts], list[int]] = {}
    for listing, circuit in fitted.items():
        if ranker.known[listing]:
            alike.setdefault(circuit, []).append(listing)
    return [
        Prospect(
            VariationalCandidate(design),
            counts.times(outputs),
            same[0],
            gaps[same].mean(),
            typical[same].max(),
        )
        for (design, counts), same in alike.items()
    ]


def costs_of(prospects: Sequence[Prospect]) -> np.ndarray:
    return np.array([prospect.per_row.gates for prospect in prospects])


def gaps_of(prospects: Sequence[Prospect]) -> np.ndarray:
    return np.array([prospect.gap for prospect in prospects])


def which_linear(prospects: Sequence[Prospect]) -> np.ndarray:
    return np.array([is_linear(prospect.candidate.design) for prospect in prospects], bool)


def most_promising(known: Sequence[Prospect], tolerance: float, thorough: bool = False) -> list[Prospect]:
    chosen = choice.shortlist(gaps_of(known), costs_of(known), which_linear(known), tolerance, thorough)
    return [known[i] for i in chosen]
