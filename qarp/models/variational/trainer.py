"""Trains one circuit on any backend."""

from dataclasses import replace

import numpy as np

from qarp.backends.base import Workload
from qarp.backends.native import is_native
from qarp.circuits.program import Program
from qarp.engine.simulate import Simulation
from qarp.models.model import Head, Training
from qarp.models.variational.fast_loop import FastLoop
from qarp.models.variational.gradients import Differentiator
from qarp.models.variational.model import VariationalModel
from qarp.models.variational.objective import BIAS, SCALE, Descent, adam_step, loss_gradient
from qarp.support.errors import InputError
from qarp.support.progress import track

_NO_ROWS = np.empty(0, np.int64)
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
    """Runs descents of a model's template on rows of `X`, in the compiled loop where the backend allows."""

    def __init__(self, model: VariationalModel, X: np.ndarray, training: Training) -> None:
        circuit, backend = model.template, training.backend
        backend.check_fits(circuit)
        self._model, self._circuit, self._X, self._backend = model, circuit, X, backend
        self._fast = None
        if is_native(backend) and isinstance(circuit, Program) and training.gradient == "auto":
            simulation = Simulation.exact(circuit)
            self._fast = FastLoop(simulation.plan, simulation.inputs(X))
        else:
            rng = np.random.default_rng(backend.seed)
            self._differentiate = Differentiator(backend, circuit, training.gradient, rng)

    @property
    def compiled(self) -> bool:
        return self._fast is not None

    def workloads(self, run: Descent, watched: int = 0) -> list[Workload]:
        """What `descend` will ask of the backend."""
        if self._fast:
            return []
        (steps, batch), circuits = run.batches.shape, len(run.parameters)
        sizes = (batch * self._differentiate.circuits_per_value, watched)
        return [Workload(self._circuit.elementary, size * circuits, steps) for size in sizes if size]

    def descend(self, run: Descent, watch: np.ndarray = _NO_ROWS) -> np.ndarray:
        """Take every step of `run`, in place. Returns the accuracy on the rows `watch` after each."""
        return self.descend_all([run], [watch])[0]

    def descend_all(self, runs: list[Descent], watches: list[np.ndarray]) -> list[np.ndarray]:
        """`descend` for runs of one shape, which share their working memory."""
        loop = self._fast or self._general_loop
        accuracies = [loop(run, watch) for run, watch in zip(runs, watches, strict=True)]
        if not all(
            np.isfinite(run.losses).all() and np.abs(run.parameters).max() < _DIVERGED for run in runs
        ):
            raise InputError("training diverged; lower learning_rate or weight_decay")
        return accuracies

    def _general_loop(self, run: Descent, watch: np.ndarray) -> np.ndarray:
        accuracies = np.zeros(len(run.rates))
        upstream = np.empty((len(run.parameters), run.batches.shape[1]))
        with track(f"Training on {self._backend.name}", len(run.rates)) as advance:
            for step, batch in enumerate(run.batches):
                values, pull_back = self._differentiate(run.parameters[:, :SCALE].copy(), self._X[batch])
                loss_gradient(run, step, np.array(values.T, order="C"), upstream)
                run.gradient[:, :SCALE] = pull_back(upstream.T)
                adam_step(run, step)
                if len(watch):
                    now = after(run, self._model)
                    values = self._backend.expectations(self._circuit, now.weights, self._X[watch]).values
                    accuracies[step] = np.mean(
                        now.task.predict(now.head.outputs(values)).answers == run.targets[watch]
                    )
                advance(1)
        return accuracies
