"""Trains one circuit on any backend."""

from typing import NamedTuple

import numpy as np

from qarp.backends.base import Backend, Workload
from qarp.backends.native import NativeBackend
from qarp.circuits.program import Circuit, Program
from qarp.engine.simulate import Simulation
from qarp.models.variational.fast_loop import FastLoop
from qarp.models.variational.gradients import Differentiator
from qarp.models.variational.objective import BIAS, SCALE, Descent, adam_step, loss_gradient
from qarp.support.progress import track

_NO_ROWS = np.empty(0, np.int64)


class Head(NamedTuple):
    """One scale and one bias for each circuit."""

    scale: np.ndarray
    bias: np.ndarray

    @classmethod
    def of(cls, run: Descent) -> "Head":
        return cls(run.parameters[:, SCALE].copy(), run.parameters[:, BIAS].copy())

    def scores(self, values: np.ndarray) -> np.ndarray:
        """A score a class, shape (rows, classes)."""
        scores = values * self.scale + self.bias
        return np.hstack([np.zeros_like(scores), scores]) if len(self.scale) == 1 else scores


def weights_of(run: Descent) -> np.ndarray:
    return run.parameters[:, :SCALE].copy()


class Trainer:
    """Runs descents of one circuit on rows of `X`, in the compiled loop where the backend allows."""

    def __init__(self, circuit: Circuit, X: np.ndarray, backend: Backend, gradient: str = "auto") -> None:
        backend.check_fits(circuit)
        self._circuit, self._X, self._backend = circuit, X, backend
        self._fast = None
        if (
            type(backend) is NativeBackend
            and backend.exact
            and isinstance(circuit, Program)
            and gradient == "auto"
        ):
            simulation = Simulation.exact(circuit)
            self._fast = FastLoop(simulation.plan, simulation.inputs(X))
        else:
            self._differentiate = Differentiator(
                backend, circuit, gradient, np.random.default_rng(backend.seed)
            )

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
        return [loop(run, watch) for run, watch in zip(runs, watches, strict=True)]

    def _general_loop(self, run: Descent, watch: np.ndarray) -> np.ndarray:
        accuracies = np.zeros(len(run.rates))
        upstream = np.empty((len(run.parameters), run.batches.shape[1]))
        with track(f"Training on {self._backend.name}", len(run.rates)) as advance:
            for step, batch in enumerate(run.batches):
                values, pull_back = self._differentiate(weights_of(run), self._X[batch])
                loss_gradient(run, step, np.array(values.T, order="C"), upstream)
                run.gradient[:, :SCALE] = pull_back(upstream.T)
                adam_step(run, step)
                if len(watch):
                    values = self._backend.expectations(self._circuit, weights_of(run), self._X[watch]).values
                    accuracies[step] = np.mean(
                        Head.of(run).scores(values).argmax(axis=1) == run.targets[watch]
                    )
                advance(1)
        return accuracies
