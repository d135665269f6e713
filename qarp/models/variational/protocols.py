"""How a run starts and proceeds: the paper's protocol, and the default one."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from qarp.circuits.design import Design
from qarp.circuits.program import Circuit, Program
from qarp.models.metrics import METRICS
from qarp.models.variational.objective import BIAS, SCALE, Descent, Loss
from qarp.support.errors import InputError, unknown

PROTOCOLS = ("default", "paper")

_WEIGHT_DECAY = 12.0
_DEFAULT_CIRCUIT: dict[str, Any] = {"embedding": "reupload", "ansatz": "tree", "layers": 3}
_PAPER_CIRCUIT: dict[str, Any] = {"ansatz": "c2", "layers": 8}
_PAPER_FEATURES: dict[str, Any] = {"embedding": "amplitude", "scaling": "none", "reduction": "select"}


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

    def circuits(self, classes: int) -> int:
        return 1 if classes == 2 and self.name != "paper" else classes

    def begin(
        self, circuit: Circuit, y: np.ndarray, classes: int, rows: np.ndarray, rng: np.random.Generator
    ) -> Descent:
        """A run that is ready for its first step, on these `rows` of `y`."""
        paper = self.name == "paper"
        steps = self.steps or (100 if paper else _default_steps(circuit, len(rows)))
        run = Descent.blank(
            circuits=self.circuits(classes),
            weights=circuit.weights,
            steps=steps,
            batch=10 if paper else 32,
            targets=y,
            loss=Loss.MARGIN if paper else Loss.CROSS_ENTROPY,
        )
        run.parameters[:, :SCALE] = rng.standard_normal((len(run.parameters), circuit.weights))
        if paper:
            self._as_in_paper(run, rows, rng)
        else:
            self._by_default(run, circuit, classes, rows, rng)
        return run

    def _as_in_paper(self, run: Descent, rows: np.ndarray, rng: np.random.Generator) -> None:
        run.parameters[:] *= 0.1
        run.parameters[:, SCALE], run.parameters[:, BIAS], run.pace[:, SCALE] = 1.0, 0.1, 0.0
        run.rates[:] = self.learning_rate or 0.01
        run.batches[:] = rows[rng.integers(len(rows), size=run.batches.shape)]

    def _by_default(
        self, run: Descent, circuit: Circuit, classes: int, rows: np.ndarray, rng: np.random.Generator
    ) -> None:
        """Start from a nearly constant model that knows the class shares, and penalise the input weights."""
        steps, labels, inputs = (
            len(run.rates),
            run.targets[rows].astype(int),
            np.flatnonzero(circuit.input_weights),
        )
        counts = np.bincount(labels, minlength=classes)
        if self.metric == "balanced_accuracy":
            chance = 1 / counts[labels]
            run.batches[:] = rng.choice(rows, run.batches.shape, p=chance / chance.sum())
            evidence, odds = chance.sum() ** 2 / (chance**2).sum(), np.log((counts > 0) + 0.001)
        else:
            epochs = np.tile(rows, (-(-run.batches.size // len(rows)), 1))
            run.batches.flat[:] = rng.permuted(epochs, axis=1).ravel()[: run.batches.size]
            evidence, odds = len(rows), np.log(counts + 0.5)
        run.parameters[:] *= 0.4 if len(inputs) else 1.0
        run.parameters[:, inputs] *= 0.25 / np.sqrt(circuit.columns)
        run.parameters[:, SCALE] = 3.0
        run.parameters[:, BIAS] = odds[1] - odds[0] if len(run.parameters) == 1 else odds - odds.mean()
        run.pace[:, inputs], run.pace[:, SCALE] = 0.4, 0.7
        run.rates[:] = (self.learning_rate or 0.1) * (1 - np.arange(steps) / steps)
        decay = _WEIGHT_DECAY if self.weight_decay is None else self.weight_decay
        # More columns offer more ways to fit noise.
        decay *= (circuit.columns / 12) ** 0.3
        run.l2[:, inputs], run.l1[:, inputs], run.l2[:, SCALE] = (
            np.array([decay, decay / 4, decay / 60]) / evidence
        )


def _default_steps(circuit: Circuit, rows: int) -> int:
    """About twenty passes over the rows. An untraced circuit's steps cost a thousand times more."""
    return min(max(round(0.6 * rows), 500), 12_000) if isinstance(circuit, Program) else 150
