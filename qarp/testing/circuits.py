"""The contract of an ansatz or an embedding. Each is tried beside a built-in partner."""

from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import numpy as np

from qarp import registry
from qarp.backends.native import NativeBackend
from qarp.backends.reach import reachable_weights
from qarp.circuits.assembly import block_of, part_of
from qarp.circuits.design import Design
from qarp.circuits.program import Circuit, Program
from qarp.circuits.tracing.opaque import OpaqueCircuit, Part
from qarp.support import limits
from qarp.support.errors import InputError
from qarp.testing.descriptors import descriptors
from qarp.testing.findings import Caveat, Report, require_that
from qarp.testing.reference import pennylane_expectations

_USUAL_QUBITS, _WIDE_TABLE = 4, 64
_NUDGE, _TOLERANCE = 1e-5, 1e-6


def examine_ansatz(report: Report) -> None:
    ansatz = registry.ansatze[report.name]
    sizes = range(ansatz.min_qubits, min(max(ansatz.min_qubits, _USUAL_QUBITS) + 1, limits.QUBITS) + 1)
    designs = [Design("angle", report.name, 2, qubits).fitted_to(qubits) for qubits in sizes]
    if not report.run("shapes", partial(_check_ansatz_shapes, designs)):
        return
    usual = next(design for design in designs if (design.qubits or 0) >= _USUAL_QUBITS)
    layer = part_of(ansatz, usual.circuit().qubits, 0, False)
    report.run("weights reach the readout", partial(_check_layer_reach, usual))
    if _examine_running(report, [designs[0], usual], layer):
        report.facts |= descriptors(report.name, layer.elementary.qubits)._asdict()


def examine_embedding(report: Report) -> None:
    embedding = registry.embeddings[report.name]
    sizes = [n for n in range(1, limits.QUBITS + 1) if not embedding.columns or embedding.columns(n)]
    shapes = [Design(report.name, "strongly-entangling", 2, n, readout="all") for n in sizes[:_USUAL_QUBITS]]
    table = _WIDE_TABLE if embedding.columns else 2 * _USUAL_QUBITS
    designs = [shape.fitted_to(table) for shape in shapes]
    if not report.run("shapes", partial(_check_embedding_shapes, designs)):
        return
    circuit = designs[-1].circuit()
    encode = part_of(embedding, circuit.qubits, circuit.columns, True)
    report.run("weights and columns reach the readout", partial(_check_embedding_reach, circuit, encode))
    _examine_running(report, [designs[0], designs[-1]], encode)
    report.facts["columns"] = circuit.columns


def _examine_running(report: Report, designs: list[Design], part: Part) -> bool:
    """Returns whether the circuit has one gate list for all values."""
    report.run("fast engine", partial(_check_traced, part))
    report.run("agrees with PennyLane", lambda: list(map(_check_agreement, designs)))
    report.run("hardware decomposition", lambda: list(map(_check_decomposition, designs)))
    report.facts |= {
        "qubits": part.elementary.qubits,
        "weights": part.weights,
        "traced": isinstance(part, Program),
    }
    report.facts |= part.elementary.counts._asdict()
    return report.findings[-1].status == "passed"


def _check_ansatz_shapes(designs: list[Design]) -> None:
    for design in designs:
        try:
            circuit = design.circuit()
        except InputError as error:
            hint = "; if it needs more, set min_qubits" if design is designs[0] else ""
            raise AssertionError(f"{error}{hint}") from error
        _check_all_used(part_of(registry.ansatze[design.ansatz], circuit.qubits, 0, False))


def _check_embedding_shapes(designs: list[Design]) -> None:
    require_that(designs, "columns(qubits) is 0 for every number of qubits")
    for design in designs:
        circuit = design.circuit()
        _check_all_used(part_of(registry.embeddings[design.embedding], circuit.qubits, circuit.columns, True))
    try:
        designs[-1].fitted_to(1).circuit()
    except InputError as error:
        raise Caveat(f"it can't take a narrower table, which pad=True would fill up ({error})") from error


