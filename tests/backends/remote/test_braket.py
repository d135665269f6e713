from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("braket.aws")

from qarp.backends.base import Workload
from qarp.backends.spending import DryRun, dry_run
from qarp.backends.spending.journal import Journal
from qarp.support.errors import BackendError, InputError
from tests.backends.remote.braket_stand_in import FORTE, GARNET, SETS, SV1, error, superconducting
from tests.backends.remote.samples import CIRCUIT, agrees, angles

ROWS = angles()


def sizes(braket):
    return [task.circuits for task in braket.server.jobs.values()]


def estimate(backend, rows):
    with dry_run(), pytest.raises(DryRun) as stop, backend.reserve([Workload(CIRCUIT, rows)]):
        pytest.fail("a dry run went on")
    return stop.value.estimate


@pytest.mark.parametrize(("limit", "value"), [("maximumExecutables", 3), ("maximumTotalShots", 1700)])
def test_program_sets_keep_to_both_limits(braket, limit, value):
    braket.server.devices[GARNET]["action"][SETS][limit] = value
    rows = angles(8)
    assert agrees(braket.backend().run(CIRCUIT, rows), rows, 500)
    assert sizes(braket) == [2, 3, 3]


def test_a_device_without_program_sets_gets_a_task_a_row(braket):
    assert agrees(braket.backend(device=FORTE).run(CIRCUIT, ROWS), ROWS, 500)
    assert sizes(braket) == [1] * 4
    assert len({task.action.source for task in braket.server.jobs.values()}) == 1


@pytest.mark.parametrize(
    ("device", "jobs", "dollars"), [(GARNET, 1, 148.78), (FORTE, 100, 8222), (SV1, 100, 0.375)]
)
def test_prices_come_from_the_device(braket, device, jobs, dollars):
    found = estimate(braket.backend(device=device, shots=1024, budget=None), 100)
    assert (found["jobs"], found["dollars"], found["within_budget"]) == (jobs, pytest.approx(dollars), False)


@pytest.mark.parametrize("cost", [None, {"price": 0, "unit": "shot"}, {"price": 1, "unit": "credit"}])
def test_a_device_without_a_readable_price_is_not_free(braket, cost):
    braket.server.devices[GARNET]["service"]["deviceCost"] = cost
    with pytest.raises(InputError, match=r"price .* can't be read"):
        braket.backend().run(CIRCUIT, ROWS)
    assert not braket.server.jobs
    assert estimate(braket.backend(shot_price=0.001, task_price=1), 4)["dollars"] == 3


def test_a_dry_run_that_cannot_read_the_price_says_so(braket, monkeypatch, caplog):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "AKIAWRONG")
    found = estimate(braket.backend(), 4)
    assert (found["shots"], found["dollars"]) == (2000, None) and "price can't be read" in caplog.text


@pytest.mark.parametrize("shots", [99, 5001])
def test_shots_outside_the_devices_range_are_refused(braket, shots):
    with pytest.raises(InputError, match="takes 100 to 5,000 shots"):
        braket.backend(device=FORTE, shots=shots).run(CIRCUIT, ROWS)
    assert not braket.server.count(braket.submit)


def test_of_a_partly_failed_set_only_the_failed_circuits_are_bought_again(braket):
    braket.server.broken_circuits = (0, 2)
    rows = angles(5)
    with pytest.raises(BackendError, match="failed"):
        braket.backend().run(CIRCUIT, rows)
    assert agrees(braket.backend().run(CIRCUIT, rows), rows, 500)
    assert sizes(braket) == [5, 2]


def test_one_failed_task_does_not_lose_the_others(braket):
    braket.server.failures = 1
    with pytest.raises(BackendError, match="hardware fault"):
        braket.backend(device=FORTE).run(CIRCUIT, ROWS)
    assert sorted(job.state for job in Journal().jobs()) == ["done", "done", "done", "failed"]
    assert agrees(braket.backend(device=FORTE, budget={"dollars": 41}).run(CIRCUIT, ROWS), ROWS, 500)
    assert len(braket.server.jobs) == 5


def test_a_later_run_repeats_the_client_token(braket):
    braket.server.fail(braket.submit, error(500, "InternalServiceException"), 50)
    with pytest.raises(BackendError, match="didn't confirm"):
        braket.backend().run(CIRCUIT, ROWS)
    braket.server.heal()
    braket.backend().run(CIRCUIT, ROWS)
    tokens = [each.json["clientToken"] for each in braket.server.requests if each.path == "/quantum-task"]
    assert len(tokens) > 2 and set(tokens) == {Journal().jobs()[0].id}


