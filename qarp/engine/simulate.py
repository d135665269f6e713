"""The engine on plain arrays: any number of rows, in bounded memory, on all cores."""

import numpy as np

from qarp.circuits.program import Program
from qarp.engine.kernels import aligned, blocks_for, gather, pull_back, score, workspace
from qarp.engine.lanes import LANES
from qarp.engine.plan import engine_inputs, plan_of
from qarp.support.errors import InputError
from qarp.support.threads import thread_map

_NUMBERS_PER_CHUNK = 2**18


def in_blocks(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """These rows of `engine_inputs`, as the kernels take them."""
    inputs = aligned(blocks_for(len(rows)), table.shape[1], LANES)
    gather(table, rows, inputs)
    return inputs


def _chunks(program: Program, rows: int) -> list[slice]:
    width = len(program.formulas) + plan_of(program).loaded
    size = max(_NUMBERS_PER_CHUNK // width // LANES, 4) * LANES
    return [slice(start, start + size) for start in range(0, rows, size)]


def _checked(program: Program, weights: np.ndarray) -> np.ndarray:
    # The kernels don't check bounds.
    if np.ndim(weights) != 2 or weights.shape[1] != program.weights:
        raise InputError(f"weights must have shape (sets, {program.weights}), not {np.shape(weights)}")
    return np.array(weights, dtype=np.float64, order="C")


def expectations(program: Program, weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The exact readout, shape (rows, weight sets)."""
    plan, weights = plan_of(program), _checked(program, weights)
    result = np.empty((len(rows), len(weights)))

    def run(chunk: slice) -> None:
        table = engine_inputs(program, rows[chunk])
        inputs = in_blocks(table, np.arange(len(table)))
        values = aligned(len(weights), len(inputs) * LANES)
        score(plan, weights, inputs, workspace(plan, len(weights), scored_blocks=len(inputs)), values)
        result[chunk] = values[:, : len(table)].T

    thread_map(run, _chunks(program, len(rows)))
    return result


def gradient(program: Program, weights: np.ndarray, rows: np.ndarray, upstream: np.ndarray) -> np.ndarray:
    """The gradient of `(upstream * expectations).sum()`, in the shape of `weights`."""
    plan, weights = plan_of(program), _checked(program, weights)

    def run(chunk: slice) -> np.ndarray:
        table = engine_inputs(program, rows[chunk])
        inputs = in_blocks(table, np.arange(len(table)))
        padded, result = aligned(len(weights), len(inputs) * LANES), np.zeros_like(weights)
        padded[:, : len(table)] = upstream[chunk].T
        pull_back(plan, weights, inputs, workspace(plan, len(weights)), padded, result)
        return result

    return np.sum(thread_map(run, _chunks(program, len(rows))), axis=0)
