"""Readout mitigation and zero-noise extrapolation, for any backend."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import lru_cache
from itertools import pairwise
from math import pi
from typing import NamedTuple

import numpy as np

from qarp.backends.base import Backend, Estimates, Workload
from qarp.backends.costs import Estimate
from qarp.backends.orders import Batch, Order, Samples
from qarp.backends.wrapping import Wrapper
from qarp.circuits.elementary import Elementary, Step
from qarp.devices.routing import Folded
from qarp.support.errors import InputError, unknown

METHODS = ("readout", "zne")
# A straight line through the values at one and at three times the noise, read off at none.
_EXTRAPOLATION = (1.5, -0.5)
# Every row shares the calibration's shot noise, so it gets more shots than one row does.
_CALIBRATION_REPEATS = 4
# Dividing by less would turn a circuit that is all noise into confident values.
_LEAST_CONTRAST = 0.05


def methods_in(choice: object) -> tuple[str, ...]:
    """The value of a `mitigation:` key, which is a method or a list of them."""
    listed = [] if choice is None else [choice] if isinstance(choice, str) else choice
    if not isinstance(listed, list | tuple):
        raise InputError(f"'mitigation' should be a list with any of: {', '.join(METHODS)}")
    for method in listed:
        if method not in METHODS:
            raise unknown("mitigation", method, METHODS)
    return tuple(method for method in METHODS if method in listed)


def mitigated(backend: Backend, methods: Sequence[str]) -> Backend:
    return Mitigated(backend, methods) if methods and not backend.exact else backend


class Mitigated(Wrapper):
    """Each `run` makes one call of the inner backend, or two with `zne`."""

    def __init__(self, inner: Backend, methods: Sequence[str]) -> None:
        self.inner, self.methods = inner, methods_in(methods)

    def _variants(self, circuit: Elementary) -> list["Variant"]:
        folds = (False, True) if "zne" in self.methods else (False,)
        return [variant_of(circuit, folded, "readout" in self.methods) for folded in folds]

    def run(self, circuit: Elementary, angles: np.ndarray) -> Estimates:
        with self.reserve([Workload(circuit, len(angles))]):
            levels = [self._run_variant(variant, angles) for variant in self._variants(circuit)]
        shares = np.array(_EXTRAPOLATION if len(levels) > 1 else [1.0])
        values, errors = np.stack(levels, axis=-1)
        return Estimates((values @ shares).clip(-1, 1), np.sqrt(errors**2 @ shares**2))

    def _run_variant(self, variant: "Variant", angles: np.ndarray) -> Estimates:
        rows, known = len(angles), np.zeros((self._known_rows(variant.circuit), variant.circuit.slots))
        known[len(known) // 2 :, -1:] = pi
        batch = Batch(variant.circuit, np.vstack([variant.angles(angles), known]))
        samples = self.inner.sample(Order((batch,), self.shots))
        values, errors = samples.values[:rows], samples.errors[:rows]
        if not len(known):
            return Estimates(values, errors)
        (zero, zero_error), (one, one_error) = (
            _at_each_place(samples, chosen, samples.places[:rows])
            for chosen in np.arange(rows, rows + len(known)).reshape(2, -1)
        )
        contrast = np.maximum((zero - one) / 2, _LEAST_CONTRAST)
        corrected = (values - (zero + one) / 2) / contrast
        shared = np.hypot((1 + corrected) * zero_error, (1 - corrected) * one_error) / 2
        return Estimates(corrected, np.hypot(errors, shared) / contrast)

    def _known_rows(self, circuit: Elementary) -> int:
        """Enough that every place which the inner backend packs gets both bits."""
        if "readout" not in self.methods:
            return 0
        economy = self.inner.economy([circuit]) if self.inner.packs else None
        return 2 * (_CALIBRATION_REPEATS if self.shots else 1) * (economy.copies[0] if economy else 1)

    def _inner_workloads(self, workloads: Sequence[Workload]) -> list[Workload]:
        return [
            Workload(variant.circuit, rows + self._known_rows(variant.circuit), calls)
            for circuit, rows, calls in workloads
            for variant in self._variants(circuit)
        ]

    def reserve(self, workloads: Sequence[Workload]) -> AbstractContextManager[None]:
        return self.inner.reserve(self._inner_workloads(workloads))

    def quote(self, workloads: Sequence[Workload]) -> Estimate | None:
        return self.inner.quote(self._inner_workloads(workloads))

    @property
    def place(self) -> str:
        return f"{self.inner.place} with {' and '.join(self.methods)}"

    def rehearsal(self) -> Backend:
        inner = self.inner.rehearsal()
        return self if inner is self.inner else mitigated(inner, self.methods)


def _at_each_place(samples: Samples, chosen: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The mean of the chosen samples and its error, at each of `places`. Where none ran, all of them stand in."""
    found = np.empty((2, len(places)))
    for place in set(places):
        own = chosen[samples.places[chosen] == place]
        own = own if len(own) else chosen
        found[:, places == place] = [
            [samples.values[own].mean()],
            [np.linalg.norm(samples.errors[own]) / len(own)],
        ]
    return found


class Variant(NamedTuple):
    """A rewritten circuit. Slot i takes `sign[i]` times the original's slot `source[i]`, plus `fixed[i]`."""

    circuit: Elementary
    source: np.ndarray
    sign: np.ndarray
    fixed: np.ndarray

    def angles(self, original: np.ndarray) -> np.ndarray:
        padded = np.hstack([original, np.zeros((len(original), 1))])
        return padded[:, self.source] * self.sign + self.fixed


@lru_cache(maxsize=256)
def variant_of(circuit: Elementary, folded: bool, calibrated: bool) -> Variant:
    """The same readout from U, or if `folded` from U U^-1 U, which has three times the gate noise.

    If `calibrated`, every one-qubit gate takes a slot, the parity is gathered on one wire, and the last slot
    turns that wire. With all other angles at 0 the circuit then gives a known bit. Being the same circuit, it
    is sure to be measured on the same physical qubit, which a separate calibration circuit is not.
    """
    steps: list[Step] = []
    fills: list[tuple[int, float, float]] = []

    def rotate(name: str, wire: int, source: int = -1, sign: float = 0.0, fixed: float = 0.0) -> None:
        steps.append(Step(name, (wire,), len(fills)))
        fills.append((source, sign, fixed))

    def add(step: Step, sign: int) -> None:
        if step.slot is not None:
            rotate(step.name, step.wires[0], step.slot, sign)
        elif step.name == "CNOT" or not calibrated:
            steps.append(step if step.angle is None else step._replace(angle=sign * step.angle))
        elif step.angle is not None:
            rotate(step.name, step.wires[0], fixed=sign * step.angle)
        else:
            # A Hadamard, up to a phase.
            rotate("RZ", step.wires[0], fixed=pi)
            rotate("RY", step.wires[0], fixed=pi / 2)

    readout, body = circuit.readout, circuit.steps
    if calibrated:
        readout, body = readout[-1:], (*body, *(Step("CNOT", pair) for pair in pairwise(readout)))
    for sign in (1, -1, 1) if folded else (1,):
        if steps:
            # A turn by an angle that the transpiler doesn't know keeps the two sides from cancelling.
            for wire in range(circuit.qubits):
                rotate("RZ", wire)
        for step in body[::sign]:
            add(step, sign)
    if calibrated:
        rotate("RX", readout[0])
    source, signs, fixed = np.array(fills).reshape(-1, 3).T
    kind = Folded if folded else Elementary
    return Variant(kind(circuit.qubits, tuple(steps), len(fills), readout), source.astype(int), signs, fixed)
