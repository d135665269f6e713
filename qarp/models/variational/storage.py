"""A variational model's own part of a model file."""

from functools import partial
from typing import Any

import numpy as np
from pydantic import BaseModel, FiniteFloat, NonNegativeInt, StrictBool

from qarp.circuits.design import Design
from qarp.circuits.program import Program
from qarp.circuits.storage import circuit_from_data, circuit_to_data
from qarp.circuits.tracing.opaque import OpaqueCircuit
from qarp.models.model import Candidate, Head, Model, Restored
from qarp.models.tasks.task import Task
from qarp.models.variational.candidate import VariationalCandidate
from qarp.models.variational.model import VariationalModel
from qarp.support.documents import among, expect


class StoredHead(BaseModel):
    scale: list[FiniteFloat]
    bias: list[FiniteFloat]
    output: list[NonNegativeInt]

    def head(self, readouts: int, outputs: int) -> Head:
        expect(len(self.scale) == len(self.output) == readouts > 0, "number of circuits")
        expect(len(self.bias) == outputs > max(self.output), "scales")
        return Head(np.array(self.scale), np.array(self.bias), np.array(self.output))


class _Stored(BaseModel):
    protocol: str
    as_written: StrictBool
    weights: list[list[FiniteFloat]]
    kept: list[list[StrictBool]] | None
    head: StoredHead


def to_data(candidate: Candidate, model: Model) -> dict[str, Any]:
    assert isinstance(model, VariationalModel) and isinstance(candidate, VariationalCandidate)
    return circuit_to_data(model.template) | {
        "protocol": candidate.protocol,
        "as_written": isinstance(model.template, OpaqueCircuit) and model.template.written is None,
        "weights": model.weights,
        "kept": model.kept,
        "head": model.head._asdict(),
    }


def from_data(content: dict[str, Any], task: Task) -> Restored:
    stored, design = _Stored.model_validate(content), among(Design, content["circuit"])
    candidate = VariationalCandidate(design, stored.protocol)
    # Until format 3, the gates of `angle` and `zz` applied their factor and offset. Such a model keeps those gates.
    scaled = content["program"] is None and design.circuit(True).fingerprint != content["fingerprint"]
    template = circuit_from_data(content, design.name, partial(design.circuit, True, scaled))
    if content["program"] is None:
        # Calibrations, sizes and queued jobs are all for the gates that the model was trained with.
        template = design.circuit(stored.as_written, scaled)
    weights, kept = np.array(stored.weights), None if stored.kept is None else np.array(stored.kept, bool)
    expect(weights.shape[1:] == (template.weights,), "weights")
    expect(
        kept is None
        or (kept.shape == weights.shape and isinstance(template, Program) and not weights[~kept].any()),
        "pruning",
    )
    head = stored.head.head(len(weights), candidate.outputs(task))
    own = {"template": template, "weights": weights, "kept": kept, "head": head}
    return Restored(candidate, VariationalModel, own, template.columns)
