"""What exported circuits say of the classical step that follows them."""

from typing import Any, NamedTuple

from qarp.data.labels import REGRESSION
from qarp.estimators.fitted import Fitted
from qarp.models.kernel.model import KernelModel
from qarp.models.model import Head, Model


class Contribution(NamedTuple):
    """A circuit adds `scale` times its readout to the `bias` of the output `label`."""

    label: str
    scale: float
    bias: float


def contributions(model: Model) -> list[Contribution | None]:
    """For each circuit. A kernel machine's have none of their own, since they count through the kernel."""
    head, names = model.stated_head, model.task.output_names(len(model.head.bias))
    if not isinstance(head, Head):
        return [None] * model.readouts
    return [
        Contribution(names[output], float(scale), float(head.bias[output]))
        for scale, output in zip(head.scale, head.output, strict=True)
    ]


def constant_scores(model: Model) -> dict[str, float]:
    """The score of each class whose circuit was pruned away."""
    head, names = model.head, model.task.output_names(len(model.head.bias))
    if not isinstance(head, Head):
        return {}
    return {name: float(head.bias[output]) for output, name in enumerate(names) if output not in head.output}


def scoring_in_words(fitted: Fitted) -> list[str]:
    """How the readouts become outputs."""
    if isinstance(fitted.model, KernelModel):
        return [fitted.candidate.design.machinery, *fitted.model.formula]
    subject = "The prediction" if fitted.model.task.name == REGRESSION else "A class's score"
    return [f"{subject} is scale * <Z> + bias."]


def kernel_machine(fitted: Fitted) -> dict[str, Any]:
    """The key `kernel_machine` with all that turns its readouts into outputs, or nothing for another model."""
    if not isinstance(fitted.model, KernelModel):
        return {}
    words = {"description": " ".join(scoring_in_words(fitted))}
    return {"kernel_machine": words | fitted.model.stated_head.to_data()}
