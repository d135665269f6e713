"""What must hold for IBM and Braket alike, through their real clients."""

import json
import os
import pickle
import re
import signal
import subprocess
import sys
import traceback
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris

from qarp import CircuitClassifier, registry
from qarp.backends.spending import DryRun, dry_run
from qarp.backends.spending.journal import Journal
from qarp.circuits.assembly import assemble
from qarp.circuits.elementary import Elementary, Step
from qarp.support.errors import BackendError, InputError
from qarp.testing.backends import check_backend
from tests.backends.remote.loopback import Reply
from tests.backends.remote.samples import CIRCUIT, age_journal, agrees, angles, journal_text

ROWS = angles()


def run(provider, **keys):
    return provider.backend(**keys).run(CIRCUIT, ROWS)


def states():
    return [job.state for job in Journal().jobs()]


def leave_queued(provider):
    provider.server.held = True
    with pytest.raises(BackendError, match=r"hasn't finished .* the same command picks it up"):
        run(provider, timeout=0.01)
    assert states() == ["queued"]


def test_each_wire_agrees_with_native(provider):
    backend, rows = provider.backend(), angles(6)
    for readout in [(0,), (2,), (1, 2)]:
        circuit = replace(CIRCUIT, readout=readout)
        estimates = backend.run(circuit, rows)
        assert agrees(estimates, rows, 500, circuit)
        np.testing.assert_allclose(estimates.errors, np.sqrt((1 - estimates.values**2) / 500))
    assert provider.server.states == [provider.done] * 3


@pytest.mark.parametrize("rows", [1, 2])
def test_a_circuit_without_slots_and_with_an_idle_wire(provider, rows):
    circuit = Elementary(3, (Step("RX", (2,), angle=np.pi),), slots=0, readout=(1, 2))
    assert provider.backend().run(circuit, np.empty((rows, 0))).values.tolist() == [-1] * rows


def test_the_same_command_buys_nothing_and_another_seed_buys_fresh_shots(provider):
    first, again = run(provider), run(provider)
    np.testing.assert_array_equal(first, again)
    assert len(provider.server.jobs) == 1
    assert not np.array_equal(run(provider, seed=1).values, first.values)
    assert len(provider.server.jobs) == 2


def test_without_a_budget_nothing_is_contacted(provider, monkeypatch):
    monkeypatch.delenv(provider.secret_variable)
    with pytest.raises(InputError, match=r"no budget, so nothing was sent .4 circuits, 2,000 shots"):
        run(provider, budget=None, pack=False)
    assert not provider.server.requests and not states()


def test_a_small_budget_sends_nothing(provider):
    with pytest.raises(InputError, match=r"the run needs about .*; nothing was sent"):
        run(provider, budget=dict.fromkeys(provider.keys["budget"], 2.5))
    assert not provider.server.jobs and not states()


def test_a_dry_run_sends_nothing_even_with_a_budget(provider):
    with dry_run(), pytest.raises(DryRun) as stop:
        run(provider)
    estimate = json.loads(json.dumps(stop.value.estimate))
    assert (estimate["circuits"], estimate["shots"], estimate["jobs"]) == (4, 2000, 1)
    assert estimate["cost"] == pytest.approx({"seconds": 3, "dollars": 3.2}[estimate["unit"]])
    assert not provider.server.jobs and not states()


@pytest.mark.parametrize("answers_lost", [1, 50])
def test_a_504_after_acceptance_runs_one_job(provider, answers_lost):
    provider.server.fail(provider.submit, Reply(504), answers_lost, accepted=True)
    assert agrees(run(provider), ROWS, 500)
    assert provider.server.count(provider.submit) > 1
    first, *copies = provider.server.states
    assert first == provider.done and set(copies) <= {provider.cancelled}


def test_a_job_accepted_during_an_outage_is_found_later(provider):
    provider.server.fail(provider.submit, Reply(504), 50, accepted=True)
    provider.server.fail("GET /jobs|POST /quantum-tasks", Reply(500), 50)
    with pytest.raises(BackendError, match="the same command picks it up"):
        run(provider)
    assert states() == ["sending"]
    provider.server.heal()
    submissions = provider.server.count(provider.submit)
    assert agrees(run(provider), ROWS, 500)
    assert provider.server.count(provider.submit) == submissions
    assert provider.server.states.count(provider.done) == 1 and provider.queued not in provider.server.states


