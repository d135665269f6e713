import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import qarp


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"a": rng.normal(size=500), "b": rng.normal(size=500), "trust": rng.uniform(1, 5, 500)}
    )
    table["label"] = (table.a + rng.normal(0, 0.5, 500) > 0.5).astype(int)
    table[:300].to_csv("train.csv", index=False)
    table[300:].to_csv("test.csv", index=False)
    table[300:].assign(label=1 - table.label).to_csv("flipped.csv", index=False)
    return table[300:]


def test_a_saved_model_scores_on_a_file_what_fit_said_of_it(cli, files):
    fitted = cli("fit", "train.csv", "-o", "m", "--weights", "trust", "--test", "test.csv", "--json").json
    scores = cli("score", "m", "test.csv", "--weights", "trust", "--json").json["scores"]
    assert "trust" not in fitted["dataset"]["columns"] and fitted["test"] == pytest.approx(scores)
    model = qarp.load("m")
    assert scores["f1"] == pytest.approx(
        metrics.f1_score(files.label, model.predict(files), sample_weight=files.trust)
    )
    assert qarp.score(model, files, files.label, sample_weight="trust") == pytest.approx(scores)


def test_the_test_file_has_no_say_in_any_choice(cli, files):
    right, flipped = (
        cli("recommend", "train.csv", "--test", name, "--json").json for name in ("test.csv", "flipped.csv")
    )
    assert (
        right["test"]["accuracy"] == pytest.approx(1 - flipped["test"]["accuracy"])
        and right["test"]["accuracy"] > 0.8
    )
    assert right["test_baselines"]["logistic_regression"]["accuracy"] > 0.8
    assert {key for key in right if right[key] != flipped[key]} == {"test", "test_baselines"}


def test_a_sweep_scores_each_circuit_on_the_test_file(cli, files):
    results = cli("sweep", "train.csv", "--layers", "1,2", "--test", "flipped.csv", "--json").json["results"]
    assert all(circuit["test_accuracy"] < 0.25 < 0.75 < circuit["accuracy"] for circuit in results)


def test_python_gets_what_the_command_does(cli, files):
    table = qarp.load_table("train.csv")
    clf = qarp.fit(table, layers=2, test="test.csv")
    printed = cli("fit", "train.csv", "-o", "m", "--layers", "2", "--test", "test.csv", "--json").json
    assert printed["circuit"] == clf.circuit_.to_dict() and printed["test"] == clf.recommendation_.test
    assert clf.circuit_.accuracy_source == "cross-validation"
    with pytest.raises(qarp.InputError, match="did you mean 'layers'"):
        qarp.fit(table, layer=2)


def test_a_label_that_the_model_never_saw_counts_as_wrong(cli, files):
    cli("fit", "train.csv", "-o", "m", "--layers", "1", "--no-verify")
    labels = np.where(np.arange(200) < 50, 7, files.label)
    files.assign(label=labels).to_csv("more.csv", index=False)
    scores = cli("score", "m", "more.csv", "--json").json["scores"]
    assert scores["accuracy"] == pytest.approx(np.mean(qarp.load("m").predict(files) == labels))
    assert cli("score", "m", "test.csv", "--metric", "auc").refused("roc_auc")


def test_the_papers_sweep_selects_columns_without_the_test_labels():
    """Chosen on all rows, 4 of 3,000 columns of noise would score about 0.75."""
    rng = np.random.default_rng(0)
    table = qarp.sweep(
        rng.normal(size=(60, 3000)) + 3, np.arange(60) % 2, ["c2"], [4], qubits=[2], protocol="paper"
    )
    assert table.accuracy[0] < 0.68
