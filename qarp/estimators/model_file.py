"""Model files. docs/formats.md describes them."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
from pydantic import BaseModel, FiniteFloat, NonNegativeInt

from qarp.backends.orders import Line, Lines, by_readout
from qarp.data.rules.column import Column
from qarp.data.schema import Schema
from qarp.data.storage import features_from_data, features_to_data, schema_from_data, schema_to_data
from qarp.estimators.fitted import Fitted, note_held_rows
from qarp.models.families import FAMILIES, family_named
from qarp.models.summary import CircuitSummary, Size
from qarp.models.tasks.classification import Classification
from qarp.models.tasks.storage import task_from_data, task_to_data
from qarp.models.tasks.task import Task
from qarp.models.variational.storage import StoredHead
from qarp.support import limits
from qarp.support.documents import PathLike, among, expect, reading_document, write_document
from qarp.support.progress import note
from qarp.validation.intervals import Intervals

VERSION = 3


class _StoredIntervals(BaseModel):
    ends: tuple[FiniteFloat, FiniteFloat]
    sizes: tuple[FiniteFloat, FiniteFloat]
    scores: list[FiniteFloat]
    # Format 2 has none of these.
    effects: list[FiniteFloat] | None = None
    independent: FiniteFloat | None = None
    noise: FiniteFloat = 0.0

    def intervals(self, columns: int) -> Intervals:
        effects = np.zeros(columns) if self.effects is None else np.array(self.effects)
        independent = len(self.scores) if self.independent is None else self.independent
        expect(
            self.ends[0] <= self.ends[1] and min(self.sizes) > 0 <= min(self.scores, default=-1), "intervals"
        )
        expect(len(effects) == columns and min(*effects, self.noise) >= 0 < independent, "intervals")
        ends, sizes = np.array(self.ends), np.array(self.sizes)
        return Intervals(ends, sizes, np.sort(self.scores), effects, independent, self.noise)


class _Stored(BaseModel):
    circuit: dict[str, Any]
    task: dict[str, Any]
    to_probabilities: list[FiniteFloat]
    calibrations: dict[str, dict[NonNegativeInt, tuple[FiniteFloat, FiniteFloat]]]
    losses: list[FiniteFloat]
    target: str | None
    layout: tuple[str, ...] | None
    intervals: _StoredIntervals | None = None


def write_model(path: PathLike, fitted: Fitted) -> None:
    model = fitted.model
    content = {
        "circuit": fitted.summary.to_dict(),
        "task": task_to_data(model.task),
        **FAMILIES[model.family].to_data(fitted.candidate, model),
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
    note_held_rows(model, "The model file")


def read_model(path: PathLike) -> Fitted:
    with reading_document(path, "model", VERSION, limits.MODEL_BYTES) as content:
        content = content if "task" in content else _from_version_1(content)
        stored = _Stored.model_validate(content)
        task = task_from_data(stored.task)
        schema = _with_target(schema_from_data(content["schema"]), task)
        candidate, kind, own, width = family_named(stored.circuit["family"]).from_data(content, task)
        model = kind(
            task=task,
            features=features_from_data(content["features"], schema, width),
            to_probabilities=np.array(stored.to_probabilities),
            calibrations=_calibrations(stored),
            losses=np.array(stored.losses),
            **own,
        )
        expect(len(stored.to_probabilities) == len(model.head.bias), "probabilities")
        expect(
            all(max(lines, default=0) < model.readouts for lines in model.calibrations.values()),
            "calibrations",
        )
        if machinery := candidate.design.machinery:
            note(machinery)
        # Format 1 has only some of the sizes.
        size = among(Size, asdict(Size.of(model)) | stored.circuit)
        summary = among(
            CircuitSummary,
            stored.circuit | {"design": candidate.design, "size": size},
        )
        intervals = stored.intervals.intervals(len(schema.columns)) if stored.intervals else None
        return Fitted(candidate, model, schema, summary, stored.target, stored.layout, intervals)


def _with_target(schema: Schema, task: Task) -> Schema:
    """Until format 3 the target wasn't described. Text classes must still be known, or a rare one would be a gap."""
    if not isinstance(task, Classification):
        expect(schema.target is None or schema.target.kind in ("number", "duration"), "target")
    elif schema.target is None and task.classes.dtype.kind in "OU":
        return replace(schema, target=Column("y", "category", tuple(sorted(set(map(str, task.classes))))))
    return schema


def _calibrations(stored: _Stored) -> Lines:
    return {place: {r: Line(*line) for r, line in own.items()} for place, own in stored.calibrations.items()}


def _from_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """Every model was a classifier with one whole circuit an output, and its probabilities were its scores'."""
    circuit, outputs = content["circuit"], len(content["weights"])

    def head(pair: list[Any]) -> dict[str, Any]:
        return dict(zip(("scale", "bias"), pair, strict=True)) | {"output": list(range(outputs))}

    def lines(pair: list[Any]) -> dict[int, Line]:
        """A calibration was a head of its own."""
        own, other = (StoredHead(**head(each)).head(outputs, outputs) for each in (content["head"], pair))
        return by_readout(*own.correction_to(other))

    routed = {
        f"{name}_per_row": circuit[name] and circuit[name] * outputs
        for name in ("routed_gates", "routed_two_qubit_gates")
    }
    return content | {
        "circuit": circuit | routed | {"family": "variational"},
        "task": {"name": "classification", "metric": circuit["metric"], "classes": content["classes"]},
        "kept": None,
        "as_written": True,
        "head": head(content["head"]),
        "to_probabilities": [0.0] * outputs,
        "calibrations": {name: lines(pair) for name, pair in content["calibrations"].items()},
    }
