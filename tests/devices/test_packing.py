from itertools import combinations

import numpy as np
import pytest

from qarp.backends.fake_devices import snapshot
from qarp.backends.rates import Rates
from qarp.circuits.elementary import Elementary, Step
from qarp.devices.packing import lay_out, positions


def chain(qubits):
    steps = [Step("RY", (wire,), wire) for wire in range(qubits)]
    return Elementary(
        qubits, (*steps, *(Step("CNOT", (w + 1, w)) for w in range(qubits - 1)[::-1])), qubits, (0,)
    )


def keeps_gaps(copies, device):
    near = device.links | np.eye(device.qubits, dtype=bool)
    return not any(near[np.ix_(a.qubits, b.qubits)].any() for a, b in combinations(copies, 2))


@pytest.mark.parametrize(("qubits", "least"), [(1, 80), (2, 37), (3, 26)])
def test_fez_holds_nearly_as_many_copies_as_its_wiring_allows(qubits, least):
    pytest.importorskip("qiskit_ibm_runtime")
    fez = snapshot("fake_fez")
    copies = positions(chain(qubits), fez)
    errors = [copy.error(fez) for copy in copies]
    assert len(copies) >= least and keeps_gaps(copies, fez)
    assert np.diff(errors).min() > -1e-12 and errors[-1] < 0.08


def test_gates_that_go_one_way_are_placed_that_way():
    pytest.importorskip("qiskit_ibm_runtime")
    brisbane = snapshot("fake_brisbane")
    copies = positions(chain(3), brisbane)
    assert len(copies) > 10 and np.isfinite([copy.error(brisbane) for copy in copies]).all()


def test_where_every_pair_is_connected_one_copy_fits():
    assert len(positions(chain(2), Rates(readout=0.01).as_device())) == 1


@pytest.mark.parametrize("seed", range(8))
def test_sheets_run_each_circuit_as_often_as_asked_and_keep_the_gaps(seed):
    rng = np.random.default_rng(seed)
    grid = [(q, q + step) for q in range(25) for step in (1, 5) if q + step < 25 and (step == 5 or q % 5 < 4)]
    device = Rates(two_qubit=0.01).as_device(grid)
    places, counts = [positions(chain(int(n)), device) for n in rng.integers(1, 6, 5)], rng.integers(0, 20, 5)
    sheets = lay_out(places, counts.tolist(), device)
    runs = [circuit for copies, frames in sheets for circuit, _ in copies * frames]
    assert np.bincount(runs, minlength=5).tolist() == counts.tolist()
    assert all(keeps_gaps([routed for _, routed in sheet.copies], device) for sheet in sheets)
    assert sum(sheet.frames for sheet in sheets) <= np.ceil(counts / list(map(len, places))).sum()
