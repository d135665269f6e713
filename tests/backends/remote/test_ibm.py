import math
from dataclasses import replace

import numpy as np
import pytest

from qarp.backends.base import Workload
from qarp.backends.config.profiles import get_backend
from qarp.backends.ibm import terms
from qarp.backends.orders import Demand
from qarp.backends.spending import DryRun, dry_run, queued
from qarp.backends.spending.journal import Journal
from qarp.circuits.elementary import Elementary, Step
from qarp.support.errors import BackendError, InputError
from tests.backends.remote.loopback import Reply
from tests.backends.remote.samples import CIRCUIT, agrees, angles

ROWS = angles()


def payloads(ibm, key):
    return [job.payload.get(key) for job in ibm.server.jobs.values()]


def test_one_parametrised_circuit_goes_with_a_permuted_layout(ibm):
    rows = angles(40)
    assert agrees(ibm.backend(device="ibm_lima").run(CIRCUIT, rows), rows, 500)
    ((circuit, values, shots),) = ibm.server.jobs["remote0"].pubs
    (measured,) = [circuit.find_bit(each.qubits[0]).index for each in circuit.data if each.name == "measure"]
    assert values.shape == (40, 4) and shots == 500 and circuit.num_parameters == 4
    assert measured != CIRCUIT.readout[0]


def test_readout_error_reaches_the_user_unmitigated(ibm):
    ibm.server.chip.flips = dict.fromkeys(range(5), (0.2, 0.2))
    estimates = ibm.backend(shots=4000).run(replace(CIRCUIT, readout=(2,)), np.zeros((1, 4)))
    assert estimates.values[0] == pytest.approx(0.6, abs=0.06)
    assert payloads(ibm, "program_id") == ["executor"]


@pytest.mark.parametrize("instance", [None, "auto"])
def test_an_instance_must_be_named(ibm, monkeypatch, instance):
    monkeypatch.setenv("QISKIT_IBM_INSTANCE", "my-instance")
    backend = ibm.backend(instance=instance)
    for attempt in (backend.check, lambda: backend.run(CIRCUIT, ROWS)):
        with pytest.raises(InputError, match="names no instance"):
            attempt()
    assert not ibm.server.requests


def test_checking_says_what_is_missing_and_contacts_nothing(ibm, monkeypatch):
    ibm.backend().check()
    with pytest.raises(InputError, match="no budget"):
        ibm.backend(budget=None).check()
    monkeypatch.delenv("QISKIT_IBM_TOKEN")
    with pytest.raises(InputError, match="no IBM credentials"):
        ibm.backend().check()
    assert not ibm.server.requests


@pytest.mark.parametrize("account", [None, "work"])
def test_a_saved_account_serves(ibm, monkeypatch, account):
    from qiskit_ibm_runtime import QiskitRuntimeService

    from tests.backends.remote.ibm_stand_in import TOKEN

    monkeypatch.delenv("QISKIT_IBM_TOKEN")
    QiskitRuntimeService.save_account(TOKEN, ibm.server.url, channel="ibm_quantum_platform", name=account)
    assert agrees(ibm.backend(account=account).run(CIRCUIT, ROWS), ROWS, 500)


def dry_estimate(backend, rows, circuit=CIRCUIT):
    with dry_run(), pytest.raises(DryRun) as stop, backend.reserve([Workload(circuit, rows)]):
        pytest.fail("a dry run went on")
    return stop.value.estimate


def test_the_shipped_profile_estimates_and_refuses_without_credentials(ibm, monkeypatch):
    monkeypatch.delenv("QISKIT_IBM_TOKEN")
    unpacked = dry_estimate(ibm.backend(pack=False, shots=1024), 900)
    assert (unpacked["seconds"], unpacked["jobs"]) == (math.ceil(2 + 1.2 * 0.00035 * 900 * 1024) + 3, 1)
    assert dry_estimate(get_backend("ibm"), 900)["seconds"] < unpacked["seconds"] / 20
    with pytest.raises(InputError, match=r"no budget, so nothing was sent .*, 1 job, about \d+ seconds"):
        get_backend("ibm").run(CIRCUIT, angles(900))
    assert not ibm.server.requests


