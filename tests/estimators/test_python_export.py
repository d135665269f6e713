"""The exported Python file, against qarp itself."""

import csv
import json
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine

import qarp
from qarp import registry
from qarp.estimators.exports import input_values, to_python

STORED = Path(__file__).parents[1] / "stored" / "v1"
X, Y = load_wine(return_X_y=True, as_frame=True)
NAME = 'a"""\'\\\n#\u2028{0}; raise SystemExit'
LABELS = ["'); raise SystemExit #", 'é"""\\', "+1"]


@pytest.fixture
def exported(tmp_path):
    def export(clf):
        (tmp_path / "model.py").write_text(to_python(clf.fitted_), encoding="utf-8")
        return SimpleNamespace(**runpy.run_path(tmp_path / "model.py"))

    return export


@pytest.mark.parametrize(
    "settings",
    [
        *({"embedding": name, "qubits": 3, "ansatz": "circular"} for name in registry.embeddings.names()),
        {"ansatz": "strongly-entangling", "qubits": 2, "reduction": "pca", "readout": "all"},
        {"protocol": "paper"},
        {"shrink_to": 3},
        {"metric": "f1", "scaling": "none"},
    ],
    ids=str,
)
@pytest.mark.parametrize("classes", [2, 3])
def test_it_gives_the_models_values(settings, classes, exported):
    clf = qarp.CircuitClassifier(**{"steps": 60} | settings).fit(X, Y % classes)
    rows = 1.3 * X[::9]
    model, records = exported(clf), rows.to_dict("records")
    np.testing.assert_allclose(model.features(records), clf.features(rows), atol=1e-12)
    np.testing.assert_allclose(model.input_values(records), input_values(clf, rows), atol=1e-12)
    np.testing.assert_allclose(model.expectations(records), clf.expectations(rows), atol=1e-5)
    np.testing.assert_allclose(model.predict_proba(records), clf.predict_proba(rows), atol=1e-4)
    assert (
        model.predict(rows.to_numpy())
        == model.predict_from(clf.expectations(rows))
        == clf.predict(rows).tolist()
    )


@pytest.fixture
def messy(tmp_path):
    """A file with every kind of column, as a German spreadsheet saves it."""
    rng, rows = np.random.default_rng(0), 200
    price, town = rng.integers(1000, 9000, rows), rng.integers(40, size=rows)
    table = {
        "id": range(rows),
        "price": [f"{value:,}".replace(",", ".") for value in price],
        "mass": [f"{value:.2f} kg".replace(".", ",") for value in rng.uniform(1, 9, rows)],
        "rate": rng.choice(["1,5", "2,5", "#DIV/0!", ""], rows),
        "town": [f"Ort {number}" for number in town],
        NAME: rng.choice(["true", "false", ""], rows),
        "seen": [f"{day % 28 + 1}.03.2024" for day in range(rows)],
        "label": np.array(LABELS)[(price > 5000) + town % 2],
    }
    pd.DataFrame(table).to_csv(tmp_path / "train.csv", sep=";", index=False)
    return tmp_path / "train.csv"


def test_it_predicts_from_raw_cells_with_numpy_alone(messy, cli, tmp_path):
    model = tmp_path / "model.qarp"
    assert not cli(
        "fit", messy, "-o", model, "--keep", "seen", "--layers", 2, "--no-verify", "--reduction", "pca"
    ).status
    assert not cli("export", model, "--format", "python", "-o", tmp_path / "deployed.py").status
    assert cli("export", model, "--format", "python").out == (tmp_path / "deployed.py").read_text("utf-8")
    (tmp_path / "numpy").symlink_to(Path(np.__file__).parent.resolve())
    for libraries in Path(np.__file__).parents[1].glob("numpy.libs"):
        (tmp_path / libraries.name).symlink_to(libraries)
    program = """
import csv, json, deployed
rows = list(csv.DictReader(open("train.csv", encoding="utf-8", newline=""), delimiter=";"))
alone = [deployed.predict([row])[0] for row in rows[:20]]
print(json.dumps([deployed.predict(rows), alone, deployed.predict_proba(rows).tolist(), deployed.classes()]))
"""
    done = subprocess.run(
        [sys.executable, "-SE", "-c", program], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    predictions, alone, probabilities, classes = json.loads(done.stdout)
    expected = cli("predict", model, messy, "--proba", "--json").json
    assert predictions == expected["predictions"] and alone == predictions[:20]
    assert classes == expected["classes"] and set(predictions) == set(LABELS)
    np.testing.assert_allclose(probabilities, expected["probabilities"], atol=1e-4)


def test_it_notes_and_refuses_as_qarp_does(messy, exported, caplog):
    table = qarp.load_table(messy)
    model = exported(qarp.CircuitClassifier(layers=1, reduction="pca").fit(table.X, table.y))
    name = " ".join(NAME.split())
    row = {"price": "8.200", "mass": "2000 g", "rate": "", "town": "Ort 3", name: "true"}
    typed = {"Price": 8200, "mass": 2.0, "rate": None, "town": "ORT 3", name: True, "other": 1}
    np.testing.assert_array_equal(model.features([row]), model.features([typed]))
    assert model.predict([]) == [] and not caplog.messages
    model.predict([row | {"price": 10**6, "town": "Bonn"}])
    assert "'price' in 1 row" in caplog.text and "'town' in 1 row" in caplog.text
    for rows, cause in [
        ([row | {"mass": "2 m"}], "'mass'"),
        ([{"mass": 1}], "missing columns"),
        (row, "list of rows"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.predict(rows)


@pytest.mark.parametrize("name", ["components", "paper", "recommended"])
def test_a_model_of_format_1_exports(name, exported):
    expected = json.loads((STORED / "predictions.json").read_text())[name]
    with (STORED / "rows.csv").open() as file:
        found = exported(qarp.load(STORED / f"{name}.qarp")).predict_proba(csv.DictReader(file))
    np.testing.assert_allclose(found, expected["probabilities"], atol=1e-4)


def test_the_command_writes_it_beside_a_program(cli, tmp_path):
    model, python = tmp_path / "model", tmp_path / "inputs.py"
    model.write_bytes((STORED / "paper.qarp").read_bytes())
    inputs = cli("export", model, "--preprocessing", python, "--json").json["inputs"]
    rows = pd.read_csv(STORED / "rows.csv").to_dict("records")
    assert runpy.run_path(python)["input_values"](rows).shape == (len(rows), len(inputs))
    assert cli("export", model, "--format", "python", "--circuit", 0).refused("--format qasm3")
    assert cli("export", model, "--format", "python", "-o", model).status == 2
