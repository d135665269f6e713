"""Any reasonable PennyLane code gives what PennyLane itself gives, whether or not it can be traced."""

import math
import random
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pennylane as qml
import pytest
import torch
from scipy.stats import unitary_group

import qarp
from qarp import registry
from qarp.backends.native import NativeBackend
from qarp.backends.qnodes.backend import PennyLaneBackend
from qarp.circuits.assembly import assemble, block_of
from qarp.circuits.program import Program
from qarp.circuits.tracing.tracer import trace
from qarp.testing.reference import pennylane_expectations

QUBITS = 3
UNITARIES = {size: unitary_group.rvs(2**size, random_state=size) for size in (1, 2, 3)}


def ansatz(shape, layer):
    return qarp.Ansatz("tried", layer, lambda qubits: shape)


def mixing(count, gates):
    """`gates` between fixed turns, so that every angle and relative phase shows in the readout."""

    def layer(w, wires):
        gates(w)
        for wire in wires:
            qml.Rot(0.3 + wire, 0.8, 0.5, wire)

    return ansatz((count,), layer)


def embedding(encode, **options):
    return qarp.Embedding("tried", encode, **options)


def turning(angle):
    return embedding(lambda x, wires: [qml.RY(angle(x, i), i) for i in wires])


def documented(weights, wires):
    for wire in wires:
        qml.RY(weights[wire], wire)
    for a, b in zip(wires, wires[1:]):  # noqa: B905, RUF007
        qml.CZ([a, b])


def in_place(x, wires):
    x *= 2
    x[0] += 1
    qml.AngleEmbedding(x, wires)


def swallowing(x, i):
    try:
        return 2 * x[i] if x[i] > 3.5 else x[i]
    except Exception:
        return x[i]


def branching(x, wires):
    for wire in wires:
        qml.RY(0.4, wire)
        if x[wire] > 0:
            qml.Hadamard(wire)


