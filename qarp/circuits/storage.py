"""A Program as plain data, and back. The engine doesn't check bounds, so reading checks every index."""

from math import isfinite
from typing import Any

from qarp.circuits.formulas import BINARY, UNARY
from qarp.circuits.gates import NONE, SIGNATURES, Gate, Load, Term
from qarp.circuits.program import Program
from qarp.support import limits
from qarp.support.documents import expect


def program_to_data(program: Program) -> dict[str, Any]:
    return {
        name: getattr(program, name)
        for name in ("qubits", "columns", "weights", "readout", "formulas", "loads", "gates")
    }


def program_from_data(data: dict[str, Any]) -> Program:
    program = Program(
        limits.whole_number("the model's qubits", data["qubits"], limits.QUBITS),
        limits.whole_number("the model's columns", data["columns"], 2**limits.QUBITS, least=0),
        limits.whole_number("the model's weights", data["weights"], 3 * limits.GATES, least=0),
        tuple(data["readout"]),
        tuple(map(tuple, data["formulas"])),
        tuple(Load(tuple(wires), tuple(formulas)) for wires, formulas in data["loads"]),
        tuple(
            Gate(name, tuple(wires), tuple(tuple(Term(*term) for term in angle) for angle in angles))
            for name, wires, angles in data["gates"]
        ),
    )
    _check(program)
    return program


def _within(indices: Any, stop: int, start: int = 0) -> bool:
    return all(type(index) is int and start <= index < stop for index in indices)


def _check_formulas(program: Program) -> None:
    arity = {"column": 1, "constant": 1} | dict.fromkeys(UNARY, 1) | dict.fromkeys(BINARY, 2)
    for position, (name, *operands) in enumerate(program.formulas):
        expect(len(operands) == arity.get(name), "formula")
        stop = program.columns if name == "column" else position
        expect(isfinite(operands[0]) if name == "constant" else _within(operands, stop), "formula")


def _check(program: Program) -> None:
    def are_wires(wires: Any) -> bool:
        return _within(wires, program.qubits) and len(set(wires)) == len(wires)

    limits.check("gates", len(program.gates), limits.GATES)
    expect(program.readout and are_wires(program.readout), "readout")
    _check_formulas(program)
    expect(are_wires([wire for load in program.loads for wire in load.wires]), "amplitude wires")
    for wires, formulas in program.loads:
        expect(
            wires and len(formulas) == 2 ** len(wires) and _within(formulas, len(program.formulas)),
            "amplitudes",
        )
    for name, wires, angles in program.gates:
        expect(are_wires(wires) and SIGNATURES[name] == (len(wires), len(angles)), "gate")
        for coefficient, weight, formula in Gate(name, wires, angles).terms:
            indexed = _within([weight], program.weights, NONE) and _within(
                [formula], len(program.formulas), NONE
            )
            expect(indexed and isfinite(coefficient), "angle")
