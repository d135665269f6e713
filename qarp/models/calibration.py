"""Refits a model's scales and biases for a noisy backend."""

from dataclasses import replace

import numpy as np

from qarp.backends.base import Backend
from qarp.models.model import Head, Model
from qarp.models.running import check_fits, circuit_by_circuit, question

CALIBRATION_ROWS = 32
_POOL_ROWS = 2000


def calibrate(model: Model, values: np.ndarray, backend: Backend, seed: int) -> Model:
    """Noise shrinks and shifts each readout, and comparing measured readouts with exact ones undoes that.

    It runs a few of these rows, far fewer than refitting on labels would need. The result is kept by device,
    and for a backend that chooses the qubits, by those too.
    """
    others = {place: head for place, head in model.calibrations.items() if place != backend.name}
    if not backend.names_qubits:
        head = calibrated_head(model, values, backend, seed)
        return replace(model, calibrations=others | {backend.place: head})
    from qarp.backends.measuring.measure import calibrate_positions

    check_fits(model, backend)
    found = calibrate_positions(
        backend, question(replace(model, positions={}), _telling_rows(model, values, seed))
    )
    merged = {place: {**model.positions.get(place, {}), **lines} for place, lines in found.items()}
    return replace(model, calibrations=others, positions={**model.positions, **merged})


def calibrated_head(model: Model, values: np.ndarray, backend: Backend, seed: int) -> Head:
    """One head for all that `backend` runs."""
    features = _telling_rows(model, values, seed)
    measured = circuit_by_circuit(model, features, backend).values
    return model.head.corrected(*straight_lines(measured, model.exact_readouts(features)))


def _telling_rows(model: Model, values: np.ndarray, seed: int) -> np.ndarray:
    """Features, spread over the predicted classes so that every readout varies even where one class is rare."""
    rng = np.random.default_rng(seed)
    pool = model.features.transform(
        values[rng.choice(len(values), min(len(values), _POOL_ROWS), replace=False)]
    )
    answers = model.task.predict(model.head.outputs(model.exact_readouts(pool))).answers
    share = 1 / np.bincount(answers)[answers]
    return pool[rng.choice(len(pool), min(len(pool), CALIBRATION_ROWS), replace=False, p=share / share.sum())]


def straight_lines(given: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column, the slope and the shift that best turn `given` into `wanted`."""
    centred = given - given.mean(axis=0)
    variance = (centred**2).sum(axis=0)
    slope = np.divide(
        (centred * wanted).sum(axis=0), variance, out=np.ones_like(variance), where=variance > 1e-12
    )
    return slope, wanted.mean(axis=0) - slope * given.mean(axis=0)
