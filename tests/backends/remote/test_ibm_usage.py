"""IBM's budget where usage comes late or in resource units, and where the device is slower than the formula."""

import math
import re

import pytest

from qarp.backends.base import Workload
from qarp.backends.spending.journal import Journal
from qarp.support.errors import BackendError, InputError
from tests.backends.remote.samples import CIRCUIT, agrees, angles
from tests.backends.remote.test_ibm import dry_estimate, payloads

SECONDS = 2 + 0.00035 * 4 * 500  # One call of `run_calls`, by the formula.


def run_calls(ibm, calls, seconds):
    backend = ibm.backend(budget={"seconds": seconds})
    with backend.reserve([Workload(CIRCUIT, 4, calls)]):
        for call in range(calls):
            backend.run(CIRCUIT, angles(seed=call))


def recorded():
    return [job.used for job in Journal().jobs()]


@pytest.mark.parametrize("pending_reads", [0, 3, 6, math.inf])
@pytest.mark.parametrize("slowness", [1.5, 2.5])
def test_late_usage_never_lets_a_run_pass_its_budget(ibm, pending_reads, slowness):
    ibm.server.pending_reads, ibm.server.slowness = pending_reads, slowness
    with pytest.raises((InputError, BackendError), match=r"stopped before passing|1305"):
        run_calls(ibm, 4, seconds=12)
    assert ibm.server.billed <= 12 and ibm.server.states[0] == "Completed"
    if pending_reads < math.inf:
        assert set(ibm.server.states) == {"Completed"}
        assert recorded()[0] == pytest.approx(SECONDS * slowness)
    assert 0 not in recorded()


@pytest.mark.parametrize("whole_seconds", [False, True])
def test_a_budget_of_just_the_estimate_waits_for_late_usage_and_finishes(ibm, whole_seconds):
    ibm.server.pending_reads, ibm.server.whole_seconds = 3, whole_seconds
    run_calls(ibm, 4, seconds=12)
    assert recorded() == pytest.approx([3 if whole_seconds else SECONDS] * 4)


def test_an_ample_budget_finishes_though_usage_never_comes(ibm):
    ibm.server.pending_reads, ibm.server.slowness = math.inf, 2.5
    run_calls(ibm, 4, seconds=40)
    assert payloads(ibm, "cost") == [10] * 4 and ibm.server.states == ["Completed"] * 4
    assert recorded() == [None] * 4


def test_a_stop_says_how_much_is_unreported(ibm):
    ibm.server.pending_reads = math.inf
    with pytest.raises(InputError, match="used 0 seconds, plus up to 12 seconds that the provider hasn't"):
        run_calls(ibm, 4, seconds=12)


@pytest.mark.parametrize(("pending_reads", "used"), [(3, 5), (math.inf, None)])
def test_a_job_that_reaches_its_cap_is_not_recorded_as_free(ibm, pending_reads, used):
    ibm.server.pending_reads, ibm.server.slowness = pending_reads, 10
    with pytest.raises(BackendError, match="1305"):
        run_calls(ibm, 1, seconds=5)
    assert recorded() == [used]


def advised(ibm, rows, seconds):
    """A backend with the shots that a refusal says would fit."""
    keys = {"budget": {"seconds": seconds}, "pack": False}
    with pytest.raises(InputError, match="What would fit") as refusal:
        ibm.backend(shots=100_000, **keys).run(CIRCUIT, rows)
    return ibm.backend(shots=int(re.search(r"--shots (\d+)", str(refusal.value))[1]), **keys)


@pytest.mark.parametrize("seconds", [5, 12, 60])
@pytest.mark.parametrize("slowness", [1.02, 1.1])
def test_the_advised_shots_finish_on_a_slightly_slow_device(ibm, seconds, slowness):
    ibm.server.slowness, rows = slowness, angles(10)
    backend = advised(ibm, rows, seconds)
    assert agrees(backend.run(CIRCUIT, rows), rows, backend.shots)
    assert 0.7 * seconds < ibm.server.billed <= seconds


