"""Runs a descent under a device's noise, for a caller whose scales and biases are those of exact readouts."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np

from qarp.backends.native import NativeBackend
from qarp.circuits.program import Circuit
from qarp.engine.lanes import LANES, blocks_for
from qarp.engine.simulate import Simulation
from qarp.models.noise import KnownNoise, Lines, spread_over
from qarp.models.variational.objective import BIAS, SCALE, Descent

Loop = Callable[..., np.ndarray]
"""Takes every step of a Descent, and returns the accuracy after each on any rows that it is also given."""

# Noise costs 4^qubits. A run gets about this many nanoseconds of it, and takes its earlier steps without.
_MOST_EFFORT = 5_000_000_000
# Fewer steps than this would only disturb the weights.
_LEAST_NOISY_STEPS = 60
_MOST_TAPE_BYTES = 2**29
_CONTRAST_SETS, _CONTRAST_ROWS = 4, 16


class NoisyLoop:
    """`noisy`, and the loop that `exact` makes, take steps on rows of `X`, with and without `noise`."""

    def __init__(
        self,
        circuit: Circuit,
        X: np.ndarray,
        noise: KnownNoise,
        simulation: Simulation,
        exact: Callable[[], Loop],
        noisy: Loop,
    ) -> None:
        self._circuit, self._probe, self._simulator = circuit, spread_over(X), noise.simulator
        self._plan, self._exact, self._noisy = simulation.plan, exact, noisy

    def __call__(self, run: Descent) -> np.ndarray:
        switch = len(run.rates) - self._affordable_steps(run)
        if switch:
            self._exact()(run.during(slice(switch)))
        if switch < len(run.rates):
            with self._for_noisy_readouts(run):
                self._noisy(run.during(slice(switch, None)))
        return np.zeros(len(run.rates))

    def _affordable_steps(self, run: Descent) -> int:
        steps, batch = run.batches.shape
        affordable = _MOST_EFFORT // (self._plan.effort * len(run.parameters) * blocks_for(batch))
        too_large = self._plan.gates.kept_size * LANES * 4 > _MOST_TAPE_BYTES
        return 0 if too_large or affordable < min(steps, _LEAST_NOISY_STEPS) else min(affordable, steps)

    @contextmanager
    def _for_noisy_readouts(self, run: Descent) -> Iterator[None]:
        """Noise weakens a readout, which a larger scale and larger gains must make up for between them.

        Sharing that evenly, by the root of the contrast, won back the most accuracy under heavy noise.
        """
        settings, root = (run.pace, run.l1, run.l2), np.sqrt(self._contrast)
        before = [each.copy() for each in settings]
        run.pace[:, SCALE] /= root
        run.l2[:, SCALE] *= self._contrast
        run.l1[:, :SCALE] *= root
        run.l2[:, :SCALE] *= root
        _correct_head(run, self._lines(run).inverse)
        yield
        _correct_head(run, self._lines(run))
        for setting, value in zip(settings, before, strict=True):
            setting[:] = value

    @cached_property
    def _contrast(self) -> float:
        """The share of a readout that survives the noise, at random weights."""
        weights = np.random.default_rng(0).normal(size=(_CONTRAST_SETS, self._circuit.weights))
        exact, noisy = self._readouts(weights, self._probe[:_CONTRAST_ROWS])
        return min(float(Lines.between(exact.ravel(), noisy.ravel()).slope), 1.0)

    def _lines(self, run: Descent) -> Lines:
        return Lines.between(*self._readouts(run.parameters[:, :SCALE], self._probe))

    def _readouts(self, weights: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        exact, noisy = (
            each.expectations(self._circuit, weights, rows) for each in (NativeBackend(), self._simulator)
        )
        return exact.values, noisy.values


def _correct_head(run: Descent, lines: Lines) -> None:
    """For readouts that must first go through `lines`. Adam's memory of the scale's slope follows it."""
    run.parameters[:, BIAS] += run.parameters[:, SCALE] * lines.shift
    run.parameters[:, SCALE] *= lines.slope
    run.mean[:, SCALE] /= lines.slope
    run.variance[:, SCALE] /= lines.slope**2