def test_a_job_that_never_arrived_is_sent_next_time(provider):
    provider.server.fail(provider.submit, Reply(500), 50)
    with pytest.raises(BackendError, match="didn't confirm"):
        run(provider)
    provider.server.heal()
    assert agrees(run(provider), ROWS, 500)
    assert provider.server.states == [provider.done] and states() == ["done"]


def test_throttling_is_waited_out(provider):
    provider.server.fail(provider.submit, provider.throttle, 2)
    provider.server.fail(provider.poll, provider.throttle, 2)
    assert agrees(run(provider), ROWS, 500)
    assert provider.server.states == [provider.done]


def test_an_outage_while_polling_loses_nothing(provider):
    provider.server.fail(provider.poll, Reply(502), 100)
    with pytest.raises(BackendError, match="gives no news"):
        run(provider)
    provider.server.heal()
    assert agrees(run(provider), ROWS, 500)
    assert provider.server.states == [provider.done]


def test_a_time_out_is_an_error_and_the_job_is_picked_up(provider):
    leave_queued(provider)
    provider.server.held = False
    assert agrees(run(provider), ROWS, 500)
    assert provider.server.states == [provider.done]


def test_values_are_dated_by_when_the_provider_measured_them(provider):
    leave_queued(provider)
    age_journal(days=9)
    provider.server.held, provider.server.ended = False, datetime.now(UTC) - timedelta(days=7)
    assert agrees(run(provider), ROWS, 500)
    with pytest.raises(InputError, match=f"ran this on {provider.server.ended:%Y-%m-%d}"):
        run(provider)


def test_a_failed_job_is_an_error_and_only_the_next_run_buys_it_again(provider, caplog):
    provider.server.failures = 1
    with pytest.raises(BackendError, match=r"failed .*hardware fault"):
        run(provider)
    assert len(provider.server.jobs) == 1 and states() == ["failed"]
    assert agrees(run(provider), ROWS, 500)
    assert "again, which ended as failed" in caplog.text


def test_a_wrong_token_is_one_line_that_never_shows_it(provider, monkeypatch, caplog, recwarn):
    wrong = "WRONG" + "TOKEN0123456789"
    monkeypatch.setenv(provider.secret_variable, wrong)
    with pytest.raises(BackendError, match=r"valid API token|bad key") as caught:
        run(provider)
    said = [*traceback.format_exception(caught.value), caplog.text, journal_text(), *map(str, recwarn)]
    assert wrong not in "".join(said) and "\n" not in str(caught.value)
    assert not provider.server.jobs


def test_a_token_in_the_profile_is_refused_without_repeating_it(provider):
    with pytest.raises(InputError, match="token") as caught:
        provider.backend(token="hunter2")
    assert "hunter2" not in str(caught.value)


def child(provider, *arguments):
    command = [sys.executable, "-m", "tests.backends.remote.child", provider.keys["kind"], *arguments]
    errors = subprocess.PIPE if arguments else None
    return subprocess.Popen(command, cwd=Path(__file__).parents[3], stdout=subprocess.PIPE, stderr=errors)


def test_a_kill_while_polling_loses_nothing(provider):
    provider.configure()
    provider.server.held = True
    with child(provider) as process:
        polled = provider.server.polled.wait(120)
        process.kill()
    assert polled and process.returncode != 0 and states() == ["queued"]
    provider.server.held = False
    assert agrees(run(provider), ROWS, 500)
    assert provider.server.states == [provider.done]


def test_ctrl_c_says_that_the_queued_job_is_billed_and_how_to_cancel_it(provider, cli):
    provider.configure()
    provider.server.held = True
    stored = Path(__file__).parents[2] / "stored" / "v1"
    with child(
        provider, "predict", stored / "balanced.qarp", stored / "rows.csv", "--backend", "paid"
    ) as process:
        polled = provider.server.polled.wait(120)
        process.send_signal(signal.SIGINT)
        *_, notice, last = filter(None, process.communicate(timeout=120)[1].decode().splitlines())
    assert polled and process.returncode == 130 and last == "error: interrupted"
    assert "may still run and be billed" in notice
    assert cli(*re.search("`qarp (.*)`", notice)[1].split()).status == 0
    assert set(provider.server.states) == {provider.cancelled}


