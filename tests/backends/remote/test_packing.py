"""Copies side by side, through the real clients."""

from dataclasses import replace

import numpy as np
import pytest

from qarp.backends.native import NativeBackend
from qarp.backends.orders import Batch, Order
from qarp.backends.spending.journal import Journal
from qarp.circuits.elementary import Elementary, Step
from qarp.support.errors import BackendError
from tests.backends.remote.loopback import Reply
from tests.backends.remote.samples import CIRCUIT, agrees, angles

ONE = Elementary(1, (Step("RY", (0,), 0),), 1, (0,))
APART = Elementary(2, (Step("RX", (0,), 0), Step("RY", (1,), 1)), 2, (0, 1))
IDLE = Elementary(1, (), 0, (0,))


def rows_for(circuit, count):
    return np.random.default_rng(count).uniform(-3, 3, (count, circuit.slots))


def copies():
    return [copy for job in Journal().jobs() for sheet in job.sheets for copy in sheet["copies"]]


def executions(provider):
    return sum(
        getattr(job, "executions", None) or job.payload["shots"] for job in provider.server.jobs.values()
    )


def worsen(provider, qubits):
    """Publishes a readout error of 30% for these qubits."""
    if provider.keys["kind"] == "ibm":
        provider.server.readout_errors = dict.fromkeys(qubits, 0.3)
        return
    published = provider.server.devices[provider.keys["device"]]["standardized"]["oneQubitProperties"]
    for qubit in qubits:
        published[str(qubit)]["oneQubitFidelity"][1]["fidelity"] = 0.7


def test_different_circuits_share_one_job_and_each_row_gets_its_own_value(wide):
    circuits = [ONE, CIRCUIT, replace(CIRCUIT, readout=(2, 1)), APART, IDLE]
    batches = [
        Batch(circuit, rows_for(circuit, count))
        for circuit, count in zip(circuits, (101, 47, 5, 9, 2), strict=True)
    ]
    samples = wide.backend().sample(Order(tuple(batches), 500))
    exact = np.concatenate([NativeBackend().run(*batch).values for batch in batches])
    assert np.abs(samples.values - exact).max() < 0.2 and np.abs(samples.values - exact).mean() < 0.04
    assert len(wide.server.jobs) == 1 and executions(wide) < 164 * 500 / 3


def test_each_rows_value_comes_from_the_qubits_that_it_is_said_to(wide):
    wide.server.chip.flips = {q: (0.4 * (q * 7 % 11) / 11, 0.4 * (q * 5 % 13) / 13) for q in range(156)}
    rows = np.random.default_rng(0).choice([0.4, 2.6], (120, 1))
    samples = wide.backend(shots=4000).sample(Order((Batch(ONE, rows),), 4000))
    up, down = np.array([wide.server.chip.flips[int(place.rpartition("/")[2])] for place in samples.places]).T
    expected = (1 - up - down) * np.cos(rows[:, 0]) + down - up
    assert np.abs(samples.values - expected).max() < 0.06 < np.abs(samples.values - np.cos(rows[:, 0])).mean()


def test_bad_qubits_are_left_out_and_pack_false_uses_one_place(wide):
    wide.backend().run(ONE, rows_for(ONE, 100))
    bad = [copy["qubits"][0] for copy in copies()[:3]]
    worsen(wide, bad)
    wide.backend(seed=1).run(ONE, rows_for(ONE, 100))
    later = {q for sheet in Journal().jobs()[1].sheets for copy in sheet["copies"] for q in copy["qubits"]}
    assert len(later) > 5 and later.isdisjoint(bad)
    before = executions(wide)
    wide.backend(pack=False).run(ONE, rows_for(ONE, 100))
    assert executions(wide) - before == 100 * 500


@pytest.mark.parametrize("fault", ["queued", "never arrived"])
def test_a_run_resumes_after_the_calibration_has_changed(wide, fault):
    rows = angles(30)
    wide.server.held = True
    if fault == "never arrived":
        wide.server.fail(wide.submit, Reply(500), 50)
    with pytest.raises(BackendError, match="picks it up"):
        wide.backend(timeout=0.01).run(CIRCUIT, rows)
    worsen(wide, [copy["measured"][0] for copy in copies()[:2]])
    wide.server.heal()
    wide.server.held = False
    assert agrees(wide.backend().run(CIRCUIT, rows), rows, 500) and len(wide.server.jobs) == 1


def test_readout_mitigation_undoes_each_positions_own_errors(wide):
    wide.server.chip.flips = {q: (0.2 * (q % 3) / 2, 0.2 * (q % 4) / 3) for q in range(156)}
    rows = rows_for(ONE, 95)
    values, errors = wide.backend(shots=2000, mitigation=["readout"]).run(ONE, rows)
    assert (np.abs(values - np.cos(rows[:, 0])) < 4.5 * errors + 0.01).all() and errors.max() < 0.06
    assert len(wide.server.jobs) == 1 and executions(wide) < 2000 * 25


def test_rigettis_gates_give_the_same_values(garnet):
    from tests.backends.remote.braket_stand_in import GARNET, whole_garnet

    garnet.server.devices[GARNET], rows = whole_garnet(("rx", "rz", "cz")), angles(12)
    assert agrees(garnet.backend().run(CIRCUIT, rows), rows, 500) and executions(garnet) <= 4 * 500


@pytest.mark.parametrize("native", [(), ("gpi", "gpi2", "zz"), ("rx", "rz", "iswap")])
def test_braket_packs_only_where_the_placement_is_kept(garnet, native):
    from tests.backends.remote.braket_stand_in import GARNET, whole_garnet

    garnet.server.devices[GARNET] = whole_garnet(native)
    assert agrees(garnet.backend().run(CIRCUIT, angles()), angles(), 500) and executions(garnet) == 4 * 500


def test_of_a_partly_failed_set_only_the_lost_rows_are_bought_again(garnet):
    garnet.server.broken_circuits, rows = (1,), rows_for(ONE, 50)
    with pytest.raises(BackendError, match="failed"):
        garnet.backend().run(ONE, rows)
    assert agrees(garnet.backend().run(ONE, rows), rows, 500, ONE)
    assert [task.circuits for task in garnet.server.jobs.values()][1:] == [1]


def test_a_task_keeps_to_brakets_limit_on_size(garnet, monkeypatch):
    monkeypatch.setattr("qarp.backends.braket.terms._INPUTS_PER_TASK", 70)
    garnet.backend(shots=10).run(ONE, rows_for(ONE, 100))
    inputs = [
        sum(np.size(list(p.inputs.values())) for p in t.action.programs) for t in garnet.server.jobs.values()
    ]
    assert len(inputs) > 2 and max(inputs) <= 70
