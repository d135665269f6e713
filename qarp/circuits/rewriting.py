"""Rewrites of a gate list that leave its noiseless readout as it is."""

from collections.abc import Callable, Iterable, Sequence

from qarp.circuits.gates import Gate, is_zero, rotation, scaled, summed

# What the observable, carried back through the later gates, does on a wire.
_NOTHING, _DIAGONAL, _ANYTHING = range(3)
_DIAGONAL_GATES = ("RZ", "CRZ", "CZ")


def single_angle(gates: Iterable[Gate]) -> list[Gate]:
    """Each CRot as its three controlled rotations."""
    split = []
    for gate in gates:
        if gate.name == "CRot":
            axes = zip(("CRZ", "CRY", "CRZ"), gate.angles, strict=True)
            split += [Gate(name, gate.wires, (angle,)) for name, angle in axes if not is_zero(angle)]
        else:
            split.append(gate)
    return split


def light_cone(gates: Sequence[Gate], readout: Sequence[int], qubits: int) -> list[Gate]:
    """Without the gates that commute with the readout and all that comes after them."""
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


def acting_on_start(gates: Iterable[Gate], loaded: Iterable[int]) -> list[Gate]:
    """Without the gates that do nothing because a wire is still |0>, as all but the `loaded` are at first."""
    stirred, kept = set(loaded), []
    for gate in gates:
        first, last = gate.wires[0], gate.wires[-1]
        if first != last and first not in stirred:
            continue
        if last in stirred or gate.name not in _DIAGONAL_GATES:
            stirred.add(last)
            kept.append(gate)
        elif gate.name == "CRZ":
            # All that it does is to give its control a phase.
            kept.append(rotation("RZ", first, scaled(gate.angles[0], -0.5)))
    return kept


def merged(gates: Iterable[Gate], may_fuse: Callable[[Gate, Gate], bool] = lambda *_: True) -> list[Gate]:
    """Neighbours that undo each other go, and neighbouring rotations about one axis become one."""
    kept: dict[int, Gate] = {}
    on_wire: dict[int, list[int]] = {}
    for position, gate in enumerate(gates):
        stacks = [on_wire.setdefault(wire, []) for wire in gate.wires]
        previous = stacks[0][-1] if stacks[0] and stacks[0][-1:] == stacks[-1][-1:] else None
        if previous is None or not _combine(kept[previous], gate, may_fuse):
            kept[position] = gate
            for stack in stacks:
                stack.append(position)
        elif gate.angles and not is_zero(angle := summed(kept[previous].angles[0], gate.angles[0])):
            kept[previous] = gate._replace(angles=(angle,))
        else:
            del kept[previous]
            for stack in stacks:
                stack.pop()
    return list(kept.values())


def _combine(earlier: Gate, later: Gate, may_fuse: Callable[[Gate, Gate], bool]) -> bool:
    """For neighbours on the same wires: whether the pair is one rotation, or nothing."""
    same_way_round = earlier.wires == later.wires or later.name == "CZ"
    alike = earlier.name == later.name != "CRot" and same_way_round
    return alike and (not later.angles or may_fuse(earlier, later))
