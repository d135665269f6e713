"""A trained variational circuit for each output, each perhaps pruned to a size of its own."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qarp.backends.native import NativeBackend
from qarp.circuits.accounting import parameter_kinds
from qarp.circuits.program import Circuit, Program
from qarp.circuits.pruning import without_weights
from qarp.models.model import Head, Model, Parameters, Part
from qarp.models.variational.objective import BIAS, SCALE, Descent


@dataclass(frozen=True, eq=False, kw_only=True)
class VariationalModel(Model):
    """`weights` has a row for each readout of `template`.

    In a pruned model, a weight that isn't `kept` is 0, and what runs for a readout is the rest of the template.
    """

    family = "variational"

    head: Head
    template: Circuit
    weights: np.ndarray
    kept: np.ndarray | None = None

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        if self.kept is None:
            return (Part(self.template, self.weights),)
        assert isinstance(self.template, Program)
        pruned = (without_weights(self.template, kept) for kept in self.kept)
        return tuple(
            Part(own.program, weights[None, own.weights])
            for own, weights in zip(pruned, self.weights, strict=True)
        )

    @property
    def parameters(self) -> Parameters:
        gains, offsets, angles = np.sum(
            [parameter_kinds(circuit) for circuit, _ in self.circuits], axis=0
        ).tolist()
        return Parameters(angles, gains, offsets, len(self.head.scale), len(self.head.bias))

    def exact_readouts(self, features: np.ndarray) -> np.ndarray:
        """The template gives the same values as the parts, and spares building each."""
        return NativeBackend().expectations(self.template, self.weights, features).values

    def resume(self, run: Descent) -> None:
        """Make `run` start from this model, and hold still whatever the model has dropped."""
        live, moving = self.head.output, np.zeros(run.parameters.shape, bool)
        moving[live, :SCALE] = True if self.kept is None else self.kept
        moving[live, SCALE] = moving[:, BIAS] = True
        run.pace[~moving] = run.parameters[:] = 0.0
        run.parameters[live, :SCALE], run.parameters[live, SCALE] = self.weights, self.head.scale
        run.parameters[:, BIAS] = self.head.bias
