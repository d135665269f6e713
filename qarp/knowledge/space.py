"""The candidates that a recommendation chooses among."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import Any

from qarp import registry
from qarp.circuits.design import Design
from qarp.circuits.program import Program
from qarp.data.labels import CLASSIFICATION
from qarp.knowledge.fingerprints import reference
from qarp.knowledge.regression_space import regression_designs
from qarp.support import limits
from qarp.support.errors import InputError

PAPER_ANSATZE = ("c1", "c2", "c3", "zzfm", "circular", "full")
PAPER_LAYERS = (1, 2, 3, 4, 8, 16)
# From this many qubits, each one more costs too much time to try unasked.
_WIDE = 5

# For re-uploading: an ansatz and its qubits, and the depths to try at each number of columns.
_REUPLOADING: dict[tuple[str, int], dict[int, tuple[int, ...]]] = {
    ("rx", 1): {
        1: (1, 2),
        2: (1, 2, 4, 8),
        4: (1, 2, 4, 8),
        8: (1, 2, 3, 5),
        16: (1, 2, 3, 5),
        32: (1, 2, 4),
        64: (1, 2),
        128: (1,),
    },
    ("tree", 2): {4: (3, 8), 8: (3, 6), 16: (3, 6), 32: (3, 5), 64: (3,)},
    ("tree", 3): {6: (10,), 12: (8,), 24: (6,), 48: (5,)},
}
# The same for `stacked`. One layer of it is a linear model, which shrinks to the fewest gates.
_STACKED: dict[tuple[str, int], dict[int, tuple[int, ...]]] = {
    ("tree", 1): dict.fromkeys((2, 4, 8, 16, 32, 64, 128), (1,)),
    ("rx", 1): {4: (3,), 8: (2,), 16: (2, 3), 32: (2,)},
}
# Each shape is tried as it is, and with each of these changes.
_VARIANTS: tuple[dict[str, Any], ...] = (
    {},
    {"weight_decay": 1.5},
    {"weight_decay": 40.0},
    {"scaling": "standard", "weight_decay": 5.0},
    {"scaling": "standard", "reduction": "pca", "weight_decay": 8.0},
)


@cache
def built_in_designs() -> tuple[Design, ...]:
    reuploading = [
        Design(embedding, ansatz, layers, qubits, columns, **variant)
        for embedding, shapes in (("reupload", _REUPLOADING), ("stacked", _STACKED))
        for (ansatz, qubits), sizes in shapes.items()
        for columns, depths in sizes.items()
        for layers in depths
        for variant in _VARIANTS
    ]
    others = [
        Design("reupload", "hardware-efficient", 3, 3, 12),
        *(Design("reupload", "strongly-entangling", layers, 3, 12) for layers in (3, 6)),
        Design("reupload", "strongly-entangling", 6, 4, 16, weight_decay=1.5),
        *(Design("lifted", "strongly-entangling", 3, qubits) for qubits in (2, 3, 4, 5)),
        Design("lifted", "strongly-entangling", 3, 4, reduction="pca", scaling="standard"),
        Design("lifted", "tree", 2, 3),
        Design("lifted", "qcnn", 2, 3),
        Design("angle", "tree", 1, 2),
        Design("angle", "strongly-entangling", 3, 4),
        Design("zz", "strongly-entangling", 2, 3),
        *(Design("amplitude", ansatz, 3, 2) for ansatz in PAPER_ANSATZE),
    ]
    return (*reuploading, *others)


def designs(task: str = CLASSIFICATION) -> list[Design]:
    """The built-in candidates, then a few sizes of each plugin's ansatz and embedding."""
    built_in = built_in_designs() if task == CLASSIFICATION else regression_designs()
    return list(dict.fromkeys([*built_in, *_plugin_designs()]))


def is_linear(design: Design) -> bool:
    """Whether one qubit turns by a weighted sum of the columns, and no more."""
    return (design.embedding, design.qubits, design.layers) == ("stacked", 1, 1)


def sizes_of(embeddings: Sequence[str], ansatze: Sequence[str], least_qubits: int) -> Iterator[Design]:
    """A few sizes of circuits that a user asks for and a knowledge base hardly knows. Empty lists leave it to qarp."""
    for embedding, ansatz in product(embeddings or ["reupload"], ansatze or ["tree", "strongly-entangling"]):
        least = max(least_qubits, registry.ansatze[ansatz].min_qubits)
        for spare, layers in ((0, 1), (0, 3), (1, 3), (2, 2)):
            if least + spare <= limits.QUBITS and (spare == 0 or least < _WIDE):
                yield Design(embedding, ansatz, layers, least + spare)


def _names(catalogue: registry.Catalogue, built_in: bool) -> list[str]:
    return [name for name in catalogue.names() if (catalogue.origin(name) == registry.BUILT_IN) == built_in]


def _plugin_designs() -> Iterator[Design]:
    ansatze, embeddings = (
        _names(registry.ansatze, built_in=False),
        _names(registry.embeddings, built_in=False),
    )
    for name in ansatze:
        least = registry.ansatze[name].min_qubits
        two, three, four = (max(qubits, least) for qubits in (2, 3, 4))
        yield from _unless_broken(
            name,
            Design("reupload", name, 3, two, 16),
            Design("reupload", name, 1, two, 4),
            Design("reupload", name, 4, three, 12, weight_decay=1.5),
            Design("lifted", name, 3, three),
            Design("angle", name, 1, four),
            Design("angle", name, 3, four),
        )
    for name in embeddings:
        yield from _unless_broken(
            name,
            Design(name, "strongly-entangling", 2, 3),
            Design(name, "rx", 1, 1),
            Design(name, "tree", 1, 2),
            Design(name, "tree", 3, 2),
            Design(name, "tree", 1, 4),
            Design(name, "strongly-entangling", 3, 4),
            *(Design(name, ansatz, 2, max(3, registry.ansatze[ansatz].min_qubits)) for ansatz in ansatze),
        )


def _unless_broken(name: str, *sizes: Design) -> Iterator[Design]:
    """The sizes that can be built. Of those that the fast engine can't run, only the first is worth its time."""
    slow, problems = False, []
    for design in sizes:
        try:
            traced = isinstance(reference(design).circuit(), Program)
        except Exception as error:
            problems.append(str(error))
            continue
        if traced or not slow:
            yield design
        slow = slow or not traced
    if len(problems) == len(sizes):
        registry.plugins().report(f"skipped the plugin circuit {name!r}: {problems[0]}")


def fit_designs(candidates: list[Design], available: int) -> dict[Design, Design]:
    """Each candidate as it is for a table of `available` columns. One that can't be built is named and left out."""
    fitted = {}
    for candidate in candidates:
        try:
            design = candidate.fitted_to(available)
            design.gate_counts()
        except InputError as error:
            registry.plugins().report(f"skipped a candidate: {error}")
            continue
        fitted[candidate] = design
    return fitted
