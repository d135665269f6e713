"""One block of a circuit that must be run afresh for each value of its weights and features."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from importlib.util import find_spec
from itertools import count
from typing import Any

import numpy as np

from qarp.circuits.elementary import Elementary, Step
from qarp.circuits.gates import SIGNATURES
from qarp.circuits.program import Program
from qarp.circuits.tracing.operators import (
    LOADS,
    UnusableError,
    as_numbers,
    flat_data,
    plain,
    rebound,
    record,
    structure,
)
from qarp.circuits.tracing.symbols import UntraceableError
from qarp.circuits.tracing.tracer import Block, Layout, lower_numbers, trace
from qarp.support.errors import InputError

# Near the cube root of the machine epsilon, where a central difference is right to about ten digits.
_NUDGE = 2.0**-17
_REPEATS = 6
_PROBES = 8


class ChangingGatesError(InputError):
    """The code chooses its gates by values, so that no one list of gates stands for it."""


class UntracedBlock:
    """`name` is how messages refer to it. Creating one runs it, and raises if it is broken."""

    def __init__(self, block: Block, name: str, reason: str) -> None:
        self.block, self.name, self.reason = block, name, reason
        self.weights = block.weights
        self._convert: Callable[[np.ndarray], Any] = np.array
        probe = next(block.probes(1))
        try:
            first = self.operators(*probe)
        except Exception as error:
            first = self._retry_with_torch(probe, error)
        if not all(_same(first, self.operators(*probe)) for _ in range(_REPEATS)):
            raise UnusableError("its gates differ from call to call; give any random choice a fixed seed")
        self._layout: Layout = lower_numbers(block, first)[0]
        self._structure = list(map(structure, first))

    def _retry_with_torch(self, probe: tuple[np.ndarray, np.ndarray], error: Exception) -> list[Any]:
        """Code that calls torch's own functions takes nothing but tensors."""
        with suppress(Exception):
            import torch

            self._convert = torch.tensor
            return self.operators(*probe)
        raise error

    def _recorded(self, row: np.ndarray, weights: Any) -> list[Any]:
        features, shaped = self._convert(row), weights.reshape(self.block.shape)
        return record(lambda: self.block.code(features, shaped))

    def _run(self, row: np.ndarray, weights: Any) -> list[Any]:
        return list(plain(self._recorded(row, weights), self.block.fresh))

    def finite(self, numbers: np.ndarray) -> np.ndarray:
        if not np.isfinite(numbers).all():
            raise InputError(f"{self.name} gives an infinite or undefined angle for some rows or weights")
        return numbers

    def operators(self, row: np.ndarray, weights: np.ndarray) -> list[Any]:
        """Its gates for one row and flat weights, holding NumPy's numbers."""
        return _with_numbers(self._run(row, self._convert(weights)))

    def differentiable(self, row: np.ndarray, weights: Any) -> list[Any]:
        """`operators` for a tensor of weights, whose gradient they carry."""
        if self.follows_torch:
            with suppress(Exception):  # a branch that the probes missed may still need plain numbers
                return self._through_torch(row, weights)
        return self._by_differences(row, weights)

    def _through_torch(self, row: np.ndarray, weights: Any) -> list[Any]:
        from qarp.circuits.tracing.tracked import tracked, untracked

        operators = self._run(row, tracked(weights))
        return [rebound(each, [untracked(value) for value in each.data]) for each in operators]

    def _slopes(self, row: np.ndarray, weights: np.ndarray, centre: list[Any]) -> np.ndarray:
        """The derivative of `flat_data` by each weight. Where the gates change, it is taken from one side."""
        slopes = []
        for nudge in _NUDGE * np.eye(len(weights)):
            sides = [self.operators(row, weights + nudge), self.operators(row, weights - nudge)]
            sides = [side if _alike(side, centre) else centre for side in sides]
            span = _NUDGE * max(1, sum(side is not centre for side in sides))
            slopes.append((flat_data(sides[0]) - flat_data(sides[1])) / span)
        return np.transpose(slopes)

    def _by_differences(self, row: np.ndarray, weights: Any) -> list[Any]:
        """For code such as `math.sin(w)`. The gates are exact, and torch differentiates all that follows."""
        import torch

        centre = self.operators(row, as_numbers(weights))
        slopes, zero = self._slopes(row, as_numbers(weights), centre), weights - weights.detach()
        start = 0

        def with_slope(value: np.ndarray) -> Any:
            nonlocal start
            own, start = slopes[start : start + value.size], start + value.size
            if not own.any():
                return value
            slope = torch.tensor(own if np.iscomplexobj(value) else own.real)
            return torch.tensor(value) + (slope @ zero.to(slope.dtype)).reshape(value.shape)

        return [rebound(each, [with_slope(np.asarray(value)) for value in each.data]) for each in centre]

    @cached_property
    def follows_torch(self) -> bool:
        """Whether the code, given tensors, makes the same gates as on numbers and keeps their gradient."""
        if not self.weights or not find_spec("torch"):
            return True
        try:
            return all(self._keeps_gradient(*probe) for probe in self.samples(3))
        except Exception:
            return False

    def _keeps_gradient(self, row: np.ndarray, weights: np.ndarray, expected: list[Any]) -> bool:
        import torch

        direction = np.cos(np.arange(len(weights)))
        up, down = (self.operators(row, weights + sign * _NUDGE * direction) for sign in (1, -1))
        change = (flat_data(up) - flat_data(down)) / (2 * _NUDGE)
        tensor = torch.tensor(weights, requires_grad=True)
        with torch.enable_grad():
            operators = self._through_torch(row, tensor)
            data = torch.cat([0 * tensor, *(torch.as_tensor(v).ravel() for o in operators for v in o.data)])
            # Along `change` itself every part of the derivative adds, so none can go missing unseen.
            total = (data[len(tensor) :] * torch.tensor(change.conj())).real.sum()
            slope = torch.autograd.grad(total, tensor)[0].numpy() @ direction
        return _same(operators, expected) and bool(np.isclose(slope, np.vdot(change, change).real, rtol=1e-6))

    def samples(self, probes: int) -> Iterator[tuple[np.ndarray, np.ndarray, list[Any]]]:
        """The probes at which the code is defined, each with its operators."""
        for row, weights in self.block.probes(probes):
            try:
                with np.errstate(all="ignore"):
                    operators = self.operators(row, weights)
            except Exception:
                continue
            if np.isfinite(flat_data(operators)).all():
                yield row, weights, operators

    @cached_property
    def elementary(self) -> Elementary:
        slots = count()
        steps = tuple(
            Step(name, wires, next(slots) if SIGNATURES[name][1] else None) for name, wires in self._layout
        )
        return Elementary(self.block.qubits, steps, next(slots), ())

    def angles(self, weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """As `Circuit.angles`. It runs only once for what it doesn't depend on."""
        shape = len(rows), len(weights), self.elementary.slots
        rows = np.asarray(rows, float) if self.block.columns else np.empty((1, 0))
        weights = weights if self.weights else weights[:1]
        if self._as_formulas:
            points = np.hstack([np.repeat(rows, len(weights), axis=0), np.tile(weights, (len(rows), 1))])
            angles = self._traced_angles(self._as_formulas, points)
        elif self.weights:
            angles = np.array([self._angles_at(row, own) for row in rows for own in weights])
        else:
            angles = np.array([_fixed_angles(self, row.tobytes()) for row in rows])
        return np.broadcast_to(angles.reshape(len(rows), len(weights), shape[2]), shape)

    def _angles_at(self, row: np.ndarray, weights: np.ndarray) -> np.ndarray:
        operators = self._recorded(row, self._convert(weights))
        # Code that applies the elementary gates themselves needs no lowering, which takes longer than it does.
        if [(each.name, each.wires.labels) for each in operators] == self._layout:
            return self.finite(flat_data(operators))
        operators = _with_numbers(plain(operators, self.block.fresh))
        self.finite(flat_data(operators))
        layout, angles = lower_numbers(self.block, operators)
        if layout != self._layout:
            raise ChangingGatesError(
                f"{self.name} chooses its gates by the values of weights or features, so only the "
                "native backend and PennyLane's simulators can run it"
            )
        return angles

    @cached_property
    def _as_formulas(self) -> Program | None:
        """With the weights as further features, of which an angle may be any of NumPy's functions."""
        block = self.block

        def code(point: Any, _: Any) -> None:
            block.code(point[: block.columns], point[block.columns :].reshape(block.shape))

        with suppress(UntraceableError):
            program = trace(block._replace(code=code, columns=block.columns + block.weights, shape=(0,)))
            if [step[:2] for step in program.elementary.steps] == self._layout:
                return program
        return None

    @staticmethod
    def _traced_angles(program: Program, points: np.ndarray) -> np.ndarray:
        """Here constant angles have slots too."""
        turns = [step for step in program.elementary.steps if SIGNATURES[step.name][1]]
        angles = np.tile([step.angle or 0.0 for step in turns], (len(points), 1))
        angles[:, [step.slot is not None for step in turns]] = program.angles(np.empty((1, 0)), points)[:, 0]
        return angles

    @cached_property
    def has_smooth_angles(self) -> bool:
        """Whether it seems to keep its gates, and to give none as a matrix, whose decomposition can jump."""
        return all(
            list(map(structure, operators)) == self._structure and all(map(self._is_smooth, operators))
            for _, _, operators in self.samples(_PROBES)
        )

    def _is_smooth(self, operator: Any) -> bool:
        if operator.name in LOADS:
            return not self.weights and not np.iscomplexobj(operator.data[0])
        return not any(map(np.ndim, operator.data))


@lru_cache(maxsize=2**16)
def _fixed_angles(part: UntracedBlock, row: bytes) -> np.ndarray:
    """Training meets each row many times."""
    return part._angles_at(np.frombuffer(row), np.empty(0))


def _with_numbers(operators: Iterable[Any]) -> list[Any]:
    return [
        rebound(each, [as_numbers(value) for value in each.data])
        if any(hasattr(value, "requires_grad") for value in each.data)
        else each
        for each in operators
    ]


def _alike(first: list[Any], second: list[Any]) -> bool:
    return list(map(structure, first)) == list(map(structure, second))


def _same(first: list[Any], second: list[Any]) -> bool:
    return _alike(first, second) and np.allclose(
        flat_data(first), flat_data(second), 0, 1e-12, equal_nan=True
    )
