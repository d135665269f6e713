import json
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pennylane as qml
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score

import qarp
from qarp import registry
from qarp.studies.compare.circuits import named_circuits
from qarp.studies.compare.suite import suite

FULL_BASELINES = True  # results are compared with those of other processes
QUICK = {
    "ansatz": ["tree", "rx"],
    "layers": 1,
    "qubits": 2,
    "cv": 3,
    "repeats": 1,
    "tune": False,
    "baselines": False,
}
WORDS = ["--ansatz", "tree,rx", "--layers", 1, "--qubits", 2, "--cv", 3, "--no-tune", "--no-baselines"]


def quick(*data, **changes):
    return qarp.compare(*data, **QUICK | changes)


def frame(seed=0, rows=90):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 3)).round(3), columns=["a", "b", "c"])
    return table.assign(target=(table.a + table.b + 0.5 * rng.normal(size=rows) > 0).astype(int))


def pair(seed=0):
    table = frame(seed)
    return table.drop(columns="target"), table.target


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "tables").mkdir()
    for seed in range(3):
        frame(seed).to_csv(tmp_path / "tables" / f"set{seed}.csv", index=False)
    return tmp_path / "tables"


def plugin(gate=qml.RY):
    def layer(weights, wires):
        gate(weights[0], wires[0])
        qml.CNOT(wires[:2][::-1])

    ansatz = qarp.Ansatz("mine", layer, lambda qubits: (1,), min_qubits=2)
    return registry.registered(SimpleNamespace(qarp_ansatze=qarp.hookimpl(lambda: [ansatz])))


def circuits(backends=1, **options):
    unset = dict.fromkeys(["family", "embedding", "ansatz", "layers", "qubits", "circuit", "steps"])
    return {each.name: each for each in named_circuits(unset | {"tune": True} | options, backends)}


def test_there_is_an_entry_for_each_table_and_circuit(cli, folder):
    (folder / "empty.csv").touch()
    result = cli("compare", folder, "iris", *WORDS, "--json").json
    assert [each["dataset"] for each in result["results"]] == np.repeat(
        ["set0", "set1", "set2", "iris"], 2
    ).tolist()
    assert list(result["skipped"]) == ["empty"] and sum(row["mean_rank"] for row in result["ranking"]) == 3
    for each in result["results"]:
        assert len(each["fold_scores"]) == 6 and each["accuracy"] == pytest.approx(
            np.mean(each["fold_scores"])
        )
    assert min(each["accuracy"] for each in result["results"] if each["ansatz"] == "tree") > 0.7
    assert "Mean rank" in cli("compare", folder, *WORDS).out


def test_scores_are_those_of_scikit_learns_own_cross_validation():
    (X, y), cv = pair(), StratifiedKFold(3, shuffle=True, random_state=0)
    result = quick(X, y, cv=cv, repeats=3, baselines=True)
    expected = [
        qarp.CircuitClassifier("reupload", "tree", 1, qubits=2, random_state=fold)
        .fit(X.iloc[a], y[a])
        .score(X.iloc[b], y[b])
        for fold, (a, b) in enumerate(cv.split(X, y))
    ]
    assert result.results[0]["fold_scores"] == pytest.approx(expected)
    baselines = {each["baseline"]: each["accuracy"] for each in result.baselines}
    assert len(baselines) == 5 and len(result.baseline_tests) == 10
    assert baselines["logistic_regression"] == pytest.approx(
        cross_val_score(LogisticRegression(), X, y, cv=cv).mean(), abs=0.04
    )


def test_a_circuit_scores_the_same_whatever_it_stands_beside():
    twins = [{"name": name, "ansatz": "tree"} for name in "ab"]
    alone, beside = quick(pair(), ansatz=None, circuit=twins), quick(pair(1), pair(), ansatz=["c1", "tree"])
    assert (
        alone.results[0]["fold_scores"] == alone.results[1]["fold_scores"] == beside.results[3]["fold_scores"]
    )
    assert alone.tests[0]["tables"][0]["p_value"] == 1


def test_tuning_finds_the_depth_that_a_table_needs():
    tuned, shallow = quick("circles", qubits=1, layers=None, tune=True), quick("circles", qubits=1)
    assert [each["settings_tried"] for each in tuned.results] == [3, 3]
    assert tuned.results[1]["design"]["layers"] > 1
    assert tuned.results[1]["accuracy"] > shallow.results[1]["accuracy"] + 0.1


