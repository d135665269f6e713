"""Runs a descent on the native engine: in which precision, on how many cores, and how many steps at a time."""

from functools import cache, partial

import numpy as np

from qarp.engine.angles import Bound
from qarp.engine.form import Form
from qarp.engine.kernels import Plan, Scratch
from qarp.engine.lanes import LANES, aligned, blocks_for
from qarp.engine.simulate import in_blocks
from qarp.models.variational.objective import SCALE, Block, Descent, Loss
from qarp.models.variational.steps import COUNTERS, LOSS, Own, Shared, Watched, take_steps
from qarp.support.progress import track
from qarp.support.threads import checkpoint, idle_cores, interruptibly, thread_map

NO_ROWS = np.empty(0, np.int64)

_MOST_KEPT_BYTES = 2**27
# A run this short is quick anyway, and double precision lets it be compared step for step with other simulators.
_MOST_PRECISE_STEPS = 50
# Past this, single precision would put an error of more than 1e-4 into an angle.
_LARGEST_SINGLE_INPUT = 1000.0
_DRAWS = 4099

# Efforts are in about nanoseconds. Control returns to Python after each stretch, for Ctrl-C and for progress.
_STRETCH_EFFORT = 100_000_000
_EFFORT_TO_SHOW = 2_000_000_000
# With less than this in a task or in a run, threads would spend their time on meeting.
_LEAST_SHARED_TASK, _LEAST_SHARED_RUN = 5_000, 10_000_000
# A thread waits for as long as a task takes, and this many more looks, before it takes its partner to be held up.
_PATIENCE = 1_000_000


class FastLoop:
    """Trains on rows of `table`, which holds the inputs of `plan`. With `shots`, their noise is in the loss."""

    def __init__(self, plan: Plan, table: np.ndarray, shots: int | None = None) -> None:
        self._draws = _normal_draws() / np.sqrt(shots) if shots else np.empty(0)
        self._plan, self._table = plan, table
        self._fits_single = max(table.max(initial=0), -table.min(initial=0)) <= _LARGEST_SINGLE_INPUT
        self._converted: dict[type, tuple[Plan, np.ndarray, np.ndarray]] = {}

    def _in_precision(self, precision: type) -> tuple[Plan, np.ndarray, np.ndarray]:
        if precision not in self._converted:
            table: np.ndarray = np.ascontiguousarray(self._table, precision)
            self._converted[precision] = (
                self._plan.in_precision(precision),
                table,
                self._draws.astype(precision),
            )
        return self._converted[precision]

    def __call__(self, run: Descent, watch: np.ndarray = NO_ROWS) -> np.ndarray:
        """Run every step, and return the accuracy on the rows `watch` after each."""
        (steps, batch), circuits = run.batches.shape, len(run.parameters)
        # The paper's protocol is kept as published. Elsewhere the rounding is lost in the noise of the batches.
        precise = (
            steps <= _MOST_PRECISE_STEPS or run.loss == Loss.MARGIN or len(watch) or not self._fits_single
        )
        precision = np.float64 if precise else np.float32
        plan, table, draws = self._in_precision(precision)
        absent = (run.pace[:, :SCALE] == 0) & (run.parameters[:, :SCALE] == 0)
        sums = aligned(precision, blocks_for(batch), circuits, blocks_for(plan.sums - LOSS) * LANES)
        shared = Shared(
            table, draws, Bound.blank(plan.angles, absent, precision), sums, aligned(np.int64, COUNTERS)
        )
        watched = self._watched(run, watch) if len(watch) else None

        task = plan.effort * circuits
        effort = task * (len(sums) + blocks_for(len(watch)))
        worth_sharing = task >= _LEAST_SHARED_TASK and effort * steps >= _LEAST_SHARED_RUN
        threads = min(idle_cores(), len(sums)) if worth_sharing else 1
        memories = [self._own(circuits, precision) for _ in range(threads)]
        stretch = 1 + _STRETCH_EFFORT // effort
        with track("Training" if effort * steps > _EFFORT_TO_SHOW else None, steps) as advance:
            for start in range(0, steps, stretch):
                until = min(start + stretch, steps)
                calls = [
                    partial(
                        take_steps,
                        plan,
                        run,
                        shared,
                        own,
                        watched,
                        until,
                        task + _PATIENCE,
                        own is memories[0],
                    )
                    for own in memories
                ]
                if threads == 1 and effort > _STRETCH_EFFORT:
                    interruptibly(calls[0])
                    checkpoint()
                else:
                    thread_map(lambda call: call(), calls)
                advance(until - start)
        return watched.right[1:] / len(watch) if watched else np.zeros(steps)

    def _own(self, circuits: int, precision: type) -> Own:
        kept_bytes = circuits * self._plan.gates.kept_size * LANES * np.dtype(precision).itemsize
        scratch = Scratch.blank(self._plan, precision, circuits if kept_bytes <= _MOST_KEPT_BYTES else 1)
        inputs = aligned(precision, self._table.shape[1], LANES)
        return Own(
            np.zeros(LANES, np.uintp),
            inputs,
            Block.blank(circuits, precision),
            np.ones((circuits, LANES), precision),
            scratch,
        )

    def _watched(self, run: Descent, watch: np.ndarray) -> Watched:
        inputs = in_blocks(self._table[watch])
        values, labels = (
            aligned(float, len(run.parameters), len(inputs) * LANES),
            np.full(len(inputs) * LANES, -1.0),
        )
        labels[: len(watch)] = run.targets[watch]
        return Watched(
            inputs, values, labels, np.zeros(len(run.rates) + 1), Form.blank(self._plan, len(inputs))
        )


@cache
def _normal_draws() -> np.ndarray:
    return np.random.default_rng(0).standard_normal(_DRAWS + LANES)
