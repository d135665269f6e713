"""Refits a model's scales and biases for a noisy backend."""

from dataclasses import replace

import numpy as np

from qarp.backends.base import Backend
from qarp.models.model import Model
from qarp.models.running import readouts

CALIBRATION_ROWS = 32
_POOL_ROWS = 2000


def calibrate(model: Model, values: np.ndarray, backend: Backend, seed: int) -> Model:
    """Noise shrinks and shifts each readout, and regressing the exact readouts on the measured ones undoes that.

    It runs a few of these rows, far fewer than refitting on labels would need.
    """
    rng = np.random.default_rng(seed)
    pool = values[rng.choice(len(values), min(len(values), _POOL_ROWS), replace=False)]
    exact = model.exact_readouts(model.features.transform(pool))
    # Spread over the predicted classes, so that every readout varies even where one class is rare.
    answers = model.task.predict(model.head.outputs(exact)).answers
    share = 1 / np.bincount(answers)[answers]
    rows = rng.choice(len(pool), min(len(pool), CALIBRATION_ROWS), replace=False, p=share / share.sum())
    head = model.head.corrected(*straight_lines(readouts(model, pool[rows], backend).values, exact[rows]))
    return replace(model, calibrations={**model.calibrations, backend.name: head})


def straight_lines(given: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column, the slope and the shift that best turn `given` into `wanted`."""
    centred = given - given.mean(axis=0)
    variance = (centred**2).sum(axis=0)
    slope = np.divide(
        (centred * wanted).sum(axis=0), variance, out=np.ones_like(variance), where=variance > 1e-12
    )
    return slope, wanted.mean(axis=0) - slope * given.mean(axis=0)
