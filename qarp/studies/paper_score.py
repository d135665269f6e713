"""The paper's score: the highest test accuracy after any step, over random 70/30 splits."""

import numpy as np

from qarp.backends.base import Backend
from qarp.circuits.design import Design
from qarp.data.dataset import Dataset
from qarp.models.variational.fitting import fit_features
from qarp.models.variational.protocols import Protocol
from qarp.models.variational.trainer import Trainer
from qarp.support.threads import cores, thread_map


def paper_scores(data: Dataset, design: Design, splits: int, backend: Backend, seed: int) -> np.ndarray:
    """The score on each split. Every design sees the same splits."""
    circuit, protocol = design.circuit(), Protocol("paper").with_settings_of(design)
    trainer = Trainer(circuit, fit_features(data, design).transform(data.values), backend)
    splitting, training = (np.random.default_rng([seed, stream]) for stream in range(2))
    tested = max(round(0.3 * len(data)), 1)
    orders = [splitting.permutation(len(data)) for _ in range(splits)]
    runs = [protocol.begin(circuit, data.y, len(data.classes), order[tested:], training) for order in orders]
    tests = [order[:tested] for order in orders]
    shares = [
        slice(part[0], part[-1] + 1)
        for part in np.array_split(range(splits), min(splits, cores() if trainer.compiled else 1))
    ]
    with backend.reserve(trainer.workloads(runs[0], tested) * splits):
        curves = thread_map(lambda share: trainer.descend_all(runs[share], tests[share]), shares)
    return np.concatenate(curves).max(axis=1)
