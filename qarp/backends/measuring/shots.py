"""How many shots each cell gets. A shot is bought while it makes a changed answer enough less likely.

A cell's clearance is its tolerance in units of one shot's spread: n shots keep it `clearance * sqrt(n)` standard
errors away from changing its row's answer.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, owens_t

from qarp.backends.base import USUAL_SHOTS
from qarp.backends.orders import Economy

# The fall in that chance which is worth one shot. benchmarks/hardware_cost.py shows what it costs in accuracy.
WORTH = 1.5e-4
# All circuits of a job have the same shots, so a cell that needs more is repeated.
_UNITS = (16, 32, 64, 128, 256, 512, USUAL_SHOTS)
# In shots. A repeat isn't billed for itself, but it has to be uploaded, compiled and fetched.
_EFFORT_PER_REPEAT = 4
_CLEARANCES = np.geomspace(1e-3, 10, 200)
# Shots that add less than this to a job's fixed cost are as good as free.
_UNNOTICED = 0.15
_MOST_HALVINGS = 12
# The most that a second round may add to the first. It is announced, so the budget must cover it.
_SECOND_ROUND_SHARE = 0.25
# A required tolerance is kept at this many standard errors, with at most this many shots.
_REQUIRED_ERRORS, _MOST_REQUIRED = 2.0, 16 * USUAL_SHOTS


class Allocation(NamedTuple):
    shots: int
    repeats: np.ndarray


def clearances(tolerance: np.ndarray, values: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """The spread is taken halfway to where the answer changes, as a value near 1 has almost none of its own."""
    halfway = gains * np.clip(abs(values) - tolerance / 2, 0, 0.95)
    return gains * tolerance / np.sqrt(1 - halfway**2)


def enough(clearance: np.ndarray, economy: Economy) -> Allocation:
    """The cheapest shots that keep each cell within its tolerance."""
    needed = np.minimum((_REQUIRED_ERRORS / clearance.clip(1e-9)) ** 2, _MOST_REQUIRED).clip(1)
    choices = [Allocation(unit, np.ceil(needed / unit).astype(int)) for unit in _units(economy)]
    return min(
        choices, key=lambda each: each.repeats.sum() * (each.shots + economy.per_circuit + _EFFORT_PER_REPEAT)
    )


def _units(economy: Economy) -> list[int]:
    return sorted({max(unit, economy.least_shots) for unit in _UNITS})


def first_round(clearance: np.ndarray, copies: np.ndarray, economy: Economy) -> Allocation:
    """`copies` is, for each cell, how many of its circuit run at once."""
    bins = np.searchsorted(_CLEARANCES, clearance).clip(1) - 1
    cells, frames = (np.bincount(bins, weights, len(_CLEARANCES)) for weights in (None, 1 / copies))

    def best_for(worth: float) -> Allocation:
        tables = [(*_by_clearance(unit, worth, economy.per_circuit), unit) for unit in _units(economy)]
        repeats, _, unit = min(tables, key=lambda table: table[1] @ cells)
        return Allocation(unit, repeats)

    chosen = best_for(WORTH)
    for halvings in range(1, _MOST_HALVINGS):
        richer = best_for(WORTH / 2**halvings)
        if richer.shots * (richer.repeats @ frames) > _UNNOTICED * economy.per_job:
            break
        chosen = richer
    # A task that tolerates no error at all gets the usual shots.
    return Allocation(
        chosen.shots, np.where(clearance > 0, chosen.repeats[bins], max(USUAL_SHOTS // chosen.shots, 1))
    )


def _by_clearance(unit: int, worth: float, per_circuit: float) -> tuple[np.ndarray, np.ndarray]:
    """For each of _CLEARANCES, the repeats, and the sum of their risk and their price."""
    choices = np.arange(1, max(USUAL_SHOTS // unit, 1) + 1)
    losses = ndtr(-_CLEARANCES[:, None] * np.sqrt(choices * unit)) + worth * choices * (
        unit + per_circuit + _EFFORT_PER_REPEAT
    )
    # No shots decide a row that is all but tied. It gets as many as any, so that its error stays small.
    best = np.maximum.accumulate(losses.argmin(axis=1)[::-1])[::-1]
    return choices[best], losses[np.arange(len(best)), best]


def second_round_room(first: Allocation, batch: np.ndarray, economy: Economy) -> np.ndarray:
    """The most samples that each batch may get later, in whole frames. 0 where a job would cost more than they."""
    copies = np.array(economy.copies)
    frames = _SECOND_ROUND_SHARE * np.bincount(batch, first.repeats, len(copies)) / copies
    return np.round(frames).astype(int) * copies * (frames.sum() * first.shots > economy.per_job)


def second_round(
    clearance: np.ndarray, had: np.ndarray, unit: int, batch: np.ndarray, room: np.ndarray, economy: Economy
) -> np.ndarray:
    """Repeats that double the shots of rows which came out undecided, or none if that isn't worth a job.

    `clearance` is from the measured values, and `had` holds each cell's shots so far.
    """
    wanted = (np.minimum(had, USUAL_SHOTS - had).clip(0) // unit).astype(int)
    sigmas = np.minimum(clearance, _CLEARANCES[-1]) * np.sqrt(had)
    # The chance of a wrong answer now, less its expectation once the new shots are in (Owen, 1956).
    gain = ndtr(-sigmas) - 2 * owens_t(sigmas, np.sqrt(had / np.maximum(wanted * unit, 1)))
    profit = gain - WORTH * wanted * (unit + economy.per_circuit)
    repeats = np.zeros_like(wanted)
    for number, most in enumerate(room):
        cells = np.flatnonzero((batch == number) & (wanted > 0) & (profit > 0))
        cells = cells[np.argsort(-gain[cells] / wanted[cells], kind="stable")]
        cells = cells[np.cumsum(wanted[cells]) <= most]
        repeats[cells] = wanted[cells]
    return repeats * (profit[repeats > 0].sum() > WORTH * economy.per_job * np.mean(economy.copies))