TEMPLATES = {
    "strongly entangling": ansatz((2, 3, 3), qml.StronglyEntanglingLayers),
    "basic entangler": ansatz((2, 3), lambda w, wires: qml.BasicEntanglerLayers(w, wires, rotation=qml.RY)),
    "two design": ansatz(
        (7,), lambda w, wires: qml.SimplifiedTwoDesign(w[:3], w[3:].reshape(1, 2, 2), wires)
    ),
    "random layers": ansatz((2, 4), qml.RandomLayers),
    "ising": mixing(
        3, lambda w: [qml.IsingXX(w[0], [0, 1]), qml.IsingZZ(w[1], [1, 2]), qml.MultiRZ(w[2], range(3))]
    ),
    "pauli rot": mixing(1, lambda w: qml.PauliRot(w[0], "XYZ", [2, 0, 1])),
    "toffoli": mixing(1, lambda w: [qml.RY(w[0], 0), qml.Toffoli([0, 2, 1]), qml.SWAP([0, 2])]),
    "u2 u3": mixing(5, lambda w: [qml.U2(*w[:2], 0), qml.U3(*w[2:], 1)]),
}
TRACED = TEMPLATES | {
    "documented": ansatz((3,), documented),
    "more ising": mixing(2, lambda w: [qml.IsingYY(w[0], [0, 2]), qml.IsingXY(w[1], [1, 0])]),
    "excitation": mixing(2, lambda w: [qml.SingleExcitation(w[0], [0, 2]), qml.CPhase(w[1], [1, 0])]),
    "cliffords": mixing(1, lambda w: [qml.RX(w[0], 1), qml.S(0), qml.SX(1), qml.CY([1, 2]), qml.CSWAP([0, 1, 2])]),
    "ctrl": mixing(2, lambda w: [qml.ctrl(qml.RY, [0, 1], [0, 1])(w[0], 2), qml.ctrl(qml.PhaseShift(w[1], 0), 2)]),
    "ctrl rot": mixing(4, lambda w: [qml.ctrl(qml.RX(w[3], 1), [2, 0], [1, 0]), qml.ctrl(qml.Rot(*w[:3], 0), [1, 2])]),
    "ctrl ctrl phase": mixing(1, lambda w: qml.ctrl(qml.PhaseShift(w[0], 0), [1, 2], [1, 0])),
    "ctrl u3": mixing(3, lambda w: [qml.ctrl(qml.U3(*w, 0), 1), qml.adjoint(qml.U2(*w[:2], 2))]),
    "exp": mixing(2, lambda w: [qml.exp(qml.X(0) @ qml.X(1), -1j * w[0]), qml.FermionicSWAP(w[1], [1, 2])]),
    "ctrl ising": mixing(1, lambda w: qml.ctrl(qml.IsingXX(w[0], [0, 1]), 2)),
    "ctrl phases": mixing(1, lambda w: [qml.ctrl(qml.GlobalPhase(w[0]), 0), qml.ctrl(qml.S(1), 2)]),
    "ctrl template": ansatz((1, 2), lambda w, wires: qml.ctrl(qml.BasicEntanglerLayers, 0)(w, wires[1:])),
    "evolve": mixing(1, lambda w: qml.evolve(qml.X(0) @ qml.Y(1), w[0])),
    "evolve commuting": mixing(1, lambda w: qml.evolve(qml.Z(0) @ qml.Z(1) - 0.3 * qml.X(2), w[0])),
    "trotter": mixing(1, lambda w: qml.ApproxTimeEvolution(qml.X(0) @ qml.Y(1) + 0.5 * qml.Z(0), w[0], 2)),
    "two registers": embedding(lambda x, wires: [qml.StatePrep(x[i : i + 2], i, normalize=True) for i in (0, 1)]),
    "adjoint": mixing(3, lambda w: [qml.adjoint(qml.Rot(*w, 0)), qml.adjoint(qml.T)(1)]),
    "adjoint template": ansatz((1, 3, 3), qml.adjoint(qml.StronglyEntanglingLayers)),
    "pow": mixing(2, lambda w: [qml.pow(qml.RX(w[0], 0), 3), qml.pow(qml.X(1), 0.5), qml.CRY(w[1], [1, 2]) ** 2]),
    "unitaries": mixing(1, lambda w: [qml.RY(w[0], 0), *(qml.QubitUnitary(u, range(n)) for n, u in UNITARIES.items())]),
    "shared": mixing(2, lambda w: [qml.RY(2 * w[0] - 1, 0), qml.RX((np.pi - w[0] + w[1]) / 3, 1), qml.RZ(-w.sum(), 2)]),
    "mixed": mixing(2, lambda w: qml.AngleEmbedding(np.array([[1, 2], [0, 1], [3, -1]]) @ w, range(3))),
    "sliced": mixing(2, lambda w: [qml.RY(w[..., 0], 0), qml.RX(np.mean(w), 1)]),
    "angle": embedding(lambda x, wires: qml.AngleEmbedding(x, wires, rotation="Y")),
    "iqp": embedding(lambda x, wires: qml.IQPEmbedding(x, wires, n_repeats=2)),
    "qaoa": embedding(qml.QAOAEmbedding, shape=lambda qubits, columns: (1, 2 * qubits), repeat=True),
    "padded": embedding(lambda x, wires: qml.AmplitudeEmbedding(x, wires, pad_with=0.3)),
    "normalised": embedding(lambda x, wires: qml.AmplitudeEmbedding([*x, 1], wires[1:], normalize=True)),
    "own norm": embedding(lambda x, wires: qml.StatePrep(x[:2] / np.linalg.norm(x[:2]), 0)),
    "numpy": turning(lambda x, i: np.arctan(x[i]) * np.exp(-x[0] ** 2) + np.arctan2(1.0, x[i])),
    "qml.math": turning(lambda x, i: qml.math.sin(x[i]) + qml.math.tanh(x)[i] + qml.math.sum(x)),
    "qml.numpy": turning(lambda x, i: qml.numpy.cos(x[i]) * qml.numpy.pi + qml.numpy.tanh(x)[i]),
    "ellipsis": turning(lambda x, i: (np.pi - x[..., i]) * (np.pi - x[..., 0])),
    "dot": turning(lambda x, i: np.dot(x, [1, -2, i]) + x @ x + qml.math.dot(x, x)),
    "clipped": turning(lambda x, i: np.arcsin(np.clip(x, -0.9, 0.9))[i] + np.clip(x[i], 0, 1)),
    "maximum": turning(lambda x, i: np.maximum(x, 0)[i] + np.minimum(x[i], 1) + np.max(x) * np.sign(x)[i]),
    "statistics": turning(lambda x, i: (x[i] - x.mean()) / (1 + np.sqrt(np.square(x).sum())) + x[i] % 2),
    "in place": embedding(in_place),
    "weighted": embedding(lambda x, w, wires: qml.AngleEmbedding(w @ np.tanh(x), wires), shape=lambda n, c: (n, c)),
}  # fmt: skip
UNTRACED = {
    "qml.math.sin": mixing(2, lambda w: [qml.RY(qml.math.sin(w[0]), 0), qml.RX(w[1], 1)]),
    "np.sin": mixing(3, lambda w: [qml.AngleEmbedding(np.pi * np.sin(w), range(3)), qml.RY(np.sum(w**2), 0)]),
    "qml.numpy.sin": mixing(1, lambda w: qml.RY(qml.numpy.sin(w[0]), 0)),
    "product": mixing(2, lambda w: qml.CRX(w[0] * w[1], [0, 1])),
    "branch on weight": mixing(2, lambda w: qml.RY(w[0] if w[1] > 0 else 2 * w[0] + w[1], 0)),
    "evolve sum": mixing(1, lambda w: qml.evolve(qml.X(0) @ qml.Y(1) + 0.5 * qml.Z(0), w[0])),
    "trained power": mixing(1, lambda w: qml.pow(qml.RX(0.7, 0), w[0] * w[0] / 20)),
    "weights as amplitudes": embedding(
        lambda x, w, wires: qml.AmplitudeEmbedding(w * x, wires[:2], pad_with=0.5), shape=lambda n, c: (c,)
    ),
    "squashed": embedding(
        lambda x, w, wires: qml.AngleEmbedding(np.tanh(w * x), wires), shape=lambda n, c: (c,), repeat=True
    ),
    "where": turning(lambda x, i: np.where(x > 0, x, 0.1 * x)[i]),
    "allclose": turning(lambda x, i: 1.0 if np.allclose(x[i], 0) else x[i]),
    "membership": turning(lambda x, i: 1.0 if x[i] in {0.0} else x[i]),
    "swallowed": turning(swallowing),
    "type test": turning(lambda x, i: x[i] * (2 if isinstance(x[i], float) else 1)),
    "math of feature": turning(lambda x, i: math.atan(x[i])),
}
NEED_PLAIN_NUMBERS = {
    "math.sin": mixing(2, lambda w: [qml.RY(math.sin(w[0]) + w[1], 0), qml.RX(w[1], 1)]),
    "array of weights": mixing(2, lambda w: qml.AngleEmbedding(np.array([w[0] * w[1], w[1]]), [0, 1])),
    "detached": mixing(2, lambda w: qml.RY(np.sin(qml.math.toarray(w)[0]) + w[1] ** 2, 0)),
    "np.std": mixing(3, lambda w: qml.RY(w.std(), 0)),
    "own matrix": mixing(1, lambda w: qml.QubitUnitary(np.diag([1, np.exp(1j * float(w[0]))]), 0)),
}
CHANGING_GATES = {
    "branch on feature": embedding(branching),
    "basis": embedding(lambda x, wires: qml.BasisEmbedding((x > 0) * 1, wires)),
    "reloaded": embedding(lambda x, wires: qml.AmplitudeEmbedding(x, wires[:2], pad_with=1.0), repeat=True),
}
WITH_MATRICES = ("own matrix", "evolve sum", "weights as amplitudes")
ROWS = np.array([[0.3, -1.2, 0.7], [0.0, 2.1, -0.4], [3.9, 0.5, 1.0]])


