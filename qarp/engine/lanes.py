"""A Numba type for LANES floats that are worked on at once.

The engine's loops are too short for the compiler to vectorise well, so the vectors are spelled out. LLVM
maps them to whatever the processor has. `load` and `store` index a C-contiguous float64 array as if flat.
"""

import operator
from math import factorial, pi
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from qarp.support.jit import kernel

LANES = 16

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INT = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_lanes = _Lanes()


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


def _is_flat(array: Any) -> bool:
    return isinstance(array, types.Array) and array.layout == "C" and array.dtype == types.float64


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT, len(order)), order))


def _as_vector(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    return _shuffled(builder, builder.insert_element(_VECTOR(ir.Undefined), value, _INT(0)), [0] * LANES)


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return (_lanes(array, types.intp), generate) if _is_flat(array) else None


@intrinsic
def store(typing: Any, array: Any, start: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return (types.void(array, types.intp, _lanes), generate) if _is_flat(array) else None


@intrinsic
def spread(typing: Any, value: Any) -> Any:
    """`value` in every lane."""
    return _lanes(types.float64), lambda context, builder, signature, arguments: _as_vector(
        builder, *arguments
    )


@intrinsic
def total(typing: Any, value: Any) -> Any:
    """The sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, width = arguments[0], LANES
        while width > 1:
            width //= 2
            halves = (_shuffled(builder, vector, list(range(start, start + width))) for start in (0, width))
            vector = builder.fadd(*halves)
        return builder.extract_element(vector, _INT(0))

    return types.float64(_lanes), generate


@intrinsic
def _rounded(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        prototype = ir.FunctionType(_VECTOR, [_VECTOR])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, prototype, f"llvm.rint.v{LANES}f64"), arguments
        )

    return _lanes(_lanes), generate


def _define_operator(symbol: Any, instruction: str) -> None:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = (_as_vector(builder, argument) for argument in arguments)
        return getattr(builder, instruction)(*operands, flags=("contract",))

    pairs = [(_lanes, _lanes), (_lanes, types.float64), (types.float64, _lanes)]
    type_callable(symbol)(lambda context: lambda left, right: _lanes if (left, right) in pairs else None)
    for pair in pairs:
        lower_builtin(symbol, *pair)(generate)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")

# Taylor series, highest power first, that reach full precision up to pi / 2.
_SINE = tuple((-1) ** k / factorial(2 * k + 1) for k in range(10, -1, -1))
_COSINE = tuple((-1) ** k / factorial(2 * k) for k in range(10, -1, -1))


@kernel(forceinline=True)
def cos_sin(angle: Any) -> tuple[Any, Any]:
    turns = angle * (0.5 / pi)
    half = (turns - _rounded(turns)) * pi
    square = half * half
    sine, cosine = spread(_SINE[0]), spread(_COSINE[0])
    for power in range(1, len(_SINE)):
        sine, cosine = sine * square + _SINE[power], cosine * square + _COSINE[power]
    sine = sine * half
    return cosine * cosine - sine * sine, 2.0 * sine * cosine
