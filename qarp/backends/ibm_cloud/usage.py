"""The seconds that IBM bills for a job: an overhead, and for each execution a delay and the circuit's length."""

SECONDS_PER_JOB = 2.0
USUAL_REP_DELAY = 250e-6
# IBM's rule of thumb, 0.35 ms at the usual delay, leaves this for a circuit with its reset and readout.
LEAST_LENGTH = 100e-6


def overheads(rep_delay: float) -> tuple[float, float]:
    """Of a circuit and of a job, in executions."""
    return 0.0, SECONDS_PER_JOB / (rep_delay + LEAST_LENGTH)
