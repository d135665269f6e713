"""What an IBM job may hold, and the seconds that it is billed. From IBM's guides to job limits and to usage."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from qarp.backends.ibm_cloud import usage
from qarp.backends.spending.tariff import MOST_OVERRUN, Parcel
from qarp.backends.spending.terms import Terms
from qarp.circuits.elementary import Elementary
from qarp.devices.device import Device
from qarp.devices.packing import Sheet, positions
from qarp.devices.routed import Routed
from qarp.devices.routing import route
from qarp.support.errors import InputError

EXECUTIONS_PER_JOB = 10_000_000
INSTRUCTIONS_PER_QUBIT = 26_800_000
LONGEST_JOB_SECONDS = 3 * 60 * 60
# About 100 MB once encoded, a third of what IBM takes as a job's input.
_ANGLES_PER_JOB = 10_000_000
# IBM's formula is approximate, and it may split a large job into parts that each have the overhead.
_MARGIN = 1.2
_INSTRUCTIONS = {"rz": 1, "sx": 2, "x": 2}
_TWO_QUBIT_INSTRUCTIONS, _MEASURE_AND_INIT_INSTRUCTIONS = 5, 10 + 50


class IbmTerms(Terms):
    """Without `device`, all that is known is the usual delay."""

    least_shots, most_shots = 1, EXECUTIONS_PER_JOB

    def __init__(self, name: str, device: Device | None, pack: bool) -> None:
        self.name, self.device, self._pack = name, device, pack
        self.qubits = device.qubits if device else None
        self._delay = (device.rep_delay if device else None) or usage.USUAL_REP_DELAY

    def places(self, circuit: Elementary) -> Sequence[Routed | None]:
        if self.device is None:
            return (None,)
        return positions(circuit, self.device) if self._pack else (route(circuit, self.device),)

    def circuits_per_job(self, sheet: Sheet, shots: int) -> int:
        instructions = max(_instructions(routed) if routed else 1 for _, routed in sheet.copies)
        if instructions > INSTRUCTIONS_PER_QUBIT:
            raise InputError(
                f"the circuit needs {instructions:,} instructions on one qubit, "
                f"and IBM takes {INSTRUCTIONS_PER_QUBIT:,}"
            )
        angles = sum(routed.slots for _, routed in sheet.copies if routed)
        by_size = max(_ANGLES_PER_JOB // max(angles, 1), 1)
        by_time = max(int(LONGEST_JOB_SECONDS / MOST_OVERRUN / (self._execution_time(sheet) * shots)), 1)
        return min(EXECUTIONS_PER_JOB // shots, INSTRUCTIONS_PER_QUBIT // instructions, by_size, by_time)

    def priced(self, sheets: tuple[Sheet, ...], shots: int) -> Parcel:
        per_circuit = [self._execution_time(sheet) * shots for sheet in sheets]
        running = sum(seconds * sheet.frames for seconds, sheet in zip(per_circuit, sheets, strict=True))
        overhead, reserve = usage.SECONDS_PER_JOB, 0
        # Whole seconds, as a job's cap is: a cap rounded down could kill a job that the budget covers.
        cost = math.ceil(overhead + _MARGIN * running)
        if running > overhead:
            # Enough for a second job's overhead, and for a first job of one circuit on a very slow device.
            reserve = math.ceil(max(_MARGIN * overhead, MOST_OVERRUN * (overhead + per_circuit[0]) - cost))
        return Parcel(sheets, cost, overhead + running, reserve)

    def overheads(self) -> tuple[float, float]:
        return usage.overheads(self._delay)

    def _execution_time(self, sheet: Sheet) -> float:
        lengths = (_duration(routed, self.device) for _, routed in sheet.copies if routed and self.device)
        return self._delay + max([usage.LEAST_LENGTH, *lengths])


@lru_cache(maxsize=4096)
def _duration(routed: Routed, device: Device) -> float:
    """The reset before a circuit is itself a measurement."""
    return routed.duration(device) + float(device.readout_duration[list(routed.qubits)].max())


@lru_cache(maxsize=4096)
def _instructions(routed: Routed) -> int:
    """On the busiest qubit."""
    counts = Counter[int]()
    for name, qubits, _ in routed.operations:
        counts.update(dict.fromkeys(qubits, _INSTRUCTIONS.get(name, _TWO_QUBIT_INSTRUCTIONS)))
    return max(counts.values(), default=0) + _MEASURE_AND_INIT_INSTRUCTIONS
