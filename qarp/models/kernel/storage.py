"""A kernel machine's own part of a model file."""

from typing import Any

import numpy as np
from pydantic import BaseModel, FiniteFloat, StrictBool

from qarp.circuits.storage import circuit_from_data, circuit_to_data
from qarp.models.kernel.candidate import KernelCandidate
from qarp.models.kernel.design import KernelDesign
from qarp.models.kernel.feature_map import FeatureMap
from qarp.models.kernel.head import KernelHead
from qarp.models.kernel.kernels import kind_named
from qarp.models.kernel.model import KernelModel
from qarp.models.model import Candidate, Model, Restored
from qarp.models.tasks.task import Task
from qarp.support import limits
from qarp.support.documents import among, expect


class _Stored(BaseModel):
    gains: list[FiniteFloat]
    support_vectors: list[list[FiniteFloat]]
    coefficients: list[list[FiniteFloat]]
    bias: list[FiniteFloat]
    typical: StrictBool
    spread: FiniteFloat
    gain_centre: FiniteFloat = 0.0


def to_data(candidate: Candidate, model: Model) -> dict[str, Any]:
    assert isinstance(model, KernelModel)
    return circuit_to_data(model.kernel.feature_map.circuit) | {
        "gains": model.kernel.gains,
        "gain_centre": model.kernel.feature_map.centre,
        "support_vectors": model.support_vectors,
        "coefficients": model.head.coefficients,
        "bias": model.head.bias,
        "typical": model.typical,
        "spread": model.spread,
    }


def from_data(content: dict[str, Any], task: Task) -> Restored:
    stored, design = _Stored.model_validate(content), among(KernelDesign, content["circuit"])
    circuit = circuit_from_data(content, design.embedding, lambda: design.untuned().feature_map.circuit)
    gains, held = np.array(stored.gains), np.array(stored.support_vectors)
    coefficients, bias = np.array(stored.coefficients), np.array(stored.bias)
    expect(
        circuit.elementary.steps and circuit.columns and len(gains) % circuit.columns == 0 < len(gains),
        "gains",
    )
    expect(held.shape[1:] == gains.shape and len(held) <= limits.LANDMARKS, "support vectors")
    expect(coefficients.shape == (len(held), task.outputs) and len(bias) == task.outputs, "coefficients")
    kernel = kind_named(design.kernel)(
        FeatureMap(circuit, design.layers, gains, stored.gain_centre), design.copies
    )
    own = {
        "head": KernelHead(kernel.reading(held), coefficients, bias),
        "kernel": kernel,
        "support_vectors": held,
        "own_gains": bool(design.gain_spread),
        "typical": stored.typical,
        "spread": stored.spread,
    }
    return Restored(KernelCandidate(design), KernelModel, own, len(gains))
