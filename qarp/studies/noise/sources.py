"""What each source of a backend's errors costs on its own."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from qarp.backends.aer.backend import AerBackend
from qarp.backends.base import Backend
from qarp.backends.native import NativeBackend
from qarp.devices.device import SOURCES
from qarp.models.noise import KnownNoise
from qarp.studies.noise.subject import Subject
from qarp.validation.scorer import Score


def source_costs(subject: Subject, backend: Backend, seed: int) -> list[dict[str, Any]]:
    """The costliest first. Where no loss is clear, that is the one that moves the readouts most."""
    exact, scorer, costs = subject.readouts(NativeBackend()), subject.validation.scorer, []
    for source, alone in _each_alone(subject, backend):
        prediction = subject.on(alone.seeded(seed))
        loss = scorer.lead(subject.exact(), prediction)
        moved = np.sqrt(np.mean((subject.readouts(alone.seeded(seed)) - exact) ** 2))
        costs.append(
            {
                "backend": backend.name,
                "source": source,
                "accuracy": float(scorer.values(prediction)[0]),
                "loss": loss.value,
                "loss_error": loss.error,
                "readout_change": float(moved),
            }
        )
    return sorted(costs, key=lambda each: (-each["loss"] * is_clear(each), -each["readout_change"]))


def is_clear(cost: dict[str, Any]) -> bool:
    return Score(cost["loss"], cost["loss_error"]).verdict == "ahead"


def _each_alone(subject: Subject, backend: Backend) -> Iterator[tuple[str, Backend]]:
    """Nothing where some of the noise can't be taken apart."""
    noise = KnownNoise.of(backend)
    circuits = [circuit for model in subject.models() for circuit, _ in model.parts]
    if noise.device and all(map(noise.simulation, circuits)):
        yield from ((source, AerBackend(noise.device.with_only(source), None)) for source in SOURCES)
    elif backend.noisy:
        return
    if backend.shots:
        yield "shots", NativeBackend(backend.shots)
