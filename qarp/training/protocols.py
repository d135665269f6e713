"""How a run starts and proceeds: the paper's protocol, and the default one."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from qarp.circuits.design import Design
from qarp.circuits.program import Circuit
from qarp.support.errors import InputError, unknown
from qarp.training.metrics import METRICS
from qarp.training.objective import BIAS, SCALE, Descent

PROTOCOLS = ("default", "paper")

_DEFAULT_CIRCUIT: dict[str, Any] = {"embedding": "reupload", "ansatz": "tree", "layers": 2}
_PAPER_CIRCUIT: dict[str, Any] = {"ansatz": "c2", "layers": 8}
_PAPER_FEATURES = {"embedding": "amplitude", "scaling": "none", "reduction": "select"}


@dataclass(frozen=True)
class Protocol:
    """The settings of a run. Where one is None, the protocol chooses."""

    name: str = "default"
    metric: str = "accuracy"
    steps: int | None = None
    learning_rate: float | None = None
    weight_decay: float | None = None

    def __post_init__(self) -> None:
        if self.name not in PROTOCOLS:
            raise unknown("protocol", self.name, PROTOCOLS)
        if self.metric not in METRICS:
            raise unknown("metric", self.metric, METRICS)

    def design(self, choices: Mapping[str, Any]) -> Design:
        """The design with these choices. Keys that are None or not a design's are passed over."""
        chosen = {f.name: choices[f.name] for f in fields(Design) if choices.get(f.name) is not None}
        if self.name == "default":
            return Design(**(_DEFAULT_CIRCUIT | chosen))
        for name, value in _PAPER_FEATURES.items():
            if chosen.get(name, value) != value:
                raise InputError(f"the paper's protocol uses the {name} {value!r}, not {chosen[name]!r}")
        return Design(**(_PAPER_CIRCUIT | _PAPER_FEATURES | chosen))

    def with_settings_of(self, design: Design) -> "Protocol":
        return Protocol(self.name, self.metric, design.steps, design.learning_rate, design.weight_decay)

    @property
    def batch(self) -> int:
        return 10 if self.name == "paper" else 32

    def circuits(self, classes: int) -> int:
        return 1 if classes == 2 and self.name != "paper" else classes

    def begin(
        self, circuit: Circuit, y: np.ndarray, classes: int, rows: np.ndarray, rng: np.random.Generator
    ) -> Descent:
        """A run that is ready for its first step, on these `rows` of `y`."""
        parameters = np.empty((self.circuits(classes), circuit.weights + 2))
        parameters[:, :SCALE] = 0.1 * rng.standard_normal((len(parameters), circuit.weights))
        pace, decay, class_weights = (
            np.ones(parameters.shape[1]),
            np.zeros(parameters.shape[1]),
            np.ones(classes),
        )
        if self.name == "paper":
            parameters[:, SCALE], parameters[:, BIAS], pace[SCALE] = 1.0, 0.1, 0.0
            rates = np.full(self.steps or 100, self.learning_rate or 0.01)
        else:
            steps = self.steps or 400
            rates = (self.learning_rate or 0.1) * (1 - np.arange(steps) / steps)
            parameters[:, SCALE], parameters[:, BIAS] = 4.0, 0.0
        if self.metric == "balanced_accuracy":
            class_weights = len(rows) / classes / np.bincount(y[rows], minlength=classes).clip(1)
        batches = rows[rng.integers(len(rows), size=(len(rates), self.batch))]
        gradient, mean, variance = np.zeros((3, *parameters.shape))
        losses = np.empty(len(rates))
        return Descent(
            parameters,
            gradient,
            mean,
            variance,
            pace,
            decay,
            batches,
            rates,
            losses,
            y,
            class_weights,
            self.name == "paper",
        )
