"""A trained model as a torch module that runs on the native engine."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from qarp.backends.native import NativeBackend
from qarp.circuits.program import Circuit
from qarp.data.labels import REGRESSION
from qarp.estimators.exports.inputs import circuit_rows
from qarp.models.kernel.model import KernelModel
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
        return _as_given(scores, features, self.is_regression)


class KernelModule(torch.nn.Module):
    """`CircuitModule` for a kernel machine. Its parameters are `coefficients` and `bias`."""

    def __init__(self, model: KernelModel) -> None:
        super().__init__()
        self.model, head = model, model.stated_head
        self.coefficients, self.bias = (
            torch.nn.Parameter(torch.tensor(each)) for each in (head.coefficients, head.bias)
        )

    def forward(self, features: Any) -> torch.Tensor:
        features = torch.as_tensor(features)
        kernel = _Kernel.apply(self.model, torch.atleast_2d(features)).to(self.coefficients)
        scores = (kernel if features.ndim == 2 else kernel[0]) @ self.coefficients + self.bias
        return _as_given(scores, features, self.model.task.name == REGRESSION)


def module_of(model: Model) -> torch.nn.Module:
    return KernelModule(model) if isinstance(model, KernelModel) else CircuitModule(model)


def _as_given(scores: torch.Tensor, features: torch.Tensor, is_regression: bool) -> torch.Tensor:
    """A number a row or a score a class, with the features' type."""
    if is_regression:
        scores = scores[..., 0]
    elif scores.shape[-1] == 1:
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
            circuit, sets, _ = point
            by_feature = _pulled_back(
                lambda rows: NativeBackend().expectations(circuit, sets, rows).values, features, upstream
            )
        return None, by_weight, by_feature


class _Kernel(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, model: KernelModel, features: torch.Tensor) -> torch.Tensor:
        context.gram = partial(model.kernel.gram, others=model.support_vectors)
        context.save_for_backward(features)
        return torch.tensor(context.gram(circuit_rows(_numbers(features), model.features.width)))

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, upstream: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        return None, _pulled_back(context.gram, context.saved_tensors[0], upstream)


def _pulled_back(
    values: Callable[[np.ndarray], np.ndarray], features: torch.Tensor, upstream: torch.Tensor
) -> torch.Tensor:
    """By central differences in each column. The engine's own gradient is in the weights."""
    rows = _numbers(features)
    changes = (values(rows + step) - values(rows - step) for step in _STEP * np.eye(rows.shape[1]))
    slopes = [(change * _numbers(upstream)).sum(axis=1) / (2 * _STEP) for change in changes]
    return features.new_tensor(np.transpose(slopes))
