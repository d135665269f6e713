"""Gradients for any backend: its own where it has them, or else parameter shift or SPSA."""

import numpy as np

from qarp.backends.base import Backend, PullBack, Workload
from qarp.circuits.gates import NONE
from qarp.circuits.program import Circuit, Program
from qarp.circuits.pruning import without_weights
from qarp.models.variational.model import VariationalModel
from qarp.support.errors import InputError, unknown

METHODS = ("auto", "shift", "spsa")
_SPSA_STEP = 0.1


class ModelDifferentiator:
    """Gives a batch's value for each output, and their gradient, from just the circuits that the model runs."""

    def __init__(
        self, backend: Backend, model: VariationalModel, method: str, rng: np.random.Generator
    ) -> None:
        live, template = model.head.output, model.template
        pieces = [(template, live, np.arange(template.weights))]
        if model.kept is not None and isinstance(template, Program):
            pruned = (without_weights(template, kept) for kept in model.kept)
            pieces = [(own.program, live[[readout]], own.weights) for readout, own in enumerate(pruned)]
        self._pieces = [
            (Differentiator(backend, circuit, method, rng), outputs, np.ix_(outputs, weights))
            for circuit, outputs, weights in pieces
        ]

    def workloads(self, rows: int, calls: int) -> list[Workload]:
        return [
            Workload(each.circuit.elementary, rows * len(outputs) * each.circuits_per_value, calls)
            for each, outputs, _ in self._pieces
        ]

    def __call__(self, weights: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, PullBack]:
        values, pull_backs = np.zeros((len(rows), len(weights))), []
        for differentiate, outputs, own in self._pieces:
            values[:, outputs], own_pull_back = differentiate(weights[own], rows)
            pull_backs.append(own_pull_back)

        def pull_back(upstream: np.ndarray) -> np.ndarray:
            gradient = np.zeros(weights.shape)
            for (_, outputs, own), own_pull_back in zip(self._pieces, pull_backs, strict=True):
                gradient[own] = own_pull_back(upstream[:, outputs])
            return gradient

        return values, pull_back


class Differentiator:
    """Gives a batch's expectation values and their gradient, in one call of the backend."""

    def __init__(self, backend: Backend, circuit: Circuit, method: str, rng: np.random.Generator) -> None:
        if method not in METHODS:
            raise unknown("gradient", method, METHODS)
        if method == "shift" and not isinstance(circuit, Program):
            raise InputError(
                "parameter shift needs angles that are linear in the weights; use the gradient 'spsa'"
            )
        self._backend, self.circuit, self._rng = backend, circuit, rng
        self._try_own = method == "auto" and backend.shots is None
        # With shots, SPSA's two circuits a step beat two for every weight.
        self._shift = isinstance(circuit, Program) and (method == "shift" or self._try_own)

    @property
    def circuits_per_value(self) -> int:
        if self._shift and isinstance(self.circuit, Program):
            return 1 + 2 * len(_weighted_slots(self.circuit))
        return 2

    def __call__(self, weights: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, PullBack]:
        if self._try_own and (own := self._backend.differentiate(self.circuit, weights, rows)):
            return own
        if self._shift and isinstance(self.circuit, Program):
            return _parameter_shift(self._backend, self.circuit, weights, rows)
        return _spsa(self._backend, self.circuit, weights, rows, self._rng)


def _weighted_slots(program: Program) -> np.ndarray:
    terms = program.slot_terms
    return np.unique(terms.owner[terms.weight != NONE])


def _parameter_shift(
    backend: Backend, program: Program, weights: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, PullBack]:
    """Shifts each elementary rotation on its own, which is exact for controlled gates and shared weights."""
    slots, circuit = _weighted_slots(program), program.elementary
    steps = np.eye(circuit.slots)[slots] * np.pi / 2
    shifted = program.angles(weights, rows)[:, :, None, :] + np.vstack(
        [np.zeros(circuit.slots), steps, -steps]
    )
    values = backend.run(circuit, shifted.reshape(-1, circuit.slots)).values.reshape(shifted.shape[:3])
    slopes = (values[:, :, 1 : 1 + len(slots)] - values[:, :, 1 + len(slots) :]) / 2

    def pull_back(upstream: np.ndarray) -> np.ndarray:
        terms = program.slot_terms
        weighted = terms.weight != NONE
        by_slot = slopes[:, :, np.searchsorted(slots, terms.owner[weighted])]
        by_term = np.einsum(
            "rs,rst,rt->ts", upstream, by_slot, program.term_slopes(program.inputs(rows))[:, weighted]
        )
        gradient = np.zeros(weights.shape[::-1])
        np.add.at(gradient, terms.weight[weighted], by_term)
        return gradient.T

    return values[:, :, 0], pull_back


def _spsa(
    backend: Backend, circuit: Circuit, weights: np.ndarray, rows: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, PullBack]:
    """Nudges all weights at once, up and down. The mean of the two runs stands in for the value."""
    nudge = rng.choice([-1.0, 1.0], weights.shape) * _SPSA_STEP / max(1.0, np.sqrt(circuit.weights / 10))
    up, down = np.hsplit(
        backend.expectations(circuit, np.vstack([weights + nudge, weights - nudge]), rows).values, 2
    )
    return (up + down) / 2, lambda upstream: (upstream * (up - down)).sum(axis=0)[:, None] / (2 * nudge)
