"""Rehearses packing: copies are placed as on hardware, and each is simulated alone with its own qubits' noise."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from qarp.backends.aer.backend import AerBackend
from qarp.backends.base import Backend, Estimates
from qarp.backends.ibm_cloud import usage
from qarp.backends.orders import Batch, Economy, Order, Samples, place_name
from qarp.circuits.elementary import Elementary
from qarp.devices.packing import lay_out, positions
from qarp.support.progress import note


class PackedAerBackend(AerBackend):
    packs = names_qubits = True
    # The shortcuts for whole programs would run every row on the best qubits.
    expectations, differentiate = Backend.expectations, Backend.differentiate

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        # A list, so that copies with other shots share it.
        self._caveat_given: list[bool] = []

    def run(self, circuit: Elementary, angles: np.ndarray) -> Estimates:
        samples = self.sample(Order((Batch(circuit, angles),), self.shots))
        return Estimates(samples.values, samples.errors)

    def sample(self, order: Order) -> Samples:
        if not self._caveat_given:
            self._caveat_given.append(True)
            note(f"{self.name}: each copy has its own qubits' noise, but crosstalk isn't simulated")
        circuits, counts, _ = order.demand()
        sheets = lay_out([positions(circuit, self.device) for circuit in circuits], counts, self.device)
        runner = self.with_shots(order.shots) if order.shots else self
        values, errors = np.empty((2, len(order.cells)))
        places = np.empty(len(values), object)
        for sheet, dealt in zip(sheets, order.deal(sheets), strict=True):
            for (_, routed, angles), samples in zip(order.load(sheet, dealt), dealt.T, strict=True):
                assert routed
                values[samples], errors[samples] = runner.run_routed(routed, angles)
                places[samples] = place_name(self.place, routed.qubits)
        return Samples.of(order, values, errors, places.tolist(), packed=True)

    def rehearsal(self) -> Backend:
        """As for hardware, candidates are compared on the best qubits: a hundred places each would take too long."""
        plain = AerBackend(self._source, self.shots, self.strength, self.simulator).seeded(self.seed)
        plain.name = self.name
        return plain

    def economy(self, circuits: Sequence[Elementary]) -> Economy:
        """On one of IBM's devices, rounds are weighed as they would be there."""
        overheads = usage.overheads(self.device.rep_delay) if self.device.rep_delay else (0.0, 0.0)
        return Economy.of(
            [positions(circuit, self.device) for circuit in circuits], self.device, 1, *overheads
        )
