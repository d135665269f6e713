"""What a Braket task may hold, and its price in dollars."""

import math
from collections.abc import Sequence
from typing import Any

from qarp.backends.braket.options import AwsOptions
from qarp.backends.braket.programs import gate_count
from qarp.backends.braket.verbatim import keeps_placement, most_inputs
from qarp.backends.orders import Demand, Economy
from qarp.backends.spending.tariff import Parcel
from qarp.backends.spending.terms import Terms
from qarp.circuits.elementary import Elementary
from qarp.devices.device import Device
from qarp.devices.packing import Sheet, positions
from qarp.devices.routed import Routed
from qarp.support import limits
from qarp.support.errors import InputError

_LEAST_BILLED_SECONDS = 3.0
# A task may be 5 MB, and an input takes about 20 bytes. The rest is left for the programs' text.
_INPUTS_PER_TASK = 150_000
# In a circuit, outside a reservation. The device's properties don't give it.
_MOST_IONQ_GATES = 2000


def billed(properties: Any, seconds: float) -> float | None:
    """The dollars for a task of this length, on a device that charges by the minute."""
    price = _price(properties, "minute")
    return price and price * max(seconds, _LEAST_BILLED_SECONDS) / 60


def _price(properties: Any, unit: str) -> float | None:
    cost = properties and properties.service.deviceCost
    return cost.price if cost and cost.unit == unit and 0 < cost.price < math.inf else None


class BraketTerms(Terms):
    """Without the device's `properties` it assumes the dearest case: a task for each circuit, and no packing."""

    def __init__(self, options: AwsOptions, properties: Any, device: Device | None) -> None:
        self.name, self.device, self._properties = options.device.rpartition("/")[2], device, properties
        self.qubits = properties and properties.paradigm.qubitCount
        least, self.most_shots = properties.service.shotsRange if properties else (1, limits.SHOTS)
        self.least_shots, self._pack = max(least, 1), options.pack
        self._sets = properties and properties.action.get("braket.ir.openqasm.program_set")
        self._circuit_price = billed(properties, 0)
        self._task_price, self._shot_price = (
            options.task_price,
            _price(properties, "shot") or options.shot_price,
        )
        self.metered = bool(self._circuit_price)
        self._most_gates = _MOST_IONQ_GATES if "/qpu/ionq/" in options.device else None

    def parcels(self, demand: Demand) -> list[Parcel]:
        if self._most_gates and (gates := max(map(gate_count, demand.circuits))) > self._most_gates:
            raise InputError(f"the circuit has {gates:,} gates, and {self.name} takes {self._most_gates:,}")
        return super().parcels(demand)

    def places(self, circuit: Elementary) -> Sequence[Routed | None]:
        fits = self.device and circuit.qubits <= self.device.most_connected
        if self._pack and self.device and fits and keeps_placement(self._properties, circuit):
            # Where only one copy fits, Braket's own compiler places it at least as well.
            return copies if len(copies := positions(circuit, self.device)) > 1 else (None,)
        return (None,)

    def circuits_per_job(self, sheet: Sheet, shots: int) -> int:
        if not self._sets or shots < self._least_shots_in_a_set:
            return 1
        by_size = _INPUTS_PER_TASK // max(sum(most_inputs(routed) for _, routed in sheet.copies if routed), 1)
        return max(1, min(self._sets.maximumExecutables, self._sets.maximumTotalShots // shots, by_size))

    def priced(self, sheets: tuple[Sheet, ...], shots: int) -> Parcel:
        circuits = sum(sheet.frames for sheet in sheets)
        if self._circuit_price:
            return Parcel(sheets, circuits * self._circuit_price)
        return Parcel(sheets, self._shot_price and self._task_price + circuits * shots * self._shot_price)

    def overheads(self) -> tuple[float, float] | None:
        if self.metered or not self._shot_price:
            return None
        per_task = self._task_price / self._shot_price
        return per_task / (self._sets.maximumExecutables if self._sets else 1), per_task

    def economy(self, circuits: Sequence[Elementary]) -> Economy | None:
        found = super().economy(circuits)
        return found and found._replace(least_shots=max(found.least_shots, self._least_shots_in_a_set))

    @property
    def _least_shots_in_a_set(self) -> int:
        """So that even a set of two reaches the device's minimum."""
        return math.ceil((getattr(self._sets, "minimumTotalShots", None) or 0) / 2)
