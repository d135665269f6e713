"""A trained circuit's angles as expressions in inputs that depend only on the row."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from qarp.circuits.amplitudes import loading_angles
from qarp.circuits.formulas import evaluate
from qarp.circuits.gates import NONE
from qarp.circuits.program import Circuit, Program
from qarp.models.model import Model
from qarp.support.errors import InputError

_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negative": operator.neg,
}


@dataclass(frozen=True)
class _Inputs:
    """Where arithmetic gives every angle, the inputs are the features themselves.

    Otherwise they are values computed beforehand: the angles that load amplitudes, then each function of the
    row that a gate uses.
    """

    program: Program

    @classmethod
    def of(cls, circuit: Circuit) -> "_Inputs":
        if not isinstance(circuit, Program):
            raise InputError(
                "this circuit's angles aren't formulas, so it can be exported only for given rows: "
                "pass X, or --data"
            )
        return cls(circuit)

    @cached_property
    def are_features(self) -> bool:
        simple = ("column", "constant", *_ARITHMETIC)
        return not self.program.loads and all(name in simple for name, *_ in self.program.formulas)

    @property
    def _loading(self) -> int:
        return sum(len(load.formulas) - 1 for load in self.program.loads)

    @property
    def formulas_given(self) -> list[int]:
        return sorted(set(self.program.slot_terms.formula.tolist()) - {NONE})

    def __len__(self) -> int:
        return self.program.columns if self.are_features else self._loading + len(self.formulas_given)

    def values(self, features: np.ndarray) -> np.ndarray:
        """Shape (rows, inputs)."""
        if self.are_features:
            return features
        formulas = self.program.inputs(features)
        return np.hstack(
            [*map(loading_angles, self.program.amplitudes(formulas)), formulas[:, self.formulas_given]]
        )

    def angles(self, weights: np.ndarray, symbols: Sequence[Any]) -> list[Any]:
        """What fills each slot, built by arithmetic on `symbols`, which stand for the inputs."""
        formulas, loading = self._formulas(symbols), self._loading
        parts: list[list[Any]] = [[] for _ in range(self.program.elementary.slots - loading)]
        for slot, coefficient, weight, formula in zip(*self.program.slot_terms, strict=True):
            factor = float(coefficient * (1.0 if weight == NONE else weights[weight]))
            parts[slot - loading].append(factor if formula == NONE else factor * formulas[formula])
        return [*symbols[:loading], *(sum(terms[1:], terms[0]) for terms in parts)]

    def _formulas(self, symbols: Sequence[Any]) -> dict[int, Any]:
        if not self.are_features:
            return dict(zip(self.formulas_given, symbols[self._loading :], strict=True))
        values = evaluate(
            self.program.formulas, symbols.__getitem__, float, lambda name, *of: _ARITHMETIC[name](*of)
        )
        return dict(enumerate(values))


class Inputs:
    """What all of a model's circuits take: the features once, then any values that each part needs of its own."""

    def __init__(self, model: Model) -> None:
        self._model, self._parts = model, [_Inputs.of(circuit) for circuit, _ in model.parts]
        self.are_features = all(part.are_features for part in self._parts)
        self.name = "feature" if self.are_features else "value"
        self._own = self._parts[:1] if self.are_features else self._parts

    def __len__(self) -> int:
        return sum(map(len, self._own))

    @property
    def formulas_given(self) -> list[list[int] | None]:
        """For each part, the formulas whose values are inputs, or None where it takes the features."""
        return [None if part.are_features else part.formulas_given for part in self._parts]

    def values(self, features: np.ndarray) -> np.ndarray:
        """Shape (rows, inputs)."""
        return np.hstack([part.values(features) for part in self._own])

    def angles(self, symbols: Sequence[Any]) -> list[list[Any]]:
        """For each circuit, what fills its slots."""
        angles, start = [], 0
        for part, (_, sets) in zip(self._parts, self._model.parts, strict=True):
            angles += [part.angles(weights, symbols[start : start + len(part)]) for weights in sets]
            start += 0 if self.are_features else len(part)
        return angles


def bound_angles(model: Model, features: np.ndarray) -> list[tuple[list[float], ...]]:
    """For each row and each circuit, the numbers in its slots."""
    by_circuit = (
        circuit.angles(weights[None, :], features)[:, 0].tolist() for circuit, weights in model.circuits
    )
    return list(zip(*by_circuit, strict=True))


def input_values(classifier: Any, X: Any) -> np.ndarray:
    """What the inputs of a fitted classifier's exported circuits are for each row of `X`: (rows, inputs)."""
    features = classifier.features(X)
    return Inputs(classifier.fitted_.model).values(features)


def circuit_rows(features: Any, columns: int) -> np.ndarray:
    """One row or many, as the circuit takes them."""
    rows = np.asarray(features, dtype=float)
    if rows.ndim not in (1, 2) or rows.shape[-1] != columns:
        raise InputError(
            f"the circuit takes rows of `features(X)`, with {columns} columns, not shape {rows.shape}"
        )
    return rows
