"""Noise given as plain rates, and the channels that they stand for."""

from collections.abc import Sequence
from functools import reduce
from itertools import product
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from qarp.backends.config.options import Options
from qarp.devices.device import PAULIS, Device
from qarp.support import limits

Probability = Annotated[float, Field(strict=True, ge=0, le=1)]
Microseconds = Annotated[float, Field(strict=True, gt=0)]
Kraus = list[np.ndarray]

_MICROSECOND = 1e-6


class Rates(Options):
    """The same noise on every qubit, after every elementary gate.

    `one_qubit` and `two_qubit` are the chances that a gate leaves its qubits fully mixed. `readout` is the
    chance of a wrong bit, or the two chances of reading 0 as 1 and 1 as 0. Times are in microseconds.
    """

    one_qubit: Probability = 0.0
    two_qubit: Probability = 0.0
    readout: Probability | tuple[Probability, Probability] = 0.0
    t1: Microseconds | None = None
    t2: Microseconds | None = None
    one_qubit_time: Microseconds = 0.035
    two_qubit_time: Microseconds = 0.3

    @model_validator(mode="after")
    def _physical(self) -> Self:
        if self.t1 and self.t2 and self.t2 > 2 * self.t1:
            raise ValueError("t2 can be at most twice t1")
        return self

    @property
    def flips(self) -> tuple[float, float]:
        return self.readout if isinstance(self.readout, tuple) else (self.readout, self.readout)

    @property
    def noisy(self) -> bool:
        return any((self.one_qubit, self.two_qubit, self.t1, self.t2, *self.flips))

    def as_device(
        self, coupling: Sequence[tuple[int, int]] | None = None, qubits: int | None = None
    ) -> Device:
        """`coupling` lists the connected pairs, numbered from 0. Without it, every pair is connected."""
        qubits = qubits or (1 + max(map(max, coupling)) if coupling else limits.QUBITS)
        links = np.zeros((qubits, qubits), bool) if coupling else ~np.eye(qubits, dtype=bool)
        for first, second in coupling or ():
            links[first, second] = links[second, first] = True
        # A gate on d levels that mixes fully with chance p has the average error p (d - 1) / d.
        return Device.from_errors(
            links,
            one_qubit=self.one_qubit / 2,
            two_qubit=self.two_qubit * 3 / 4,
            flips=self.flips,
            durations=(self.one_qubit_time * _MICROSECOND, self.two_qubit_time * _MICROSECOND),
            t1=(self.t1 or np.inf) * _MICROSECOND,
            t2=(self.t2 or np.inf) * _MICROSECOND,
        )

    def after_gate(self, width: int) -> list[Kraus]:
        """The channels that follow a gate on `width` qubits, in order. Each treats those qubits alike."""
        mixing, time = (
            (self.one_qubit, self.one_qubit_time) if width == 1 else (self.two_qubit, self.two_qubit_time)
        )
        channels = [depolarising(mixing, width)] if mixing else []
        if self.t1 or self.t2:
            channels.append(_on_each(relaxation(self.t1, self.t2, time), width))
        return channels


def readout_channel(flips: tuple[float, float]) -> Kraus:
    """Just before a measurement, this has the effect of misreading the bit."""
    up, down = flips
    chances = np.array([[1 - up, down], [up, 1 - down]])
    return [np.sqrt(chances) * unit for unit in np.eye(4).reshape(4, 2, 2)]


def _on_each(operators: Kraus, width: int) -> Kraus:
    return [reduce(np.kron, factors) for factors in product(operators, repeat=width)]


def depolarising(chance: float, width: int) -> Kraus:
    identity, *others = _on_each(list(PAULIS), width)
    share = chance / 4**width
    return [np.sqrt(max(1 - chance + share, 0)) * identity, *(np.sqrt(share) * pauli for pauli in others)]


def relaxation(t1: float | None, t2: float | None, time: float) -> Kraus:
    t1 = t1 or np.inf
    t2 = min(t2 or np.inf, 2 * t1)
    survival, coherence = np.exp(-time / t1), np.exp(-time / t2)
    return [
        np.diag([1, coherence]),
        np.diag([0, np.sqrt(max(survival - coherence**2, 0))]),
        np.array([[0, np.sqrt(1 - survival)], [0, 0]]),
    ]