@pytest.mark.parametrize("seconds", [12, 60])
@pytest.mark.parametrize("slowness", [1.5, 2.5])
def test_on_a_very_slow_device_every_billed_second_gives_results(ibm, seconds, slowness):
    ibm.server.slowness, rows = slowness, angles(10)
    backend, values = advised(ibm, rows, seconds), None
    for _ in rows:
        before = ibm.server.billed
        try:
            values = backend.seeded(0).run(CIRCUIT, rows)
        except InputError as stop:
            assert "the same command buys only the rest" in str(stop)
        assert 0 < ibm.server.billed - before <= seconds
        if values:
            break
    assert agrees(values, rows, backend.shots) and set(ibm.server.states) == {"Completed"}
    assert sum(job.executions for job in ibm.server.jobs.values()) == len(rows) * backend.shots


def test_the_estimate_covers_sub_jobs_and_is_enough_as_a_budget(ibm):
    rows, keys = angles(20), {"shots": 60_000, "pack": False}
    seconds = dry_estimate(ibm.backend(**keys), len(rows))["seconds"]
    assert agrees(ibm.backend(budget={"seconds": seconds}, **keys).run(CIRCUIT, rows), rows, 60_000)
    assert 2 * len(ibm.server.jobs) + 0.00035 * 20 * 60_000 < ibm.server.billed <= seconds


def test_an_ample_budget_sends_one_job(ibm):
    ibm.backend(shots=5000, pack=False).run(CIRCUIT, angles(10))
    assert recorded() == pytest.approx([2 + 0.00035 * 50_000])


def test_packed_rows_keep_their_values_when_a_part_goes_first(fez):
    rows = angles(200)
    seconds = dry_estimate(fez.backend(shots=2000), len(rows))["seconds"]
    assert agrees(fez.backend(shots=2000, budget={"seconds": seconds}).run(CIRCUIT, rows), rows, 2000)
    assert fez.server.states == ["Completed"] * 2


def test_usage_is_read_from_the_details_of_resource_units(ibm):
    ibm.server.time_fields, ibm.server.units_per_second, ibm.server.slowness = False, 0.07, 2
    run_calls(ibm, 2, seconds=12)
    assert recorded() == pytest.approx([2 * SECONDS] * 2)


def test_resource_units_alone_are_not_taken_for_seconds(ibm):
    ibm.server.time_fields, ibm.server.usage_details, ibm.server.slowness = False, False, 2.5
    with pytest.raises((InputError, BackendError), match=r"stopped before passing|1305"):
        run_calls(ibm, 4, seconds=12)
    assert ibm.server.billed <= 12 and set(recorded()) == {None}


def test_a_quota_in_resource_units_stops_the_run(ibm):
    ibm.server.time_fields, ibm.server.limit_seconds, ibm.server.consumed_seconds = False, 600, 599.94
    with pytest.raises(BackendError, match=r"0\.06 seconds of its quota left"):
        run_calls(ibm, 1, seconds=60)
    assert not ibm.server.jobs


def test_a_quota_in_resource_units_goes_by_the_rate_that_was_last_billed(ibm):
    ibm.server.time_fields, ibm.server.units_per_second, ibm.server.pending_reads = False, 0.5, 0
    ibm.server.limit_seconds = SECONDS + 2
    with pytest.raises(BackendError, match="has 2 seconds of its quota left"):
        run_calls(ibm, 2, seconds=60)
    assert ibm.server.states == ["Completed"]


@pytest.mark.parametrize("pending_reads", [0, math.inf])
def test_a_job_that_the_instances_limit_stops_does_not_blame_the_budget(ibm, pending_reads):
    ibm.server.limit_seconds, ibm.server.slowness, ibm.server.pending_reads = 4, 2, pending_reads
    with pytest.raises(BackendError, match=r"1305.*; the instance reached its cost limit") as failure:
        run_calls(ibm, 1, seconds=60)
    assert "budget" not in str(failure.value)