def test_two_processes_share_one_job(braket):
    braket.configure()
    braket.server.held = True
    with child(braket) as first, child(braket) as second:
        polled = braket.server.polled.wait(120)
        braket.server.held = False
        answers = [json.loads(process.communicate(timeout=120)[0]) for process in (first, second)]
    assert polled and answers[0] == answers[1]
    assert braket.server.count(braket.submit) == 1


def test_jobs_lists_offline_and_cancels_without_the_profile(provider, cli):
    leave_queued(provider)
    provider.config.write_text("")
    requests = len(provider.server.requests)
    (job,) = cli("jobs", "--json").json["jobs"]
    assert (job["state"], job["circuits"], job["remote_id"]) == ("queued", 4, *provider.server.jobs)
    assert job["id"] in cli("jobs").out and len(provider.server.requests) == requests

    assert cli("jobs", "cancel", job["id"], "--json").json["jobs"][0]["state"] == "cancelled"
    assert provider.server.states == [provider.cancelled]
    provider.server.held = False
    assert agrees(run(provider), ROWS, 500)


def test_cancelling_a_job_that_has_finished_keeps_its_result(provider, cli):
    leave_queued(provider)
    provider.server.execute(*provider.server.jobs.values())
    assert cli("jobs", "cancel", "--all", "--json").json["jobs"][0]["state"] == "done"
    assert agrees(run(provider), ROWS, 500) and len(provider.server.jobs) == 1


def test_a_rehearsal_has_the_devices_noise_and_wiring_and_submits_nothing(provider):
    backend = provider.backend(budget=None, shots=20_000)
    rehearsal = backend.rehearsal()
    assert rehearsal.noisy and not rehearsal.remote and rehearsal.max_qubits in (4, 5)
    assert backend.routed_counts(CIRCUIT).two_qubit_gates > CIRCUIT.counts.two_qubit_gates
    certain = replace(CIRCUIT, readout=(2,))
    assert 0.6 < rehearsal.run(certain, np.zeros((1, 4))).values[0] < 0.97
    assert not provider.server.jobs


def test_a_classifier_fits_and_predicts_and_keeps_no_credentials(provider, tmp_path, caplog):
    X, y = load_iris(return_X_y=True)
    X, y = X[:100], y[:100]
    backend = provider.backend(shots=200)
    classifier = CircuitClassifier(qubits=2, layers=1, backend="paid").fit(X, y)
    assert classifier.score(X[::10], y[::10]) >= 0.9
    assert provider.server.states == [provider.done] * 2

    classifier.set_params(backend=backend).predict(X[::10])
    classifier.save(tmp_path / "model.json")
    kept = (
        (tmp_path / "model.json").read_text() + journal_text() + caplog.text + repr(pickle.dumps(classifier))
    )
    assert os.environ[provider.secret_variable] not in kept and len(provider.server.jobs) == 2


def test_the_backend_contract(provider):
    backend = provider.backend()
    backend.noisy = False  # The stand-in is ideal, so allow for shot error only.
    check_backend(backend)
    assert set(provider.server.states) == {provider.done}


def test_mitigation_is_budgeted_and_journalled(provider):
    first = run(provider, mitigation=["readout", "zne"])
    np.testing.assert_array_equal(first, run(provider, mitigation=["readout", "zne"]))
    assert agrees(first, ROWS, 100) and len(provider.server.jobs) == 2


def test_every_embedding_and_ansatz_agrees_with_native(provider):
    backend, rng = provider.backend(), np.random.default_rng(0)
    embeddings, ansatze = registry.embeddings.names(), registry.ansatze.names()
    for embedding, ansatz in islice(
        zip(cycle(embeddings), cycle(ansatze)), max(len(embeddings), len(ansatze))
    ):
        columns = registry.embeddings[embedding].columns
        program = assemble(embedding, ansatz, 1, 3, columns(3) if columns else 4)
        rows = program.angles(rng.normal(size=(1, program.weights)), rng.normal(size=(2, program.columns)))[
            :, 0
        ]
        assert agrees(backend.run(program.elementary, rows), rows, 500, program.elementary), (
            embedding,
            ansatz,
        )