@pytest.mark.parametrize("credentials", [True, False])
def test_the_estimate_counts_the_devices_delay(ibm, credentials):
    ibm.server.queues = {"ibm_miami": 0}
    backend = ibm.backend(device="ibm_miami", pack=False, **{} if credentials else {"instance": None})
    assert dry_estimate(backend, 10)["seconds"] == math.ceil(2 + 1.2 * 0.0041 * 5000) + 3


def test_a_slow_device_is_refused_up_front_or_finishes_within_its_cap(ibm):
    ibm.server.queues = {"ibm_miami": 0}
    with pytest.raises(InputError, match="needs about 15 seconds"):
        ibm.backend(pack=False, budget={"seconds": 14}).run(CIRCUIT, ROWS)
    assert agrees(ibm.backend(pack=False, budget={"seconds": 15}).run(CIRCUIT, ROWS), ROWS, 500)
    assert set(ibm.server.states) == {"Completed"}


def test_a_long_circuit_adds_its_length_to_the_estimate(ibm):
    steps = tuple(step for slot in range(1000) for step in (Step("RY", (1,), slot), Step("CNOT", (0, 1))))
    long = Elementary(2, steps, 1000, (1,))
    short, backend = replace(long, steps=long.steps[:3]), ibm.backend(pack=False, shots=1000)
    # Manila's CNOTs take at least 0.25 microseconds.
    assert dry_estimate(backend, 100, long)["seconds"] - dry_estimate(backend, 100, short)["seconds"] >= 15


def test_jobs_keep_to_the_limit_on_instructions(ibm, monkeypatch):
    ibm.server.most_instructions = 1000
    monkeypatch.setattr(terms, "INSTRUCTIONS_PER_QUBIT", 1000)
    rows = angles(20)
    assert agrees(ibm.backend().run(CIRCUIT, rows), rows, 500) and len(ibm.server.jobs) > 1
    monkeypatch.setattr(terms, "INSTRUCTIONS_PER_QUBIT", 70)
    with pytest.raises(InputError, match="instructions on one qubit, and IBM takes 70"):
        ibm.backend(seed=1).run(CIRCUIT, rows)


def test_shots_past_the_old_limit_are_taken(ibm):
    assert agrees(ibm.backend(shots=150_000).run(CIRCUIT, ROWS[:1]), ROWS[:1], 150_000)


def test_an_invalid_job_ends_with_ibms_reason(ibm):
    ibm.server.fail(ibm.submit, Reply(400, {"errors": [{"message": "too many gates", "code": 1}]}))
    with pytest.raises(BackendError, match=r"refused: .*too many gates"):
        ibm.backend().run(CIRCUIT, ROWS)
    assert [(job.state, job.used) for job in Journal().jobs()] == [("failed", 0)]


@pytest.mark.parametrize(
    ("status", "cause"), [(403, "may not use"), (404, "doesn't have"), (409, "over its usage limit")]
)
def test_a_refused_job_is_closed_with_its_cause(ibm, status, cause):
    ibm.server.fail(ibm.submit, Reply(status, {"errors": [{"message": "their words", "code": 1}]}))
    with pytest.raises(BackendError, match=f"refused: .*{cause}.*their words"):
        ibm.backend().run(CIRCUIT, ROWS)
    assert [(job.state, job.used) for job in Journal().jobs()] == [("failed", 0)]
    assert agrees(ibm.backend().run(CIRCUIT, ROWS), ROWS, 500) and len(ibm.server.jobs) == 1


