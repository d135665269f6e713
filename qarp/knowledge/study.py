"""Works out what a knowledge base holds about one dataset."""

import hashlib
import zlib
from dataclasses import dataclass, replace

import numpy as np

from qarp import registry
from qarp.data.dataset import Dataset
from qarp.data.splits import Split, holdout
from qarp.knowledge.space import fit_designs
from qarp.knowledge.store import Candidate, Record, Score
from qarp.measures.profile import profile
from qarp.measures.sets import DEFAULT
from qarp.models.variational.protocols import Protocol
from qarp.support.errors import InputError
from qarp.support.threads import one_blas_thread
from qarp.validation.baselines import baseline_hits
from qarp.validation.validation import MOST_ROWS, Validation

_TEST_SHARE = 0.3


def digest_of(data: Dataset) -> str:
    digest = hashlib.sha256()
    for start in range(0, len(data), 1000):
        digest.update(data.values[start : start + 1000].tobytes())
    digest.update(data.y.tobytes())
    return digest.hexdigest()[:16]


def split_for_study(data: Dataset, name: str, seed: int) -> tuple[Dataset, Split]:
    """The rows that are studied, and their 70/30 split."""
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    data = data.sample(round(MOST_ROWS / (1 - _TEST_SHARE)), rng)
    return data, holdout(data.y, _TEST_SHARE, rng)


def measure_sets(data: Dataset, names: list[str], seed: int) -> dict[str, dict[str, float]]:
    """Each set's measures. A plugin's set that fails is named and left out."""
    found = {}
    for name in sorted(names, key=lambda name: name != DEFAULT):
        try:
            found[name] = dict(profile(data.values, data.schema.categorical, data.y, name, seed))
        except InputError as error:
            if registry.measure_sets.origin(name) == registry.BUILT_IN:
                raise
            registry.plugins().report(f"skipped: {error}")
        # The first set describes the whole table, and says so if it samples; the rest need not sample again.
        data = data.sample(MOST_ROWS, np.random.default_rng(seed))
    return found


@dataclass(frozen=True)
class Study:
    """The work that is left on one dataset. It can be sent to another process, and gives the same anywhere."""

    data: Dataset
    split: Split
    record: Record
    candidates: list[Candidate]
    measures: list[str]

    @one_blas_thread()
    def __call__(self) -> Record:
        record, seed = self.record, self.record.seed
        final = Validation(self.data, [self.split], Protocol(), seed)
        training = final.parts[0][0]
        measures = {
            name: {key: float(f"{value:.6g}") for key, value in values.items()}
            for name, values in measure_sets(training.without_copies, self.measures, seed).items()
        }
        baselines = record.baselines or {name: _mean(hits) for name, hits in baseline_hits(final).items()}
        designs = fit_designs([candidate.design for candidate in self.candidates], training.fitter.available)
        tested = final.trials(designs.values())
        raced = Validation.by_folds(training, Protocol(), seed).trials(designs.values())
        scores = {
            candidate: Score(
                _mean(raced[design].hits),
                _mean(raced[design].brier),
                _mean(tested[design].hits),
                *design.gate_counts(),
            )
            for candidate in self.candidates
            if (design := designs.get(candidate.design))
        }
        return replace(
            record,
            rows=len(training),
            columns=training.fitter.available,
            measures=record.measures | measures,
            baselines=baselines,
            scores=record.scores | scores,
        )


def _mean(values: np.ndarray) -> float:
    return round(float(values.mean()), 4)
