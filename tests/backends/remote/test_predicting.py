"""A model on a paid device: automatic shots, calibration, and planning the spend."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

import qarp
from qarp.backends.spending import DryRun, dry_run
from qarp.backends.spending.journal import Journal
from qarp.support.errors import BackendError, InputError
from tests.backends.remote.loopback import Reply
from tests.backends.remote.samples import age_journal
from tests.backends.remote.test_packing import copies, executions, worsen

X, Y = make_blobs(150, 2, centers=[[0, 0], [4, 0], [0, 4]], random_state=0)
SETTINGS = {"layers": 1, "qubits": 2}


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "blobs.qarp"
    frame = pd.DataFrame(X, columns=["a", "b"])
    qarp.CircuitClassifier(**SETTINGS, backend="native").fit(frame, Y).save(path)
    frame.assign(target=Y).to_csv(path.with_suffix(".csv"), index=False)
    return path


@pytest.fixture
def model():
    return qarp.CircuitClassifier(**SETTINGS, backend="native").fit(X, Y)


def automatic(provider, **keys):
    provider.keys.pop("shots", None)
    provider.configure(**keys)


def estimate(model, **keywords):
    with dry_run(), pytest.raises(DryRun) as stop:
        model.predict(X, "paid", **keywords)
    return stop.value.estimate


def agreement(model, rows=X):
    return np.mean(model.predict(rows, "paid") == model.predict(rows))


def test_by_default_it_costs_a_small_share_and_no_more_than_was_estimated(wide, model):
    automatic(wide)
    expected = estimate(model)
    assert agreement(model) > expected["agreement"] - 0.025 > 0.94
    assert executions(wide) <= expected["shots"] < 150 * 3 * 1024 / 25
    assert sum(job.used or job.estimate for job in Journal().jobs()) <= expected["cost"] + 1e-9


def test_a_second_round_is_bought_only_where_it_is_worth_a_job(wide, model):
    automatic(wide)
    model.predict(X, "paid")
    rounds = {tuple(job.call.sketch) for job in Journal().jobs()}
    assert len(rounds) == {"ibm": 1, "braket": 2}[wide.keys["kind"]]


def test_standard_errors_are_honest_and_least_for_undecided_rows(wide, model):
    automatic(wide)
    values, errors = model.expectations(X, "paid", return_errors=True)
    deviations = (values - model.expectations(X)) / errors
    assert 0.8 < deviations.std() < 1.15 and np.abs(deviations).max() < 4.5
    by_confidence = errors.min(axis=1)[np.argsort(model.predict_proba(X).max(axis=1))]
    assert by_confidence[:8].mean() < by_confidence[-100:].mean() / 2


@pytest.mark.parametrize("where", ["profile", "keyword"])
def test_a_number_of_shots_is_obeyed(wide, model, where):
    automatic(wide, **{"shots": 77} if where == "profile" else {})
    model.predict(X[:40], "paid", shots=77 if where == "keyword" else None)
    assert [(job.shots, len(job.rows)) for job in Journal().jobs()] == [(77, 120)]


def test_a_devices_least_shots_are_respected(braket, model):
    from tests.backends.remote.braket_stand_in import FORTE

    automatic(braket, device=FORTE)
    model.predict(X[:3], "paid")
    assert min(task.payload["shots"] for task in braket.server.jobs.values()) >= 100


def test_a_simulator_that_bills_time_gets_the_usual_shots(braket, model):
    from tests.backends.remote.braket_stand_in import SV1

    automatic(braket, device=SV1)
    model.predict(X[:2], "paid")
    assert {task.payload["shots"] for task in braket.server.jobs.values()} == {1024}


def uneven(provider):
    """Errors that the device doesn't publish."""
    provider.server.chip.flips = {q: (0.3 * (q % 3 == 0), 0.3 * (q % 3 == 1)) for q in range(156)}


