"""The packages in plugins/, installed with pip and found through their entry points."""

import numpy as np
import pytest
from sklearn.datasets import load_iris

from qarp import registry


@pytest.fixture(scope="module")
def run(installed):
    (installed.folder / "backends.yaml").write_text("backends: {drifted: {kind: miscalibrated, shots: 512}}")
    with installed.commands() as run:
        yield run


def test_they_are_listed_where_they_are_installed_and_nowhere_else(run, installed):
    listing = run("plugins")
    assert {"name": "myansatz", "origin": "qarp-plugin-myansatz 0.1.0"} in listing["ansatze"]
    for hook in ("embeddings", "measures", "meta_learners", "backends"):
        assert listing[hook][-1]["origin"] == "qarp-plugin-toolbox 0.1.0"
    assert [each["location"] for each in listing["plugins"]] == [str(installed.folder)] * 2
    assert not listing["problems"] and "myansatz" not in registry.ansatze.names()


def test_they_keep_the_contract_and_are_traced(run):
    results = {each["name"]: each for each in run("plugins", "check")["results"]}
    assert list(results) == ["myansatz", "dense", "alignment", "gaussian-process", "miscalibrated"]
    assert results["myansatz"]["facts"]["traced"] and results["dense"]["facts"]["traced"]
    assert {"check": "profile drifted", "status": "passed", "detail": None} in results["miscalibrated"][
        "findings"
    ]
    assert [each["name"] for each in run("plugins", "check", "qarp-plugin-myansatz")["results"]] == [
        "myansatz"
    ]


def test_their_circuit_trains_and_runs_on_each_backend(run, installed, cli):
    X, y = load_iris(return_X_y=True)
    model, rows = installed.folder / "model.json", installed.folder / "rows.csv"
    np.savetxt(rows, X[::10], delimiter=",")
    circuit = ("--embedding", "dense", "--ansatz", "myansatz", "--layers", 3, "--readout", "all")
    fitted = run("fit", "iris", *circuit, "-o", model)
    assert fitted["circuit"]["accuracy"] > 0.8 and fitted["circuit"]["two_qubit_gates"] == 3
    exact = run("predict", model, rows, "--proba")
    assert len(set(exact["predictions"])) == len(set(y))
    for backend in ("aer-ideal", "braket-local", "drifted"):
        sampled = run("predict", model, rows, "--proba", "--backend", backend)["probabilities"]
        assert 0 < np.abs(np.subtract(sampled, exact["probabilities"])).mean() < 0.05, backend
    # This process doesn't have the plugins.
    assert cli("predict", model, rows, "--json").json["predictions"] == exact["predictions"]


def test_their_own_tests_pass(installed, examples):
    tests = sorted(examples.glob("*/tests"))
    done = installed.python("-m", "pytest", "-p", "no:cacheprovider", "--rootdir", examples, *tests)
    assert done.returncode == 0 and len(tests) == 2, done.stdout
