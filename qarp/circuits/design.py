"""The keywords that name a variational circuit, and how they are settled for a table."""

from dataclasses import dataclass, fields, replace
from math import isfinite
from numbers import Real
from typing import Any, ClassVar

from qarp import registry
from qarp.circuits.assembly import assemble
from qarp.circuits.elementary import GateCounts
from qarp.circuits.program import Circuit
from qarp.data.features import REDUCTIONS, SCALINGS, FeatureFitter, Features
from qarp.support import limits
from qarp.support.errors import InputError, unknown
from qarp.support.progress import note
from qarp.support.words import counted

_DEFAULT_MOST_QUBITS = 4
_DEFAULT_MOST_COLUMNS = 32
_SCALING_WORDS = {None: "", "none": "unscaled", "standard": "standardised", "quantile": "quantile-scaled"}
_MOST = {
    "layers": limits.LAYERS,
    "qubits": limits.QUBITS,
    "columns": limits.COLUMNS,
    "steps": limits.STEPS,
    "shrink_to": limits.GATES * limits.CLASSES,
    "copies": limits.COPIES,
    "support_vectors": limits.LANDMARKS,
}
_CHOICES = {"reduction": REDUCTIONS, "scaling": SCALINGS}
_AMOUNTS = ("learning_rate", "weight_decay", "gain_spread")


def check_keywords(design: Any) -> None:
    """Refuses bad values among the fields of any family's design. None stands only where it is the default."""
    for name, default in ((each.name, each.default) for each in fields(design)):
        if (value := getattr(design, name)) is None and default is None:
            continue
        if name in _MOST:
            object.__setattr__(design, name, limits.whole_number(name, value, _MOST[name]))
        elif name in _CHOICES and value not in _CHOICES[name]:
            raise unknown(name, value, _CHOICES[name])
        elif name in _AMOUNTS and not (isinstance(value, Real) and isfinite(value) and float(value) >= 0):
            raise InputError(f"{name} must be a number of at least 0, not {value!r}")


def inputs_in_words(design: Any) -> str:
    offered = counted(design.columns or 0, "component" if design.reduction == "pca" else "column")
    return f"{offered}, {_SCALING_WORDS[design.scaling]}"


def is_state(design: Any) -> bool:
    """Whether a design of any family takes each row as a state, with column j as amplitude j."""
    return registry.embeddings[design.embedding].takes_amplitudes(design.scaling)


def qubits_for(embedding: str, columns: int, most: int = limits.QUBITS) -> int:
    """The fewest qubits on which an embedding holds this many columns, or else `most`."""
    room = registry.embeddings[embedding].columns
    return next((n for n in range(1, most) if room is None or room(n) >= columns), most)


def note_partial_state(design: Any, available: int) -> None:
    """Says so where the qubits or columns that a fitted design was given keep a row from being one state."""
    room = registry.embeddings[design.embedding].columns
    held = min(design.columns, room(design.qubits)) if room else design.columns
    if is_state(design) and design.reduction == "select" and held < available:
        note(
            f"{design.name} takes {held:,} of the {available:,} columns as one state, so column j isn't "
            f"amplitude j. All of them need {counted(qubits_for(design.embedding, available), 'qubit')}."
        )


def fit_features(design: Any, width: int, fitter: FeatureFitter) -> Features:
    """The features that a fitted design of any family is fed, padded to `width`."""
    embedding = registry.embeddings[design.embedding]
    features = fitter.fit(design.scaling, design.reduction, design.columns, width, in_order=is_state(design))
    if design.scaling == "none":
        return features
    return replace(features, factor=embedding.factor, offset=embedding.offset)


@dataclass(frozen=True)
class Design:
    """A circuit, the features that it is fed, and its training settings. None leaves a choice to qarp.

    With `shrink_to`, the trained circuits are pruned until at most that many gates run for a row.
    """

    machinery: ClassVar[str | None] = None
    """What every output must say of a family that does more classically than scale inputs and readouts."""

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
        check_keywords(self)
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
            qubits = self.qubits or max(ansatz.min_qubits, qubits_for(self.embedding, wanted, most))
            columns = min(wanted, embedding.columns(qubits))
        scaling, readout = self.scaling or embedding.scaling, self.readout or ansatz.readout
        return replace(self, qubits=qubits, columns=columns, scaling=scaling, readout=readout)

    @property
    def name(self) -> str:
        return f"{self.embedding} + {self.ansatz}"

    @property
    def label(self) -> str:
        width = f"{counted(self.qubits, 'qubit')}, " if self.qubits else ""
        shrunk = "" if self.shrink_to is None else ", shrunk"
        return f"{self.name}, {width}{counted(self.layers, 'layer')}{shrunk}"

    @property
    def inputs(self) -> str:
        """What the circuit is offered, and the penalty on its gains where that isn't the usual one."""
        penalty = "" if self.weight_decay is None else f", gain penalty {self.weight_decay:g}"
        return inputs_in_words(self) + penalty

    @property
    def width(self) -> int:
        """The columns that the circuit of a fitted design is fed, padding included."""
        assert self.qubits and self.columns
        embedding = registry.embeddings[self.embedding]
        return embedding.columns(self.qubits) if embedding.pad and embedding.columns else self.columns

    def circuit(self, as_written: bool = False, scaled: bool = False) -> Circuit:
        """The circuit of a fitted design. Only the one `as_written` has a fingerprint that is fit to store."""
        assert self.qubits
        sizes = self.layers, self.qubits, self.width
        return assemble(
            self.embedding, self.ansatz, *sizes, self.readout, as_written=as_written, scaled=scaled
        )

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