def test_the_rows_of_a_job_calibrate_each_position(wide, model):
    uneven(wide)
    wide.configure(shots=1000)
    exact, raw = model.expectations(X), model.expectations(X, "paid")
    scale = np.abs(model.fitted_.model.head.scale)
    calibrated_error = np.abs(model.decision_function(X, "paid") - model.decision_function(X)) / scale
    assert calibrated_error.mean() < min(0.04, np.abs(raw - exact).mean() / 3)


def test_no_row_is_corrected_by_its_own_exact_value(wide, model):
    wide.server.chip.flips = dict.fromkeys(range(156), (0.5, 0.5))
    automatic(wide)
    assert agreement(model) < 0.45


def test_a_stored_calibration_serves_a_single_row_and_only_at_its_own_place(wide, model, tmp_path):
    wide.server.chip.flips = dict.fromkeys(range(156), (0.0, 0.3))
    wide.configure(shots=2000)
    plain = model.decision_function(X[:1], "paid")
    model.calibrate(X, "paid").save(tmp_path / "model.qarp")
    model, exact = qarp.load(tmp_path / "model.qarp"), model.decision_function(X[:1])
    assert np.abs(model.decision_function(X[:1], "paid") - exact).max() < np.abs(plain - exact).max() / 3
    places = set(model.fitted_.model.calibrations)
    assert places == {place for job in Journal().jobs() for place in job.places.values()} and len(places) > 3


@pytest.mark.parametrize("pack", [True, False])
def test_least_busy_keeps_a_calibration_for_each_device(ibm, model, pack):
    ibm.configure(shots=4000, pack=pack)
    ibm.server.chip.flips = dict.fromkeys(range(5), (0.0, 0.3))
    model.calibrate(X, "paid")
    ibm.server.queues["ibm_manila"], ibm.server.chip.flips = 99, {}
    scale = np.abs(model.fitted_.model.head.scale)
    assert (
        np.abs(model.decision_function(X[:1], "paid") - model.decision_function(X[:1])) / scale
    ).max() < 0.08
    assert [job.device for job in Journal().jobs()] == ["ibm_manila", "ibm_lima"]


@pytest.mark.parametrize("jobs_before_the_cut", [1, "first round"])
def test_an_interrupted_run_buys_exactly_what_a_whole_one_does(
    garnet, model, monkeypatch, tmp_path, jobs_before_the_cut
):
    automatic(garnet)
    rows, server = X, garnet.server
    server.devices[garnet.keys["device"]]["action"]["braket.ir.openqasm.program_set"][
        "maximumExecutables"
    ] = 30
    model.predict(rows, "paid")
    first_round = [job for job in Journal().jobs() if job.call == Journal().jobs()[0].call]
    assert len(first_round) > 1
    monkeypatch.setenv("QARP_STATE_DIR", str(tmp_path / "anew"))
    server.jobs.clear()
    for _ in range(1 if jobs_before_the_cut == 1 else len(first_round)):
        server.fail(garnet.submit, None)
    server.fail(garnet.submit, Reply(500), 50)
    with pytest.raises(BackendError, match="picks it up"):
        model.predict(rows, "paid")
    server.heal()
    worsen(garnet, copies()[0]["qubits"])
    age_journal(days=2)
    labels = model.predict(rows, "paid")
    done = [job for job in Journal().jobs() if job.state == "done"]
    bought = sorted(row for job in done if job.call == done[0].call for row in job.rows)
    assert bought == sorted(row for job in first_round for row in job.rows) and len(done) == len(server.jobs)
    age_journal(days=-2)
    assert np.array_equal(model.predict(rows, "paid"), labels) and len(done) == len(server.jobs)


