"""Steps of default training, exact and under noise, against compiled JAX. Exits with 1 if a target is missed.

    pip install -r benchmarks/requirements-training.txt
    taskset -c 0 python benchmarks/default_training.py [exact] [noisy]

Exact steps are set against the faster of PennyLane's `default.qubit` and TensorCircuit, and noisy ones against
`default.mixed`. Times are CPU time, which is fair only on one core, and leave out compiling on both sides.
"""

import copy
import multiprocessing
import sys
import time
import warnings
from contextlib import suppress

import numpy as np
from sklearn.datasets import make_classification

from qarp.backends.aer import AerBackend
from qarp.backends.rates import Rates
from qarp.models.model import Training
from qarp.models.variational.candidate import VariationalCandidate
from qarp.models.variational.lesson import Lesson
from qarp.models.variational.protocols import DefaultProtocol
from qarp.models.variational.trainer import Trainer
from qarp.validation.problem import Problem

TARGETS = {"exact": 30, "noisy": 20}
# Ansatz, qubits, layers, columns and classes, all under the embedding `reupload`.
CIRCUITS = {
    "exact": [
        ("rx", 1, 2, 4, 2),
        ("rx", 1, 1, 12, 3),
        ("tree", 2, 1, 6, 2),
        ("tree", 2, 3, 8, 3),
        ("tree", 4, 2, 8, 2),
        ("strongly-entangling", 6, 2, 6, 2),
    ],
    "noisy": [
        ("rx", 1, 2, 4, 2),
        ("tree", 2, 2, 4, 3),
        ("c2", 3, 3, 3, 2),
        ("tree", 4, 2, 4, 2),
        ("tree", 5, 2, 5, 2),
    ],
}
RATES = Rates(one_qubit=0.001, two_qubit=0.01)
STEPS, PEER_STEPS = 2000, 100
# XLA chokes on some deep circuits.
PATIENCE = 120


def prepared(case: tuple, steps: int) -> tuple:
    ansatz, qubits, layers, columns, classes = case
    X, y = make_classification(
        1000, columns, n_informative=columns, n_redundant=0, n_classes=classes, random_state=0
    )
    problem, rng = Problem.of(X, y, detect=False), np.random.default_rng(0)
    candidate = VariationalCandidate.named(
        {"ansatz": ansatz, "qubits": qubits, "layers": layers}, problem.data
    )
    model = candidate.untrained(problem.data, problem.task)
    lesson = Lesson.of(problem.data, problem.task, model.features, rng)
    return model, lesson, DefaultProtocol().begin(candidate.design, model.template, lesson, rng, steps)


def by_peer(name: str, case: tuple) -> tuple[float, float]:
    """The seconds of a step, and the mean loss."""
    warnings.simplefilter("ignore")
    from peers import default_in_jax as peer

    model, lesson, run = prepared(case, PEER_STEPS)
    if name == "TensorCircuit":
        readout = peer.tensorcircuit_readout(model.template)
    else:
        readout = peer.pennylane_readout(model.template, RATES if name == "default.mixed" else None)
    seconds, losses = peer.descend(readout, model.template.inputs(lesson.inputs), run)
    return seconds / PEER_STEPS, float(losses.mean())


def by_qarp(kind: str, case: tuple, steps: int) -> tuple[float, float]:
    model, lesson, start = prepared(case, steps)
    training, seconds = (
        Training(model.task, noise=AerBackend.from_rates(RATES, None) if kind == "noisy" else None),
        [],
    )
    for run in [copy.deepcopy(start) for _ in range(5)]:
        started = time.process_time()
        Trainer(model, lesson.inputs, training).descend(run)
        seconds.append(time.process_time() - started)
    return min(seconds) / steps, float(run.losses.mean())


def compare(kind: str, case: tuple) -> bool:
    found = {}
    for name in ("default.qubit", "TensorCircuit") if kind == "exact" else ("default.mixed",):
        with multiprocessing.get_context("spawn").Pool(1) as pool, suppress(multiprocessing.TimeoutError):
            found[name] = pool.apply_async(by_peer, (name, case)).get(PATIENCE)
    ours, loss = by_qarp(kind, case, STEPS)[0], by_qarp(kind, case, PEER_STEPS)[1]
    name = min(found, key=found.get, default=None)
    theirs, their_loss = found.get(name, (np.nan, np.nan))
    gates = prepared(case, 1)[0].template.elementary.counts.gates
    cells = [kind, f"`{case[0]}` {case[1]} x {case[2]}", f"{gates}", f"{case[4]}", f"{ours * 1e6:,.1f}"]
    cells += [f"{theirs * 1e6:,.0f} ({name})", f"{theirs / ours:,.0f}x", f"{loss:.3f} / {their_loss:.3f}"]
    print(f"| {' | '.join(cells)} |", flush=True)
    return theirs / ours >= TARGETS[kind]


def main(*kinds: str) -> int:
    print("| Steps | Ansatz, qubits x layers | Gates | Classes | qarp, µs | JAX, µs | Ratio | Mean losses |")
    print("|---|---|---|---|---|---|---|---|")
    met = [compare(kind, case) for kind in kinds or CIRCUITS for case in CIRCUITS[kind]]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
