"""A circuit as a diagram: laid out once, for text here and for pictures in the report."""

from typing import NamedTuple

from qarp.circuits.gates import NONE, Gate
from qarp.circuits.program import Circuit, Program

CONTROL, TARGET = "●", "⊕"
LEGEND = "θ: trained angle; (x0): angle set by input 0; |x⟩: inputs as amplitudes; ⟨Z⟩: readout"
_MOST_BANDS = 6


class Mark(NamedTuple):
    """One gate: what is written on each of its wires."""

    labels: dict[int, str]

    @property
    def span(self) -> range:
        return range(min(self.labels), max(self.labels) + 1)


def columns_of(circuit: Circuit) -> list[list[Mark]]:
    """The gates, each as far left as it can go, and then the readout."""
    if isinstance(circuit, Program):
        sources = _columns_behind(circuit)
        marks = [Mark(dict.fromkeys(load.wires, "|x⟩")) for load in circuit.loads]
        marks += [_mark(gate.name, gate.wires, _argument(gate, sources)) for gate in circuit.gates]
    else:
        marks = [_mark(step.name, step.wires, "") for step in circuit.elementary.steps]
    columns: list[list[Mark]] = []
    free = [0] * circuit.qubits
    for mark in marks:
        position = max(free[wire] for wire in mark.span)
        if position == len(columns):
            columns.append([])
        columns[position].append(mark)
        free[mark.span.start : mark.span.stop] = [position + 1] * len(mark.span)
    return [*columns, [Mark(dict.fromkeys(circuit.readout, "⟨Z⟩"))]]


def _mark(name: str, wires: tuple[int, ...], argument: str) -> Mark:
    if len(wires) == 1:
        return Mark({wires[0]: "H" if name == "Hadamard" else name + argument})
    return Mark({wires[0]: CONTROL, wires[1]: {"CNOT": TARGET, "CZ": CONTROL}.get(name, name[1:] + argument)})


def _columns_behind(program: Program) -> list[set[int]]:
    sources: list[set[int]] = []
    for name, *operands in program.formulas:
        leaf = {"column": set(operands), "constant": set()}.get(name)
        sources.append(set().union(*(sources[operand] for operand in operands)) if leaf is None else leaf)
    return sources


def _argument(gate: Gate, sources: list[set[int]]) -> str:
    terms = [term for angle in gate.angles for term in angle]
    used = sorted({column for term in terms if term.formula != NONE for column in sources[term.formula]})
    if used:
        return f"({','.join(f'x{column}' for column in used)})" if len(used) <= 2 else "(x)"
    if any(term.weight != NONE for term in terms):
        return "(θ)"
    return f"({sum(term.coefficient for term in terms):.2g})" if len(gate.angles) == 1 else ""


def draw(circuit: Circuit, width: int = 100) -> str:
    """The diagram as text, folded to `width`. The middle of a very long circuit is left out."""
    margin = len(f"q{circuit.qubits - 1}: ")
    bands: list[list[str]] = []
    for column in columns_of(circuit):
        cells = _cells(column, circuit.qubits)
        if not bands or len(bands[-1][0]) + len(cells[0]) > width:
            bands.append([f"q{wire}: ".rjust(margin) for wire in range(circuit.qubits)])
        bands[-1] = [line + cell for line, cell in zip(bands[-1], cells, strict=True)]
    if len(bands) > _MOST_BANDS:
        bands[_MOST_BANDS - 2 : -1] = [[f"... {len(bands) - _MOST_BANDS + 1} more bands like these ..."]]
    return ("\n\n" if circuit.qubits > 1 else "\n").join("\n".join(band) for band in bands)


def _cells(column: list[Mark], qubits: int) -> list[str]:
    labels = {wire: mark.labels.get(wire, "┼") for mark in column for wire in mark.span}
    size = max(map(len, labels.values()))
    return ["─" + labels.get(wire, "").center(size, "─") for wire in range(qubits)]
