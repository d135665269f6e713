"""Counters in an int64 array, by which kernels in several threads take turns."""

from typing import Any

from numba import types
from numba.extending import intrinsic


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.gep(
        context.make_array(signature.args[0])(context, builder, arguments[0]).data, [arguments[1]]
    )


@intrinsic
def read(typing: Any, counters: Any, index: Any) -> Any:
    """Also makes visible all that a thread wrote before it last changed the counter."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_address(context, builder, signature, arguments), "acquire", 8)

    return types.int64(counters, types.intp), generate


@intrinsic
def advance(typing: Any, counters: Any, index: Any, expected: Any) -> Any:
    """Add 1 if the counter is still `expected`, and say whether it was."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, before = _address(context, builder, signature, arguments), arguments[2]
        outcome = builder.cmpxchg(address, before, builder.add(before, before.type(1)), "acq_rel", "acquire")
        return builder.extract_value(outcome, 1)

    return types.boolean(counters, types.intp, types.int64), generate


@intrinsic
def count(typing: Any, counters: Any, index: Any) -> Any:
    """Add 1, and return the new count."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        one = context.get_constant(types.int64, 1)
        before = builder.atomic_rmw("add", _address(context, builder, signature, arguments), one, "acq_rel")
        return builder.add(before, one)

    return types.int64(counters, types.intp), generate
