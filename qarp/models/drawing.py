"""A model's circuits as text."""

from collections.abc import Sequence

from qarp.circuits.drawing import draw
from qarp.models.model import Model, Part
from qarp.support.text import shortened

_MOST_CIRCUITS = 4


def captioned(model: Model, trained: bool) -> list[tuple[str, Part]]:
    """The first few circuits, each with what it scores. Untrained ones are all alike, so one stands for them."""
    if not trained:
        return [("", model.circuits[0])]
    head = model.head
    names = model.task.output_names(len(head.bias))

    def caption(scale: float, output: int) -> str:
        bias = head.bias[output]
        return f"{shortened(names[output], 40)}: score = {scale:.2f} ⟨Z⟩ {'-' if bias < 0 else '+'} {abs(bias):.2f}"

    return list(zip(map(caption, head.scale, head.output), model.circuits[:_MOST_CIRCUITS], strict=False))


def undrawn(model: Model, trained: bool) -> list[str]:
    """What `captioned` leaves out."""
    names, head = model.task.output_names(len(model.head.bias)), model.head
    constants = [
        f"{shortened(name, 40)}: score = {bias:.2f}, with no circuit"
        for output, (name, bias) in enumerate(zip(names, head.bias, strict=True))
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
    return "\n\n".join([*drawings, *undrawn(model, trained)])
