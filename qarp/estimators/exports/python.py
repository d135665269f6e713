"""A trained model as one Python file that goes from raw cells to predictions, with NumPy alone."""

import json
import textwrap
from collections.abc import Callable
from typing import Any

from qarp import __version__
from qarp.circuits.gates import decompose
from qarp.circuits.program import Circuit, Program
from qarp.data.encoding import Encoder
from qarp.data.features import Features
from qarp.data.means import Means
from qarp.data.storage import features_to_data, schema_to_data
from qarp.estimators.exports.bundling import bundle
from qarp.estimators.exports.heads import kernel_machine
from qarp.estimators.exports.inputs import Inputs
from qarp.estimators.exports.standalone.pipeline import Classifier, Pipeline, Regressor
from qarp.estimators.fitted import Fitted
from qarp.models.kernel.head import KernelHead
from qarp.models.kernel.readings import Distances, Overlaps
from qarp.models.model import Head, Model
from qarp.models.tasks.classification import Classification
from qarp.models.tasks.regression import Regression
from qarp.support.errors import InputError

_CHARACTERS_A_LINE = 100
# Their other methods serve training.
_ONLY_METHODS: dict[type, tuple[str, ...]] = {
    Encoder: ("transform",),
    Features: ("transform", "finish"),
    Means: ("of",),
    Head: ("outputs",),
    KernelHead: ("outputs", "from_data"),
    Overlaps: ("kernel", "_fidelities"),
    Distances: ("kernel",),
}
_OPENING = f'''"""A model that qarp {__version__} trained. It needs Python 3.11 or later, and NumPy.

    predict([{{"column": "cell", ...}}, ...])

The functions are listed at the end. Circuits are simulated exactly, without noise.
"""
'''


def _classes(model: Model) -> dict[str, Any]:
    assert isinstance(model.task, Classification)
    labels = model.task.classes
    labels = labels.astype(str) if labels.dtype.kind in "MmS" else labels
    return {"classes": labels.tolist(), "to_probabilities": model.to_probabilities}


# For each task: the class that gives its answers, and what that needs beyond the circuits and the head.
_TASKS: dict[str, tuple[type[Pipeline], Callable[[Model], dict[str, Any]]]] = {
    Classification.name: (Classifier, _classes),
    Regression.name: (Regressor, lambda model: {}),
}


def to_python(fitted: Fitted) -> str:
    """The file's text. Names and labels stand only inside its JSON, which is plain ASCII in string literals."""
    model = fitted.model
    pipeline, task_data = _TASKS[model.task.name]
    programs = [_program(circuit) for circuit, _ in model.parts]
    parts = [
        {"program": program, "weights": weights, "formulas_given": given}
        for program, (_, weights), given in zip(
            programs, model.parts, Inputs(model).formulas_given, strict=True
        )
    ]
    data = {
        "schema": schema_to_data(fitted.schema),
        "features": features_to_data(model.features),
        "parts": parts,
    } | (kernel_machine(fitted) or {"head": model.stated_head})
    text = json.dumps(data | task_data(model), separators=(",", ":"), default=_plain)
    pieces = (text[start : start + _CHARACTERS_A_LINE] for start in range(0, len(text), _CHARACTERS_A_LINE))
    return "\n".join(
        [
            _OPENING,
            *(
                f"# {line}"
                for line in textwrap.wrap(fitted.candidate.design.machinery or "", _CHARACTERS_A_LINE)
            ),
            "import json",
            bundle(pipeline, _ONLY_METHODS),
            f"\n\n_MODEL = {pipeline.__name__}(json.loads(",
            *(f"    {piece!a}" for piece in pieces),
            "))\n",
            *(f"{name} = _MODEL.{name}" for name in dir(pipeline) if not name.startswith("_")),
            "",
        ]
    )


def _program(circuit: Circuit) -> dict[str, Any]:
    if not isinstance(circuit, Program):
        raise InputError(
            "this circuit's plugin can't be traced, so it needs the plugin's code and can't be exported as Python"
        )
    gates = [part for gate in circuit.gates for part in decompose(gate)]
    return {name: getattr(circuit, name) for name in ("qubits", "readout", "formulas", "loads")} | {
        "gates": gates
    }


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
