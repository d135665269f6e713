"""A circuit as a diagram: laid out once, for text here and for pictures in the report."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from qarp.circuits.captions import Captions
from qarp.circuits.gates import Gate, is_constant
from qarp.circuits.program import Circuit, Program
from qarp.support.text import width_of

CONTROL, TARGET = "●", "⊕"
LEGEND = "Angles are in radians, and a name stands for that input after scaling; θ: trained; ⟨Z⟩: readout"
_MOST_BANDS = 6


class Mark(NamedTuple):
    """One gate: what is written on each of its wires. Its role is "input", "trained", "fixed" or "readout"."""

    labels: dict[int, str]
    role: str = "fixed"

    @property
    def span(self) -> range:
        return range(min(self.labels), max(self.labels) + 1)


def columns_of(
    circuit: Circuit, weights: np.ndarray | None = None, names: Sequence[str] | None = None
) -> list[list[Mark]]:
    """The gates, each as far left as it can go, and then the readout.

    `weights`, one vector, puts trained numbers in place of θ, and `names` names the circuit's columns.
    """
    if isinstance(circuit, Program):
        captions = Captions(circuit, weights, names)
        marks = [Mark(dict.fromkeys(load.wires, captions.of_load(load)), "input") for load in circuit.loads]
        marks += [
            Mark(_labels(gate.name, gate.wires, captions.of_gate(gate)), _role(circuit, gate))
            for gate in circuit.gates
        ]
    else:
        marks = [Mark(_labels(step.name, step.wires, "")) for step in circuit.elementary.steps]
    columns: list[list[Mark]] = []
    free = [0] * circuit.qubits
    for mark in marks:
        position = max(free[wire] for wire in mark.span)
        if position == len(columns):
            columns.append([])
        columns[position].append(mark)
        free[mark.span.start : mark.span.stop] = [position + 1] * len(mark.span)
    return [*columns, [Mark(dict.fromkeys(circuit.readout, "⟨Z⟩"), "readout")]]


def _labels(name: str, wires: tuple[int, ...], caption: str) -> dict[int, str]:
    if len(wires) == 1:
        return {wires[0]: "H" if name == "Hadamard" else name + caption}
    return {wires[0]: CONTROL, wires[1]: {"CNOT": TARGET, "CZ": CONTROL}.get(name, name[1:] + caption)}


def _role(program: Program, gate: Gate) -> str:
    if program.columns_read_by([gate]):
        return "input"
    return "fixed" if all(map(is_constant, gate.angles)) else "trained"


def draw(
    circuit: Circuit, width: int = 100, weights: np.ndarray | None = None, names: Sequence[str] | None = None
) -> str:
    """The diagram as text, folded to `width`. The middle of a very long circuit is left out."""
    margin = len(f"q{circuit.qubits - 1}: ")
    bands: list[list[str]] = []
    for column in columns_of(circuit, weights, names):
        cells = _cells(column, circuit.qubits)
        if not bands or width_of(bands[-1][0] + cells[0]) > width:
            bands.append([f"q{wire}: ".rjust(margin) for wire in range(circuit.qubits)])
        bands[-1] = [line + cell for line, cell in zip(bands[-1], cells, strict=True)]
    if len(bands) > _MOST_BANDS:
        bands[_MOST_BANDS - 2 : -1] = [[f"... {len(bands) - _MOST_BANDS + 1} more bands like these ..."]]
    return ("\n\n" if circuit.qubits > 1 else "\n").join("\n".join(band) for band in bands)


def _cells(column: list[Mark], qubits: int) -> list[str]:
    labels = {wire: mark.labels.get(wire, "┼") for mark in column for wire in mark.span}
    size = max(map(width_of, labels.values()))
    texts = (labels.get(wire, "") for wire in range(qubits))
    return ["─" + text.center(size + len(text) - width_of(text), "─") for text in texts]
