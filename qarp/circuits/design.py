"""The keywords that name a variational circuit, and how they are settled for a table."""

from dataclasses import dataclass, replace
from math import isfinite
from numbers import Real

from qarp import registry
from qarp.circuits.assembly import assemble
from qarp.circuits.elementary import GateCounts
from qarp.circuits.program import Circuit
from qarp.data.features import REDUCTIONS, SCALINGS
from qarp.support import limits
from qarp.support.errors import InputError, unknown
from qarp.support.words import counted

_DEFAULT_MOST_QUBITS = 4
_DEFAULT_MOST_COLUMNS = 32
_SCALING_WORDS = {None: "", "none": "unscaled", "standard": "standardised", "quantile": "quantile-scaled"}


@dataclass(frozen=True)
class Design:
    """A circuit, the features that it is fed, and its training settings. None leaves a choice to qarp.

    With `shrink_to`, the trained circuits are pruned until at most that many gates run for a row.
    """

    embedding: str
    ansatz: str
    layers: int
    qubits: int | None = None
    columns: int | None = None
    reduction: str = "select"
    scaling: str | None = None
    readout: str | None = None
    steps: int | None = None
    learning_rate: float | None = None
    weight_decay: float | None = None
    shrink_to: int | None = None

    def __post_init__(self) -> None:
        sizes = {
            "layers": limits.LAYERS,
            "qubits": limits.QUBITS,
            "columns": limits.COLUMNS,
            "steps": limits.STEPS,
            "shrink_to": limits.GATES * limits.CLASSES,
        }
        for name, limit in sizes.items():
            if name == "layers" or getattr(self, name) is not None:
                object.__setattr__(self, name, limits.whole_number(name, getattr(self, name), limit))
        if self.reduction not in REDUCTIONS:
            raise unknown("reduction", self.reduction, REDUCTIONS)
        if self.scaling not in (None, *SCALINGS):
            raise unknown("scaling", self.scaling, SCALINGS)
        for name in ("learning_rate", "weight_decay"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and isfinite(value) and float(value) >= 0):
                raise InputError(f"{name} must be a number of at least 0, not {value!r}")
        if self.learning_rate == 0:
            raise InputError("learning_rate must be above 0")

    def fitted_to(self, available: int) -> "Design":
        """This design with its circuit and features settled for a table of `available` encoded columns."""
        embedding, ansatz = registry.embeddings[self.embedding], registry.ansatze[self.ansatz]
        wanted = min(available, self.columns or available)
        if embedding.columns is None:
            qubits = self.qubits or max(ansatz.min_qubits, min(2, wanted))
            columns = wanted if self.columns else min(wanted, _DEFAULT_MOST_COLUMNS)
        else:
            # Unscaled amplitudes are the paper's form, which keeps every column.
            most = limits.QUBITS if self.columns or embedding.pad else _DEFAULT_MOST_QUBITS
            enough = next((n for n in range(1, most) if embedding.columns(n) >= wanted), most)
            qubits = self.qubits or max(ansatz.min_qubits, enough)
            columns = min(wanted, embedding.columns(qubits))
        scaling, readout = self.scaling or embedding.scaling, self.readout or ansatz.readout
        return replace(self, qubits=qubits, columns=columns, scaling=scaling, readout=readout)

    @property
    def label(self) -> str:
        width = f"{counted(self.qubits, 'qubit')}, " if self.qubits else ""
        shrunk = "" if self.shrink_to is None else ", shrunk"
        return f"{self.embedding} + {self.ansatz}, {width}{counted(self.layers, 'layer')}{shrunk}"

    @property
    def inputs(self) -> str:
        """What the circuit is offered, and the penalty on its gains where that isn't the usual one."""
        offered = counted(self.columns or 0, "component" if self.reduction == "pca" else "column")
        penalty = "" if self.weight_decay is None else f", gain penalty {self.weight_decay:g}"
        return f"{offered}, {_SCALING_WORDS[self.scaling]}{penalty}"

    @property
    def width(self) -> int:
        """The columns that the circuit of a fitted design is fed, padding included."""
        assert self.qubits and self.columns
        embedding = registry.embeddings[self.embedding]
        return embedding.columns(self.qubits) if embedding.pad and embedding.columns else self.columns

    def circuit(self) -> Circuit:
        """The circuit of a fitted design."""
        assert self.qubits
        return assemble(self.embedding, self.ansatz, self.layers, self.qubits, self.width, self.readout)

    def gate_counts(self) -> GateCounts:
        """The counts of `circuit().elementary`, without building a deep circuit."""
        assert self.qubits
        return _gate_counts(self.embedding, self.ansatz, self.layers, self.qubits, self.width)


def _gate_counts(embedding: str, ansatz: str, layers: int, qubits: int, width: int) -> GateCounts:
    one = assemble(embedding, ansatz, 1, qubits, width).elementary.counts
    two = assemble(embedding, ansatz, min(layers, 2), qubits, width).elementary.counts
    return GateCounts(
        *(first + (layers - 1) * (second - first) for first, second in zip(one, two, strict=True))
    )
