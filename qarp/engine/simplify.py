"""Rewrites a gate list into a shorter one with the same readout."""

from collections.abc import Iterator, Sequence

from qarp.circuits.gates import Gate

# What the observable, carried back through the later gates, does on a wire.
_NOTHING, _DIAGONAL, _ANYTHING = range(3)
_DIAGONAL_GATES = ("RZ", "CRZ", "CZ")


def simplified(gates: Sequence[Gate], readout: Sequence[int], qubits: int) -> list[Gate]:
    """Gates of at most one angle, inside the readout's light cone, with runs about one axis fused."""
    return _fused(_light_cone(list(_single_angle(gates)), readout, qubits))


def _single_angle(gates: Sequence[Gate]) -> Iterator[Gate]:
    for gate in gates:
        if gate.name == "CRot":
            for name, angle in zip(("CRZ", "CRY", "CRZ"), gate.angles, strict=True):
                yield Gate(name, gate.wires, (angle,))
        else:
            yield gate


def _light_cone(gates: list[Gate], readout: Sequence[int], qubits: int) -> list[Gate]:
    action = [_DIAGONAL if wire in readout else _NOTHING for wire in range(qubits)]
    kept = []
    for gate in reversed(gates):
        # Every gate is diagonal on its control.
        needs = [_DIAGONAL] * len(gate.wires)
        if gate.name not in _DIAGONAL_GATES:
            needs[-1] = _ANYTHING
        if any(action[wire] + need > _ANYTHING for wire, need in zip(gate.wires, needs, strict=True)):
            kept.append(gate)
            if gate.name == "CNOT" and all(action[wire] <= _DIAGONAL for wire in gate.wires):
                needs[-1] = _DIAGONAL
            for wire, need in zip(gate.wires, needs, strict=True):
                action[wire] = max(action[wire], need)
    return kept[::-1]


def _fused(gates: list[Gate]) -> list[Gate]:
    runs: list[list[Gate]] = []
    latest: dict[int, list[Gate]] = {}
    for gate in gates:
        run = latest.get(gate.wires[0])
        if not (gate.angles and run and run[0][:2] == gate[:2] and latest[gate.wires[-1]] is run):
            runs.append(run := [])
            latest.update(dict.fromkeys(gate.wires, run))
        run.append(gate)
    return [
        run[0]._replace(angles=(tuple(term for gate in run for term in gate.angles[0]),))
        if run[1:]
        else run[0]
        for run in runs
    ]
