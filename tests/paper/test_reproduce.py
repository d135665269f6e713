import matplotlib.image
import numpy as np
import pytest

import qarp
from qarp.paper import circuits, datasets
from qarp.paper.published import TABLE3


@pytest.fixture
def few_datasets(monkeypatch):
    """Six small datasets in place of the eleven."""
    kept = {
        name: datasets.PaperDataset(data.X[::4], data.y[::4]) for name, data in datasets.bundled().items()
    }
    monkeypatch.setattr(datasets, "bundled", lambda: dict(list(kept.items())[5:]))


def test_table_3_matches_the_paper_on_real_data(cli, shared):
    document = cli("reproduce", "--table", 3, "--data-dir", shared / "datasets/paper", "--json").json
    assert {name: list(row) for name, row in document["table3"].items()} == {
        name: list(row) for name, row in TABLE3.items()
    }
    gaps = [
        abs(document["table3"][name][ansatz] - published)
        for name in ("iris", "banknote", "haberman", "pima")
        for ansatz, published in TABLE3[name].items()
    ]
    assert max(gaps) <= 0.04
    assert np.mean(gaps) <= 0.015
    assert document["agreement"]["mean_difference"] == pytest.approx(np.mean(gaps))
    assert "table4" not in document


def test_iris_matches_the_paper_and_table_4_names_the_best_depth():
    iris = datasets.bundled()["iris"]
    accuracies, layers = circuits.train_circuits({"iris": iris}, 0)
    assert accuracies["iris"] == pytest.approx(TABLE3["iris"], abs=0.04)
    best = qarp.sweep(
        iris.X, iris.y, ansatze=["c3"], layers=[layers["iris"]["c3"]], splits=10, protocol="paper"
    )
    assert best["accuracy"].item() == pytest.approx(accuracies["iris"]["c3"], abs=1e-4)


def test_offline_every_table_is_printed_beside_the_paper(cli, few_datasets):
    outcome = cli("reproduce", "--meta-learner", "DT,DTR")
    assert outcome.status == 0
    assert "Leaving out pima" in outcome.err
    for text in [*(f"Table {n}:" for n in range(3, 11)), "(0.987)", "0.67 ± 2.55", "most common answer"]:
        assert text in outcome.out


def test_published_labels_need_no_training(few_datasets, monkeypatch):
    monkeypatch.delattr(circuits, "sweep")
    document = qarp.reproduce(10, labels="published", learners=["DTR"], each_measure=True)
    grid = document["each_measure"]["2"]
    assert len(grid) == 22
    left_out = document["leave_dataset_out"]["table10"]["DTR"]
    assert grid["N2"]["DTR"] == {**document["table10"]["DTR"], "leave_dataset_out": left_out}
    assert document["measures"]["iris"]["T2"] == pytest.approx(4 / 27)


def test_the_figure_alone(cli, few_datasets, tmp_path):
    document = cli("reproduce", "--figure", tmp_path / "f.png", "--json").json
    assert "table3" not in document
    pixels = matplotlib.image.imread(tmp_path / "f.png")[..., :3]
    assert (np.ptp(pixels, axis=2) > 0.3).sum() > 1000


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--table", 2], "--table"),
        (["--data-dir", "nowhere"], "doesn't exist"),
        (["--measures", "other"], "unknown measure set"),
        (["--meta-learner", "oak"], "unknown meta-learner"),
        (["--table", 9, "--meta-learner", "DT"], "needs a regressor"),
        (["--table", 3, "--each-measure"], "Tables 5 to 10"),
        (["--figure", "f.bmp"], "figure format"),
    ],
)
def test_bad_options_are_refused(cli, arguments, cause):
    assert cli("reproduce", *arguments).refused(cause)
