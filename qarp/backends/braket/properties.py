"""What a Braket device publishes about itself: limits, prices, wiring and calibration."""

import math
from collections.abc import Iterable
from statistics import median
from typing import Any

from qarp.backends.braket.options import AwsOptions
from qarp.backends.rates import Rates
from qarp.backends.spending import Tariff

_LEAST_BILLED_SECONDS = 3.0


def billed(properties: Any, seconds: float) -> float | None:
    """The dollars for a task of this length, on a device that charges by the minute."""
    price = _price(properties, "minute")
    return price and price * max(seconds, _LEAST_BILLED_SECONDS) / 60


def tariff(properties: Any, options: AwsOptions) -> Tariff:
    per_task = _circuits_per_task(properties, options.shots)
    if per_circuit := billed(properties, 0):
        return Tariff(lambda circuits: circuits * per_circuit, per_task, metered=True)
    if per_shot := _price(properties, "shot") or options.shot_price:
        return Tariff(lambda circuits: options.task_price + circuits * options.shots * per_shot, per_task)
    return Tariff(None, per_task)


def _price(properties: Any, unit: str) -> float | None:
    cost = properties and properties.service.deviceCost
    return cost.price if cost and cost.unit == unit and 0 < cost.price < math.inf else None


def _circuits_per_task(properties: Any, shots: int) -> int:
    sets = properties and properties.action.get("braket.ir.openqasm.program_set")
    if not sets or 2 * shots < (getattr(sets, "minimumTotalShots", None) or 0):
        return 1
    return max(1, min(sets.maximumExecutables, sets.maximumTotalShots // shots))


def coupling(properties: Any) -> list[tuple[int, int]] | None:
    """The connected pairs, renumbered from 0; None where all are connected."""
    connectivity = properties.paradigm.connectivity
    if connectivity.fullyConnected:
        return None
    pairs = [(int(a), int(b)) for a, others in connectivity.connectivityGraph.items() for b in others]
    number = {qubit: index for index, qubit in enumerate(sorted({q for pair in pairs for q in pair}))}
    return [(number[a], number[b]) for a, b in pairs]


def rates(properties: Any) -> Rates | None:
    """From the median fidelities, which already include relaxation. None if the device publishes none."""
    one, two, readout = _fidelities(properties)
    if not two:
        return None
    # A gate on d levels that mixes fully with chance p has the average fidelity 1 - p (d - 1) / d.
    return Rates(one_qubit=_chance(one, 2), two_qubit=_chance(two, 4 / 3), readout=_chance(readout, 1))


def _chance(fidelities: list[float], factor: float) -> float:
    return min(1.0, (1.0 - median(fidelities)) * factor) if fidelities else 0.0


def _fidelities(properties: Any) -> tuple[list[float], list[float], list[float]]:
    """Of one-qubit gates, two-qubit gates and readout, from whichever of three forms the device uses."""
    standard = getattr(properties, "standardized", None)

    def listed(name: str, owners: Iterable[Any] = ()) -> list[Any]:
        return [each for owner in (standard, *owners) for each in getattr(owner, name, None) or ()]

    def named(part: str) -> list[Any]:
        by_qubit = listed("oneQubitFidelity", (getattr(standard, "oneQubitProperties", None) or {}).values())
        return [each for each in by_qubit if each.fidelityType and each.fidelityType.name.endswith(part)]

    groups = (
        listed("singleQubitFidelity") or named("RANDOMIZED_BENCHMARKING"),
        listed("twoQubitGateFidelity", getattr(standard, "twoQubitProperties", {}).values()),
        listed("readoutFidelity") or named("READOUT"),
    )
    own = getattr(getattr(properties, "provider", None), "fidelity", {})
    one, two, readout = (
        [each.fidelity for each in group] or ([own[key]["mean"]] if "mean" in own.get(key, ()) else [])
        for group, key in zip(groups, ("1Q", "2Q", "spam"), strict=True)
    )
    return one, two, readout
