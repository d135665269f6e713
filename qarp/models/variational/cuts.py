"""The ways to cut gates from a circuit by setting weights to zero, and how many gates that leaves."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from qarp.circuits.gates import NONE, decompose
from qarp.circuits.program import Program


class Cuts(NamedTuple):
    """Cut c removes `gates[c]` gates by zeroing the weights in row c of `weights`. No cut removes the fixed gates."""

    weights: np.ndarray
    gates: np.ndarray
    fixed_gates: int

    def still_open(self, kept: np.ndarray) -> np.ndarray:
        """From the weights that each circuit keeps, the cuts that it hasn't had: (circuits, cuts)."""
        return kept @ self.weights.T

    def gates_left(self, kept: np.ndarray) -> int:
        """A quick bound; real circuits may lose more, as gates merge. One without weights does not run."""
        remaining = self.still_open(kept)
        running = remaining.any(axis=1) if len(self.gates) else np.ones(len(kept), bool)
        return int((remaining @ self.gates).sum() + self.fixed_gates * running.sum())


@lru_cache(maxsize=64)
def cuts_of(program: Program) -> Cuts:
    gates: dict[frozenset[int], int] = {}
    for gate in program.gates:
        weights = frozenset(term.weight for term in gate.terms if term.coefficient)
        if weights and NONE not in weights:
            gates[weights] = gates.get(weights, 0) + len(decompose(gate))
    members = np.zeros((len(gates), program.weights), bool)
    for row, weights in zip(members, gates, strict=True):
        row[list(weights)] = True
    return Cuts(
        members, np.array(list(gates.values()), int), program.elementary.counts.gates - sum(gates.values())
    )
