"""Joins an embedding and layers of an ansatz into one circuit."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from qarp import registry
from qarp.circuits.gates import NONE, Gate, Term
from qarp.circuits.opaque import OpaqueCircuit
from qarp.circuits.program import Circuit, Program
from qarp.circuits.symbols import UntraceableError
from qarp.circuits.tracing import Block, trace
from qarp.hookspecs import Ansatz, Embedding
from qarp.support import limits
from qarp.support.errors import InputError, unknown
from qarp.support.progress import note

READOUTS = ("first", "last", "all")


def assemble(
    embedding: str, ansatz: str, layers: int, qubits: int, columns: int, readout: str | None = None
) -> Circuit:
    """The circuit with these registered parts. Its weights are those of its blocks, in order of use."""
    layer = registry.ansatze[ansatz]
    if qubits < layer.min_qubits:
        raise InputError(f"the ansatz {ansatz!r} needs at least {layer.min_qubits} qubits, not {qubits}")
    readout = readout or layer.readout
    if readout not in READOUTS:
        raise unknown("readout", readout, READOUTS)
    wires = {"first": (0,), "last": (qubits - 1,), "all": tuple(range(qubits))}[readout]
    return _assemble(registry.embeddings[embedding], layer, layers, qubits, columns, wires)


# The caches are keyed on the components themselves, so an edited and reloaded plugin is traced afresh.
@lru_cache(maxsize=2048)
def _assemble(
    embedding: Embedding, ansatz: Ansatz, layers: int, qubits: int, columns: int, readout: tuple[int, ...]
) -> Circuit:
    name = f"the circuit {embedding.name} + {ansatz.name}"
    try:
        encode, layer = _embedding_block(embedding, qubits, columns), _layer_block(ansatz, qubits)
        blocks = (encode, layer) * layers if embedding.repeat else (encode, *[layer] * layers)
        weights = sum(block.weights for block in blocks)
        try:
            return _join([_trace(block) for block in blocks], readout)
        except UntraceableError as reason:
            circuit = OpaqueCircuit(qubits, columns, weights, readout, blocks, str(reason))
            # Running it once on numbers tells code that is merely untraceable from code that is broken.
            circuit.elementary  # noqa: B018
            _note_slower(name, str(reason))
            return circuit
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{name} fails on {qubits} qubits: {type(error).__name__}: {error}") from error


@lru_cache(maxsize=256)
def _note_slower(name: str, reason: str) -> None:
    note(
        f"The fast engine can't run {name}: {reason}. It trains through PennyLane and torch, which is slower."
    )


@lru_cache(maxsize=512)
def _embedding_block(embedding: Embedding, qubits: int, columns: int) -> Block:
    def code(features: Any, weights: Any) -> None:
        embedding.encode(features, *([weights] if embedding.shape else []), list(range(qubits)))

    shape = embedding.shape(qubits, columns) if embedding.shape else (0,)
    return Block(code, qubits, columns, _as_shape(shape), _is_built_in(embedding.encode))


@lru_cache(maxsize=512)
def _layer_block(ansatz: Ansatz, qubits: int) -> Block:
    def code(features: Any, weights: Any) -> None:
        ansatz.layer(weights, list(range(qubits)))

    return Block(code, qubits, 0, _as_shape(ansatz.shape(qubits)), _is_built_in(ansatz.layer))


def _as_shape(shape: Any) -> tuple[int, ...]:
    return (shape,) if isinstance(shape, int) else tuple(shape)


def _is_built_in(code: Callable[..., object]) -> bool:
    return getattr(code, "__module__", "").startswith("qarp.circuits.")


_trace = lru_cache(maxsize=1024)(trace)


def _join(parts: list[Program], readout: tuple[int, ...]) -> Program:
    """Only the first part, the embedding, has formulas, so its repeats can share them."""
    first = parts[0]
    limits.check("gates", sum(len(part.gates) for part in parts), limits.GATES)
    if any(part.loads for part in parts[1:]):
        raise UntraceableError("amplitudes are loaded after other gates")
    gates: list[Gate] = []
    offset = 0
    for part in parts:
        gates += _shifted(part.gates, offset)
        offset += part.weights
    return Program(first.qubits, first.columns, offset, readout, first.formulas, first.loads, tuple(gates))


def _shifted(gates: tuple[Gate, ...], offset: int) -> list[Gate]:
    def shift(term: Term) -> Term:
        return term if term.weight == NONE else Term(term.coefficient, term.weight + offset, term.formula)

    return [gate.with_terms(shift) for gate in gates]
