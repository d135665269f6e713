"""A trained model as a torch module that runs on the native engine."""

from typing import Any

import numpy as np
import torch

from qarp.backends.native import NativeBackend
from qarp.circuits.program import Circuit
from qarp.data.labels import REGRESSION
from qarp.estimators.exports.inputs import circuit_rows
from qarp.models.model import Model
from qarp.models.variational.model import VariationalModel

_STEP = 1e-6


class CircuitModule(torch.nn.Module):
    """Takes rows of `features(X)` and gives a score a class, which are logits for `CrossEntropyLoss`.

    For regression it gives each row's prediction, in the target's units.
    Its parameters are `weights`, `scale` and `bias`. Gradients also reach the input, so layers may come first.
    """

    def __init__(self, model: Model) -> None:
        super().__init__()
        assert isinstance(model, VariationalModel)
        self.circuit, self.is_regression = model.template, model.task.name == REGRESSION
        self.register_buffer(
            "kept",
            torch.tensor(np.ones(model.weights.shape, bool) if model.kept is None else model.kept),
            persistent=False,
        )
        self.register_buffer("output", torch.tensor(model.head.output), persistent=False)
        self.weights, self.scale, self.bias = (
            torch.nn.Parameter(torch.tensor(values))
            for values in (model.weights, model.stated_head.scale, model.stated_head.bias)
        )

    def expectations(self, features: Any) -> torch.Tensor:
        """Raw <Z> before scale and bias, shape (rows, circuits)."""
        features = torch.as_tensor(features)
        values = _Readout.apply(self.circuit, self.weights * self.kept, torch.atleast_2d(features))
        return values if features.ndim == 2 else values[0]

    def forward(self, features: Any) -> torch.Tensor:
        features = torch.as_tensor(features)
        scaled = self.expectations(features) * self.scale
        scores = self.bias.expand(*scaled.shape[:-1], -1).index_add(-1, self.output, scaled)
        if self.is_regression:
            scores = scores[..., 0]
        elif len(self.bias) == 1:
            scores = torch.cat([torch.zeros_like(scores), scores], dim=-1)
        return scores.to(features.dtype) if features.is_floating_point() else scores


def _numbers(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().cpu().double().numpy()


class _Readout(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, circuit: Circuit, weights: torch.Tensor, features: torch.Tensor
    ) -> torch.Tensor:
        context.circuit = circuit
        context.save_for_backward(weights, features)
        rows = circuit_rows(_numbers(features), circuit.columns)
        return weights.new_tensor(NativeBackend().expectations(circuit, _numbers(weights), rows).values)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, upstream: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        weights, features = context.saved_tensors
        point = context.circuit, _numbers(weights), _numbers(features)
        by_weight = by_feature = None
        if context.needs_input_grad[1]:
            differentiated = NativeBackend().differentiate(*point)
            assert differentiated
            by_weight = weights.new_tensor(differentiated[1](_numbers(upstream)))
        if context.needs_input_grad[2]:
            by_feature = features.new_tensor(np.einsum("rs,crs->rc", _numbers(upstream), _slopes(*point)))
        return None, by_weight, by_feature


def _slopes(circuit: Circuit, weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Central differences in each column, (columns, rows, sets). The engine's own gradient is in the weights."""

    def at(shifted: np.ndarray) -> np.ndarray:
        return NativeBackend().expectations(circuit, weights, shifted).values

    return np.array([at(rows + step) - at(rows - step) for step in _STEP * np.eye(circuit.columns)]) / (
        2 * _STEP
    )
