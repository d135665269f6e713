import csv
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import qarp
from qarp import registry

CIRCUIT_KEYS = {"embedding", "ansatz", "layers", "qubits", "two_qubit_gates", "gates", "accuracy"}
NAMED = ("--embedding", "angle", "--ansatz", "tree", "--layers", 2)


@pytest.fixture
def flowers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = load_iris(return_X_y=True, as_frame=True)
    table = X.assign(kind=np.array(["-1", "+", "=A1"])[y])
    table.to_csv("flowers.csv", index=False)
    return table


def test_recommend_has_the_documented_keys(cli):
    result = cli("recommend", "iris", "--json").json
    assert result["dataset"].items() >= {"rows": 150, "features": 4, "classes": 3}.items()
    assert all(
        circuit.keys() >= CIRCUIT_KEYS for circuit in [result["recommendation"], *result["alternatives"]]
    )
    assert set(result["baselines"]) == {
        "majority",
        "logistic_regression",
        "rbf_svm",
        "random_forest",
        "gradient_boosting",
    }
    assert result["recommendation"] == qarp.recommend(*load_iris(return_X_y=True)).best.to_dict()


@pytest.mark.parametrize(
    ("option", "verdict"), [("--verify", "Measured by"), ("--no-verify", "Predicted, not measured")]
)
def test_recommend_profiles_draws_and_compares(cli, option, verdict):
    text = cli("recommend", "wine", option, "--verbose").out
    for part in ("178 rows", "N2 0.", "Recommended: ", "─RY(", "RBF SVM", "Nearest known datasets", verdict):
        assert part in text


def test_sweep_writes_what_it_prints(cli, tmp_path):
    arguments = ("sweep", "iris", "--protocol", "paper", "--ansatz", "c1,c3", "--layers", "2,4", "--json")
    results = cli(*arguments, "-o", tmp_path / "scores.csv").json["results"]
    assert len(results) == 4 and results[0].keys() >= CIRCUIT_KEYS
    assert pd.read_csv(tmp_path / "scores.csv").accuracy.tolist() == pytest.approx(
        [r["accuracy"] for r in results]
    )


@pytest.mark.parametrize("choice", [(), NAMED, ("--protocol", "paper")])
def test_predict_matches_columns_by_name_and_returns_the_labels(cli, flowers, choice):
    assert cli("fit", "flowers.csv", "-o", "model", *choice, "--json").json["circuit"].keys() >= CIRCUIT_KEYS
    flowers.iloc[::-1, 3::-1].assign(extra=1).to_csv("new.csv", index=False)
    predictions = cli("predict", "model", "new.csv", "--json").json["predictions"][::-1]
    assert predictions == qarp.load("model").predict(flowers).tolist()
    assert (predictions == flowers.kind).mean() > 0.8


def test_written_predictions_hold_no_formula(cli, flowers):
    cli("fit", "flowers.csv", "-o", "model", *NAMED)
    assert cli("predict", "model", "flowers.csv", "--proba", "-o", "out.csv").status == 0
    with open("out.csv", encoding="utf-8-sig") as file:  # noqa: PTH123
        rows = list(csv.reader(file))[1:]
    assert {row[0] for row in rows} == {"-1", "+", "'=A1"}
    assert [sum(map(float, row[1:])) for row in rows] == pytest.approx([1] * 150)


@pytest.mark.parametrize("command", [("measure",), ("recommend",), ("sweep",), ("fit", "-o", "model")])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("a,y\n1.5,x\n2.5,x\n", "one class"),
        ("a,y\n" + "".join(f"{i % 7},{i}\n" for i in range(60)), "like an ID"),
        ("a,y\n1.5,x\ninf,z\n", "infinit"),
    ],
)
def test_a_bad_table_gets_one_line(cli, tmp_path, monkeypatch, command, content, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.csv").write_text(content)
    assert cli(*command, "bad.csv", "--json").refused(cause)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fit iris -o model --ansatz nope", "unknown ansatz 'nope'"),
        ("fit iris -o nowhere/model", "doesn't exist"),
        ("fit flowers.csv -o flowers.csv", "is an input"),
        ("sweep flowers.csv -o flowers.csv", "is an input"),
        ("recommend flowers.csv --report flowers.csv", "is an input"),
        ("recommend flowers.csv --target nope", "nope"),
        ("recommend iris --meta-learner nope", "nope"),
        ("recommend iris --use-measures Q9", "Q9"),
        ("recommend iris --kb flowers.csv", "knowledge base"),
        ("predict flowers.csv iris", "isn't a qarp model"),
        ("sweep iris --layers 1,x", "'x'"),
        ("kb build nowhere -o kb", "isn't a folder"),
    ],
)
def test_a_bad_argument_gets_one_line(cli, flowers, arguments, cause):
    assert cli(*arguments.split(), "--json").refused(cause)
    assert len(pd.read_csv("flowers.csv")) == 150


def test_missing_columns_are_named(cli, flowers):
    cli("fit", "flowers.csv", "-o", "model", *NAMED)
    flowers.iloc[:, 1:].to_csv("new.csv", index=False)
    assert cli("predict", "model", "new.csv").refused("sepal length (cm)")


def test_names_cannot_steer_the_terminal(cli, flowers):
    flowers.add_prefix("\x1b[2J[bold]").to_csv("odd.csv", index=False)
    text = cli("recommend", "odd.csv").out
    assert "\x1b" not in text and "\\x1b[2J[bold]petal" in text


def test_what_a_plugin_prints_stays_out_of_the_json(cli):
    chatty = qarp.MeasureSet("chatty", lambda X, y, seed: print("hello") or {"one": 1.0})
    with registry.registered(SimpleNamespace(qarp_measures=qarp.hookimpl(lambda: [chatty])), "chatty"):
        outcome = cli("measure", "iris", "--measures", "chatty", "--json")
    assert outcome.json["measures"] == {"one": 1.0} and "hello" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "pandas"}),
        (["recommend", "moons", "--no-verify"], {"pennylane", "torch", "qiskit", "matplotlib"}),
    ],
)
def test_slow_imports_wait_until_they_are_needed(arguments, unwanted):
    code = f"import sys; from qarp.cli import run; assert not run({arguments}); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    loaded = set(printed.splitlines()[-1].split())
    assert "click" in loaded and not loaded & unwanted
