"""A Numba type for LANES floats, of single or double precision, that are worked on at once.

The engine's loops are too short for the compiler to vectorise well, so the vectors are spelled out. LLVM
maps them to whatever the processor has. `load` and `store` index a C-contiguous array as if it were flat.
A number that meets lanes takes their precision, and a comparison gives lanes of 1 and 0.
"""

import operator
from collections.abc import Callable
from functools import cache
from math import factorial, pi
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike

LANES = 16
Lanes = Any
"""For annotations. Values of this type exist only inside kernels."""

_CACHE_LINE = 64
_INT = ir.IntType(32)
# exp(x) is worked out as exp(x / 32) ** 32, from -32 up. Below that it is nothing beside 1.
_SQUARINGS = 5


def blocks_for(rows: int) -> int:
    return -(-rows // LANES)


def aligned(precision: DTypeLike, *shape: int) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = np.dtype(precision).itemsize
    for length in shape:
        size *= length
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, precision, memory, -memory.ctypes.data % _CACHE_LINE)


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Any) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager[lanes.dtype].get_value_type(), LANES))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = signature.args[0]
    start = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
    return builder.bitcast(start, context.get_value_type(_Lanes(array.dtype)).as_pointer())


def _is_flat(array: Any) -> bool:
    return isinstance(array, types.Array) and array.layout == "C"


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT, len(order)), order))


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, lanes: _Lanes) -> Any:
    if given == lanes:
        return value
    empty, number = (
        context.get_value_type(lanes)(ir.Undefined),
        context.cast(builder, value, given, lanes.dtype),
    )
    return _shuffled(builder, builder.insert_element(empty, number, _INT(0)), [0] * LANES)


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return (_Lanes(array.dtype)(array, types.intp), generate) if _is_flat(array) else None


@intrinsic
def store(typing: Any, array: Any, start: Any, value: Any) -> Any:
    """`value` is lanes, or a number for every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lanes = _as_lanes(context, builder, arguments[2], value, _Lanes(array.dtype))
        builder.store(lanes, _address(context, builder, signature, arguments), align=4)

    return (types.void(array, types.intp, value), generate) if _is_flat(array) else None


@intrinsic
def spread(typing: Any, value: Any, like: Any) -> Any:
    """`value` in every lane, in the precision of the array or lanes `like`."""
    lanes = _Lanes(like.dtype)
    return lanes(value, like), lambda context, builder, _, given: _as_lanes(
        context, builder, given[0], value, lanes
    )


def _reduction(instruction: str) -> Any:
    def reduce_lanes(typing: Any, lanes: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            vector, width = arguments[0], LANES
            while width > 1:
                width //= 2
                halves = (_shuffled(builder, vector, list(range(at, at + width))) for at in (0, width))
                vector = getattr(builder, instruction)(*halves)
            return builder.extract_element(vector, _INT(0))

        return lanes.dtype(lanes), generate

    return intrinsic(reduce_lanes)


total, product = _reduction("fadd"), _reduction("fmul")


def _define_binary(symbol: Any, build: Callable[[Any, Any, Any], Any]) -> None:
    def result_type(left: Any, right: Any) -> _Lanes | None:
        kinds = {each for each in (left, right) if not isinstance(each, types.Number)}
        return kind if len(kinds) == 1 and isinstance(kind := kinds.pop(), _Lanes) else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments, signature.args, strict=True)
        return build(builder, *(_as_lanes(context, builder, *pair, signature.return_type) for pair in pairs))

    type_callable(symbol)(lambda context: result_type)
    for pair in ((_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)):
        lower_builtin(symbol, *pair)(generate)


def _arithmetic(instruction: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, left, right: getattr(builder, instruction)(left, right, flags=("contract",))


def _comparison(relation: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, a, b: builder.select(
        builder.fcmp_ordered(relation, a, b), a.type(1.0), a.type(0.0)
    )


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), right, left)


_add, _subtract, _multiply = map(_arithmetic, ("fadd", "fsub", "fmul"))
_define_binary(operator.add, _add)
_define_binary(operator.sub, _subtract)
_define_binary(operator.mul, _multiply)
_define_binary(operator.truediv, _arithmetic("fdiv"))
_define_binary(operator.gt, _comparison(">"))
_define_binary(operator.eq, _comparison("=="))
_define_binary(max, _larger)


def _call(builder: Any, name: str, value: Any) -> Any:
    bits = 32 if value.type.element == ir.FloatType() else 64
    prototype = ir.FunctionType(value.type, [value.type])
    function = cgutils.get_or_insert_function(builder.module, prototype, f"llvm.{name}.v{LANES}f{bits}")
    return builder.call(function, [value])


_SERIES: dict[str, tuple[Callable[[int], float], tuple[float, float]]] = {
    # In the square of a number of turns t: sin(2 pi t) / t, and (cos(2 pi t) - 1) / t^2.
    "sine": (lambda k: (-1) ** k * (2 * pi) ** (2 * k + 1) / factorial(2 * k + 1), (0, 0.25)),
    "cosine": (lambda k: -((-1) ** k) * (2 * pi) ** (2 * k + 2) / factorial(2 * k + 2), (0, 0.25)),
    # (exp(x) - 1) / x.
    "exponential": (lambda k: 1 / factorial(k + 1), (-1, 0)),
}
# The fewest terms whose error is lost in the rounding, by the bits of a number.
_TERMS = {32: 6, 64: 12}


@cache
def _coefficients(series: str, terms: int) -> list[float]:
    """Highest power first. Cutting a Chebyshev series short loses far less than cutting Taylor's."""
    from numpy.polynomial import Chebyshev, Polynomial

    taylor, domain = _SERIES[series]
    whole = Polynomial([taylor(power) for power in range(20)])
    dropped = whole.convert(domain, Chebyshev)
    dropped.coef[:terms] = 0
    return (whole - dropped.convert(kind=Polynomial)).coef[terms - 1 :: -1].tolist()


def _summed(builder: Any, series: str, lanes: _Lanes, x: Any) -> Any:
    result, *rest = map(x.type, _coefficients(series, _TERMS[lanes.dtype.bitwidth]))
    for coefficient in rest:
        result = _add(builder, _multiply(builder, result, x), coefficient)
    return result


@intrinsic
def cos_sin(typing: Any, lanes: Any) -> Any:
    """Of an angle that is given in whole turns."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        turns = _subtract(builder, arguments[0], _call(builder, "rint", arguments[0]))
        square = _multiply(builder, turns, turns)
        sine = _multiply(builder, _summed(builder, "sine", lanes, square), turns)
        drop = _multiply(builder, _summed(builder, "cosine", lanes, square), square)
        return context.make_tuple(builder, signature.return_type, [_add(builder, drop, drop.type(1.0)), sine])

    return types.UniTuple(lanes, 2)(lanes), generate


@intrinsic
def exp_of_negative(typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[0].type
        x = _larger(builder, _multiply(builder, arguments[0], vector(0.5**_SQUARINGS)), vector(-1.0))
        result = _add(builder, _multiply(builder, _summed(builder, "exponential", lanes, x), x), vector(1.0))
        for _ in range(_SQUARINGS):
            result = _multiply(builder, result, result)
        return result

    return lanes(lanes), generate


@intrinsic
def root(typing: Any, lanes: Any) -> Any:
    return lanes(lanes), lambda context, builder, _, arguments: _call(builder, "sqrt", arguments[0])
