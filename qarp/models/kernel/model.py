"""A trained kernel machine."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from qarp.backends.base import Backend
from qarp.models.calibration import CALIBRATION_ROWS, straight_lines, with_lines
from qarp.models.kernel.gram import readout_variance
from qarp.models.kernel.head import KernelHead
from qarp.models.kernel.kernels import Kernel
from qarp.models.model import Model, Parameters, Part
from qarp.models.running import circuit_by_circuit
from qarp.support.progress import note
from qarp.support.threads import checkpoint
from qarp.support.words import counted

_ENTRIES_AT_ONCE = 2**18
# As shares of the outputs' own spread. The second changes about one answer in ten.
_HARMLESS_ERROR, _MOST_ERROR = 0.1, 0.35


@dataclass(frozen=True, eq=False, kw_only=True)
class KernelModel(Model):
    """`support_vectors` are training rows, as features. Where `own_gains` is false, all gains are one bandwidth.

    They are `typical` rows unless they were picked for their use. `spread` is that of the training rows' outputs.
    """

    family = "kernel"

    head: KernelHead
    kernel: Kernel
    support_vectors: np.ndarray
    own_gains: bool
    typical: bool = True
    spread: float = 0.0

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        return self.kernel.parts(self.support_vectors)

    @property
    def parameters(self) -> Parameters:
        gains = len(self.kernel.gains) if self.own_gains else 1
        return Parameters(0, gains, 0, self.head.coefficients.size, len(self.head.bias))

    @property
    def rows_held(self) -> int:
        return len(self.support_vectors)

    def exact_outputs(self, features: np.ndarray) -> np.ndarray:
        """From states, which takes one simulation a row and not one a pair."""
        held, outputs = (
            self.kernel.points(self.support_vectors),
            np.empty((len(features), len(self.head.bias))),
        )
        size = max(_ENTRIES_AT_ONCE // max(self.rows_held, 2**self.kernel.feature_map.circuit.qubits), 1)
        for start in range(0, len(features), size):
            checkpoint()
            gram = self.kernel.between(self.kernel.points(features[start : start + size]), held)
            outputs[start : start + size] = gram @ self.head.coefficients + self.head.bias
        return outputs

    def suited_to(self, backend: Backend) -> "KernelModel":
        """A product of many readouts magnifies noise. The support vectors stand in for rows, to allow for it."""
        if backend.exact:
            return self
        rows, model = self.support_vectors[:CALIBRATION_ROWS], self
        exact = self.exact_readouts(rows)
        # Devices that name their qubits correct each from the job's own rows.
        if backend.noisy and not (
            backend.remote or backend.names_qubits or backend.place in self.calibrations
        ):
            measured = circuit_by_circuit(self, rows, backend).values
            model = with_lines(self, backend, *straight_lines(measured, exact))
        noise = self.head.reading.covariance(exact, readout_variance(backend, exact))
        head = self.head
        error = np.sqrt(np.vdot(head.coefficients, noise @ head.coefficients))
        if self.typical and error > _HARMLESS_ERROR * self.spread:
            head, error = _steadied(head, self.kernel.gram(self.support_vectors), noise)
        if error > _MOST_ERROR * self.spread > 0:
            note(
                f"The kernel has concentrated near or below the shot noise on {backend.name}: outputs will be off "
                f"by about {error / self.spread:.0%} of their spread. Take more shots, or train for it."
            )
        return replace(model, head=head)

    @property
    def formula(self) -> list[str]:
        """How the readouts become outputs, in words."""
        held, copies = counted(self.rows_held, "support vector"), self.kernel.copies
        if self.kernel.pairwise:
            factors = counted(len(self.kernel.feature_map.factors) * self.kernel.feature_map.blocks, "factor")
            kernel = (
                f"Circuits run for each of {held} and each of {factors}. A factor's fidelity is the mean of 1 and "
                f"its circuits' <Z>, and the kernel is the product of the fidelities, to the power {copies}."
            )
        else:
            kernel = (
                f"Circuits measure X, Y and Z of each wire. The kernel with each of {held} is "
                f"exp(-{copies / 2:g} d^2), where d is the distance from that one's own readouts."
            )
        return [kernel, "Each output is its bias plus the sum of each kernel times its coefficient."]


def _steadied(head: KernelHead, among: np.ndarray, noise: np.ndarray) -> tuple[KernelHead, float]:
    """The head that comes closest under `noise` to this one's exact outputs, and how close."""
    mean = among.mean(axis=0)
    signal = (among - mean).T @ (among - mean) / len(among)
    steadier = np.linalg.solve(signal + noise + 1e-12 * np.eye(len(mean)), signal @ head.coefficients)
    lost = head.coefficients - steadier
    squares = np.vdot(lost, signal @ lost) + np.vdot(steadier, noise @ steadier)
    return KernelHead(head.reading, steadier, head.bias + mean @ lost), float(np.sqrt(max(squares, 0.0)))
