"""How a run starts and proceeds: the default protocol, and the paper's."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import fields
from math import inf
from typing import Any, ClassVar, NamedTuple

import numpy as np

from qarp.circuits.design import Design
from qarp.circuits.program import Circuit, Program
from qarp.models.tasks.classification import Classification
from qarp.models.tasks.task import Task
from qarp.models.variational.lesson import Lesson
from qarp.models.variational.objective import BIAS, SCALE, Descent, Loss
from qarp.support.errors import InputError, unknown


class Protocol(ABC):
    """Its settings hold wherever a design leaves one as None."""

    usual: ClassVar[dict[str, Any]]
    required: ClassVar[dict[str, Any]] = {}

    def design(self, choices: Mapping[str, Any]) -> Design:
        """The design with these choices. Keys that are None or not a design's are passed over."""
        chosen = {f.name: choices[f.name] for f in fields(Design) if choices.get(f.name) is not None}
        for name, value in self.required.items():
            if chosen.get(name, value) != value:
                raise InputError(f"the paper's protocol uses the {name} {value!r}, not {chosen[name]!r}")
        return Design(**(self.usual | self.required | chosen))

    @abstractmethod
    def outputs(self, task: Task) -> int: ...

    @abstractmethod
    def steps(self, design: Design, lesson: Lesson) -> int: ...

    @abstractmethod
    def begin(
        self,
        design: Design,
        circuit: Circuit,
        lesson: Lesson,
        rng: np.random.Generator,
        steps: int | None = None,
    ) -> Descent:
        """A run that is ready for its first step. `circuit` is the design's, or what is left of it."""


class _Habits(NamedTuple):
    """The default protocol's numbers that differ from one loss to another."""

    steps_per_row: float
    least_steps: int
    most_steps: int
    # A circuit with more layers than this gets more steps in proportion, and smaller ones.
    usual_layers: float
    first_scale: float
    # As shares of the L2 penalty on gains: L1 silences useless columns, and a little L2 keeps the scale finite.
    gain_l1: float
    scale_l2: float


_HABITS = {
    # About twenty passes over the rows. At first, readouts from -1 to 1 give probabilities from 0.05 to 0.95.
    "CROSS_ENTROPY": _Habits(
        0.6, 500, 12_000, usual_layers=inf, first_scale=3.0, gain_l1=1 / 4, scale_l2=1 / 60
    ),
    # A curve needs more polish than a boundary. A wide scale keeps the readouts where they are nearly linear.
    "SQUARED": _Habits(1.5, 800, 16_000, usual_layers=3.5, first_scale=4.0, gain_l1=1 / 8, scale_l2=1 / 150),
}


