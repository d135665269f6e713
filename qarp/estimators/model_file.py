"""Model files. docs/formats.md describes them."""

from dataclasses import asdict, fields
from typing import Any

import numpy as np
from pydantic import BaseModel, FiniteFloat, NonNegativeInt, StrictBool

from qarp.backends.orders import Line, Lines, by_readout
from qarp.circuits.design import Design
from qarp.circuits.program import Circuit, Program
from qarp.circuits.storage import program_from_data, program_to_data
from qarp.data.storage import features_from_data, features_to_data, schema_from_data, schema_to_data
from qarp.estimators.fitted import Fitted
from qarp.models.model import Head
from qarp.models.summary import CircuitSummary, Size
from qarp.models.tasks.storage import task_from_data, task_to_data
from qarp.models.variational.candidate import VariationalCandidate
from qarp.models.variational.model import VariationalModel
from qarp.support import limits
from qarp.support.documents import PathLike, expect, reading_document, write_document
from qarp.support.errors import InputError
from qarp.validation.intervals import Intervals

VERSION = 2


class _StoredHead(BaseModel):
    scale: list[FiniteFloat]
    bias: list[FiniteFloat]
    output: list[NonNegativeInt]

    def head(self, readouts: int, outputs: int) -> Head:
        expect(len(self.scale) == len(self.output) == readouts > 0, "number of circuits")
        expect(len(self.bias) == outputs > max(self.output), "scales")
        return Head(np.array(self.scale), np.array(self.bias), np.array(self.output))


class _StoredIntervals(BaseModel):
    ends: tuple[FiniteFloat, FiniteFloat]
    sizes: tuple[FiniteFloat, FiniteFloat]
    scores: list[FiniteFloat]
    backend: str

    def intervals(self) -> Intervals:
        expect(
            self.ends[0] <= self.ends[1] and min(self.sizes) > 0 <= min(self.scores, default=-1), "intervals"
        )
        return Intervals(np.array(self.ends), np.array(self.sizes), np.sort(self.scores), self.backend)


class _Stored(BaseModel):
    circuit: dict[str, Any]
    protocol: str
    task: dict[str, Any]
    program: dict[str, Any] | None
    fingerprint: str
    weights: list[list[FiniteFloat]]
    kept: list[list[StrictBool]] | None
    head: _StoredHead
    to_probabilities: list[FiniteFloat]
    calibrations: dict[str, dict[NonNegativeInt, tuple[FiniteFloat, FiniteFloat]]]
    losses: list[FiniteFloat]
    target: str | None
    layout: tuple[str, ...] | None
    intervals: _StoredIntervals | None = None


def write_model(path: PathLike, fitted: Fitted) -> None:
    model, candidate = fitted.model, fitted.candidate
    assert isinstance(model, VariationalModel) and isinstance(candidate, VariationalCandidate)
    content = {
        "circuit": fitted.summary.to_dict(),
        "protocol": candidate.protocol,
        "task": task_to_data(model.task),
        "program": program_to_data(model.template) if isinstance(model.template, Program) else None,
        "fingerprint": model.template.fingerprint,
        "weights": model.weights,
        "kept": model.kept,
        "head": model.head._asdict(),
        "to_probabilities": model.to_probabilities,
        "calibrations": {
            place: {str(r): line for r, line in own.items()} for place, own in model.calibrations.items()
        },
        "losses": model.losses.round(4),
        "schema": schema_to_data(fitted.schema),
        "features": features_to_data(model.features),
        "target": fitted.target,
        "layout": fitted.layout,
        "intervals": fitted.intervals and vars(fitted.intervals),
    }
    write_document(path, "model", VERSION, content, limits.MODEL_BYTES)


def read_model(path: PathLike) -> Fitted:
    with reading_document(path, "model", VERSION, limits.MODEL_BYTES) as content:
        stored = _Stored.model_validate(content if "task" in content else _from_version_1(content))
        candidate = VariationalCandidate(_among(Design, stored.circuit), stored.protocol)
        schema, task = schema_from_data(content["schema"]), task_from_data(stored.task)
        template = _template(stored, candidate.design)
        weights, outputs = np.array(stored.weights), candidate.outputs(task)
        kept = None if stored.kept is None else np.array(stored.kept, bool)
        expect(weights.shape[1:] == (template.weights,), "weights")
        expect(
            kept is None or (kept.shape == weights.shape and stored.program and not weights[~kept].any()),
            "pruning",
        )
        expect(len(stored.to_probabilities) == outputs, "probabilities")
        model = VariationalModel(
            task=task,
            features=features_from_data(content["features"], schema, template.columns),
            template=template,
            weights=weights,
            kept=kept,
            head=stored.head.head(len(weights), outputs),
            to_probabilities=np.array(stored.to_probabilities),
            calibrations=_calibrations(stored, len(weights)),
            losses=np.array(stored.losses),
        )
        # Format 1 has only some of the sizes.
        size = _among(Size, asdict(Size.of(model)) | stored.circuit)
        summary = _among(
            CircuitSummary,
            stored.circuit | {"design": candidate.design, "size": size, "family": model.family},
        )
        intervals = stored.intervals.intervals() if stored.intervals else None
        return Fitted(candidate, model, schema, summary, stored.target, stored.layout, intervals)


def _calibrations(stored: _Stored, readouts: int) -> Lines:
    expect(all(readout < readouts for own in stored.calibrations.values() for readout in own), "calibrations")
    return {place: {r: Line(*line) for r, line in own.items()} for place, own in stored.calibrations.items()}


def _among(kind: Any, values: dict[str, Any]) -> Any:
    return kind(**{field.name: values[field.name] for field in fields(kind) if field.name in values})


def _template(stored: _Stored, design: Design) -> Circuit:
    """A traced circuit is stored whole, so it outlives its plugin. Any other must still be the same code."""
    if stored.program is not None:
        return program_from_data(stored.program)
    circuit = design.circuit()
    if circuit.fingerprint != stored.fingerprint:
        raise InputError(
            f"the circuit {design.embedding} + {design.ansatz} has changed since this model was trained; "
            "restore its plugin, or train again"
        )
    return circuit


def _from_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """Every model was a classifier with one whole circuit an output, and its probabilities were its scores'."""
    circuit, outputs = content["circuit"], len(content["weights"])

    def head(pair: list[Any]) -> dict[str, Any]:
        return dict(zip(("scale", "bias"), pair, strict=True)) | {"output": list(range(outputs))}

    def lines(pair: list[Any]) -> dict[int, Line]:
        """A calibration was a head of its own."""
        own, other = (_StoredHead(**head(each)).head(outputs, outputs) for each in (content["head"], pair))
        return by_readout(*own.correction_to(other))

    routed = {
        f"{name}_per_row": circuit[name] and circuit[name] * outputs
        for name in ("routed_gates", "routed_two_qubit_gates")
    }
    return content | {
        "circuit": circuit | routed,
        "task": {"name": "classification", "metric": circuit["metric"], "classes": content["classes"]},
        "kept": None,
        "head": head(content["head"]),
        "to_probabilities": [0.0] * outputs,
        "calibrations": {name: lines(pair) for name, pair in content["calibrations"].items()},
    }
