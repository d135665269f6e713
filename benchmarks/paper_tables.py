"""The paper's Tables 3 and 4, against PennyLane + JAX with compiling. Exits with 1 if the target is missed.

python benchmarks/paper_tables.py DATA_DIR
"""

import sys
import time

import numpy as np
from peers import with_jax

from qarp.paper import datasets
from qarp.paper.circuits import train_circuits
from qarp.paper.published import DEPTHS

TARGET, SAMPLED_CELLS = 100, 12


def main(folder: str) -> int:
    tables = datasets.load(folder)[0]
    train_circuits({"iris": tables["iris"]}, seed=1)
    started = time.perf_counter()
    accuracies = train_circuits(tables, seed=0)[0]
    ours = time.perf_counter() - started
    cells = [(name, ansatz, depth) for name, row in accuracies.items() for ansatz in row for depth in DEPTHS]
    seconds = []
    for cell in np.random.default_rng(0).choice(len(cells), SAMPLED_CELLS, replace=False):
        name, ansatz, depth = cells[cell]
        X, y = tables[name].X, np.unique(tables[name].y, return_inverse=True)[1]
        qubits = (X.shape[1] - 1).bit_length()
        X = np.pad(X, ((0, 0), (0, 2**qubits - X.shape[1])), constant_values=0.1)
        if run := with_jax.timed(with_jax.pennylane_readout, ansatz, qubits, depth, X, y):
            seconds.append(run[1])
    print(f"Left out, which favours JAX: {SAMPLED_CELLS - len(seconds)} sampled cells that it didn't finish")
    theirs = np.mean(seconds) * len(cells)
    print(
        f"{10 * len(cells):,} trainings: qarp {ours:.2f} s, JAX about {theirs:,.0f} s, {theirs / ours:,.0f}x"
    )
    return int(theirs / ours < TARGET)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
