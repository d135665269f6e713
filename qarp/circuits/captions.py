"""What a diagram writes inside a gate's brackets, such as 0.52·alcohol+0.10."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from qarp.circuits.formulas import evaluate
from qarp.circuits.gates import NONE, Angle, Gate, Load, Term, is_constant, summed
from qarp.circuits.program import Program
from qarp.support.text import shortened

_LONGEST_NAME, _LONGEST_ANGLE = 20, 44
_MOST_LISTED = 2
_INFIX = {"add": "({}+{})", "multiply": "{}·{}", "divide": "{}/({})", "power": "({})^({})"}


class Captions:
    """With `weights`, angles are written out. Without, a gate shows only what sets it."""

    def __init__(self, program: Program, weights: np.ndarray | None, names: Sequence[str] | None) -> None:
        self._program, self._weights, self._names = program, weights, names

    def of_load(self, load: Load) -> str:
        columns = frozenset().union(*(self._program.formula_columns[each] for each in load.formulas))
        return f"|{self._listed(columns)}⟩"

    def of_gate(self, gate: Gate) -> str:
        if not gate.angles:
            return ""
        if self._weights is not None or all(map(is_constant, gate.angles)):
            return f"({', '.join(map(self._written_out, gate.angles))})"
        return f"({self._listed(self._program.columns_read_by([gate])) or 'θ'})"

    def _name(self, column: int) -> str:
        # Columns past the names are the padding of an amplitude embedding.
        if self._names is None or column >= len(self._names):
            return f"x{column}"
        name = str(self._names[column])
        return shortened(name, _LONGEST_NAME).join(("", "") if name.isidentifier() else "[]")

    def _listed(self, columns: Iterable[int]) -> str:
        names = [self._name(column) for column in sorted(columns)]
        return ",".join(names if len(names) <= _MOST_LISTED else [names[0], "…"])

    @cached_property
    def _formulas(self) -> list[str]:
        def applied(name: str, *operands: str) -> str:
            text = _INFIX[name].format(*operands) if name in _INFIX else f"{name}({','.join(operands)})"
            # One letter too long is enough to be replaced, and shared parts would double at each step.
            return text[: _LONGEST_ANGLE + 1]

        return evaluate(self._program.formulas, self._name, "{:.3g}".format, applied)

    def _written_out(self, angle: Angle) -> str:
        weights = np.empty(0) if self._weights is None else self._weights
        bound = (Term(c * (1.0 if w == NONE else weights[w]), NONE, formula) for c, w, formula in angle)
        terms = sorted(summed(tuple(bound)), key=lambda term: term.formula == NONE)
        text = "".join(
            f"{factor:+.2f}" + ("" if formula == NONE else f"·{self._formulas[formula]}")
            for factor, _, formula in terms
        ).removeprefix("+")
        if len(text) <= _LONGEST_ANGLE:
            return text
        return f"f({self._listed(self._program.columns_read_by([Gate('', (), (angle,))]))})"