class DefaultProtocol(Protocol):
    """Start from a nearly constant model that knows the class shares or the mean, and penalise the gains.

    Its numbers were tuned for the mean test score over the tables of the shipped knowledge bases.
    """

    usual: ClassVar[dict[str, Any]] = {"embedding": "reupload", "ansatz": "tree", "layers": 3}

    # Two blocks of the engine's lanes. Larger batches gained nothing for their time.
    BATCH = 32
    # Each step of an untraced circuit costs far more.
    UNTRACED_STEPS = 150
    # It falls to 0 in a straight line, which averages out the batches' noise by the end.
    RATE = 0.1
    # Gains move more slowly, since each is multiplied by features of up to 6; so does the scale, which all share.
    GAIN_PACE, SCALE_PACE = 0.4, 0.7
    # Where there are gains, small first angles keep the first model nearly linear. Otherwise they must be spread.
    FIRST_ANGLE, FIRST_ANGLE_WITHOUT_GAINS = 0.4, 1.0
    # Shared among the columns, so that a row turns the state by about this much however many there are.
    FIRST_GAIN = 0.1
    # The L2 penalty on gains is this, divided by the rows, as a prior's is.
    WEIGHT_DECAY = 12.0
    # More columns offer more ways to fit noise, so it grows as this power of their number beside the usual one.
    USUAL_COLUMNS, GROWTH_WITH_COLUMNS = 12, 0.3

    def outputs(self, task: Task) -> int:
        return task.outputs

    def steps(self, design: Design, lesson: Lesson) -> int:
        if not isinstance(design.circuit(), Program):
            return design.steps or self.UNTRACED_STEPS
        habits = _HABITS[lesson.task.loss]
        wanted = round(habits.steps_per_row * len(lesson.rows) * max(design.layers / habits.usual_layers, 1))
        return design.steps or min(max(wanted, habits.least_steps), habits.most_steps)

    def begin(
        self,
        design: Design,
        circuit: Circuit,
        lesson: Lesson,
        rng: np.random.Generator,
        steps: int | None = None,
    ) -> Descent:
        steps, gains = steps or self.steps(design, lesson), np.flatnonzero(circuit.input_weights)
        habits = _HABITS[lesson.task.loss]
        run = Descent.blank(
            circuits=lesson.task.outputs,
            weights=circuit.weights,
            steps=steps,
            batch=self.BATCH,
            targets=lesson.data.y,
            loss=Loss[lesson.task.loss],
            huber=lesson.task.huber,
        )
        spread = np.full(circuit.weights, self.FIRST_ANGLE if len(gains) else self.FIRST_ANGLE_WITHOUT_GAINS)
        spread[gains] = self.FIRST_GAIN / np.sqrt(circuit.columns)
        run.parameters[:, :SCALE] = spread * rng.standard_normal((len(run.parameters), circuit.weights))
        run.parameters[:, SCALE] = habits.first_scale
        run.parameters[:, BIAS] = lesson.task.starting_outputs(lesson.data.y[lesson.rows], lesson.chances)

        run.batches[:] = lesson.draw(run.batches.size, rng).reshape(run.batches.shape)
        rate = design.learning_rate or self.RATE * min(habits.usual_layers / design.layers, 1) ** 0.5
        run.rates[:] = rate * (1 - np.arange(steps) / steps)
        run.pace[:, gains], run.pace[:, SCALE] = self.GAIN_PACE, self.SCALE_PACE

        decay = self.WEIGHT_DECAY if design.weight_decay is None else design.weight_decay
        decay *= (design.width / self.USUAL_COLUMNS) ** self.GROWTH_WITH_COLUMNS / lesson.effective_rows
        decay *= lesson.task.noisiness(lesson.inputs / lesson.factor, lesson.data.y, lesson.chances)
        run.l2[:, gains], run.l1[:, gains], run.l2[:, SCALE] = (
            decay,
            habits.gain_l1 * decay,
            habits.scale_l2 * decay,
        )
        return run


class PaperProtocol(Protocol):
    """A circuit a class, a hinge loss and a fixed scale. docs/paper.md gives the source of each number."""

    usual: ClassVar[dict[str, Any]] = {"ansatz": "c2", "layers": 8}
    required: ClassVar[dict[str, Any]] = {"embedding": "amplitude", "scaling": "none", "reduction": "select"}

    BATCH, STEPS, RATE = 10, 100, 0.01
    FIRST_ANGLE = FIRST_BIAS = 0.1

    def outputs(self, task: Task) -> int:
        if not isinstance(task, Classification):
            raise InputError(f"the paper's protocol is for classification, and this is {task.name}")
        return max(task.outputs, 2)

    def steps(self, design: Design, lesson: Lesson) -> int:
        return design.steps or self.STEPS

    def begin(
        self,
        design: Design,
        circuit: Circuit,
        lesson: Lesson,
        rng: np.random.Generator,
        steps: int | None = None,
    ) -> Descent:
        run = Descent.blank(
            circuits=self.outputs(lesson.task),
            weights=circuit.weights,
            steps=steps or self.steps(design, lesson),
            batch=self.BATCH,
            targets=lesson.data.y,
            loss=Loss.MARGIN,
        )
        run.parameters[:, :SCALE] = self.FIRST_ANGLE * rng.standard_normal(
            (len(run.parameters), circuit.weights)
        )
        run.parameters[:, SCALE], run.parameters[:, BIAS], run.pace[:, SCALE] = 1.0, self.FIRST_BIAS, 0.0
        run.rates[:] = design.learning_rate or self.RATE
        if np.ptp(lesson.chances):
            run.batches[:] = rng.choice(lesson.rows, run.batches.shape, p=lesson.chances)
        else:
            run.batches[:] = lesson.rows[rng.integers(len(lesson.rows), size=run.batches.shape)]
        return run


_PROTOCOLS = {"default": DefaultProtocol(), "paper": PaperProtocol()}


def protocol_named(name: str) -> Protocol:
    if not isinstance(name, str) or name not in _PROTOCOLS:
        raise unknown("protocol", name, _PROTOCOLS)
    return _PROTOCOLS[name]