def test_a_dry_run_compares_choices_of_shots(wide, model_file, cli):
    automatic(wide, budget=None)
    command = ("predict", model_file, model_file.with_suffix(".csv"), "--backend", "paid", "--dry-run")
    found = cli(*command, "--json").json["estimate"]
    auto, *fixed = found["choices"]
    assert [each["shots_each"] for each in found["choices"]] == ["auto", 32, 128, 1024]
    assert auto["chosen"] and (auto["shots"], auto["cost"]) == (found["shots"], found["cost"])
    assert all(np.diff([each[key] for each in fixed]).min() > 0 for key in ("shots", "agreement"))
    assert cli(*command, "--shots", 128, "--json").json["estimate"]["shots"] == fixed[1]["shots"]
    assert f"{auto['agreement']:.1%}" in cli(*command).out and not wide.server.jobs


def test_what_a_refusal_says_would_fit_does(wide, model):
    unit = next(iter(wide.keys["budget"]))
    wide.configure(shots=5000, budget={unit: {"seconds": 5, "dollars": 20}[unit]})
    with pytest.raises(InputError, match=r"nothing was sent\. What would fit: --shots auto") as refusal:
        model.predict(X, "paid")
    shots, rows = map(int, re.search(r"--shots (\d+) .* the first (\d+) rows", str(refusal.value)).groups())
    assert not wide.server.jobs and not estimate(model, shots=shots + 1)["within_budget"]
    model.predict(X, "paid", shots=shots)
    model.predict(X[:rows], "paid")


def test_old_results_are_chosen_on_the_command_line(fez, model_file, cli):
    automatic(fez)
    command = (
        "predict",
        model_file,
        model_file.with_suffix(".csv"),
        "--backend",
        "paid",
        "--proba",
        "--json",
    )
    first = cli(*command).json
    age_journal(days=30)
    assert cli(*command).refused("--old-results buy")
    reused = cli(*command, "--old-results", "reuse")
    assert reused.json == first and "measured on" in reused.err and len(fez.server.jobs) == 1
    assert cli(*command, "--old-results", "buy").json != first and len(fez.server.jobs) == 2


def test_recommending_prices_a_thousand_rows_and_submits_nothing(wide, cli):
    automatic(wide, budget=None)
    spend = cli("recommend", "iris", "--backend", "paid", "--no-verify", "--json").json["spend"]
    assert spend["rows"] == 1000 and spend["shots"] < 3 * 1024 * 1000 / 20 and spend["cost"] > 0
    assert not wide.server.jobs and json.dumps(spend)


def test_a_dry_run_of_fit_needs_no_credentials(provider, monkeypatch, tmp_path, cli):
    monkeypatch.delenv(provider.secret_variable)
    automatic(provider, **{"shot_price": 0.001} if provider.keys["kind"] == "braket" else {})
    found = cli(
        "fit", "iris", "-o", tmp_path / "m", "--backend", "paid", "--no-verify", "--dry-run", "--json"
    ).json
    assert found["estimate"]["cost"] > 0 and not provider.server.requests and not (tmp_path / "m").exists()


def test_a_refused_fit_names_shots_that_fit(garnet):
    garnet.configure(budget={"dollars": 1})
    with pytest.raises(InputError, match=r"What would fit: --shots (\d+)$") as refusal:
        qarp.CircuitClassifier(**SETTINGS, backend="paid").fit(X, Y)
    shots = int(str(refusal.value).split()[-1])
    qarp.CircuitClassifier(**SETTINGS, backend="paid", shots=shots).fit(X, Y)
    assert 0.9 < sum(job.estimate for job in Journal().jobs()) <= 1


def test_a_regressor_shares_the_chip_and_keeps_its_score(wide):
    target = np.sin(X[:, 0] / 2) + X[:, 1] / 4
    model = qarp.CircuitRegressor(**SETTINGS, backend="native").fit(X, target)
    automatic(wide)
    expected = estimate(model)
    error = model.predict(X, "paid") - model.predict(X)
    assert 0 < np.sqrt(np.mean(error**2)) < 0.2 * target.std()
    assert executions(wide) <= expected["shots"]
    assert executions(wide) < sum(job.shots * len(job.rows) for job in Journal().jobs()) / 4
