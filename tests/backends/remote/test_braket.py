from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

pytest.importorskip("braket.aws")

from qarp.backends.base import Workload
from qarp.backends.orders import Demand
from qarp.backends.spending import DryRun, dry_run
from qarp.backends.spending.journal import Journal
from qarp.circuits.elementary import Elementary, Step
from qarp.devices.routing import route
from qarp.support.errors import BackendError, InputError
from tests.backends.remote.braket_stand_in import (
    FORTE,
    GARNET,
    GARNET_PAIRS,
    SETS,
    SV1,
    error,
    superconducting,
)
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


def test_a_placeholder_fidelity_marks_a_part_as_unusable(braket):
    device = superconducting("1-2 2-3 3-4 4-5 5-6", one=[0.999] * 5 + [0], two=[0, 0.997, 0.996, 0.5, 0.99])
    for pair, fidelity in (("2-3", 0.0), ("4-5", 0.98)):
        other = {"fidelityType": {"name": "RANDOMIZED_BENCHMARKING"}, "fidelity": fidelity, "gateName": "XY"}
        device["standardized"]["twoQubitProperties"][pair]["twoQubitGateFidelity"].append(other)
    braket.server.devices[GARNET] = device
    backend = braket.backend()
    one, two, _ = errors(backend.noise_model())
    assert one == pytest.approx([0.001] * 5 + [0.5]) and two == pytest.approx([0.003, 0.003, 0.004, 0.004])
    assert backend.rehearsal().max_qubits == 3
    # Braket's own compiler may still find room for a wider circuit.
    wider = replace(CIRCUIT, qubits=4)
    assert agrees(backend.run(wider, ROWS), ROWS, 500, wider)


def chain(qubits):
    steps = [Step("RY", (wire,), wire) for wire in range(qubits)]
    steps += [Step("CNOT", (wire, wire + 1)) for wire in range(qubits - 1)]
    return Elementary(qubits, tuple(steps), qubits, (qubits - 1,))


@pytest.mark.parametrize("width", [2, 5, 8])
def test_no_circuit_runs_on_an_unmeasured_pair_and_copies_keep_their_gap(braket, width):
    side, rng = 8, np.random.default_rng(width)
    pairs = [(q, q + 1) for q in range(side**2) if (q + 1) % side]
    pairs += [(q, q + side) for q in range(side**2 - side)]
    fidelities = np.where(rng.random(len(pairs)) < 0.13, 0.5, rng.uniform(0.98, 0.995, len(pairs)))
    unmeasured = {pair for pair, fidelity in zip(pairs, fidelities, strict=True) if fidelity == 0.5}
    wiring = " ".join(f"{a}-{b}" for a, b in pairs)
    braket.server.devices[GARNET] = superconducting(wiring, ("rx", "rz", "cz"), two=fidelities)
    circuit = chain(width)
    (parcel,) = braket.backend().tariff(online=True).parcels(Demand((circuit,), (40,), 10))
    for sheet in parcel.sheets:
        used = {tuple(sorted(gate.qubits)) for _, routed in sheet.copies for gate in routed.operations}
        owner = {qubit: number for number, (_, routed) in enumerate(sheet.copies) for qubit in routed.qubits}
        assert used.isdisjoint(unmeasured)
        assert all(owner[a] == owner[b] for a, b in pairs if a in owner and b in owner)
    assert len(parcel.sheets[0].copies) > 2


def test_swaps_go_round_an_unmeasured_pair(braket):
    pairs = GARNET_PAIRS.split()
    two = np.where(np.arange(len(pairs)) % 4, 0.99, 0.5)
    braket.server.devices[GARNET] = superconducting(GARNET_PAIRS, two=two)
    device, ring = braket.backend().noise_model(), chain(7)
    routed = route(replace(ring, steps=(*ring.steps, Step("CNOT", (6, 0)))), device)
    used = {"-".join(str(device.labels[q]) for q in sorted(gate.qubits)) for gate in routed.operations}
    assert used.isdisjoint(pairs[::4]) and routed.counts.two_qubit_gates > 7


@pytest.mark.parametrize(("gates", "mitigation", "sent"), [(2001, [], 2001), (700, ["zne"], 2102)])
def test_a_circuit_past_ionqs_limit_on_gates_is_refused_before_any_task(braket, gates, mitigation, sent):
    long = Elementary(1, (Step("RY", (0,), 0),) * gates, 1, (0,))
    with pytest.raises(InputError, match=f"has {sent:,} gates, and Forte-1 takes 2,000"):
        braket.backend(device=FORTE, mitigation=mitigation).run(long, np.zeros((1, 1)))
    assert not braket.server.count(braket.submit) and not Journal().jobs()


def test_a_circuit_at_ionqs_limit_on_gates_runs(braket):
    long = Elementary(1, (Step("RY", (0,), 0),) * 2000, 1, (0,))
    assert braket.backend(device=FORTE).run(long, np.zeros((1, 1))).values.tolist() == [1]


def test_the_search_for_a_lost_task_skips_older_tasks(braket):
    braket.backend(seed=1).run(CIRCUIT, ROWS)
    (task,) = braket.server.jobs.values()
    for number in range(300):
        braket.server.jobs[f"old{number}"] = replace(task, created=task.created - timedelta(days=2))
    braket.server.fail(braket.submit, error(504, "InternalServiceException"), 50, accepted=True)
    assert agrees(braket.backend().run(CIRCUIT, ROWS), ROWS, 500)
    assert braket.server.count("POST /quantum-tasks") == 1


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
