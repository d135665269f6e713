"""The engine on plain arrays: any number of rows, in bounded memory, on all cores."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from qarp.circuits.program import Program
from qarp.engine.angles import Bound
from qarp.engine.form import Form, form_pays, score_by_form
from qarp.engine.kernels import Plan, Scratch, pull_back, score
from qarp.engine.lanes import LANES, aligned, blocks_for
from qarp.engine.plan import engine_inputs, layout_of
from qarp.support.errors import InputError
from qarp.support.threads import interruptibly, thread_map

Result = TypeVar("Result")

_NUMBERS_PER_CHUNK = 2**18
# Some hundredths of a second, so that the cores share the work evenly and an interrupted worker soon stops.
_EFFORT_PER_CHUNK = 50_000_000


class Simulation(NamedTuple):
    """A plan, the count of its weights, and a function from rows to the `width` inputs that it reads."""

    plan: Plan
    weights: int
    width: int
    inputs: Callable[[np.ndarray], np.ndarray]

    @classmethod
    def exact(cls, program: Program) -> "Simulation":
        layout, width = layout_of(program), len(program.formulas) + 2 ** len(program.loaded_wires)
        return cls(layout.plan, program.weights, width, partial(engine_inputs, program, layout))

    def expectations(self, weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The readout, shape (rows, weight sets)."""
        plan, weights, result = (
            self.plan,
            _checked(weights, self.weights),
            np.empty((len(rows), len(weights))),
        )

        def run(chunk: slice) -> None:
            inputs, bound = in_blocks(self.inputs(rows[chunk])), _bound(plan, weights)
            values, form = aligned(float, len(weights), len(inputs) * LANES), Form.blank(plan, len(inputs))
            if len(form.basis):
                score_by_form(plan, weights, inputs, bound, form, values)
            else:
                score(plan, weights, inputs, bound, Scratch.blank(plan, float, backwards=False), values)
            result[chunk] = values[:, : len(result[chunk])].T

        self._by_chunks(run, len(rows), len(weights))
        return result

    def gradient(self, weights: np.ndarray, rows: np.ndarray, upstream: np.ndarray) -> np.ndarray:
        """The gradient of `(upstream * expectations).sum()`, in the shape of `weights`."""
        plan, weights = self.plan, _checked(weights, self.weights)

        def run(chunk: slice) -> np.ndarray:
            inputs, result = in_blocks(self.inputs(rows[chunk])), np.zeros_like(weights)
            padded, scratch = aligned(float, len(weights), len(inputs) * LANES), Scratch.blank(plan, float)
            padded[:, : len(upstream[chunk])] = upstream[chunk].T
            pull_back(
                plan, weights, inputs, _bound(plan, weights), scratch, padded, np.zeros(plan.sums), result
            )
            return result

        return sum(self._by_chunks(run, len(rows), len(weights)), np.zeros_like(weights))

    def input_slopes(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For a circuit without weights: each row's readout, and its slope in each input."""
        plan, weights, inputs = self.plan, np.empty((1, 0)), in_blocks(self.inputs(rows))
        bound, scratch, ones = _bound(plan, weights), Scratch.blank(plan, float), np.ones((1, LANES))
        values, slopes = aligned(float, len(inputs), 1, LANES), np.zeros_like(inputs)
        terms = slice(len(plan.angles.row_input))
        for block, own in enumerate(inputs[:, None]):
            score(plan, weights, own, bound, scratch, values[block])
            pull_back(plan, weights, own, bound, scratch, ones, np.zeros(plan.sums), weights)
            by_term = plan.angles.coefficient[terms, None] * scratch.slopes[plan.angles.rotation[terms]]
            np.add.at(slopes[block], plan.angles.row_input // LANES, by_term)
        return values.ravel()[: len(rows)], np.hstack(list(slopes)).T[: len(rows)]

    def _by_chunks(self, run: Callable[[slice], Result], rows: int, sets: int) -> list[Result]:
        effort = self.plan.effort * max(sets, 1)
        blocks = max(_NUMBERS_PER_CHUNK // max(self.width, 1) // LANES, 4)
        # Each chunk builds its own form, which would be lost on few rows.
        if not form_pays(self.plan, blocks):
            blocks = min(blocks, 1 + _EFFORT_PER_CHUNK // effort)
        chunks = [slice(start, start + blocks * LANES) for start in range(0, rows, blocks * LANES)]
        if effort * blocks_for(rows) < _EFFORT_PER_CHUNK:
            return thread_map(run, chunks)
        return thread_map(run, chunks) if len(chunks) > 1 else [interruptibly(partial(run, *chunks))]


def states(program: Program, weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each row's final state under one vector of weights, up to a phase. Wire 0 is the most significant bit."""
    plan, _, places, signs = layout = layout_of(program, whole_state=True)
    weights = _checked(np.asarray(weights)[None], program.weights)
    inputs, bound = in_blocks(engine_inputs(program, layout, rows)), _bound(plan, weights)
    scratch, unused = Scratch.blank(plan, float, backwards=False), aligned(float, 1, LANES)
    result = np.empty((len(inputs), LANES, 2**program.qubits), complex)
    for block in range(len(inputs)):
        score(plan, weights, inputs[block : block + 1], bound, scratch, unused)
        result[block].real, result[block].imag = np.hsplit(scratch.states[0, places].T * signs, 2)
    return result.reshape(-1, 2**program.qubits)[: len(rows)]


def in_blocks(table: np.ndarray) -> np.ndarray:
    """Rows of inputs, as the kernels take them."""
    (whole, rest), width = divmod(len(table), LANES), table.shape[1]
    inputs = aligned(float, blocks_for(len(table)), width, LANES)
    inputs[:whole] = table[: whole * LANES].reshape(whole, LANES, width).transpose(0, 2, 1)
    inputs[whole:, :, :rest] = table[whole * LANES :].T
    return inputs


def _checked(weights: np.ndarray, count: int) -> np.ndarray:
    # The kernels don't check bounds.
    if np.ndim(weights) != 2 or weights.shape[1] != count:
        raise InputError(f"weights must have shape (sets, {count}), not {np.shape(weights)}")
    return np.array(weights, dtype=np.float64, order="C")


def _bound(plan: Plan, weights: np.ndarray) -> Bound:
    return Bound.blank(plan.angles, np.zeros(weights.shape, bool), float)
