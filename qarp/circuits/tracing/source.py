"""The text of a function and of what it uses, for noticing edits that a few trial runs would miss."""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np


def described(code: Any) -> list[str]:
    """Its source without comments or layout, then the constants and its own package's functions that it names."""
    module = getattr(getattr(code, "func", code), "__module__", None) or ""
    return list(_describe(code, module.partition(".")[0], set()))


def _describe(value: Any, package: str, seen: set[int]) -> Iterator[str]:
    def is_own(module: str | None) -> bool:
        return (module or "").partition(".")[0] == package

    parts: list[Any] = []
    if isinstance(value, bool | int | float | complex | str):
        yield repr(value)
    elif isinstance(value, tuple):
        parts = list(value)
    elif isinstance(value, np.ndarray | np.number) and value.dtype.kind in "biufc":
        yield repr((np.round(value * 1.0, 7) + 0.0).tolist())
    elif isinstance(value, partial):
        parts = [value.func, value.args, *sorted(value.keywords.items())]
    elif inspect.ismethod(value):
        parts = [value.__func__, value.__self__]
    elif id(value) in seen or not is_own(getattr(value, "__module__", None)):
        return
    elif isinstance(value, FunctionType):
        seen.add(id(value))
        yield _text(value)
        names = sorted(set(_names(value.__code__)))
        used = [value.__globals__[name] for name in names if name in value.__globals__]
        modules = [vars(each) for each in used if isinstance(each, ModuleType) and is_own(each.__name__)]
        used += [module[name] for module in modules for name in names if name in module]
        parts = [*used, value.__defaults__, *inspect.getclosurevars(value).nonlocals.values()]
    elif not isinstance(value, type):
        seen.add(id(value))
        parts = [*vars(type(value)).values(), *getattr(value, "__dict__", {}).values()]
    for part in parts:
        yield from _describe(part, package, seen)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _text(function: FunctionType) -> str:
    try:
        return ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(function))))
    except (OSError, SyntaxError):
        return _bytecode(function.__code__)


def _bytecode(code: CodeType) -> str:
    constants = [_bytecode(each) if isinstance(each, CodeType) else each for each in code.co_consts]
    return repr((code.co_code, code.co_names, [c for c in constants if not isinstance(c, frozenset)]))
