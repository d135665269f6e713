"""Stand-ins for weights and features that record the arithmetic done on them."""

import operator
import sys
from collections.abc import Callable
from math import pi
from types import FrameType
from typing import Any, NoReturn

import numpy as np

from qarp.circuits.formulas import BINARY, UNARY, Formula
from qarp.circuits.gates import NONE, ZERO, Angle, Term

# These keep an angle linear in its weights, where a formula wouldn't.
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "power": operator.pow,
    "negative": operator.neg,
    "positive": operator.pos,
    "conjugate": lambda value: value.conjugate(),
    "fabs": abs,
    "square": lambda value: value * value,
    "reciprocal": lambda value: 1 / value,
    "exp2": lambda value: 2**value,
    "deg2rad": lambda value: value * (pi / 180),
    "radians": lambda value: value * (pi / 180),
}
_NOT_REAL = "an angle or amplitude isn't one real number"
_NUMERICAL_LIBRARIES = ("numpy", "autoray", "autograd", "pennylane.math", "pennylane.numpy", __name__)


class UntraceableError(Exception):
    """The code does something that a Program can't express exactly."""


class Recorder:
    """Numbers the formulas of one trace, each distinct one once."""

    def __init__(self) -> None:
        self.formulas: dict[Formula, int] = {}
        self.refusal: UntraceableError | None = None

    def refuse(self, reason: str) -> NoReturn:
        """The refusal is kept, since the traced code may catch it and carry on down one branch."""
        self.refusal = UntraceableError(reason)
        raise self.refusal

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
        if np.ndim(value):
            self.refuse(_NOT_REAL)
        return Symbol(self, {(NONE, NONE): complex(value) if np.imag(value) else float(np.real(value))})


def _object_array(symbols: list["Symbol"]) -> np.ndarray:
    array = np.empty(len(symbols), dtype=object)
    array[:] = symbols
    return array.view(Symbols)


def _objects(value: Any) -> Any:
    """`value` in a form to which NumPy applies its own rules."""
    return np.asarray(value) if isinstance(value, Symbol | np.ndarray) else value


def _as_symbols(value: Any) -> Any:
    return value.view(Symbols) if isinstance(value, np.ndarray) and value.dtype == object else value