def test_a_lone_circuit_gets_rivals_with_the_same_settings():
    with plugin():
        everything, lone = circuits(), circuits(ansatz="mine", layers=2)
        assert [name for name, each in everything.items() if each.from_plugin] == ["reupload + mine"]
    assert len(everything) == len(lone) == 4
    assert (
        len(
            {
                repr((each.settings, each.keywords["qubits"], each.keywords["layers"]))
                for each in lone.values()
            }
        )
        == 1
    )
    assert list(circuits(embedding="zz"))[:2] == ["zz + tree", "reupload + tree"]
    assert list(circuits(2, circuit="angle+c1,layers=2")) == ["angle + c1, 2 layers"]
    assert len(circuits(family=["variational", "kernel"], ansatz=["c1", "c2"])) == 3


def test_an_untraced_circuit_gets_as_many_steps_as_the_rest():
    with plugin(lambda weight, wire: qml.RY(np.sin(weight), wire)):
        assert {each.keywords["steps"] for each in circuits(ansatz="mine").values()} == {150}


@pytest.mark.parametrize("backend", ["native", "aer-rates"])
def test_every_model_keeps_to_the_gate_budget(backend):
    options = {"layers": 2, "qubits": 1, "backend": backend, "cv": 2, "steps": 100}
    free, small = quick(pair(), **options), quick(pair(), **options, max_gates=4)
    assert (
        min(each["gates_per_row"] for each in free.results)
        > 4
        >= max(each["gates_per_row"] for each in small.results)
    )
    assert max(each["accuracy"] for each in small.results) > 0.7


def test_a_circuit_that_cant_meet_the_budget_is_named(caplog):
    result = quick(pair(), ansatz=["strongly-entangling", "rx"], qubits=3, layers=2, max_gates=4, steps=60)
    assert (
        result.order == ["reupload + rx, 2 layers, 3 qubits, 60 steps"] and "can't be shrunk" in caplog.text
    )
    assert "only circuit" in result.verdicts[0] and "<svg" in result._repr_html_()


def test_kernels_and_backends_share_the_folds():
    result = quick(
        pair(),
        ansatz="tree",
        qubits=None,
        family=["variational", "kernel"],
        backend=["native", "aer-rates"],
        cv=2,
        steps=100,
    )
    assert [(each["family"], each["backend"]) for each in result.results] == [
        (family, backend) for family in ("variational", "kernel") for backend in ("native", "aer-rates")
    ]
    assert (
        min(each["accuracy"] for each in result.results) > 0.7
        and "classical machinery" in result.verdicts[-1]
    )


def test_groups_keep_a_memorised_label_from_scoring():
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(24), 6)
    X = pd.DataFrame(rng.normal(size=(24, 6))[who] + 0.05 * rng.normal(size=(144, 6))).add_prefix("x")

    def forest(table, groups):
        result = quick(table, who % 2, groups=groups, baselines=True, steps=20)
        return next(each["accuracy"] for each in result.baselines if each["baseline"] == "random_forest")

    assert forest(X, "none") > 0.95 and forest(X.assign(who=who), "who") < 0.75


def test_folds_in_time_are_not_repeated():
    [dataset] = quick(pair(), time="rows", repeats=3).datasets
    assert (dataset["tested_on"], dataset["repeats"], dataset["folds"]) == ("later rows", 1, 3)


def test_weights_decide_what_is_learnt_and_scored():
    X, y = pair()
    light = np.arange(90) % 3 > 0
    noisy = np.where(light, 1 - y, y)
    weighted = quick(X.assign(w=np.where(light, 1e-3, 1)), noisy, sample_weight="w")
    assert weighted.results[0]["accuracy"] > 0.7 > quick(X, noisy).results[0]["accuracy"]


def test_a_fold_without_a_class_counts_towards_one_score_of_all_tested_rows():
    X, y = pair()
    rows = np.arange(90)
    folds = np.where(np.isin(rows, np.flatnonzero(y)[:10]), 0, 1 + rows % 2)
    cv = [(rows[folds != k], rows[folds == k]) for k in range(3)]
    found = quick(X, y, cv=cv, metric="balanced_accuracy", baselines=True)
    assert len(found.results[0]["fold_scores"]) == 3
    by_auc = quick(X, y, cv=cv, metric="roc_auc").results[0]
    assert len(by_auc["fold_scores"]) == 3 and 0.5 < by_auc["accuracy"] <= 1
    scores = {each["baseline"]: each["accuracy"] for each in found.baselines}
    expected = qarp.recommend(X, y, cv=cv, metric="balanced_accuracy").baselines
    assert scores["majority"] == pytest.approx(0.5)
    assert scores["random_forest"] == pytest.approx(expected["random_forest"], abs=0.03)