@contextmanager
def circuit_with(component, layers=2):
    """The component beside a built-in partner, and the names of the two."""
    is_ansatz = isinstance(component, qarp.Ansatz)
    hooks = {"qarp_ansatze" if is_ansatz else "qarp_embeddings": qarp.hookimpl(lambda: [component])}
    names = ("angle", "tried") if is_ansatz else ("tried", "strongly-entangling")
    with registry.registered(SimpleNamespace(**hooks), "my-plugin"):
        yield assemble(*names, layers, QUBITS, QUBITS, "all"), names


def assert_agrees(component, on_devices=True):
    with circuit_with(component) as (circuit, names):
        rng = np.random.default_rng(0)
        weights, direction = rng.uniform(-2, 2, (2, 1, circuit.weights))
        near = np.vstack([weights, weights + 1e-5 * direction, weights - 1e-5 * direction])
        expected, up, down = pennylane_expectations(*names, 2, circuit, near, ROWS).T
    backend, upstream = NativeBackend(), np.array([[1.0], [-0.7], [0.4]])
    values, pull_back = backend.differentiate(circuit, weights, ROWS)
    slope = (up - down) / 2e-5 @ upstream[:, 0]
    assert np.ptp(expected) > 1e-3 and abs(slope) > 1e-4, "this case couldn't show a mistake"
    assert values[:, 0] == pytest.approx(expected, abs=1e-9)
    assert backend.expectations(circuit, weights, ROWS).values[:, 0] == pytest.approx(expected, abs=1e-9)
    assert (pull_back(upstream) * direction).sum() == pytest.approx(slope, abs=1e-6)
    if on_devices:
        decomposed = backend.run(circuit.elementary, circuit.angles(weights, ROWS)[:, 0]).values
        assert decomposed == pytest.approx(expected, abs=1e-7)
    return circuit


