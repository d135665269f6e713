from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.datasets import load_wine

import qarp
from qarp.backends.native import NativeBackend
from qarp.models.fitting import Destination
from qarp.models.tasks.task import Prediction
from qarp.search import choice, clock
from qarp.search.standings import Standings
from qarp.validation.cross_validation import CrossValidation
from qarp.validation.problem import Problem

X, Y = load_wine(return_X_y=True)


@pytest.fixture(scope="module")
def wine():
    return qarp.recommend(X, Y)


@pytest.mark.parametrize(
    "options", [[], ["--no-verify"], ["--tolerance", "0.05"], ["--backend", "aer-rates"]]
)
def test_a_user_can_repeat_the_pick_from_the_listed_figures(cli, options):
    result = cli("recommend", "wine", "--json", *options).json
    listed, cost = (
        [result["listed_as"], *result["alternatives"]],
        "routed_gates_per_row" if "--backend" in options else "gates_per_row",
    )
    least = max(circuit["accuracy"] for circuit in listed) - result["tolerance"]
    close = [circuit for circuit in listed if circuit["accuracy"] >= least - 1e-9]
    assert result["listed_as"] == min(close, key=lambda circuit: (circuit[cost], -circuit["accuracy"]))
    assert result["listed_as"] in result["frontier"] and f"{result['tolerance']:g}" in result["rule"]


def test_the_smallest_circuit_within_the_tolerance_wins():
    scores, costs = np.array([0.9, 0.8, 0.895, 0.896]), np.array([50, 5, 20, 20])
    assert [choice.smallest_within(scores, costs, tolerance) for tolerance in (0, 0.01, 0.1)] == [0, 3, 1]


def test_wine_needs_few_gates(wine):
    assert wine.best.gates_per_row <= 30 and wine.frontier[0].gates_per_row <= 2


def test_any_point_of_the_frontier_can_be_fitted(wine):
    for point in wine.frontier:
        fitted = qarp.CircuitClassifier(**vars(point.design)).fit(X, Y).circuit_
        assert (fitted.gates_per_row, fitted.parameters) == (point.gates_per_row, point.parameters)


def test_the_suggested_command_trains_the_recommended_circuit(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    asked = ("wine", "--drop", "proline", "--metric", "mcc", "--seed", "3")
    (suggestion,) = (line for line in cli("recommend", *asked).out.splitlines() if line.startswith("Next"))
    fitted, recommended = (
        cli(*suggestion.split()[2:], "--json").json["circuit"],
        cli("recommend", *asked, "--json").json,
    )
    assert fitted == recommended["listed_as"]


def test_the_luck_of_the_winner_is_taken_out_of_its_score():
    """Two hundred coins are raced. The luckiest looks like signal, and its corrected score must not."""
    rng = np.random.default_rng(0)
    validation = CrossValidation.of(
        Problem.of(np.zeros((200, 1)), np.arange(200) % 2, detect=False), Destination(NativeBackend())
    )
    template = qarp.CircuitClassifier(layers=1).fit(X, Y).circuit_

    def coin():
        trial = SimpleNamespace(
            prediction=Prediction(rng.integers(2, size=200), np.full((200, 2), 0.5)), noiseless=None
        )
        return SimpleNamespace(trial=trial, summary=template)

    races = [Standings([coin() for _ in range(200)], validation, given=0.0) for _ in range(8)]
    assert np.mean([race.scores.max() for race in races]) > 0.58
    assert np.mean([race.corrected().accuracy for race in races]) == pytest.approx(0.5, abs=0.03)


def test_a_rivals_failure_on_one_fold_is_not_charged_to_a_faultless_winner():
    y = np.arange(200) % 2
    validation = CrossValidation.of(
        Problem.of(np.zeros((200, 1)), y, detect=False), Destination(NativeBackend())
    )
    right = validation.scorer.data.y

    def entry(answers, columns):
        summary = qarp.CircuitClassifier(layers=1, columns=columns).fit(X, Y).circuit_
        return SimpleNamespace(
            trial=SimpleNamespace(prediction=Prediction(answers, np.eye(2)[answers]), noiseless=None),
            summary=summary,
        )

    race = Standings([entry(np.where(validation.part == 0, 0, right), 2), entry(right, 4)], validation)
    assert race.winner is race.entries[1] and race.corrected().accuracy == 1


def test_a_race_reports_the_corrected_score(wine):
    assert wine.best.accuracy_source == "corrected cross-validation" != wine.listed_as.accuracy_source


@pytest.mark.parametrize("prefer", ["small", "accurate"])
@pytest.mark.parametrize("seed", range(3))
def test_a_table_without_signal_gets_the_smallest_circuit(seed, prefer):
    rng = np.random.default_rng(seed)
    result = qarp.recommend(rng.normal(size=(200, 10)), rng.integers(2 + seed, size=200), prefer=prefer)
    assert result.best.gates_per_row == 1 and "no signal" in result.rule


def test_preferring_accuracy_ignores_size(wine):
    result = qarp.recommend(X, Y, prefer="accurate")
    assert result.tolerance is None and result.best.gates_per_row > wine.best.gates_per_row


@pytest.mark.parametrize(
    ("options", "holds"),
    [
        ({"embedding": "angle"}, lambda c: c.embedding == "angle"),
        ({"ansatz": ["c3", "qcnn"], "embedding": "reupload"}, lambda c: c.ansatz in ("c3", "qcnn")),
        ({"min_qubits": 5}, lambda c: c.qubits >= 5),
        ({"entangled": True}, lambda c: c.two_qubit_gates > 0),
        ({"max_gates": 2}, lambda c: c.gates_per_row <= 2),
        ({"max_gates": 30, "backend": "aer-manila"}, lambda c: c.routed_gates_per_row <= 30),
    ],
)
def test_steering_holds_for_every_listed_circuit_and_the_fitted_one(options, holds):
    clf = qarp.AutoCircuitClassifier(**options).fit(X[::2], Y[::2])
    assert all(map(holds, clf.recommendation_.short_list)) and clf.score(X[1::2], Y[1::2]) > 0.7
    assert sum(len(c.elementary.steps) for c, _ in clf.fitted_.model.circuits) == clf.circuit_.gates_per_row


@pytest.mark.parametrize("options", [{}, {"entangled": True}, {"max_qubits": 1}])
def test_both_kinds_of_circuit_are_always_compared(options):
    entangled, unentangled, lead = (
        qarp.AutoCircuitClassifier(**options).fit(X, Y).recommendation_.entanglement
    )
    assert entangled.two_qubit_gates > 0 == unentangled.two_qubit_gates
    assert lead.value == pytest.approx(entangled.accuracy - unentangled.accuracy)


def test_a_time_budget_sets_how_many_circuits_are_raced(monkeypatch, wine):
    """On a clock that gains a second each time it is read."""

    def raced(budget):
        monkeypatch.setattr(clock, "monotonic", iter(range(10**6)).__next__)
        listed = qarp.AutoCircuitClassifier(time_budget=budget).fit(X, Y).recommendation_.short_list
        return sum(circuit.shrink_to is None for circuit in listed)

    assert (
        raced(0) == 1 < raced(20) < sum(circuit.shrink_to is None for circuit in wine.short_list) < raced(150)
    )
