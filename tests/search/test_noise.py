import numpy as np
import pytest
from sklearn.datasets import load_iris

import qarp
from qarp.backends.aer import AerBackend
from qarp.backends.rates import Rates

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
    assert {each["mitigation"] for each in results} == {"none", "calibration", "readout+zne"}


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
    assert table.accuracy_error[0, "none"] == pytest.approx(np.sqrt(clean * (1 - clean) / 149))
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
    assert study.rows == 300 and study.table.accuracy.min() > 0.9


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
    assert list(table.mitigation) == ["none", "none", "calibration", "readout+zne"]