def _check_all_used(part: Part) -> None:
    if isinstance(part, Program):
        unused = np.setdiff1d(np.arange(part.weights), part.slot_terms.weight).tolist()
        require_that(not unused, f"no gate uses the weights {unused} of its {part.qubits}-qubit shape")


def _check_traced(part: Part) -> None:
    if not isinstance(part, Program):
        raise Caveat(f"{part.reason}, so it trains through PennyLane and torch, which is slower")


def _check_layer_reach(design: Design) -> None:
    """Deep enough for a weight on the far wire to arrive through a chain of neighbours."""
    qubits = design.circuit().qubits
    layers, shape = qubits + 1, block_of(registry.ansatze[design.ansatz], qubits, 0).shape
    reached = reachable_weights(replace(design, layers=layers).circuit()).reshape(layers, *shape).any(axis=0)
    require_that(reached.any(), f"no weight can change the readout {design.readout!r}, so it can't learn")
    if not reached.all():
        idle = ", ".join(str(index) for index in np.argwhere(~reached).tolist())
        raise Caveat(f"on {qubits} qubits, the weights {idle} can't change the readout {design.readout!r}")


def _check_embedding_reach(circuit: Circuit, encode: Part) -> None:
    weights, rows = _points(circuit)
    nudged = np.vstack([rows[0], rows[0] + 0.05 * np.eye(circuit.columns), 1 - rows[0], -rows[0]])
    try:
        values = NativeBackend().expectations(circuit, weights, nudged).values[:, 0]
    except InputError:  # it needn't be defined for negative values
        values = NativeBackend().expectations(circuit, weights, nudged[:-1]).values[:, 0]
    require_that(np.ptp(values) > 1e-10, "no column can change the readout")
    idle = {
        "columns": np.abs(values[1 : circuit.columns + 1] - values[0]) <= 1e-10,
        "weights": ~reachable_weights(circuit)[: encode.weights],
    }
    named = [f"the {what} {np.flatnonzero(mask).tolist()}" for what, mask in idle.items() if mask.any()]
    if named:
        raise Caveat(
            f"on {circuit.qubits} qubits, a small change in {' and '.join(named)} doesn't move the readout"
        )


def _points(circuit: Circuit) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    return rng.uniform(-np.pi, np.pi, (1, circuit.weights)), rng.uniform(0.1, 0.9, (2, circuit.columns))


def _truth(design: Design, weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return pennylane_expectations(
        design.embedding, design.ansatz, design.layers, design.circuit(), weights, rows
    )


def _require_close(got: np.ndarray, expected: np.ndarray, what: str) -> None:
    gap = np.abs(got - expected).max()
    require_that(
        gap <= _TOLERANCE * max(1, np.abs(expected).max()), f"{what} differ from PennyLane's by {gap:.2g}"
    )


def _check_agreement(design: Design) -> None:
    circuit, backend = design.circuit(), NativeBackend()
    weights, rows = _points(circuit)
    direction = np.random.default_rng(1).normal(size=weights.shape)
    values, up, down = _truth(design, weights + _NUDGE * direction * [[0], [1], [-1]], rows).T
    _require_close(backend.expectations(circuit, weights, rows).values[:, 0], values, "the values")
    if isinstance(circuit, OpaqueCircuit) and not find_spec("torch"):
        raise Caveat("its gradients weren't checked, since training it needs qarp[torch]")
    own = backend.differentiate(circuit, weights, rows)
    assert own
    slope = (own[1](np.ones_like(own[0])) * direction).sum()
    _require_close(slope, (up - down).sum() / (2 * _NUDGE), "the gradients")


def _check_decomposition(design: Design) -> None:
    circuit = design.circuit()
    weights, rows = _points(circuit)
    try:
        angles = circuit.angles(weights, rows)[:, 0]
        for part in circuit.parts if isinstance(circuit, OpaqueCircuit) else ():
            for row, own, _ in () if isinstance(part, Program) else part.samples(6):
                part.angles(own[None], row[None])
    except InputError as error:
        raise Caveat(str(error)) from error
    values = NativeBackend().run(circuit.elementary, angles).values
    _require_close(values, _truth(design, weights, rows)[:, 0], "as CNOTs and one-qubit gates, the values")
