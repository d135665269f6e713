"""Weights as a torch tensor that also goes through NumPy's functions, and never drops its gradient quietly."""

from collections.abc import Callable
from typing import Any

import autoray
import numpy as np
import torch

# Only functions that mean the same in both libraries. `std`, for one, doesn't.
_FUNCTIONS = (
    "sum",
    "mean",
    "prod",
    "dot",
    "outer",
    "where",
    "clip",
    "stack",
    "concatenate",
    "reshape",
    "ravel",
)
_RENAMED = {"power": "pow", "equal": "eq", "conjugate": "conj"}


def _tensors(value: Any) -> Any:
    if isinstance(value, list | tuple) and any(isinstance(each, torch.Tensor) for each in value):
        return [_tensors(each) for each in value]
    return torch.tensor(np.asarray(value)) if isinstance(value, np.ndarray | np.generic | float) else value


def _guarded(name: str) -> Callable[[Any], Any]:
    def convert(self: Any) -> Any:
        if self.requires_grad:
            raise TypeError(f"{name} would drop the gradient")
        return getattr(torch.Tensor, name)(self)

    return convert


class Tracked(torch.Tensor):
    __float__, __complex__, item, tolist = map(_guarded, ("__float__", "__complex__", "item", "tolist"))

    def __format__(self, specification: str = "") -> str:
        return format(self.detach().as_subclass(torch.Tensor), specification)

    __repr__ = __format__

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or options:
            return NotImplemented
        operands = (torch.as_tensor(_tensors(value)) for value in inputs)
        return getattr(torch, _RENAMED.get(ufunc.__name__, ufunc.__name__))(*operands)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function.__name__ in _FUNCTIONS:
            return getattr(torch, function.__name__)(*map(_tensors, arguments), **options)
        return function._implementation(*arguments, **options)


autoray.register_backend(Tracked, "torch")


def tracked(tensor: Any) -> Any:
    return tensor.clone().as_subclass(Tracked)


def untracked(value: Any) -> Any:
    if isinstance(value, Tracked):
        return value.as_subclass(torch.Tensor)
    if np.asarray(value).dtype == object:
        raise TypeError("tensors inside a NumPy array have no gradient")
    return value
