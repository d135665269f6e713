import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_iris

import qarp
from qarp.backends.aer import AerBackend
from qarp.backends.rates import Rates
from qarp.studies.noise.settings import NOISE_AWARE

X, y = load_iris(return_X_y=True)
CIRCUIT = {"embedding": "angle", "ansatz": "c2", "layers": 2, "qubits": 2}
KEYS = {"study", "backend", "strength", "shots", "layers", "mitigation", "accuracy", "accuracy_error"}


def rates(shots=1024, **noise):
    return AerBackend.from_rates(Rates(**noise), shots)


def test_the_command_covers_every_axis(cli):
    document = cli("noise", "iris", "--rows", 30, "--depths", "1,3", "--json").json
    results = document["results"]
    assert document["dataset"]["rows"] == 150 and document["tested_rows"] == 30
    assert all(set(each) >= KEYS and 0 <= each["accuracy"] <= 1 for each in results)
    varying = {"device": "backend", "strength": "strength", "shots": "shots", "depth": "layers"}
    for study, key in varying.items():
        assert len({each[key] for each in results if each["study"] == study}) > 1
    assert {each["backend"] for each in results} == {"native", "aer-manila"}
    assert {each["mitigation"] for each in results} == {"none", "calibration", "readout+zne", NOISE_AWARE}
    assert document["baselines"] == {"majority": pytest.approx(1 / 3)}
    assert document["costliest_source"] == {"aer-manila": document["sources"][0]["source"]}


def test_the_command_prints_tables(cli):
    out = cli(
        "noise", "iris", "--backend", "aer-rates", "--backend", "native-shots", "--studies", "device"
    ).out
    assert "On each backend" in out and "aer-rates" in out and "native-shots" in out and "+/-" in out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--backend", "manila"], "aer-manila"),
        (["--studies", "colour"], "strength"),
        (["--strengths", "nan"], "strength"),
        (["--shots", "0"], "shots"),
        (["--depths", "x"], "--depths"),
        (["--mitigations", "magic"], "calibration"),
        (["--rows", "1"], "rows"),
        (["--embedding", "angle", "--qubits", "6"], "aer-manila has 5"),
        (["--backend", "native", "--studies", "strength"], "nothing to study"),
    ],
)
def test_bad_options_are_refused(arguments, cause, cli):
    assert cli("noise", "iris", "--json", *arguments).refused(cause)


def test_noise_costs_accuracy_and_mitigation_wins_it_back():
    backend, methods = rates(readout=(0.0, 0.1)), ["none", "calibration", "readout"]
    study = qarp.noise(X, y, backend, **CIRCUIT, studies="strength", strengths=[0, 5], mitigations=methods)
    table = study.table.set_index(["strength", "mitigation"])
    clean = table.accuracy[0, "none"]
    assert clean > 0.85 and table.agreement[5, "none"] < 0.9
    assert min(table.agreement[5, "calibration"], table.agreement[5, "readout"]) > 0.93
    assert table.accuracy_error[0, "none"] == pytest.approx(np.sqrt(clean * (1 - clean) / 149), rel=0.3)
    assert (backend.strength, backend.shots) == (1, 1024)


def test_few_shots_and_deep_circuits_cost_accuracy():
    axes = {"studies": ["shots", "depth"], "shots": [1, 4096], "depths": [2, 12], "mitigations": ["none"]}
    table = qarp.noise(X, y, rates(two_qubit=0.3), **CIRCUIT, **axes).table.query("backend == 'aer'")
    one, many, shallow, deep = table.accuracy
    assert one < many - 0.1 and deep < shallow - 0.1
    assert list(table.routed_two_qubit_gates) == [2, 2, 2, 12]


def test_accuracy_is_held_out_and_repeatable():
    rng = np.random.default_rng(0)
    noise, labels = rng.normal(size=(60, 30)), rng.integers(2, size=60)
    first, again = (qarp.noise(noise, labels, "native-shots", layers=4, studies="device") for _ in range(2))
    assert first.results == again.results and first.table.accuracy.max() < 0.7


def test_a_big_table_is_sampled():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(100_000, 3))
    study = qarp.noise(rows, rows[:, 0] > 0, "aer-rates", studies="device")
    assert study.rows == 5000 and study.table.accuracy.min() > 0.9


def test_a_remote_backend_is_only_rehearsed():
    class Paid(qarp.Backend):
        name, remote, noisy, shots = "paid", True, True, 100

        def run(self, circuit, angles):
            raise AssertionError("something was submitted")

        def rehearsal(self):
            return rates(self.shots, readout=0.02)

    table = qarp.noise(X, y, Paid(), **CIRCUIT, studies="device", rows=30).table
    assert set(table.backend) == {"native", "paid"}
    Paid.rehearsal = qarp.Backend.rehearsal
    with pytest.raises(qarp.InputError, match="no local rehearsal"):
        qarp.noise(X, y, Paid())


