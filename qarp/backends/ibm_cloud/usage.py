"""The seconds that IBM bills for a job: an overhead, and for each execution a delay and the circuit's length."""

from collections.abc import Mapping
from typing import Any

SECONDS_PER_JOB = 2.0
USUAL_REP_DELAY = 250e-6
# IBM's rule of thumb, 0.35 ms at the usual delay, leaves this for a circuit with its reset and readout.
LEAST_LENGTH = 100e-6
# As in the example of IBM's guide to resource units. It only ever serves to check a quota.
USUAL_UNITS_PER_SECOND = 1 / 60


def overheads(rep_delay: float) -> tuple[float, float]:
    """Of a circuit and of a job, in executions."""
    return 0.0, SECONDS_PER_JOB / (rep_delay + LEAST_LENGTH)


def final_seconds(metrics: Mapping[str, Any]) -> float | None:
    """The QPU time in a job's metrics, or None while it is pending or if they don't give it.

    Resource units have no fixed rate to seconds, but their details list the seconds that they were worked out from.
    """
    usage = metrics.get("usage") or {}
    if usage.get("status", "pending") == "pending":
        return None
    if (seconds := usage.get("qpu_charge_time_seconds")) is not None:
        return float(seconds)
    parts = [(each.get("metric") or {}).get("value") for each in usage.get("details") or ()]
    if parts and None not in parts:
        return float(sum(part or 0 for part in parts))
    return 0.0 if usage.get("value") == 0 else None
