"""From a design and training rows to a Model."""

from dataclasses import replace

import numpy as np

from qarp.backends.base import Backend
from qarp.backends.native import NativeBackend
from qarp.circuits.design import Design
from qarp.data.dataset import Dataset
from qarp.data.features import Features
from qarp.models.variational.model import Model
from qarp.models.variational.objective import BIAS, SCALE
from qarp.models.variational.protocols import Protocol
from qarp.models.variational.trainer import Head, Trainer, weights_of
from qarp.support.errors import InputError, unknown

ON_DEVICE = ("calibrate", "finetune", "train")
CALIBRATION_ROWS = 32
_FINETUNE_STEPS, _FINETUNE_RATE = 20, 0.01
_DIVERGED = 1e12
# More rows than a run draws would only cost memory.
_MOST_TRAINING_NUMBERS = 8_000_000


def fit_features(data: Dataset, design: Design) -> Features:
    assert design.scaling and design.columns
    return data.fitter.fit(design.scaling, design.reduction, design.columns, design.width)


def train(
    data: Dataset, design: Design, protocol: Protocol, backend: Backend, seed: int, gradient: str = "auto"
) -> Model:
    """Train a fitted design from scratch on `backend`."""
    rng, circuit, features = np.random.default_rng(seed), design.circuit(), fit_features(data, design)
    data = data.sample(max(_MOST_TRAINING_NUMBERS // design.width, 5000), rng)
    trainer = Trainer(circuit, features.transform(data.values), backend, gradient)
    run = protocol.with_settings_of(design).begin(
        circuit, data.y, len(data.classes), np.arange(len(data)), rng
    )
    with backend.reserve(trainer.workloads(run)):
        trainer.descend(run)
    if not (np.isfinite(run.losses).all() and np.abs(run.parameters).max() < _DIVERGED):
        raise InputError("training diverged; lower learning_rate or weight_decay")
    return Model(design, features, circuit, weights_of(run), Head.of(run), run.losses)


def fit(
    data: Dataset,
    design: Design,
    protocol: Protocol,
    backend: Backend,
    seed: int,
    on_device: str = "calibrate",
    gradient: str = "auto",
) -> Model:
    """Train on an exact backend itself. For one with shots or noise, `on_device` says how much runs there."""
    if on_device not in ON_DEVICE:
        raise unknown("on_device", on_device, ON_DEVICE)
    if backend.exact or on_device == "train":
        return train(data, design, protocol, backend, seed, gradient)
    backend.check_fits(design.circuit())
    model = train(data, design, protocol, NativeBackend(), seed)
    if on_device == "finetune":
        return finetune(model, data, protocol, backend, seed, gradient)
    return calibrate(model, data.values, backend, seed)


def calibrate(model: Model, values: np.ndarray, backend: Backend, seed: int) -> Model:
    """Refit the scales and biases for `backend`, on a few of these rows.

    Noise shrinks and shifts each readout. Regressing the exact readouts on the measured ones undoes that, and
    needs far fewer rows than refitting on labels would.
    """
    rng = np.random.default_rng(seed)
    pool = values[rng.choice(len(values), min(len(values), 2000), replace=False)]
    exact = model.expectations(pool, NativeBackend()).values
    # Spread over the predicted classes, so that every readout varies even where one class is rare.
    predicted = model.head.scores(exact).argmax(axis=1)
    share = 1 / np.bincount(predicted)[predicted]
    rows = rng.choice(len(pool), min(len(pool), CALIBRATION_ROWS), replace=False, p=share / share.sum())
    with backend.reserve([model.workload(len(rows))]):
        measured = model.expectations(pool[rows], backend).values
    exact, centred = exact[rows], measured - measured.mean(axis=0)
    variance = (centred**2).sum(axis=0)
    slope = np.divide(
        (centred * exact).sum(axis=0), variance, out=np.ones_like(variance), where=variance > 1e-12
    )
    shift = exact.mean(axis=0) - slope * measured.mean(axis=0)
    head = Head(model.head.scale * slope, model.head.bias + model.head.scale * shift)
    return replace(model, calibrations={**model.calibrations, backend.name: head})


def finetune(
    model: Model, data: Dataset, protocol: Protocol, backend: Backend, seed: int, gradient: str
) -> Model:
    """Calibrate for `backend`, then take a few small steps on it."""
    rng = np.random.default_rng(seed)
    data = data.sample(5000, rng)
    trainer = Trainer(model.circuit, model.features.transform(data.values), backend, gradient)
    gentle = replace(
        protocol.with_settings_of(model.design), steps=_FINETUNE_STEPS, learning_rate=_FINETUNE_RATE
    )
    run = gentle.begin(model.circuit, data.y, len(data.classes), np.arange(len(data)), rng)
    with backend.reserve([model.workload(min(len(data), CALIBRATION_ROWS)), *trainer.workloads(run)]):
        head = calibrate(model, data.values, backend, seed).head_for(backend)
        run.parameters[:, :SCALE], run.parameters[:, SCALE], run.parameters[:, BIAS] = model.weights, *head
        trainer.descend(run)
    losses = np.concatenate([model.losses, run.losses])
    return replace(model, weights=weights_of(run), losses=losses, calibrations={backend.name: Head.of(run)})
