"""Runs a Plan, exact or noisy, forwards for values and backwards for gradients.

Rows travel in blocks of LANES. `inputs` has shape (blocks, inputs, LANES), and values have shape
(weight sets, blocks * LANES). The kernels allocate nothing.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload
from numpy.typing import DTypeLike

from qarp.engine.angles import Angles, Bound, add_gradient, bind, sum_block, turn_block
from qarp.engine.exact import Rotations, rotate, rotate_back
from qarp.engine.lanes import LANES, Lanes, aligned, load, store
from qarp.engine.noisy import Channels, transfer, transfer_back
from qarp.support.jit import inner_kernel, kernel

# About the nanoseconds that a rotation's own angle and slope take for a block.
_EFFORT_PER_ANGLE = 20


class Plan(NamedTuple):
    angles: Angles
    gates: Rotations | Channels

    @property
    def effort(self) -> int:
        """About the nanoseconds that a block takes there and back in single precision."""
        return self.gates.effort + _EFFORT_PER_ANGLE * (self.angles.rotations + 1)

    @property
    def sums(self) -> int:
        """The length of what `backward` fills."""
        return len(self.angles.row_input) + self.angles.rotations

    def in_precision(self, precision: DTypeLike) -> "Plan":
        gates = (
            field.astype(precision) if isinstance(field, np.ndarray) and field.dtype.kind == "f" else field
            for field in self.gates
        )
        return Plan(self.angles, type(self.gates)._make(gates))


class Scratch(NamedTuple):
    """One thread's memory. `states` and `turns` have an entry for each pass that is kept until its way back."""

    states: np.ndarray
    turns: np.ndarray
    adjoint: np.ndarray
    slopes: np.ndarray

    @classmethod
    def blank(cls, plan: Plan, precision: DTypeLike, passes: int = 1, backwards: bool = True) -> "Scratch":
        gates, rotations = plan.gates, plan.angles.rotations
        return cls(
            aligned(precision, passes, gates.kept_size if backwards else gates.size, LANES),
            aligned(precision, passes, rotations, 2, LANES),
            aligned(precision, gates.size if backwards else 0, LANES),
            aligned(precision, rotations, LANES),
        )


def _by_kind_of_gates(exact: Any, noisy: Any) -> Any:
    """A kernel that is one of these two, so that only those who use noise wait for its compilation."""

    def either(gates: Any, *arguments: Any) -> Any:
        raise NotImplementedError("only kernels can call this")

    @overload(either, jit_options={"forceinline": True, "_nrt": False, "no_cfunc_wrapper": True})
    def choose(gates, *arguments):  # type: ignore[no-untyped-def]
        chosen = exact if gates.instance_class is Rotations else noisy
        return lambda gates, *arguments: chosen(gates, *arguments)

    return either


_there, _back = _by_kind_of_gates(rotate, transfer), _by_kind_of_gates(rotate_back, transfer_back)


@inner_kernel(forceinline=True)
def forward(plan: Plan, bound: Bound, which: int, block: np.ndarray, scratch: Scratch, kept: int) -> Lanes:
    """The readout of one block under weight set `which`."""
    turn_block(plan.angles, bound, which, block, scratch.turns[kept])
    return _there(plan.gates, bound.kinds[which], scratch.turns[kept], block, scratch.states[kept])


@inner_kernel(forceinline=True)
def backward(
    plan: Plan,
    kinds: np.ndarray,
    block: np.ndarray,
    scratch: Scratch,
    kept: int,
    upstream: Lanes,
    sums: np.ndarray,
) -> None:
    """Fill `sums`, for `add_gradient`, from the kept pass's readouts, each times its lane of `upstream`."""
    _back(
        plan.gates,
        kinds,
        scratch.turns[kept],
        scratch.states[kept],
        scratch.adjoint,
        upstream,
        scratch.slopes,
    )
    sum_block(plan.angles, kinds, block, scratch.slopes, sums)


@kernel(_nrt=False)
def score(
    plan: Plan, weights: np.ndarray, inputs: np.ndarray, bound: Bound, scratch: Scratch, values: np.ndarray
) -> None:
    """Fill `values` with the readout of every row under every weight set."""
    bind(plan.angles, weights, bound)
    for which in range(len(weights)):
        for block in range(len(inputs)):
            store(values[which], block * LANES, forward(plan, bound, which, inputs[block], scratch, 0))


@kernel(_nrt=False)
def pull_back(
    plan: Plan,
    weights: np.ndarray,
    inputs: np.ndarray,
    bound: Bound,
    scratch: Scratch,
    upstream: np.ndarray,
    sums: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Add to `gradient` the gradient of the sum of `upstream` times the values."""
    bind(plan.angles, weights, bound)
    for which in range(len(weights)):
        for block in range(len(inputs)):
            forward(plan, bound, which, inputs[block], scratch, 0)
            lanes = load(upstream[which], block * LANES)
            backward(plan, bound.kinds[which], inputs[block], scratch, 0, lanes, sums)
            add_gradient(plan.angles, sums, gradient[which])
