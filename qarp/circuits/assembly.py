"""Joins an embedding and layers of an ansatz into one circuit."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial, wraps
from math import prod
from operator import add
from typing import Any

from qarp import registry
from qarp.circuits.formulas import Formula, moved
from qarp.circuits.gates import NONE, Gate, Term
from qarp.circuits.program import Circuit, Program
from qarp.circuits.tracing.opaque import OpaqueCircuit, Part
from qarp.circuits.tracing.operators import UnusableError
from qarp.circuits.tracing.source import described
from qarp.circuits.tracing.symbols import UntraceableError
from qarp.circuits.tracing.tracer import Block, trace
from qarp.circuits.tracing.untraced import UntracedBlock
from qarp.hookspecs import Ansatz, Embedding
from qarp.support import limits
from qarp.support.errors import InputError, unknown
from qarp.support.progress import note
from qarp.support.stdout import diverted_stdout
from qarp.support.words import counted

READOUTS = ("first", "last", "all")


def assemble(
    embedding: str,
    ansatz: str,
    layers: int,
    qubits: int,
    columns: int,
    readout: str | None = None,
    *,
    as_written: bool = False,
    scaled: bool = False,
) -> Circuit:
    """The circuit with these registered parts. Its weights are those of its blocks, in order of use.

    `as_written`, its gates follow the parts' code alone, whatever shorter ones qarp would run in their place.
    If `scaled`, the gates apply the embedding's factor and offset, which are otherwise left to the features.
    """
    layer = registry.ansatze[ansatz]
    if qubits < layer.min_qubits:
        raise InputError(f"the ansatz {ansatz!r} needs at least {layer.min_qubits} qubits, not {qubits}")
    readout = readout or layer.readout
    if readout not in READOUTS:
        raise unknown("readout", readout, READOUTS)
    sizes = layers, qubits, columns
    return _assemble(registry.embeddings[embedding], layer, *sizes, readout, as_written, scaled)


@lru_cache(maxsize=64)
def with_scaling(embedding: Embedding) -> Embedding:
    """The embedding whose own code applies this one's factor and offset."""
    code, factor, offset = embedding.encode, embedding.factor, embedding.offset
    if (factor, offset) == (1, 0):
        return embedding

    @wraps(code)
    def encode(features: Any, *rest: Any) -> object:
        return code(factor * features + offset, *rest)

    return replace(embedding, encode=encode, factor=1.0, offset=0.0)


# The caches are keyed on the components themselves, so an edited and reloaded plugin is traced afresh.
@lru_cache(maxsize=2048)
def _assemble(
    embedding: Embedding,
    ansatz: Ansatz,
    layers: int,
    qubits: int,
    columns: int,
    readout: str,
    as_written: bool,
    scaled: bool,
) -> Circuit:
    embedding = with_scaling(embedding) if scaled else embedding
    wires = {"first": (0,), "last": (qubits - 1,), "all": tuple(range(qubits))}[readout]
    first = part_of(embedding, qubits, columns, True, as_written)
    layer = part_of(ansatz, qubits, 0, False, as_written)
    between = []
    if embedding.repeat and layers > 1:
        reusable = isinstance(first, Program) and not first.loads
        between = [first if reusable else part_of(embedding, qubits, columns, False, as_written)]
    parts = (first, layer, *[*between, layer] * (layers - 1))
    programs = [part for part in parts if isinstance(part, Program)]
    if len(programs) == len(parts):
        return _join(programs, wires)
    limits.check("gates", sum(len(part.elementary.steps) for part in parts), limits.GATES)
    source: list[str] = []
    for component, own in ((embedding, [first, *between]), (ansatz, [layer])):
        if untraced := [part for part in own if isinstance(part, UntracedBlock)]:
            if not as_written:
                _note_slower(component, untraced[0])
            source += described(_code_of(component))
    shape = layers, qubits, columns, readout
    rebuild = partial(assemble, embedding.name, ansatz.name, *shape, as_written=as_written, scaled=scaled)
    weights = sum(part.weights for part in parts)
    written = partial(_assemble, embedding, ansatz, *shape, True, scaled)
    return OpaqueCircuit(
        qubits, columns, weights, wires, parts, tuple(source), rebuild, None if as_written else written
    )


