"""Model files. docs/formats.md describes them."""

from typing import Any

import numpy as np

from qarp.circuits.design import Design
from qarp.circuits.program import Circuit, Program
from qarp.circuits.storage import program_from_data, program_to_data
from qarp.circuits.summary import CircuitSummary
from qarp.data.storage import features_from_data, features_to_data, schema_from_data, schema_to_data
from qarp.estimators.fitted import Fitted
from qarp.models.variational.model import Model
from qarp.models.variational.trainer import Head
from qarp.support import limits
from qarp.support.documents import PathLike, expect, reading_document, write_document
from qarp.support.errors import InputError

VERSION = 1


def write_model(path: PathLike, fitted: Fitted) -> None:
    model = fitted.model
    content = {
        "circuit": fitted.summary.to_dict(),
        "protocol": fitted.protocol,
        "program": program_to_data(model.circuit) if isinstance(model.circuit, Program) else None,
        "fingerprint": model.circuit.fingerprint,
        "weights": model.weights,
        "head": model.head,
        "calibrations": model.calibrations,
        "losses": model.losses.round(4),
        "schema": schema_to_data(fitted.schema),
        "features": features_to_data(model.features),
        "classes": _labels_to_data(fitted.classes),
        "target": fitted.target,
        "layout": fitted.layout,
    }
    write_document(path, "model", VERSION, content, limits.MODEL_BYTES)


def read_model(path: PathLike) -> Fitted:
    with reading_document(path, "model", VERSION, limits.MODEL_BYTES) as content:
        summary, classes = CircuitSummary(**content["circuit"]), _labels_from_data(content["classes"])
        schema = schema_from_data(content["schema"])
        circuit = _circuit(content, summary.design)
        circuits = len(content["weights"])
        expect(len(classes) > 1 and len(classes) == max(circuits, 2), "number of circuits")
        model = Model(
            summary.design,
            features_from_data(content["features"], schema, circuit.columns),
            circuit,
            _numbers(content["weights"], "weights", circuits, circuit.weights),
            Head(*_numbers(content["head"], "scales", 2, circuits)),
            _numbers(content["losses"], "losses", None),
            {
                name: Head(*_numbers(head, "scales", 2, circuits))
                for name, head in content["calibrations"].items()
            },
        )
        layout = tuple(content["layout"]) if content["layout"] else None
        return Fitted(model, schema, classes, summary, content["protocol"], content["target"], layout)


def _circuit(content: dict[str, Any], design: Design) -> Circuit:
    """A traced circuit is stored whole, so it outlives its plugin. Any other must still be the same code."""
    if content["program"] is not None:
        return program_from_data(content["program"])
    circuit = design.circuit()
    if circuit.fingerprint != content["fingerprint"]:
        raise InputError(
            f"the circuit {design.embedding} + {design.ansatz} has changed since this model was trained; "
            "restore its plugin, or train again"
        )
    return circuit


def _numbers(data: Any, what: str, *shape: int | None) -> np.ndarray:
    array = np.array(data, dtype=float)
    fits = array.ndim == len(shape) and all(
        want in (None, got) for want, got in zip(shape, array.shape, strict=True)
    )
    expect(fits and np.isfinite(array).all(), what)
    return array


def _labels_to_data(classes: np.ndarray) -> dict[str, Any]:
    kind = classes.dtype.kind
    values = classes.astype(str if kind in "MS" else np.int64).tolist() if kind in "MmS" else classes.tolist()
    if not all(isinstance(value, str | int | float | np.number | np.bool_) for value in values):
        raise InputError(
            f"a model file holds labels that are text or numbers, not {type(values[0]).__name__}"
        )
    return {"dtype": kind if kind in "US" else str(classes.dtype), "values": values}


def _labels_from_data(data: dict[str, Any]) -> np.ndarray:
    dtype = np.dtype(data["dtype"])
    expect(dtype.kind in "biufUSOMm" and dtype.itemsize <= 16, "labels")
    classes = np.array(data["values"], dtype=dtype)
    expect(classes.ndim == 1, "labels")
    return classes