def test_a_refusal_of_the_clients_own_retry_does_not_lose_the_accepted_job(ibm):
    ibm.server.fail(ibm.submit, Reply(504), accepted=True)
    ibm.server.fail(ibm.submit, Reply(409))
    assert agrees(ibm.backend().run(CIRCUIT, ROWS), ROWS, 500) and ibm.server.states == ["Completed"]


def test_more_jobs_than_ibm_takes_in_a_minute_wait_their_turn(ibm, monkeypatch):
    monkeypatch.setattr(terms, "EXECUTIONS_PER_JOB", 500)
    rows = angles(11)
    assert agrees(ibm.backend(pack=False).run(CIRCUIT, rows), rows, 500)
    assert ibm.server.states == ["Completed"] * 11 and ibm.server.count(ibm.submit) > 11


def test_endless_throttling_ends_the_run_and_the_next_one_sends_the_job(ibm):
    ibm.server.fail(ibm.submit, ibm.throttle, 100)
    with pytest.raises(BackendError, match=r"429.*picks it up"):
        ibm.backend().run(CIRCUIT, ROWS)
    ibm.server.heal()
    assert agrees(ibm.backend().run(CIRCUIT, ROWS), ROWS, 500) and len(Journal().jobs()) == 1


def test_a_job_that_was_sent_with_instance_auto_can_still_be_cancelled(ibm, cli):
    ibm.server.held = True
    with pytest.raises(BackendError, match="hasn't finished"):
        ibm.backend(timeout=0.01).run(CIRCUIT, ROWS)
    (job,) = Journal().jobs()
    Journal().mark(job, address=job.address | {"instance": "auto"})
    assert cli("jobs", "cancel", "--all").status == 0 and ibm.server.states == ["Cancelled"]


def test_no_job_comes_near_ibms_limit_of_three_hours(ibm):
    tariff = ibm.backend(device="ibm_miami", pack=False).tariff(online=False)
    parcels = tariff.parcels(Demand((CIRCUIT,), (5000,), 1000))
    assert [parcel.expected for parcel in parcels] == pytest.approx([2 + 4.1 * 5000 / 6] * 6, abs=5)


def test_a_runtime_that_is_too_old_is_named(ibm, monkeypatch):
    monkeypatch.setattr("qarp.backends.ibm_cloud.account.version", lambda package: "0.45.1")
    for attempt in (ibm.backend().check, lambda: ibm.backend().run(CIRCUIT, ROWS)):
        with pytest.raises(
            ImportError, match=r"0\.48 or later, and this is 0\.45\.1.*without pennylane-qiskit"
        ):
            attempt()
    assert not ibm.server.requests


def test_without_an_account_a_stored_calibration_is_rehearsed(ibm, caplog):
    assert ibm.backend(device="ibm_lima", instance=None).rehearsal().max_qubits == 5
    assert "fake_lima stands in" in caplog.text and not ibm.server.requests
    with pytest.raises(InputError, match="names no instance"):
        ibm.backend(device="ibm_brandnew", instance=None).rehearsal()


@pytest.mark.parametrize(
    ("quota", "left"),
    [({"usage_limit_reached": True}, 0), ({"usage_limit_seconds": 600, "usage_consumed_seconds": 598}, 2)],
)
def test_an_exhausted_quota_stops_the_run(ibm, quota, left):
    ibm.server.quota = quota
    with pytest.raises(BackendError, match=f"{left} seconds of its quota left"):
        ibm.backend().run(CIRCUIT, ROWS)
    assert not ibm.server.jobs and not Journal().jobs()


def test_job_mode_opens_no_session_and_batch_mode_closes_its_batch(ibm):
    ibm.backend().run(CIRCUIT, ROWS)
    assert not ibm.server.sessions
    assert agrees(ibm.backend(seed=1, mode="batch").run(CIRCUIT, ROWS), ROWS, 500)
    assert [(each["mode"], each["accepting_jobs"]) for each in ibm.server.sessions] == [("batch", False)]
    assert payloads(ibm, "session_id") == [None, "0"]


