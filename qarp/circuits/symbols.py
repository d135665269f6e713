"""Stand-ins for weights and features that record the arithmetic done on them."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from qarp.circuits.gates import NONE, Angle, Formula, Term

UNARY = (
    *("sin", "cos", "tan", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh", "arcsinh"),
    *("exp", "expm1", "log", "log1p", "log2", "log10", "sqrt", "cbrt", "absolute", "sign"),
)
BINARY = ("add", "multiply", "divide", "power", "arctan2", "hypot", "maximum", "minimum", "remainder")


class UntraceableError(Exception):
    """The code does something that a Program can't express exactly."""


class Recorder:
    """Numbers the formulas of one trace, each distinct one once."""

    def __init__(self) -> None:
        self.formulas: dict[Formula, int] = {}

    def number(self, *formula: object) -> int:
        return self.formulas.setdefault(formula, len(self.formulas))

    def weights(self, shape: tuple[int, ...]) -> np.ndarray:
        count = int(np.prod(shape))
        return _object_array([Symbol(self, {(i, NONE): 1.0}) for i in range(count)]).reshape(shape)

    def features(self, columns: int) -> np.ndarray:
        return _object_array([self.symbol("column", j) for j in range(columns)])

    def symbol(self, *formula: object) -> "Symbol":
        return Symbol(self, {(NONE, self.number(*formula)): 1.0})

    def lift(self, value: Any) -> "Symbol":
        if isinstance(value, np.ndarray) and value.size == 1:
            value = value.item()
        if isinstance(value, Symbol):
            return value
        if np.ndim(value) or np.imag(value):
            raise UntraceableError("an angle or amplitude isn't one real number")
        return Symbol(self, {(NONE, NONE): float(np.real(value))})


def _object_array(symbols: list["Symbol"]) -> np.ndarray:
    array = np.empty(len(symbols), dtype=object)
    array[:] = symbols
    return array


class Symbol:
    """A sum of terms, held as {(weight, formula): coefficient}."""

    def __init__(self, recorder: Recorder, terms: dict[tuple[int, int], float]) -> None:
        self.recorder, self.terms = recorder, terms

    def angle(self) -> Angle:
        return tuple(Term(value, *key) for key, value in self.terms.items() if value) or (Term(0.0),)

    def formula(self, use: str) -> int:
        """This value as one formula, which is possible only if no weight is in it."""
        number, total = self.recorder.number, NONE
        for coefficient, weight, formula in self.angle():
            if weight != NONE:
                raise UntraceableError(f"a weight goes into {use}")
            if formula == NONE:
                formula = number("constant", coefficient)
            elif coefficient != 1:
                formula = number("multiply", number("constant", coefficient), formula)
            total = formula if total == NONE else number("add", total, formula)
        return total

    def apply(self, name: str, *others: Any) -> "Symbol":
        operands = (self.recorder.lift(value).formula(name) for value in (self, *others))
        return self.recorder.symbol(name, *operands)

    def __add__(self, other: Any) -> "Symbol":
        if np.ndim(other):
            return NotImplemented
        terms = dict(self.terms)
        for key, value in self.recorder.lift(other).terms.items():
            terms[key] = terms.get(key, 0.0) + value
        return Symbol(self.recorder, terms)

    def __mul__(self, other: Any) -> "Symbol":
        if np.ndim(other):
            return NotImplemented
        terms: dict[tuple[int, int], float] = {}
        for (weight, formula), value in self.terms.items():
            for (other_weight, other_formula), other_value in self.recorder.lift(other).terms.items():
                if NONE not in (weight, other_weight):
                    raise UntraceableError("two weights are multiplied")
                if NONE in (formula, other_formula):
                    product = max(formula, other_formula)
                else:
                    product = self.recorder.number("multiply", formula, other_formula)
                key = (max(weight, other_weight), product)
                terms[key] = terms.get(key, 0.0) + value * other_value
        return Symbol(self.recorder, terms)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Symbol":
        return self * -1.0

    def __sub__(self, other: Any) -> "Symbol":
        return self + -other

    def __rsub__(self, other: Any) -> "Symbol":
        return -self + other

    def __truediv__(self, other: Any) -> "Symbol":
        return self * (1 / other)

    def __rtruediv__(self, other: Any) -> "Symbol":
        return self.recorder.lift(other).apply("divide", self)

    def __pow__(self, other: Any) -> "Symbol":
        return self.apply("power", other)

    def __rpow__(self, other: Any) -> "Symbol":
        return self.recorder.lift(other).apply("power", self)

    def __mod__(self, other: Any) -> "Symbol":
        return self.apply("remainder", other)

    def __abs__(self) -> "Symbol":
        return self.apply("absolute")

    def conjugate(self) -> "Symbol":
        return self

    def __getattr__(self, name: str) -> Callable[..., "Symbol"]:
        # NumPy applies a ufunc to an array of objects by calling the method of that name on each.
        if name not in UNARY and name not in BINARY:
            raise AttributeError(name)
        return lambda *others: self.apply(name, *others)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function is np.allclose:
            # PennyLane asks whether a state's norm is 1, which loading it ensures, and whether angles are 0.
            return not isinstance(arguments[1], Symbol) and bool(np.all(arguments[1] == 1))
        if function is np.clip:
            return self.apply("maximum", arguments[1]).apply("minimum", arguments[2])
        return function(*(np.asarray(a) if isinstance(a, Symbol) else a for a in arguments), **options)

    def _decide(self, *others: Any) -> NoReturn:
        raise UntraceableError("the code needs the value of a weight or a feature")

    __bool__ = __float__ = __int__ = __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __ne__ = _decide
    __hash__ = object.__hash__