def test_regressions_rank_by_their_errors_beside_classifications():
    X, y = pair()
    amounts = 1000 * (X.a + 0.3 * X.b)
    errors = quick(X, amounts, metric="rmse")
    assert errors.ranking[0]["accuracy"] < errors.ranking[1]["accuracy"] and errors.ranking[0]["accuracy"] > 5
    mixed = quick({"amounts": (X, amounts), "classes": (X, y)}, baselines=True)
    assert mixed.metrics == ["r2", "accuracy"] and mixed.ranking[0]["accuracy"] is None
    assert mixed.results[0]["accuracy"] > 0.9 and "ridge" in mixed._repr_html_()


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_with_no_table_the_suite_is_used(task):
    result = quick(task=task, cv=2, steps=10)
    assert [each["name"] for each in result.datasets] == list(suite(task)) and result.families >= 8


def test_a_checkpoint_is_reused_until_something_changes(folder, tmp_path):
    def run(**changes):
        return quick(folder, **{"ansatz": ["tree", "mine"], "checkpoint": tmp_path / "work"} | changes)

    with plugin():
        first, again = run(), run()
        assert (first.computed, again.computed) == (6, 0) and again.results == first.results
        assert run(ansatz=["tree", "mine", "rx"]).computed == 3
        frame(9).to_csv(folder / "set1.csv", index=False)
        assert run().computed == 2
        for change in ({"metric": "f1"}, {"random_state": 1}, {"time": "rows"}, {"max_gates": 5}):
            assert run(**change).reused == 0
    with plugin(qml.RX):
        assert run().computed == 3


def test_a_stopped_command_resumes_to_the_same_results(cli, folder, tmp_path):
    words = ["compare", folder, *WORDS, "--steps", 4000, "-o", tmp_path / "out.csv", "--json"]
    with subprocess.Popen([sys.executable, "-m", "qarp", *map(str, words)]) as child:
        while not (tmp_path / "out.csv.checkpoint").exists():
            assert child.poll() is None
            time.sleep(0.002)
        child.kill()
    resumed, whole = cli(*words).json, cli(*words).json
    assert 0 < resumed["reused"] < 6 == whole["computed"] and resumed["results"] == whole["results"]
    assert {path.name for path in tmp_path.glob("out*")} == {"out.csv"}


def test_dask_gives_the_same_results(folder):
    from distributed import LocalCluster

    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    options = {"backend": ["native", "aer-rates"], "shots": 64, "baselines": True, "cv": 2, "steps": 60}
    with LocalCluster(n_workers=1, **settings) as cluster:
        there = quick(folder / "set0.csv", **options, scheduler=cluster.scheduler_address)
        with plugin(), pytest.raises(qarp.InputError, match="differs on a worker"):
            quick(folder / "set0.csv", ansatz=["mine", "rx"], scheduler=cluster.scheduler_address)
    assert there.to_dict() == quick(folder / "set0.csv", **options).to_dict()


def test_the_same_rows_count_once(folder):
    result = quick(folder, folder / "set1.csv")
    assert len(result.datasets) == 3 and "same rows as set1" in next(iter(result.skipped.values()))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["missing.csv"], "missing.csv"),
        (["iris", "--ansatz", "nope"], "unknown ansatz 'nope'"),
        (["iris", "--circuit", "c1,depth=2"], "'depth'"),
        (["iris", "--circuit", "c1,layers=many"], "layers must be"),
        (["iris", "--circuit", "c1,name=a", "--circuit", "c2,name=a"], "two circuits"),
        (["iris", "--family", "kernel", "--ansatz", "c1"], "'ansatz'"),
        (["iris", "--family", "nope"], "unknown family"),
        (["iris", "--backend", "nope"], "unknown backend"),
        (["iris", "--repeats", 0], "repeats must be"),
        (["iris", "--cv", 1], "cv must be"),
        (["iris", "--max-gates", 0], "max_gates must be"),
        (["iris", "--metric", "rmse"], "iris: unknown metric"),
        (["iris", "--layers", ",".join(map(str, range(1, 102)))], "too many circuits"),
        (["iris", "--ansatz", "full,circular", "--qubits", 1, "--no-baselines"], "at least 2 qubits"),
    ],
)
def test_bad_input_is_refused(cli, words, cause):
    assert cli("compare", *words).refused(cause)


def test_no_file_of_the_users_is_lost(cli, folder):
    table, notes = folder / "set0.csv", folder.parent / "notes"
    notes.write_text(json.dumps({"mine": 1}))
    assert cli("compare", table, "-o", table).refused("is an input")
    assert cli("compare", folder, "-o", table).refused("one of the tables")
    assert cli("compare", table, "--checkpoint", notes).refused("isn't a qarp comparison checkpoint")
    assert json.loads(notes.read_text()) == {"mine": 1}
