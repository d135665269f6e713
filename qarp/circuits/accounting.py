"""Counts that say how much of a circuit's work is classical."""

from functools import lru_cache
from typing import NamedTuple

from qarp.circuits.gates import NONE
from qarp.circuits.program import Circuit, Program


class ParameterKinds(NamedTuple):
    """A gain multiplies a feature, an offset is added in a gate that reads one, and the rest are plain angles."""

    gains: int
    offsets: int
    angles: int


@lru_cache(maxsize=256)
def parameter_kinds(circuit: Circuit) -> ParameterKinds:
    """Each weight counts once, as the first kind that fits. In code that wasn't traced, all count as angles."""
    gains, beside_features = set(), set()
    if isinstance(circuit, Program):
        for gate in circuit.gates:
            if circuit.columns_read_by([gate]):
                trained = [term for term in gate.terms if term.weight != NONE]
                gains |= {term.weight for term in trained if term.formula != NONE}
                beside_features |= {term.weight for term in trained}
    return ParameterKinds(len(gains), len(beside_features - gains), circuit.weights - len(beside_features))


def gates_once_bound(circuit: Circuit) -> int:
    """The gates that remain once the weights and a row's values are numbers.

    Each CNOT counts one, and so does each unbroken run of one-qubit gates on a wire, which is then a single
    rotation (OpenQASM's U; on IBM's devices, at most five native gates).
    """
    count = 0
    in_a_run: set[int] = set()
    for step in circuit.elementary.steps:
        if len(step.wires) == 2:
            count += 1
            in_a_run -= set(step.wires)
        elif step.wires[0] not in in_a_run:
            count += 1
            in_a_run.add(step.wires[0])
    return count