def _apply_ufunc(_: Any, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    """Left to itself, NumPy would compare symbols for `maximum` and `sign`, and give up on others."""
    name = ufunc.__name__

    def each(*values: Any) -> Any:
        symbol = next((value for value in values if isinstance(value, Symbol)), None)
        if symbol is None:
            return ufunc(*values)
        first, *others = map(symbol.recorder.lift, values)
        if name == "clip":
            return first.apply("maximum", others[0]).apply("minimum", others[1])
        return _ARITHMETIC[name](first, *others) if name in _ARITHMETIC else first.apply(name, *others)

    known = name in (*_ARITHMETIC, *UNARY, *BINARY, "clip")
    function = np.frompyfunc(each, ufunc.nin, 1) if known else ufunc
    if "out" in options:
        options["out"] = tuple(map(_objects, options["out"]))
    if known and method == "reduce" and options.get("axis", 0) is None and not options.get("keepdims"):
        inputs, options["axis"] = (np.ravel(inputs[0]),), 0
    return _as_symbols(getattr(function, method)(*map(_objects, inputs), **options))


def _caller() -> str:
    """The module that asked, through however many layers of NumPy."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").startswith(_NUMERICAL_LIBRARIES):
        frame = frame.f_back
    return frame.f_globals.get("__name__", "") if frame else ""


class Symbols(np.ndarray):
    """An array of symbols."""

    __array_ufunc__ = _apply_ufunc

    def __getitem__(self, index: Any) -> Any:
        # `features[..., i]` would otherwise be an array without axes.
        item = super().__getitem__(index)
        return item.item() if isinstance(item, np.ndarray) and not item.ndim else item


class Symbol:
    """A sum of terms, held as {(weight, formula): coefficient}. Only on the way may it be complex."""

    shape, ndim, size, dtype = (), 0, 1, np.dtype(object)

    def __init__(self, recorder: Recorder, terms: dict[tuple[int, int], complex]) -> None:
        self.recorder, self.terms = recorder, terms

    def angle(self) -> Angle:
        if any(value.imag for value in self.terms.values()):
            self.recorder.refuse(_NOT_REAL)
        return tuple(Term(value.real, *key) for key, value in self.terms.items() if value) or ZERO

    def formula(self, use: str) -> int:
        """This value as one formula, which is possible only if no weight is in it."""
        number, total = self.recorder.number, NONE
        for coefficient, weight, formula in self.angle():
            if weight != NONE:
                self.recorder.refuse(f"a weight goes into {use}")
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
            return np.add(self, other)  # type: ignore[call-overload]
        terms = dict(self.terms)
        for key, value in self.recorder.lift(other).terms.items():
            terms[key] = terms.get(key, 0.0) + value
        return Symbol(self.recorder, terms)

    def __mul__(self, other: Any) -> "Symbol":
        if np.ndim(other):
            return np.multiply(self, other)  # type: ignore[call-overload]
        terms: dict[tuple[int, int], complex] = {}
        for (weight, formula), value in self.terms.items():
            for (other_weight, other_formula), other_value in self.recorder.lift(other).terms.items():
                if NONE not in (weight, other_weight):
                    self.recorder.refuse("two weights are multiplied")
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

    def __pos__(self) -> "Symbol":
        return self

    def __sub__(self, other: Any) -> "Symbol":
        return self + -other

    def __rsub__(self, other: Any) -> "Symbol":
        return -self + other

    def __truediv__(self, other: Any) -> "Symbol":
        if isinstance(other, Symbol) and list(other.terms) == [(NONE, NONE)]:
            other = other.terms[NONE, NONE]
        return self * (1 / other)

    def __rtruediv__(self, other: Any) -> "Symbol":
        return NotImplemented if np.ndim(other) else self.recorder.lift(other).apply("divide", self)

    def __pow__(self, other: Any) -> "Symbol":
        return NotImplemented if np.ndim(other) else self.apply("power", other)

    def __rpow__(self, other: Any) -> "Symbol":
        return self.recorder.lift(other).apply("power", self)

    def __mod__(self, other: Any) -> "Symbol":
        return self.apply("remainder", other)

    def __abs__(self) -> "Symbol":
        return self.apply("absolute")

    def conjugate(self) -> "Symbol":
        return Symbol(self.recorder, {key: value.conjugate() for key, value in self.terms.items()})

    def __getattr__(self, name: str) -> Callable[..., "Symbol"]:
        # NumPy applies a ufunc to an array of objects by calling the method of that name on each.
        if name not in UNARY and name not in BINARY:
            raise AttributeError(name)
        return lambda *others: self.apply(name, *others)

    __array_ufunc__ = _apply_ufunc

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function is np.allclose:
            return self._is_close(arguments[1])
        arguments = (np.asarray(a).view(Symbols) if isinstance(a, Symbol) else a for a in arguments)
        return _as_symbols(function._implementation(*arguments, **options))

    def _is_close(self, other: Any) -> bool:
        """Only PennyLane's own two questions have an answer that is right for every value."""
        caller = _caller()
        if caller.startswith("pennylane.") and isinstance(other, int | float):
            if other == 0:
                return False  # whether a rotation may be left out
            if other == 1 and caller.endswith(".state_preparation"):
                return True  # whether amplitudes have norm 1, which loading them ensures
        return self._decide()

    def _decide(self, *others: Any) -> NoReturn:
        self.recorder.refuse("it needs the value of a weight or a feature")

    __bool__ = __float__ = __int__ = __round__ = __hash__ = _decide
    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __ne__ = _decide
