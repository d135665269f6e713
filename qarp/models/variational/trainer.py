"""Trains one circuit on any backend."""

from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from qarp.backends.base import Backend, Workload
from qarp.backends.native import is_native
from qarp.backends.sampling import with_shots
from qarp.circuits.program import Program
from qarp.circuits.tracing.opaque import OpaqueCircuit
from qarp.engine.simulate import Simulation
from qarp.models.model import Head, Training
from qarp.models.noise import KnownNoise
from qarp.models.variational.fast_loop import NO_ROWS, FastLoop
from qarp.models.variational.gradients import ModelDifferentiator
from qarp.models.variational.model import VariationalModel
from qarp.models.variational.noisy_loop import Loop, NoisyLoop
from qarp.models.variational.objective import BIAS, SCALE, Descent, Loss, adam_step, loss_gradient
from qarp.support.errors import InputError
from qarp.support.progress import track
from qarp.support.threads import checkpoint

_DIVERGED = 1e12


def after(run: Descent, model: VariationalModel) -> VariationalModel:
    """`model` with the parameters that `run` has reached. Its calibrations no longer hold."""
    live = model.head.output
    return replace(
        model,
        weights=run.parameters[live, :SCALE],
        head=Head(run.parameters[live, SCALE], run.parameters[:, BIAS].copy(), live),
        to_probabilities=np.zeros(len(run.parameters)),
        losses=np.concatenate([model.losses, run.losses]),
        calibrations={},
    )


class Trainer:
    """Runs descents of a model on rows of `X`, in the compiled loop where the backend allows.

    Native training allows for `training.noise`, and still leaves scales and biases that suit exact readouts.
    """

    def __init__(self, model: VariationalModel, X: np.ndarray, training: Training) -> None:
        circuit, backend = model.template, training.backend
        backend.check_fits(circuit)
        self._model, self._X, self._training = model, X, training
        self._rng = np.random.default_rng(backend.seed)
        self._native = is_native(backend) and training.gradient == "auto"
        self.compiled = self._native and isinstance(circuit, Program)

    def workloads(self, run: Descent, watched: int = 0) -> list[Workload]:
        """What `descend` will ask of the backend."""
        if self._native:
            return []
        steps, batch = run.batches.shape
        watching = [Workload(self._model.template.elementary, watched * len(run.parameters), steps)]
        return self._differentiator(self._training.backend).workloads(batch, steps) + watching * bool(watched)

    def descend(self, run: Descent, watch: np.ndarray = NO_ROWS) -> np.ndarray:
        """Take every step of `run`, in place. Returns the accuracy on the rows `watch` after each."""
        # The paper's protocol stays as published, with its fixed scale.
        noise_aware = self._native and self._training.noise and run.loss != Loss.MARGIN and not len(watch)
        accuracies = self._noise_aware_loop(run) if noise_aware else self._plain_loop(run, watch)
        if not (np.isfinite(run.losses).all() and np.abs(run.parameters).max() < _DIVERGED):
            raise InputError("training diverged; lower learning_rate or weight_decay")
        return accuracies

    @cached_property
    def _plain_loop(self) -> Loop:
        return self._loop(None)

    @cached_property
    def _noise_aware_loop(self) -> Loop:
        assert self._training.noise
        circuit, noise = self._model.template, KnownNoise.of(self._training.noise)
        traceable = not isinstance(circuit, OpaqueCircuit) or circuit.has_smooth_angles
        if not traceable or (simulation := noise.simulation(circuit)) is None:
            return self._loop(noise.shots)
        if self.compiled:
            noisy: Loop = FastLoop(simulation.plan, simulation.inputs(self._X), noise.shots)
        else:
            noisy = partial(self._general_loop, noise.simulator, noise.shots)
        return NoisyLoop(circuit, self._X, noise, simulation, partial(self._loop, noise.shots), noisy)

    def _loop(self, shots: int | None) -> Loop:
        """On the training's own backend, with the noise of `shots` added."""
        if self.compiled and isinstance(circuit := self._model.template, Program):
            simulation = Simulation.exact(circuit)
            return FastLoop(simulation.plan, simulation.inputs(self._X), shots)
        return partial(self._general_loop, self._training.backend, shots)

    def _differentiator(self, backend: Backend) -> ModelDifferentiator:
        return ModelDifferentiator(backend, self._model, self._training.gradient, self._rng)

    def _general_loop(
        self, backend: Backend, shots: int | None, run: Descent, watch: np.ndarray = NO_ROWS
    ) -> np.ndarray:
        differentiate, accuracies = self._differentiator(backend), np.zeros(len(run.rates))
        upstream = np.empty((len(run.parameters), run.batches.shape[1]))
        with track(f"Training on {backend.name}", len(run.rates)) as advance:
            for step, batch in enumerate(run.batches):
                checkpoint()
                values, pull_back = differentiate(run.parameters[:, :SCALE], self._X[batch])
                loss_gradient(run, step, with_shots(values, shots, seed=step).values.T, upstream)
                run.gradient[:, :SCALE] = pull_back(upstream.T)
                adam_step(run, step)
                if len(watch):
                    accuracies[step] = self._accuracy(backend, run, watch)
                advance(1)
        return accuracies

    def _accuracy(self, backend: Backend, run: Descent, rows: np.ndarray) -> float:
        now = after(run, self._model)
        values = backend.expectations(now.template, now.weights, self._X[rows]).values
        return float(np.mean(now.task.predict(now.head.outputs(values)).answers == run.targets[rows]))
