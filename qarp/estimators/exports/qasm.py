"""A trained model as one OpenQASM 3 program."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from qarp.circuits.elementary import Elementary
from qarp.data.labels import REGRESSION
from qarp.devices.device import GATE_NAMES
from qarp.devices.transpiling import REGISTER
from qarp.estimators.exports.heads import (
    Contribution,
    constant_scores,
    contributions,
    kernel_machine,
    scoring_in_words,
)
from qarp.estimators.exports.inputs import Inputs, bound_angles
from qarp.estimators.fitted import Fitted
from qarp.support import limits

_MOST_GATES = 2_000_000


class Section(NamedTuple):
    """One circuit of the program, measured into `register`. `row` is None where the row is an input."""

    register: str
    circuit: int
    row: int | None
    label: str | None = None
    scale: float | None = None
    bias: float | None = None


class Qasm(NamedTuple):
    text: str
    inputs: list[str]
    sections: list[Section]


def to_qasm3(
    fitted: Fitted, rows: Mapping[int, np.ndarray] | None = None, circuits: Sequence[int] | None = None
) -> Qasm:
    """The chosen circuits one after another on the same qubits, with a reset in between.

    `rows` maps row numbers to their features, whose angles are written out. Without it the row is an input.
    """
    model, elementary = fitted.model, [circuit.elementary for circuit, _ in fitted.model.circuits]
    positions = list(dict.fromkeys(circuits or range(len(elementary))))
    for position in positions:
        limits.whole_number("the circuit's number", position, len(elementary) - 1, least=0)
    limits.check(
        "gates to export",
        len(rows or [0]) * sum(len(elementary[each].steps) for each in positions),
        _MOST_GATES,
    )
    names, lines = [], list(_preamble(fitted))
    if rows is None:
        inputs = Inputs(model)
        # Padded, so that tools which sort parameters by name keep their order.
        names = [f"{inputs.name}_{i:0{len(str(len(inputs) - 1))}}" for i in range(len(inputs))]
        symbols = [_Expression(name) for name in names]
        angles: dict[Any, Any] = {None: inputs.angles(symbols)}
        lines += [
            "// The inputs are one row of input_values(rows), in the file of `qarp export --format python`."
        ]
        lines += [f"input float[64] {name};" for name in names]
    else:
        angles = dict(zip(rows, bound_angles(model, np.array([*rows.values()])), strict=True))
    added = contributions(model)
    sections = [_section(position, row, added[position]) for row in angles for position in positions]
    lines += [f"qubit[{model.qubits}] q;"]
    lines += [f"bit[{len(elementary[section.circuit].readout)}] {section.register};" for section in sections]
    kind = "Output" if model.task.name == REGRESSION else "Class"
    for section in sections:
        scored = f"// {kind} {_quoted(section.label)}: scale {section.scale!r}, bias {section.bias!r}"
        lines += ["", f"// Circuit {section.circuit}" if section.label is None else scored]
        lines += [] if section is sections[0] else ["reset q;"]
        lines += _body(elementary[section.circuit], angles[section.row][section.circuit], section.register)
    used = {
        name
        for section in sections
        for name in re.findall(r"\w+", " ".join(map(str, angles[section.row][section.circuit])))
    }
    if unused := [name for name in names if name not in used]:
        lines += [
            "",
            "// These change nothing. They are here because importers drop an input that no gate uses.",
        ]
        lines += [f"gphase(0 * {name});" for name in unused]
    return Qasm("\n".join([*lines, ""]), names, sections)


def _quoted(text: object) -> str:
    """Printable ASCII on one line, so that nothing in it can end a comment."""
    return json.dumps(str(text)).replace("\x7f", "\\u007f")


def _preamble(fitted: Fitted) -> Iterator[str]:
    yield from ("OPENQASM 3.0;", 'include "stdgates.inc";', "")
    yield f"// A qarp model: {_quoted(fitted.summary.label)}."
    task, head = fitted.model.task, fitted.model.head
    yield "// <Z> is the mean of (-1)^(ones in a circuit's register)."
    yield from (f"// {sentence}" for sentence in scoring_in_words(fitted))
    for name, numbers in kernel_machine(fitted).get("kernel_machine", {}).items():
        if name != "description":
            yield f"// {name}: {json.dumps(numbers)}"
    if task.name == REGRESSION:
        return
    for label, score in constant_scores(fitted.model).items():
        yield f"// Class {_quoted(label)} has no circuit: its score is {score!r}."
    if len(head.bias) == 1:
        yield f"// Where that score isn't above 0, the class is {_quoted(task.output_names(2)[0])}."
    else:
        yield "// The highest score wins."


def _section(position: int, row: int | None, own: Contribution | None) -> Section:
    register = f"{REGISTER}_{position}" if row is None else f"{REGISTER}_{position}_row_{row}"
    return Section(register, position, row, *(own or ()))


def _body(circuit: Elementary, slots: Sequence[Any], register: str) -> Iterator[str]:
    for step in circuit.steps:
        angle = step.angle if step.slot is None else slots[step.slot]
        arguments = "" if angle is None else f"({angle})"
        yield f"{GATE_NAMES[step.name]}{arguments} {', '.join(f'q[{wire}]' for wire in step.wires)};"
    for bit, wire in enumerate(circuit.readout):
        yield f"{register}[{bit}] = measure q[{wire}];"


def _operand(value: object) -> str:
    text = str(value)
    return f"({text})" if " " in text or text.startswith("-") else text


def _operators(sign: str) -> tuple[Any, Any]:
    def join(left: object, right: object) -> "_Expression":
        return _Expression(f"{_operand(left)} {sign} {_operand(right)}")

    return join, lambda right, left: join(left, right)


class _Expression:
    """Arithmetic that writes itself down."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __str__(self) -> str:
        return self._text

    def __neg__(self) -> "_Expression":
        return _Expression(f"-{_operand(self)}")

    __add__, __radd__ = _operators("+")
    __sub__, __rsub__ = _operators("-")
    __mul__, __rmul__ = _operators("*")
    __truediv__, __rtruediv__ = _operators("/")