def test_sessions_are_refused(ibm):
    from qiskit_ibm_runtime import Session

    with pytest.raises(InputError, match="'job' or 'batch'"):
        ibm.backend(mode="session")
    backend = ibm.backend()
    with Session(backend.connection.backend()), pytest.raises(InputError, match="bills wall time"):
        backend.run(CIRCUIT, ROWS)
    assert not ibm.server.jobs


def test_no_job_passes_ten_million_executions(ibm):
    tariff = ibm.backend(pack=False).tariff(online=False)
    for rows, sizes in ((10_000, [10_000]), (10_001, [5000, 5001])):
        assert [parcel.circuits for parcel in tariff.parcels(Demand((CIRCUIT,), (rows,), 1000))] == sizes


def test_split_jobs_keep_their_order_and_their_caps_fit_what_is_left(ibm, monkeypatch):
    monkeypatch.setattr(terms, "EXECUTIONS_PER_JOB", 1500)
    rows = angles(8)
    assert agrees(ibm.backend(budget={"seconds": 10}).run(CIRCUIT, rows), rows, 500)
    assert payloads(ibm, "cost") == [
        8,
        7,
        5,
    ]  # Each is sent once the one before has reported its 2.5 seconds.


def test_a_job_that_runs_long_is_stopped_at_the_budget(ibm):
    ibm.server.slowness = 10
    with pytest.raises(BackendError, match=r"reason 1305.*billed and gave no result; raise the budget"):
        ibm.backend(budget={"seconds": 5}).run(CIRCUIT, ROWS)
    assert [job.seconds for job in ibm.server.jobs.values()] == [5]


def test_reported_usage_stops_a_run_before_the_budget_is_passed(ibm):
    ibm.server.slowness = 2
    backend = ibm.backend(budget={"seconds": 13})
    with (
        pytest.raises(InputError, match="stopped before passing"),
        backend.reserve([Workload(CIRCUIT, 4, 4)]),
    ):
        for call in range(4):
            backend.run(CIRCUIT, angles(seed=call))
    assert [job.used for job in Journal().jobs()] == pytest.approx([5.4, 5.4])
    assert payloads(ibm, "cost") == [9, 7]


def test_a_resumed_run_stays_on_its_device_when_another_is_less_busy(ibm):
    def whole_run(calls):
        backend = ibm.backend()
        with backend.reserve([Workload(CIRCUIT, 4, 2)]):
            for call in range(calls):
                backend.run(CIRCUIT, angles(seed=call))

    whole_run(calls=1)
    ibm.server.queues["ibm_manila"] = 99
    whole_run(calls=2)
    ibm.backend(seed=1).run(CIRCUIT, ROWS)
    assert payloads(ibm, "backend") == ["ibm_manila", "ibm_manila", "ibm_lima"]


def test_a_copy_that_is_listed_late_is_still_cancelled(ibm, monkeypatch):
    monkeypatch.setattr(queued, "LONG_WAIT", 0)
    ibm.server.fail(ibm.submit, Reply(504), accepted=True)
    ibm.server.unlisted = 1
    assert agrees(ibm.backend().run(CIRCUIT, ROWS), ROWS, 500)
    assert ibm.server.states == ["Completed", "Cancelled"]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [({"device": "ibm_manilla"}, "did you mean 'ibm_manila'"), ({"device": "x"}, "least_busy")],
)
def test_what_the_device_cannot_take_is_refused(ibm, keys, cause):
    with pytest.raises(InputError, match=cause):
        ibm.backend(**keys).run(CIRCUIT, ROWS)
    assert not ibm.server.jobs


def test_a_circuit_wider_than_the_device_is_refused(ibm):
    with pytest.raises(InputError, match="needs 6 qubits, but ibm_lima has 5"):
        ibm.backend(device="ibm_lima").run(replace(CIRCUIT, qubits=6), ROWS)