@pytest.mark.parametrize("case", TRACED)
def test_traced_code_agrees_with_pennylane(case, caplog):
    circuit = assert_agrees(TRACED[case])
    assert isinstance(circuit, Program), circuit.reason
    assert "slower" not in caplog.text


@pytest.mark.parametrize("case", [*UNTRACED, *NEED_PLAIN_NUMBERS, *CHANGING_GATES])
def test_untraceable_code_agrees_with_pennylane_and_gets_one_note(case, caplog):
    component = (UNTRACED | NEED_PLAIN_NUMBERS | CHANGING_GATES)[case]
    circuit = assert_agrees(component, on_devices=case not in CHANGING_GATES)
    assert not isinstance(circuit, Program) and circuit.broadcasts
    with circuit_with(component, layers=3):
        assert caplog.text.count("slower") == 1 and "'tried' of plugin my-plugin" in caplog.text
    assert ("torch" in caplog.text.split(". ")[-1]) == (not circuit.has_smooth_angles)
    assert circuit.has_smooth_angles == (case not in (*CHANGING_GATES, *WITH_MATRICES))


@pytest.mark.parametrize("case", ["padded", "two registers", "qaoa"])
def test_a_traced_embedding_broadcasts_beside_an_untraced_ansatz(case):
    hook = qarp.hookimpl(lambda: [UNTRACED["product"]])
    with registry.registered(SimpleNamespace(qarp_ansatze=hook), "other"), circuit_with(TRACED[case]):
        circuit = assemble("tried", "tried", 2, QUBITS, QUBITS)
        weights = np.random.default_rng(0).normal(size=(2, circuit.weights))
        expected = pennylane_expectations("tried", "tried", 2, circuit, weights, ROWS)
    assert circuit.broadcasts and isinstance(circuit.parts[0], Program)
    assert NativeBackend().differentiate(circuit, weights, ROWS)[0] == pytest.approx(expected, abs=1e-9)


def test_code_written_for_torch_alone_agrees_with_its_numpy_twin():
    results = []
    for library in (torch, np):
        with circuit_with(mixing(1, lambda w, sin=library.sin: qml.RY(sin(w[0]), 0))) as (circuit, _):
            weights = np.array([[0.4, -1.1]])
            values, pull_back = NativeBackend().differentiate(circuit, weights, ROWS)
            parts = values, pull_back(np.ones_like(values)), circuit.angles(weights, ROWS)
            results.append(np.concatenate(parts, axis=None))
    assert results[0] == pytest.approx(results[1], abs=1e-7)


def test_a_branch_that_no_probe_takes_still_gets_its_values_and_gradient():
    def layer(w):
        (qml.RX if w[0] > 50 else qml.RY)(math.sin(w[0]) + (w[1] if w[1] > 9 else 0), 0)
        qml.RX(w[1], 1)

    with circuit_with(mixing(2, layer), layers=1) as (circuit, _):
        for weights in np.array([[[0.4, 1.0]], [[0.4, 10.0]], [[60.0, 1.0]]]):
            (values, pull_back), (expected, truth) = (
                backend.differentiate(circuit, weights, ROWS)
                for backend in (NativeBackend(), PennyLaneBackend("default.qubit"))
            )
            assert values == pytest.approx(expected)
            assert pull_back(values) == pytest.approx(truth(values), abs=1e-5)


