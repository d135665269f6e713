"""Each gate is traced to its own matrix, with the fewest CNOTs that are known for it."""

from functools import partial

import numpy as np
import pennylane as qml
import pytest

from qarp.circuits.tracing.tracer import Block, trace

WIRES = [2, 0, 3, 1]
CNOTS = {
    0: "U2 U3",
    1: "CY CH CZ ECR",
    2: "IsingXX IsingYY IsingZZ IsingXY ISWAP SISWAP FermionicSWAP SingleExcitation CRX CRY CRZ CRot "
    "ControlledPhaseShift CPhaseShift00 CPhaseShift01 CPhaseShift10",
    3: "SWAP PSWAP SingleExcitationPlus SingleExcitationMinus",
    6: "Toffoli CCZ",
    7: "CSWAP",
    8: "OrbitalRotation",
}


def named(name, w):
    gate = getattr(qml, name)
    return gate(*w[: gate.num_params], wires=WIRES[: gate.num_wires])


CASES = {name: (partial(named, name), count) for count, names in CNOTS.items() for name in names.split()} | {
    "ctrl U3": (lambda w: qml.ctrl(named("U3", w), 1), 2),
    "ctrl U2 on 0": (lambda w: qml.ctrl(named("U2", w), 1, [0]), 2),
    "ctrl IsingXX": (lambda w: qml.ctrl(named("IsingXX", w), 1), 4),
    "ctrl IsingYY on 0": (lambda w: qml.ctrl(named("IsingYY", w), 1, [0]), 4),
    "ctrl PauliRot": (lambda w: qml.ctrl(qml.PauliRot(w[0], "YXZ", WIRES[:3]), 1), 6),
    "three controls": (lambda w: qml.MultiControlledX(WIRES, [1, 0, 1]), 14),
}


@pytest.mark.parametrize("inverted", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_a_gate_keeps_its_matrix_with_few_cnots(case, inverted):
    gate, cnots = CASES[case]

    def code(_, w):
        return qml.adjoint(gate(w)) if inverted else gate(w)

    program, weights = trace(Block(code, 4, 0, (3,), False)), np.array([0.7, -1.9, 2.3])
    traced = qml.matrix(program.queue, wire_order=range(4))(weights, np.empty(0))
    expected = qml.matrix(code(None, weights), wire_order=range(4))
    assert abs(np.vdot(traced, expected)) == pytest.approx(16)
    assert program.elementary.counts.two_qubit_gates == cnots
