"""Functions of the row, held as a list in which each refers to earlier ones by position."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

Formula = tuple
"""("column", j), ("constant", c), or a NumPy ufunc's name and the positions of earlier formulas."""

UNARY = (
    *("sin", "cos", "tan", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh", "arcsinh"),
    *("exp", "expm1", "log", "log1p", "log2", "log10", "sqrt", "cbrt", "absolute", "sign"),
)
BINARY = ("add", "multiply", "divide", "power", "arctan2", "hypot", "maximum", "minimum", "remainder")

Value = TypeVar("Value")


def evaluate(
    formulas: Iterable[Formula],
    column: Callable[[int], Value],
    constant: Callable[[float], Value],
    apply: Callable[..., Value],
) -> list[Value]:
    """A value for each formula, be it numbers, symbols or text. `apply` takes a ufunc's name, then values."""
    values: list[Value] = []
    for name, *operands in formulas:
        if name == "column":
            values.append(column(*operands))
        elif name == "constant":
            values.append(constant(*operands))
        else:
            values.append(apply(name, *(values[operand] for operand in operands)))
    return values


def columns_behind(formulas: Iterable[Formula]) -> list[frozenset[int]]:
    """The columns that each formula reads."""
    nothing: frozenset[int] = frozenset()
    return evaluate(formulas, lambda j: frozenset([j]), lambda _: nothing, lambda _, *of: nothing.union(*of))


def needed_for(formulas: Sequence[Formula], wanted: Iterable[int]) -> list[int]:
    """The positions of the `wanted` formulas and of all that they are built from, in order."""
    operands = [rest if name in UNARY or name in BINARY else [] for name, *rest in formulas]
    needed = set(wanted)
    for position in reversed(range(len(formulas))):
        if position in needed:
            needed.update(operands[position])
    return sorted(needed)


def moved(formula: Formula, position: Callable[[int], int], column: Callable[[int], int] = int) -> Formula:
    """`formula`, after earlier formulas and columns have been given new numbers."""
    name, *operands = formula
    renumber: Callable[[Any], Any] | None = {"column": column, "constant": None}.get(name, position)
    return (name, *map(renumber, operands)) if renumber else formula
