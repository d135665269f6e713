"""Tells whether the scores that were stored for a circuit still hold."""

from qarp import registry
from qarp.circuits.assembly import part_of, with_scaling
from qarp.circuits.design import Design
from qarp.circuits.program import Program
from qarp.hookspecs import Ansatz, Embedding

# Wide enough for every rule of a built-in part to show: rings, trees with an odd wire, and columns that wrap.
_QUBITS, _COLUMNS = 5, 7

# Format 1 stored no fingerprint for built-in circuits. These are their parts as they then were.
_IN_FORMAT_1 = {
    "amplitude": "75600358",
    "lifted": "8792fbb2",
    "angle": "582fb344",
    "reupload": "78328a7a",
    "zz": "c04c8cc6",
    "c1": "2a902c84",
    "c2": "1cf6f1a6",
    "c3": "80ed521b",
    "zzfm": "1b763503",
    "circular": "9aedf4b8",
    "full": "1388edee",
    "strongly-entangling": "677065d4",
    "hardware-efficient": "699d590d",
    "tree": "015dd7a5",
    "qcnn": "653f9828",
    "rx": "18271801",
}


def reference(design: Design) -> Design:
    """`design` for a table that has columns to spare."""
    return design.fitted_to(design.columns or 32)


def is_built_in(design: Design) -> bool:
    origins = registry.embeddings.origin(design.embedding), registry.ansatze.origin(design.ansatz)
    return set(origins) == {registry.BUILT_IN}


def fingerprint_of(design: Design) -> str:
    """Identifies the gates, together with the factor and offset that their inputs are scaled by.

    A built-in circuit is known by its two parts, which is far quicker than building each candidate.
    """
    embedding = registry.embeddings[design.embedding]
    scaled = (design.scaling or embedding.scaling) != "none"
    if not is_built_in(design):
        return reference(design).circuit(as_written=True, scaled=scaled).fingerprint
    return _of_part(with_scaling(embedding) if scaled else embedding) + _of_part(
        registry.ansatze[design.ansatz]
    )


def _of_part(part: Ansatz | Embedding) -> str:
    columns = 0 if isinstance(part, Ansatz) else part.columns(_QUBITS) if part.columns else _COLUMNS
    traced = part_of(part, _QUBITS, columns, isinstance(part, Embedding), as_written=True)
    assert isinstance(traced, Program)
    return traced.fingerprint[:8]


def fingerprint_in_format_1(design: Design) -> str:
    return _IN_FORMAT_1[design.embedding] + _IN_FORMAT_1[design.ansatz]
