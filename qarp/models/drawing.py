"""A model's circuits as text."""

import textwrap
from collections.abc import Sequence

from qarp.circuits.drawing import draw
from qarp.models.kernel.model import KernelModel
from qarp.models.model import Model, Part
from qarp.models.tasks.classification import Classification
from qarp.support.text import shortened
from qarp.support.words import counted

_MOST_CIRCUITS = 4


def _subject(model: Model, output: int) -> str:
    name = shortened(model.task.output_names(len(model.head.bias))[output], 40)
    return f"{name}: score" if isinstance(model.task, Classification) else name


def _number(value: float) -> str:
    return f"{value:.2f}" if 0.1 <= abs(value) < 1e9 else f"{value:.3g}"


def captioned(model: Model, trained: bool) -> list[tuple[str, Part]]:
    """The first few circuits, each with what it scores. Untrained ones are all alike, so one stands for them."""
    if isinstance(model, KernelModel):
        circuit, weights = model.parts[0]
        return [
            (
                f"The first of {counted(model.readouts, 'circuit')} of a kernel machine",
                Part(circuit, weights[0]),
            )
        ]
    if not trained:
        return [("", model.circuits[0])]
    head = model.stated_head

    def caption(scale: float, output: int) -> str:
        bias = head.bias[output]
        sign = "-" if bias < 0 else "+"
        return f"{_subject(model, output)} = {_number(scale)} ⟨Z⟩ {sign} {_number(abs(bias))}"

    return list(zip(map(caption, head.scale, head.output), model.circuits[:_MOST_CIRCUITS], strict=False))


def undrawn(model: Model, trained: bool) -> list[str]:
    """What `captioned` leaves out."""
    if isinstance(model, KernelModel):
        return model.formula
    head = model.stated_head
    constants = [
        f"{_subject(model, output)} = {_number(bias)}, with no circuit"
        for output, bias in enumerate(head.bias)
        if output not in head.output
    ]
    more = len(head.output) - _MOST_CIRCUITS
    return constants[:_MOST_CIRCUITS] + [f"... and {more} more, drawn by the exports"] * (
        trained and more > 0
    )


def draw_model(model: Model, inputs: Sequence[str], width: int = 100, trained: bool = True) -> str:
    drawings = (
        f"{caption}\n{draw(circuit, width, weights if trained else None, inputs)}".strip("\n")
        for caption, (circuit, weights) in captioned(model, trained)
    )
    return "\n\n".join([*drawings, *(textwrap.fill(line, width) for line in undrawn(model, trained))])
