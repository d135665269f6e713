import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_circles

import qarp

IRIS = load_iris(return_X_y=True)


def recommend(rows, y, **options):
    """Without the baselines, which take most of the time."""
    return qarp.AutoCircuitClassifier(**options).fit(rows, y).recommendation_


def families(result):
    return {circuit.family for circuit in result.short_list}


@pytest.fixture(scope="module")
def shell():
    """A thin shell in many columns, which suits a kernel and no small circuit."""
    rng = np.random.default_rng(0)
    rows, y = rng.normal(size=(160, 6)), np.arange(160) % 2
    return rows / np.linalg.norm(rows, axis=1, keepdims=True) * (1 + 0.4 * y[:, None]), y


def test_kernels_race_only_when_asked_for_and_win_where_they_should(shell):
    assert families(recommend(*IRIS)) == {"variational"}
    accurate = qarp.AutoCircuitClassifier(prefer="accurate").fit(*shell)
    assert families(accurate.recommendation_) == {"variational", "kernel"}
    assert accurate.circuit_.family == "kernel"
    assert accurate.circuit_.circuits == accurate.expectations(shell[0][:1]).size
    assert accurate.recommendation_.short_list[-1].circuits == 160 * 6, (
        "the size is for all rows, not a fold's"
    )
    assert accurate.recommendation_.entanglement.unentangled.family == "variational"
    for narrowed in ({"family": "variational"}, {"backend": "native", "shots": 64}):
        assert families(recommend(*IRIS, prefer="accurate", max_qubits=1, **narrowed)) == {"variational"}


def test_the_suggested_command_trains_the_recommended_machine(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = cli("recommend", "iris", "--family", "kernel", "--verbose", "--report", "page.html")
    assert "more classical machinery" in " ".join(outcome.out.split())
    assert "more classical machinery" in (tmp_path / "page.html").read_text()
    command = next(line for line in outcome.out.splitlines() if line.startswith("Next"))
    trained = cli(*shlex.split(command)[2:], "--json").json["circuit"]
    assert trained["support_vectors"] < 32
    assert trained["accuracy"] > 0.9
    assert f"{trained['gates_per_row']} gates a row" in outcome.out


@pytest.mark.parametrize(
    ("limits", "holds"),
    [
        ({"max_gates": 40, "prefer": "accurate"}, lambda each: each.gates_per_row <= 40),
        ({"entangled": True}, lambda each: each.entangled),
        (
            {"embedding": "lifted", "max_qubits": 2},
            lambda each: (each.embedding, each.qubits) == ("lifted", 2),
        ),
    ],
)
def test_limits_narrow_the_kernel_machines(limits, holds):
    result = recommend(*IRIS, family="kernel", **limits)
    assert families(result) == {"kernel"}
    assert all(map(holds, result.short_list))
    assert result.best.accuracy > 0.85


def test_limits_that_nothing_meets_are_refused():
    with pytest.raises(qarp.InputError, match="no kernel machine fits"):
        recommend(*IRIS, family="kernel", max_gates=1)
    with pytest.raises(qarp.InputError, match="no ansatz"):
        recommend(*IRIS, family="kernel", ansatz="tree")


def test_without_a_race_nothing_is_claimed():
    best = recommend(*IRIS, family="kernel", verify=False).best
    assert (best.family, best.accuracy) == ("kernel", None)


def test_they_race_on_a_noisy_device():
    rows, y = make_circles(160, noise=0.05, factor=0.5, random_state=0)
    model = qarp.AutoCircuitClassifier("aer-rates", family="kernel").fit(rows[:100], y[:100])
    assert {each.kernel for each in model.recommendation_.short_list} == {"fidelity", "projected"}
    assert model.score(rows[100:], y[100:]) > 0.93


def test_they_race_for_regression_with_groups_and_give_intervals():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(600, 2)), columns=["a", "b"])
    y = 100 * np.sin(2 * rows.a) * rows.b + 10 * rng.normal(size=600)
    model = qarp.AutoCircuitRegressor(family="kernel").fit(rows[:200], y[:200], groups=np.arange(200) // 10)
    low, high = model.predict_interval(rows[200:]).T
    assert model.score(rows[200:], y[200:]) > 0.85
    assert 0.84 < ((low <= y[200:]) & (y[200:] <= high)).mean() < 0.97