def test_gates_that_change_with_the_row_are_refused_for_devices():
    with (
        circuit_with(embedding(branching)) as (circuit, _),
        pytest.raises(qarp.InputError, match="chooses its"),
    ):
        circuit.angles(np.zeros((1, circuit.weights)), ROWS)


@pytest.mark.parametrize("angle", [np.log, lambda value: np.log(float(value))])
def test_an_undefined_angle_is_an_error(angle):
    with (
        circuit_with(turning(lambda x, i: angle(x[i]))) as (circuit, _),
        np.errstate(all="ignore"),
        pytest.raises(qarp.InputError, match="undefined angle"),
    ):
        NativeBackend().expectations(circuit, np.zeros((1, circuit.weights)), ROWS)


@pytest.mark.parametrize(
    ("component", "cause"),
    [
        (mixing(1, lambda w: qml.RY(w[0] + random.random(), 0)), "differ from call to call"),
        (mixing(1, lambda w: qml.cond(qml.measure(0), qml.RY)(w[0], 1)), "mid-circuit"),
        (ansatz((1,), lambda w, wires: [qml.RY(w[0], 0), qml.expval(qml.Z(1))]), "takes a measurement"),
        (mixing(1, lambda w: qml.BitFlip(0.1, 0)), "noise channel"),
        (mixing(1, lambda w: qml.Hermitian(np.diag([1.0, 2.0]), 0)), "can't be decomposed"),
        (mixing(1, lambda w: qml.RY(w[0], 3)), "from 0 to 2"),
        (mixing(2, lambda w: qml.RY(w, 0)), "one real number"),
        (mixing(1, lambda w: qml.RY(w[1], 0)), "IndexError"),
        (mixing(1, lambda w: sys.exit(3)), "SystemExit"),
        (ansatz((-1,), documented), "size in its shape"),
        (embedding(lambda x, wires: qml.StatePrep(x[:2], 0)), "norm 1"),
    ],
)
def test_what_is_not_a_circuit_is_refused_by_name(component, cause):
    with (
        pytest.raises(qarp.InputError, match=f"'tried' of plugin my-plugin.*{cause}"),
        circuit_with(component),
    ):
        pass


@pytest.mark.parametrize("case", [*(name for name in TEMPLATES if name != "u2 u3"), "iqp", "qaoa"])
def test_gate_counts_are_those_of_pennylanes_decomposition(case):
    block = block_of(TRACED[case], QUBITS, QUBITS)
    row, weights = next(block.probes(1))
    tape = qml.tape.make_qscript(block.code)(row, weights.reshape(block.shape))
    basis = {"CNOT", "CZ", "RX", "RY", "RZ", "PhaseShift", "Hadamard", "T"}
    (decomposed,), _ = qml.transforms.decompose(tape, gate_set=basis | {"GlobalPhase"})
    gates = [gate for gate in decomposed.operations if gate.name in basis]
    # A CZ is sent as a CNOT between two Hadamards.
    total = len(gates) + 2 * sum(gate.name == "CZ" for gate in gates)
    assert trace(block).elementary.counts == (sum(len(gate.wires) == 2 for gate in gates), total)


@pytest.mark.parametrize("catalogue", [registry.ansatze, registry.embeddings], ids=lambda each: each.what)
def test_built_ins_trace_the_same_through_real_pennylane(catalogue):
    for name in catalogue.names():
        component = catalogue[name]
        for qubits in range(getattr(component, "min_qubits", 1), 5):
            columns = 0 if catalogue is registry.ansatze else (component.columns or abs)(qubits)
            block = block_of(component, qubits, columns, fresh=bool(columns))
            quick, real = (trace(each) for each in (block, block._replace(built_in=False)))
            assert (quick.fingerprint, quick.weights) == (real.fingerprint, real.weights), (name, qubits)


def test_built_ins_trace_without_importing_pennylane():
    script = """
import sys
from qarp import registry
from qarp.circuits.design import Design
for embedding in registry.embeddings.names():
    for ansatz in registry.ansatze.names():
        Design(embedding, ansatz, 2).fitted_to(4).circuit().elementary
assert not {"pennylane", "torch"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
