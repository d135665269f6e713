import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

import qarp
from qarp.cli.table_options import METRICS
from qarp.models.tasks.kinds import KINDS


def test_the_help_names_every_metric():
    assert {name: tuple(kind.metrics) for name, kind in KINDS.items()} == METRICS


def table_of(cells, tmp_path, **options):
    x = np.random.default_rng(0).normal(size=len(cells))
    pd.DataFrame({"x": x, "target": cells}).to_csv(tmp_path / "t.csv", index=False)
    return qarp.load_table(tmp_path / "t.csv", **options)


@pytest.mark.parametrize(
    ("values", "task", "doubted"),
    [
        ([0, 1] * 30, "classification", False),
        ([3, 4, 5, 6] * 15, "classification", True),
        (list(range(25)) * 3, "classification", True),
        ([7 * n for n in range(60)], "regression", True),
        (list(range(300)) * 3, "regression", True),
        ([0.5, 1.25, 2.75] * 20, "regression", False),
    ],
)
def test_the_task_follows_from_the_target(values, task, doubted, tmp_path):
    table = table_of(values, tmp_path)
    assert table.task == task and any("--task" in note for note in table.notes) == doubted
    result = qarp.recommend(table.X, values, verify=False, groups="none")
    assert result.task == task and any("--task" in note for note in result.notes) == doubted


def test_a_target_is_read_as_features_are(tmp_path):
    table = table_of([f"${1000 + 37 * n:,}.50" for n in range(40)] + ["", "NA"], tmp_path)
    assert (table.task, table.y[1], table.unlabelled) == ("regression", 1037.5, 2)


def test_the_task_can_be_chosen(tmp_path):
    assert table_of([1, 2, 3] * 10, tmp_path, task="regression").summary()["classes"] is None
    assert table_of([0.5, 1.25, 2.75] * 10, tmp_path, task="classification").classes == 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--metric", "f1"], "for regression"),
        (["--task", "classification"], "continuous"),
        (["--task", "regression", "--target", "district"], "needs numbers"),
        (["--paper"], "for classification"),
    ],
)
def test_what_doesnt_suit_the_task_is_refused(cli, files, options, cause):
    assert cli("recommend", "train.csv", "--json", *options).refused(cause)


def test_recommend_states_the_task_and_reports_residuals(cli, files):
    result = cli("recommend", "train.csv", "--test", "test.csv", "--report", "r.html", "--json").json
    assert result["dataset"]["task"] == "regression" and result["recommendation"]["metric"] == "r2"
    assert set(result["test"]) == {"r2", "rmse", "mae"} and result["test"]["r2"] > 0.9
    assert result["test_baselines"]["ridge"]["r2"] > 0.9 > 0.01 > result["test_baselines"]["mean"]["r2"]
    page = Path("r.html").read_text()
    assert "Predicted against real values" in page and "Residuals" in page and "Confusion" not in page


def test_a_model_is_fitted_scored_and_used(cli, files):
    assert "RMSE" in cli("fit", "train.csv", "-o", "m.qarp", "--metric", "rmse").out
    predicted = pd.read_csv(io.StringIO(cli("predict", "m.qarp", "test.csv", "--interval", 0.9).out))
    scores = cli("score", "m.qarp", "test.csv", "--json").json["scores"]
    assert scores["r2"] == pytest.approx(r2_score(files["price"], predicted["prediction"]))
    assert (
        0.85
        < files["price"].reset_index(drop=True).between(predicted["lower"], predicted["upper"]).mean()
        < 0.95
    )
    assert cli("predict", "m.qarp", "test.csv", "--proba").refused("--interval")


def test_a_score_is_predicted_without_training(cli, files):
    result = cli("recommend", "train.csv", "--no-verify", "--json").json
    assert 0.7 < result["recommendation"]["accuracy"] <= 1 and not result["verified"]


def test_sweep_and_measure_take_a_numeric_target(cli, files):
    results = cli("sweep", "train.csv", "--layers", "1,2", "--metric", "mae", "--json").json["results"]
    assert 10_000 < results[0]["accuracy"] <= results[1]["accuracy"]
    assert "rank correlation" in cli("measure", "train.csv").out


def test_a_knowledge_base_keeps_its_tasks_apart(cli, files, monkeypatch):
    monkeypatch.setattr(
        "qarp.knowledge.space.regression_designs", lambda: qarp.knowledge.space.built_in_designs()[:3]
    )
    Path("tables").mkdir()
    shutil.copy("train.csv", "tables")
    files[:200].to_csv("tables/other.csv", index=False)
    assert cli("kb", "build", "tables", "-o", "kb.json", "--json").json["datasets"] == 2
    assert "svr" in {
        line["method"] for line in cli("kb", "evaluate", "--kb", "kb.json", "--json").json["results"]
    }
    assert cli("recommend", "train.csv", "--kb", "kb.json", "--no-verify").status == 0
    assert cli("recommend", "iris", "--kb", "kb.json", "--json").refused("no classification datasets")
