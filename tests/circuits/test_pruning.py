"""Pruned circuits against PennyLane, and their counts against Qiskit."""

import numpy as np
import pennylane as qml
import pytest

from qarp.backends.native import NativeBackend
from qarp.circuits.accounting import gates_once_bound, parameter_kinds
from qarp.circuits.assembly import assemble
from qarp.circuits.gates import NONE, SIGNATURES, Gate, Load, Term, rotation
from qarp.circuits.program import Program
from qarp.circuits.pruning import reading_only, without_weights
from qarp.circuits.storage import program_from_data, program_to_data
from qarp.models.variational.cuts import cuts_of

WEIGHTS = 12
FORMULAS = (
    ("column", 0),
    ("column", 2),
    ("constant", 0.7),
    ("column", 3),
    ("sin", 1),
    ("add", 4, 2),
    ("multiply", 0, 3),
)


def random_program(rng):
    qubits = int(rng.integers(1, 5))
    wires = rng.permutation(qubits)[: rng.integers(0, 3)].tolist()
    loads = [Load(tuple(wires), tuple(rng.integers(len(FORMULAS), size=2 ** len(wires)).tolist()))]

    def angle():
        sizes = rng.integers(NONE, (WEIGHTS, len(FORMULAS)), size=(rng.integers(1, 3), 2)).tolist()
        return tuple(
            Term(rng.normal(), weight, max(NONE, formula - 2 * (weight % 3))) for weight, formula in sizes
        )

    names, gates = [name for name, (size, _) in SIGNATURES.items() if size <= qubits], []
    for name in rng.choice(names, rng.integers(2, 22)).tolist():
        on = tuple(rng.choice(qubits, SIGNATURES[name][0], replace=False).tolist())
        if gates and rng.random() < 0.35:
            name, on, _ = gates[-rng.integers(1, min(len(gates), 2) + 1)]
            on = on[:: rng.choice([1, 1, -1])]
        gates.append(Gate(name, on, tuple(angle() for _ in range(SIGNATURES[name][1]))))
    readout = tuple(rng.choice(qubits, rng.integers(1, qubits + 1), replace=False).tolist())
    return Program(qubits, 4, WEIGHTS, readout, FORMULAS, tuple(loads[: len(wires)]), tuple(gates))


def in_pennylane(program, weights, row):
    def circuit():
        program.queue(weights, row)
        return qml.expval(qml.prod(*map(qml.Z, program.readout)))

    return qml.QNode(circuit, qml.device("default.qubit", wires=program.qubits), diff_method=None)()


def test_a_pruned_program_reads_out_what_pennylane_gives_for_the_whole():
    rng, saved, empty = np.random.default_rng(0), 0, 0
    for _ in range(300):
        program, kept = random_program(rng), rng.random(WEIGHTS) < rng.choice([0.2, 0.6, 1.0])
        weights, row = rng.normal(size=WEIGHTS) * kept, rng.normal(size=4)
        pruned = without_weights(program, kept)
        narrow = program_from_data(program_to_data(reading_only(pruned.program, pruned.columns)))
        own, seen = weights[None, pruned.weights], row[None, pruned.columns]
        results = [
            NativeBackend().expectations(pruned.program, own, row[None]).values.item(),
            NativeBackend().run(narrow.elementary, narrow.angles(own, seen)[:, 0]).values.item(),
        ]
        assert results == pytest.approx([in_pennylane(program, weights, row)] * 2, abs=1e-9)
        assert kept[pruned.weights].all() and narrow.elementary.counts <= program.elementary.counts
        saved, empty = (
            saved + len(program.gates) - len(narrow.gates),
            empty + (not pruned.program.gates and not pruned.program.loads),
        )
    assert saved > 1000 and 5 < empty < 150


def names_after(gates, readout=(0,), dropped=()):
    program = Program(2, 4, WEIGHTS, readout, FORMULAS, (), tuple(gates))
    return [gate.name for gate in without_weights(program, ~np.isin(range(WEIGHTS), dropped)).program.gates]


def turn(name, wire, weight, formula=NONE):
    return rotation(name, wire, (Term(1.0, weight, formula),))


def test_each_kind_of_idle_gate_goes():
    cnot, back, start = Gate("CNOT", (0, 1)), Gate("CNOT", (1, 0)), [turn("RY", 0, 0), turn("RY", 1, 1)]
    assert names_after([turn("RZ", 0, 0), turn("RY", 0, 1), turn("RZ", 0, 2)]) == ["RY"]
    assert names_after([turn("RY", 0, 0), back, turn("RX", 1, 1)]) == ["RY"]
    assert names_after([*start, cnot, turn("RZ", 1, 2), cnot, turn("RY", 0, 3)], dropped=[2]) == ["RY"]
    assert names_after([*start, back]) == ["RY", "RY", "CNOT"]
    assert names_after([*start, back], dropped=[0, 1]) == []


def test_rotations_fuse_only_while_they_read_one_column():
    assert names_after([turn("RY", 0, 0, 1), turn("RY", 0, 1), turn("RY", 0, 2, 4)]) == ["RY"]
    assert names_after([turn("RY", 0, 0, 0), turn("RY", 0, 1, 1)]) == ["RY", "RY"]


@pytest.mark.parametrize("ansatz", ["rx", "qcnn", "circular", "zzfm"])
def test_zeroing_any_group_removes_a_gate(ansatz):
    whole = assemble("reupload", ansatz, 2, 3, 5, "last")
    program = without_weights(whole, np.ones(whole.weights, bool)).program
    groups = [np.flatnonzero(cut) for cut in cuts_of(program).weights]
    assert set(np.concatenate(groups)) == set(range(program.weights))
    for group in groups:
        kept = ~np.isin(range(program.weights), group)
        assert len(without_weights(program, kept).program.gates) < len(program.gates)


def test_parameters_are_told_apart():
    assert parameter_kinds(assemble("reupload", "c1", 2, 1, 3)) == (6, 6, 4)
    assert parameter_kinds(assemble("angle", "c2", 2, 3, 3)) == (0, 0, 6)


@pytest.mark.parametrize(
    ("embedding", "ansatz", "qubits"), [("reupload", "rx", 1), ("reupload", "c3", 3), ("lifted", "tree", 3)]
)
def test_bound_gates_are_those_that_qiskit_leaves(embedding, ansatz, qubits):
    qiskit = pytest.importorskip("qiskit")
    program, rng = assemble(embedding, ansatz, 3, qubits, 7), np.random.default_rng(0)
    angles = program.angles(rng.normal(size=(1, program.weights)), rng.normal(size=(1, 7)))[0, 0]
    circuit = qiskit.QuantumCircuit(qubits)
    for name, wires, slot, _ in program.elementary.steps:
        circuit.cx(*wires) if name == "CNOT" else getattr(circuit, name.lower())(angles[slot], *wires)
    compiled = qiskit.transpile(circuit, basis_gates=["u", "cx"], optimization_level=1)
    assert gates_once_bound(program) == compiled.size() < circuit.size()