def test_a_profiles_own_mitigation_is_compared_with_none():
    table = qarp.noise(X, y, "aer-manila-mitigated", **CIRCUIT, studies="device", rows=30).table
    assert list(table.mitigation) == ["none", "none", "calibration", "readout+zne", NOISE_AWARE]


def test_errors_are_paired_by_row():
    rows, labels = load_breast_cancer(return_X_y=True)
    model = qarp.CircuitClassifier(**CIRCUIT).fit(rows[::2], labels[::2])
    backend, rows, labels = rates(None, readout=(0.0, 0.15)), rows[1::2], labels[1::2]
    exact, noisy = qarp.noise(
        rows, labels, backend, model=model, studies="device", mitigations=["none"]
    ).results
    lost = (model.predict(rows) == labels) * 1.0 - (model.predict(rows, backend) == labels)
    assert (exact["accuracy"], exact["loss_error"]) == (pytest.approx(model.score(rows, labels)), 0)
    assert noisy["loss"] == pytest.approx(lost.mean()) and lost.any()
    assert noisy["loss_error"] == pytest.approx(lost.std(ddof=1) / np.sqrt(len(lost)), rel=0.3)


@pytest.mark.parametrize(
    ("source", "shots", "noise"),
    [
        ("readout", 4096, {"readout": (0.0, 0.45), "two_qubit": 0.01}),
        ("two-qubit gates", 4096, {"readout": 0.01, "two_qubit": 0.7}),
        ("one-qubit gates", 4096, {"one_qubit": 0.3, "two_qubit": 0.01}),
        ("relaxation", 4096, {"t1": 0.5, "two_qubit": 0.01}),
        ("shots", 2, {"readout": 0.01}),
    ],
)
def test_the_costliest_source_is_named(source, shots, noise):
    study = qarp.noise(X, y, rates(shots, **noise), **CIRCUIT, studies="source")
    assert study.costliest["aer"]["source"] == source and source in study.verdicts[0]
    assert len(study.sources) == 5 and not study.results


def test_training_under_heavy_noise_beats_calibration_and_learns_nothing_from_the_tested_rows():
    rows, labels = load_breast_cancer(return_X_y=True)
    choices = {"backend": rates(256, two_qubit=0.15, t1=5), "qubits": 3, "layers": 6, "studies": "device"}
    scores = qarp.noise(rows, labels, **choices).table.set_index("mitigation").accuracy
    assert scores[NOISE_AWARE] > scores["calibration"] + 0.03
    rows, labels = np.random.default_rng(0).normal(size=(90, 30)), np.arange(90) % 2
    model = qarp.CircuitClassifier().fit(rows[::-1] + 9 * np.sin(rows), labels)
    study = qarp.noise(rows, labels, "aer-rates", model=model, studies="device", mitigations=[NOISE_AWARE])
    assert study.table.accuracy.max() < 0.68


@pytest.fixture
def saved(cli, tmp_path):
    """A pruned model, and a file with its rows, some of them twice, and a column that it never saw."""
    table = pd.DataFrame(X, columns=list("abcd")).assign(kind=np.array(list("xyz"))[y])
    table[::2].to_csv(tmp_path / "train.csv", index=False)
    new = pd.concat([table[1::2], table[1:20:2]])
    new.assign(site=np.arange(len(new)) % 7).to_csv(tmp_path / "new.csv", index=False)
    assert cli("fit", tmp_path / "train.csv", "--shrink-to", 6, "-o", tmp_path / "m.qarp").status == 0
    return tmp_path / "m.qarp", tmp_path / "new.csv"


@pytest.mark.parametrize("options", [[], ["--groups", "site"], ["--time", "rows"]])
def test_a_saved_model_is_tested_as_it_is_on_every_row(cli, saved, options):
    document = cli("noise", *saved, "--backend", "aer-rates", "--strengths", 30, *options, "--json").json
    assert document["tested_rows"] == 75, "a copy is its original's weight"
    assert {each["study"] for each in document["results"]} == {"device", "strength", "shots"}
    expected = cli("score", *saved, "--json").json["scores"]["accuracy"]
    assert document["results"][0]["accuracy"] == document["noiseless"]["accuracy"] == pytest.approx(expected)


def test_what_a_saved_model_settles_is_refused(cli, saved):
    for options, cause in {
        ("--layers", 2): "layers",
        ("--studies", "depth"): "depth",
        ("--drop", "a"): "--drop",
        ("more.csv",): "one too many",
        ("--report", saved[0]): "is an input",
    }.items():
        assert cli("noise", *saved, *options).refused(cause)
    assert cli("noise", saved[0]).refused("DATA")
    saved[1].write_text(saved[1].read_text().replace(",z,", ",w,"))
    assert cli("noise", *saved).refused("'w' isn't one of the model's classes")