def test_a_simulator_is_billed_by_its_reported_time(braket):
    assert agrees(braket.backend(device=SV1).run(CIRCUIT, ROWS), ROWS, 500)
    assert [job.used for job in Journal().jobs()] == pytest.approx([0.00375] * 4)


def test_a_slow_simulator_is_stopped_after_one_task(braket):
    braket.server.milliseconds = 60_000
    with pytest.raises(InputError, match="stopped before passing"):
        braket.backend(device=SV1, budget={"dollars": 0.2}).run(CIRCUIT, ROWS)
    assert [job.used for job in Journal().jobs()] == [0.075]


def test_results_go_to_the_named_folder_or_else_the_default_bucket(braket):
    braket.backend(s3="s3://mine/some/where").run(CIRCUIT, ROWS)
    assert all(key.startswith("mine/some/where/qarp-") for key in braket.server.objects)
    assert braket.server.objects and not braket.server.buckets
    braket.backend(seed=1).run(CIRCUIT, ROWS)
    assert braket.server.buckets == ["amazon-braket-eu-north-1-123456789012"]


def errors(device):
    return device.gates["rx"].error, device.link_errors[device.links], device.flips[:, 0]


@pytest.mark.parametrize(
    ("device", "expected", "pairs"), [(GARNET, (0.001, 0.015, 0.05), 3), (FORTE, (0.0005, 0.006, 0.01), 630)]
)
def test_published_calibrations_become_a_device(braket, device, expected, pairs):
    found = braket.backend(device=device).noise_model()
    assert found.links.sum() == 2 * pairs
    for own, value in zip(errors(found), expected, strict=True):
        np.testing.assert_allclose(own, value)


def test_device_wide_calibrations_are_read_too(braket):
    names = {"singleQubitFidelity": 0.9, "twoQubitGateFidelity": 0.7, "readoutFidelity": 0.75}
    standard = {name: [{"fidelity": value, "unit": "fraction"}] for name, value in names.items()}
    braket.server.devices[FORTE]["standardized"] = standard
    assert [own[0] for own in errors(braket.backend(device=FORTE).noise_model())] == pytest.approx(
        [0.1, 0.3, 0.25]
    )


def test_a_placeholder_fidelity_is_not_counted(braket):
    device = superconducting("1-2 2-3 3-4", one=[0.999, 0, 0.998, 0.5], two=[0, 0.997, 0])
    placeholder = {"fidelityType": {"name": "RANDOMIZED_BENCHMARKING"}, "fidelity": 0.0, "gateName": "XY"}
    device["standardized"]["twoQubitProperties"]["2-3"]["twoQubitGateFidelity"].append(placeholder)
    braket.server.devices[GARNET] = device
    one, two, _ = errors(braket.backend().noise_model())
    assert one == pytest.approx([0.001, 0.002, 0.002, 0.002]) and two == pytest.approx([0.003] * 6)


def test_a_refused_program_set_fails_with_its_reasons(braket):
    failures = [
        {"programIndex": 0, "inputsIndex": row, "errors": ["qubit 9 is offline"]} for row in range(50)
    ]
    refusal = error(400, "ValidationException")._replace(
        body={"message": "invalid set", "programSetValidationFailures": failures}
    )
    braket.server.fail(braket.submit, refusal)
    with pytest.raises(BackendError, match=r"refused: qubit 9 is offline; .*invalid set"):
        braket.backend().run(CIRCUIT, ROWS)
    (job,) = Journal().jobs()
    assert (job.state, job.used) == ("failed", 0) and "qubit 9 is offline" in job.reason
    assert agrees(braket.backend().run(CIRCUIT, ROWS), ROWS, 500)


def test_a_stated_shot_price_gives_an_estimate_without_credentials(braket, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    assert estimate(braket.backend(shot_price=0.001), 4)["dollars"] == pytest.approx(4 * 0.8)
    with pytest.raises(InputError, match=r"no budget, so nothing was sent .*about \$3\.20"):
        braket.backend(shot_price=0.001, budget=None).run(CIRCUIT, ROWS)


def test_a_qpu_without_a_calibration_is_not_rehearsed_as_ideal(braket):
    del braket.server.devices[GARNET]["standardized"]
    with pytest.raises(BackendError, match="publishes no calibration"):
        braket.backend().rehearsal()


def test_a_managed_simulator_is_rehearsed_offline(braket):
    rehearsal = braket.backend(device=SV1).rehearsal()
    assert agrees(rehearsal.run(CIRCUIT, ROWS), ROWS, 500) and not braket.server.requests


def test_a_circuit_wider_than_the_device_is_refused(braket):
    with pytest.raises(InputError, match="needs 5 qubits, but Garnet has 4"):
        braket.backend().run(replace(CIRCUIT, qubits=5), np.zeros((1, 4)))
