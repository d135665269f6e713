"""Learns how a noisy backend bends a model's readouts."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from qarp.backends.base import Backend
from qarp.backends.orders import Lines, by_readout
from qarp.data.sampling import strata_of
from qarp.models.model import Model
from qarp.models.running import check_fits, circuit_by_circuit, question

SomeModel = TypeVar("SomeModel", bound=Model)

CALIBRATION_ROWS = 32
_POOL_ROWS = 2000


def calibrate(model: Model, values: np.ndarray, backend: Backend, seed: int) -> Model:
    """Noise shrinks and shifts each readout, and comparing measured readouts with exact ones undoes that.

    It runs a few of these rows, far fewer than refitting on labels would need. The result is kept by device,
    and for a backend that chooses the qubits, by those too.
    """
    if not backend.names_qubits:
        return with_lines(model, backend, *measured_lines(model, values, backend, seed))
    from qarp.backends.measuring.measure import calibrate_positions

    check_fits(model, backend)
    asked = question(replace(model, calibrations={}), _telling_rows(model, values, seed))
    return _with_places(model, backend, calibrate_positions(backend, asked))


def measured_lines(
    model: Model, values: np.ndarray, backend: Backend, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """A slope and a shift a readout, for all that `backend` runs."""
    features = _telling_rows(model, values, seed)
    return straight_lines(circuit_by_circuit(model, features, backend).values, model.exact_readouts(features))


def with_lines(model: SomeModel, backend: Backend, slope: np.ndarray, shift: np.ndarray) -> SomeModel:
    return _with_places(model, backend, {backend.place: by_readout(slope, shift)})


def _with_places(model: SomeModel, backend: Backend, found: Lines) -> SomeModel:
    """A calibration of format 1, which goes by the profile's name, gives way."""
    others = {place: lines for place, lines in model.calibrations.items() if place != backend.name}
    return replace(model, calibrations={**others, **found})


def _telling_rows(model: Model, values: np.ndarray, seed: int) -> np.ndarray:
    """Features, spread over the answers so that every readout varies even where one class is rare."""
    rng = np.random.default_rng(seed)
    pool = model.features.transform(
        values[rng.choice(len(values), min(len(values), _POOL_ROWS), replace=False)]
    )
    answers = strata_of(model.task.predict(model.exact_outputs(pool)).answers)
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