def embedding_alone(embedding: str, qubits: int, columns: int) -> Circuit:
    """A registered embedding with no ansatz after it, as a kernel uses it."""
    component = registry.embeddings[embedding]
    part = part_of(component, qubits, columns, True)
    if isinstance(part, Program):
        return _join([part], (0,))
    rebuild = partial(embedding_alone, embedding, qubits, columns)
    return OpaqueCircuit(
        qubits, columns, part.weights, (0,), (part,), tuple(described(component.encode)), rebuild
    )


@lru_cache(maxsize=1024)
def part_of(
    component: Ansatz | Embedding, qubits: int, columns: int, fresh: bool, as_written: bool = False
) -> Part:
    """A registered embedding or one layer, traced if it can be. A failure names the plugin."""
    catalogue = registry.ansatze if isinstance(component, Ansatz) else registry.embeddings
    name = catalogue.describe(component.name)
    try:
        block = block_of(component, qubits, columns, fresh)._replace(as_written=as_written)
        try:
            return trace(block)
        except UntraceableError as reason:
            return UntracedBlock(block, name, str(reason))
    except (Exception, SystemExit) as error:
        cause = error if isinstance(error, UnusableError | InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"{name} fails on {counted(qubits, 'qubit')}: {cause}") from error


_noted: set[Ansatz | Embedding] = set()


def _note_slower(component: Ansatz | Embedding, part: UntracedBlock) -> None:
    if component in _noted:
        return
    _noted.add(component)
    way = "Its code runs at each step of training"
    if not part.has_smooth_angles:
        way = "It trains through PennyLane and torch"
    note(f"The fast engine can't trace {part.name}: {part.reason}. {way}, which is slower.")


def block_of(component: Ansatz | Embedding, qubits: int, columns: int, fresh: bool = False) -> Block:
    """An embedding or one layer, of this size."""

    def code(features: Any, weights: Any) -> None:
        if isinstance(component, Ansatz):
            component.layer(weights, list(range(qubits)))
        else:
            component.encode(features, *([weights] if component.shape else []), list(range(qubits)))

    with diverted_stdout():
        if isinstance(component, Ansatz):
            shape = component.shape(qubits)
        else:
            shape = component.shape(qubits, columns) if component.shape else (0,)
    built_in = (getattr(_code_of(component), "__module__", None) or "").startswith("qarp.circuits.")
    return Block(code, qubits, columns, _as_shape(shape), built_in, fresh)


def _code_of(component: Ansatz | Embedding) -> Callable[..., object]:
    return component.layer if isinstance(component, Ansatz) else component.encode


def _as_shape(shape: Any) -> tuple[int, ...]:
    sizes = shape if isinstance(shape, tuple | list) else (shape,)
    checked = tuple(limits.whole_number("each size in its shape", size, limits.GATES, 0) for size in sizes)
    limits.check("weights", prod(checked), limits.GATES)
    return checked


def _join(parts: list[Program], readout: tuple[int, ...]) -> Program:
    """Only the first part can load amplitudes. Repeats of an embedding share their formulas."""
    first = parts[0]
    limits.check("gates", sum(len(part.gates) for part in parts), limits.GATES)
    gates: list[Gate] = []
    formulas: list[Formula] = []
    starts: dict[tuple[Formula, ...], int] = {}
    weights = 0
    for part in parts:
        if part.formulas not in starts:
            starts[part.formulas] = len(formulas)
            formulas += [moved(formula, partial(add, len(formulas))) for formula in part.formulas]
        gates += _shifted(part.gates, weights, starts[part.formulas])
        weights += part.weights
    return Program(first.qubits, first.columns, weights, readout, tuple(formulas), first.loads, tuple(gates))


def _shifted(gates: tuple[Gate, ...], weights: int, formulas: int) -> list[Gate]:
    def shift(term: Term) -> Term:
        coefficient, weight, formula = term
        return Term(coefficient, weight + weights * (weight != NONE), formula + formulas * (formula != NONE))

    return [gate.with_terms(shift) for gate in gates]
