"""The paper's score: the highest test accuracy after any step, over 70/30 splits."""

from dataclasses import replace

import numpy as np

from qarp.data.dataset import Dataset
from qarp.data.splitter import Split
from qarp.models.model import Training
from qarp.models.variational.candidate import VariationalCandidate
from qarp.models.variational.lesson import Lesson
from qarp.models.variational.protocols import PaperProtocol
from qarp.models.variational.trainer import Trainer
from qarp.support.threads import thread_map

TEST_SHARE = 0.3


def paper_scores(
    data: Dataset, candidate: VariationalCandidate, splits: list[Split], training: Training
) -> np.ndarray:
    """The score on each split."""
    rng = np.random.default_rng([training.seed, 1])
    as_they_are = not (data.schema.categorical.any() or np.isnan(data.values).any())
    if as_they_are and candidate.design.columns == data.fitter.available:
        return _peaks(data, data, candidate, splits, training, rng)
    # Selecting, imputing and encoding learn from rows, so each split needs its own features.
    return np.concatenate(
        [_peaks(data, data.take(each.training), candidate, [each], training, rng) for each in splits]
    )


def _peaks(
    data: Dataset,
    known: Dataset,
    candidate: VariationalCandidate,
    splits: list[Split],
    training: Training,
    rng: np.random.Generator,
) -> np.ndarray:
    """With the features that `known` gives."""
    model = candidate.untrained(known, training.task)
    inputs = model.features.transform(data.values)
    if known is not data:
        inputs[splits[0].training] = known.training_inputs(model.features)
    lesson, trainer = (
        Lesson(training.task, data, inputs, np.arange(len(data)), data.weights),
        Trainer(model, inputs, training),
    )
    lessons = (
        replace(lesson, rows=rows, chances=data.weights[rows] / data.weights[rows].sum())
        for rows, _ in splits
    )
    runs = [PaperProtocol().begin(candidate.design, model.template, each, rng) for each in lessons]
    tests = [test for _, test in splits]
    each = thread_map if trainer.compiled else map
    with training.backend.reserve(trainer.workloads(runs[0], len(tests[0])) * len(splits)):
        curves = list(each(lambda split: trainer.descend(runs[split], tests[split]), range(len(splits))))
    return np.max(curves, axis=1)
