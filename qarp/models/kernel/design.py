"""The keywords that name a kernel machine, and how they are settled for a table."""

from dataclasses import dataclass, replace
from typing import ClassVar

from qarp import registry
from qarp.circuits.design import check_keywords, inputs_in_words, is_state, qubits_for
from qarp.models.kernel.feature_map import FeatureMap, Layout
from qarp.models.kernel.kernels import Kernel, kind_named
from qarp.support import limits
from qarp.support.words import counted

USUAL_SUPPORT_VECTORS = 800
_USUAL_COLUMNS = 64
# Up to here, an overlap is measured with no extra qubits.
_USUAL_MOST_QUBITS = 4
# Past that, the overlap of n qubits is measured on 2n - 1. A row of amplitudes is kept whole as long as those fit.
_MOST_QUBITS_OF_A_STATE = (limits.QUBITS + 1) // 2
_USUAL_GAIN_SPREAD = 0.3


@dataclass(frozen=True)
class KernelDesign:
    """`qubits` are those of one block. None leaves a choice to qarp. docs/kernels.md explains each keyword."""

    ansatz: ClassVar[None] = None
    shrink_to: ClassVar[None] = None
    machinery: ClassVar[str] = (
        "A kernel machine has more classical machinery than a variational circuit: its circuits only compare a row "
        "with stored training rows, and a classical computer does the learning and weighs the comparisons."
    )

    kernel: str = "fidelity"
    embedding: str = "angle"
    layers: int = 1
    qubits: int | None = None
    columns: int | None = None
    reduction: str = "select"
    scaling: str | None = None
    copies: int = 4
    support_vectors: int | None = None
    gain_spread: float | None = None

    def __post_init__(self) -> None:
        check_keywords(self)
        kind_named(self.kernel)

    def fitted_to(self, available: int, rows: int) -> "KernelDesign":
        """This design for a table of `available` encoded columns."""
        # A state needs all its amplitudes, and gains that differ would turn it into another.
        usual_columns, spread = (available, 0.0) if is_state(self) else (_USUAL_COLUMNS, _USUAL_GAIN_SPREAD)
        columns = min(available, self.columns or usual_columns)
        return replace(
            self,
            qubits=self.qubits or self._usual_qubits(columns),
            columns=columns,
            scaling=self.scaling or registry.embeddings[self.embedding].scaling,
            support_vectors=min(rows, self.support_vectors or USUAL_SUPPORT_VECTORS),
            gain_spread=spread if self.gain_spread is None else self.gain_spread,
        )

    def _usual_qubits(self, columns: int) -> int:
        """`angle` entangles nothing, so a wider block would give the same kernel."""
        if is_state(self):
            return qubits_for(self.embedding, columns, _MOST_QUBITS_OF_A_STATE)
        return (
            1
            if self.embedding == "angle"
            else min(Layout.of(self.embedding, columns).qubits, _USUAL_MOST_QUBITS)
        )

    @property
    def layout(self) -> Layout:
        assert self.columns
        return Layout.of(self.embedding, self.columns, self.qubits)

    def untuned(self) -> Kernel:
        """The kernel of a fitted design."""
        centre = 0.0 if self.scaling == "none" else registry.embeddings[self.embedding].offset
        feature_map = FeatureMap.of(self.embedding, self.layout, self.layers, centre)
        return kind_named(self.kernel)(feature_map, self.copies)

    @property
    def name(self) -> str:
        return f"{self.embedding} {'projected ' * (self.kernel == 'projected')}kernel machine"

    @property
    def label(self) -> str:
        sizes = ((self.qubits, "qubit"), (self.support_vectors, "support vector"))
        return ", ".join([self.name, *(counted(count, unit) for count, unit in sizes if count)])

    @property
    def inputs(self) -> str:
        gains = f"gain spread {self.gain_spread:g}" if self.gain_spread else "one bandwidth"
        return f"{inputs_in_words(self)}, {gains}"
