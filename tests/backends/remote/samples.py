"""A lopsided circuit, and checks on what comes back for it."""

from datetime import datetime, timedelta

import numpy as np

from qarp.backends.native import NativeBackend
from qarp.backends.spending.journal import Journal
from qarp.circuits.elementary import Elementary, Step
from qarp.support.files import state_folder

# The triangle of CNOTs fits no line or tree, so a device must move qubits.
CIRCUIT = Elementary(
    3,
    (
        *(Step("RY", (wire,), slot) for slot, wire in enumerate((2, 0, 1))),
        Step("CNOT", (0, 1)),
        Step("CNOT", (1, 2)),
        Step("CNOT", (2, 0)),
        Step("RX", (0,), 3),
        Step("RZ", (0,), angle=0.4),
        Step("Hadamard", (0,)),
    ),
    slots=4,
    readout=(0,),
)


def angles(rows=4, seed=0):
    return np.random.default_rng(seed).uniform(-3, 3, (rows, CIRCUIT.slots))


def agrees(estimates, rows, shots, circuit=CIRCUIT):
    """Whether these are the native engine's values, within shot error."""
    exact = NativeBackend().run(circuit, rows).values
    bound = 4.5 * np.sqrt((1 - exact**2).clip(0) / shots) + 4 / shots
    return estimates.values.shape == exact.shape and bool((abs(estimates.values - exact) <= bound).all())


def journal_text():
    return "".join(path.read_text() for path in state_folder().rglob("*.json"))


def age_journal(**age):
    """As if every job had been sent this much earlier."""
    journal = Journal()
    for job in journal.jobs():
        journal.mark(job, created=(datetime.fromisoformat(job.created) - timedelta(**age)).isoformat())
