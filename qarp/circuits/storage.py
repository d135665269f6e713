"""A Program as plain data, and back. The engine doesn't check bounds, so reading checks every index."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from qarp.circuits.formulas import BINARY, UNARY
from qarp.circuits.gates import NONE, SIGNATURES, Gate, Load
from qarp.circuits.program import Circuit, Program
from qarp.support import limits
from qarp.support.documents import expect
from qarp.support.errors import InputError

_Formula = (
    tuple[Literal["constant"], float]
    | tuple[Literal[("column", *UNARY)], int]  # type: ignore[valid-type]
    | tuple[Literal[BINARY], int, int]  # type: ignore[valid-type]
)


class _Stored(BaseModel, allow_inf_nan=False, defer_build=True):
    qubits: int = Field(ge=1, le=limits.QUBITS)
    columns: int = Field(ge=0, le=2**limits.QUBITS)
    weights: int = Field(ge=0, le=3 * limits.GATES)
    readout: tuple[int, ...] = Field(min_length=1)
    formulas: tuple[_Formula, ...] = Field(fail_fast=True)
    loads: tuple[Load, ...] = Field(fail_fast=True)
    gates: tuple[Gate, ...] = Field(max_length=limits.GATES, fail_fast=True)


def program_to_data(program: Program) -> dict[str, Any]:
    return {name: getattr(program, name) for name in _Stored.model_fields}


def program_from_data(data: dict[str, Any]) -> Program:
    try:
        program = Program(**dict(_Stored(**data)))
    except ValidationError as error:
        raise ValueError(f"invalid {error.errors()[0]['loc'][0]} in its circuit") from error
    _check_indices(program)
    return program


def circuit_to_data(circuit: Circuit) -> dict[str, Any]:
    """A traced circuit is stored whole, so it outlives its plugin."""
    program = program_to_data(circuit) if isinstance(circuit, Program) else None
    return {"program": program, "fingerprint": circuit.fingerprint}


def circuit_from_data(data: dict[str, Any], name: str, rebuild: Callable[[], Circuit]) -> Circuit:
    """A circuit that wasn't traced must still be the same code."""
    if data["program"] is not None:
        return program_from_data(data["program"])
    circuit = rebuild()
    if circuit.fingerprint != data["fingerprint"]:
        raise InputError(
            f"the circuit {name} has changed since this model was trained; restore its plugin, or train again"
        )
    return circuit


def _within(indices: Iterable[int], stop: int, start: int = 0) -> bool:
    return all(start <= index < stop for index in indices)


def _check_indices(program: Program) -> None:
    def are_wires(wires: Sequence[int]) -> bool:
        return _within(wires, program.qubits) and len(set(wires)) == len(wires)

    formulas = len(program.formulas)
    expect(are_wires(program.readout), "readout")
    for position, (name, *operands) in enumerate(program.formulas):
        expect(
            name == "constant" or _within(operands, program.columns if name == "column" else position),
            "formula",
        )
    expect(are_wires(program.loaded_wires), "amplitude wires")
    for wires, amplitudes in program.loads:
        expect(wires and len(amplitudes) == 2 ** len(wires) and _within(amplitudes, formulas), "amplitudes")
    for gate in program.gates:
        expect(
            are_wires(gate.wires) and SIGNATURES.get(gate.name) == (len(gate.wires), len(gate.angles)), "gate"
        )
        expect(_within((term.weight for term in gate.terms), program.weights, NONE), "angle")
        expect(_within((term.formula for term in gate.terms), formulas, NONE), "angle")
