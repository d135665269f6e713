import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor

from qarp import registry
from qarp.paper import evaluation
from qarp.paper.evaluation import Trial, baseline, evaluate
from qarp.paper.fitting import fit_and_predict
from qarp.paper.learners import CLASSIFIERS, REGRESSORS
from qarp.paper.published import SCORES, TABLE3, TABLE4
from qarp.paper.stored import known_profiles
from qarp.paper.tasks import Task

TASKS = {name: Task.build(name, TABLE3, TABLE4) for name in ("1-A", "1-B", "2")}
PROFILES = known_profiles("default")


def test_every_learner_of_the_published_tables_is_registered():
    assert (len(CLASSIFIERS), len(REGRESSORS)) == (16, 12)
    for number, table in SCORES.items():
        assert list(table) == list(CLASSIFIERS if number < 9 else REGRESSORS)


@pytest.mark.parametrize("name", [*CLASSIFIERS, *REGRESSORS])
def test_a_learner_is_seeded_and_of_the_kind_it_claims(name):
    learner = registry.meta_learners[name]
    estimator = learner.build(7)
    assert is_classifier(estimator) == (learner.task == "classifier")
    assert estimator.get_params().get("random_state", 7) == 7


def test_examples_are_those_that_the_paper_describes():
    assert [len(task.answers) for task in TASKS.values()] == [14, 29, 14]
    ties, depths = TASKS["1-B"], TASKS["2"]
    assert ties.answers[ties.datasets == "blobs-4F-2C"].tolist() == ["c1", "c2", "c3", "zzfm", "circular"]
    assert depths.answers[depths.datasets == "blobs-4F-2C"].tolist() == [8]
    assert [len(rows) for rows in ties.random_splits(0)] == [2] * 30


def test_any_tied_ansatz_counts_only_in_task_1b():
    assert TASKS["1-A"].score((0,), np.array(["zzfm"])) == 0
    assert TASKS["1-B"].score((0, 1), np.array(["zzfm", "full"])) == 0.5


def test_the_most_common_answers_on_the_published_tables():
    # Seven datasets have c1 as their simplest best. The depth is 16 but for five of 8 and one of 4.
    assert baseline(TASKS["1-A"], 0).left_out == 0.5
    assert baseline(TASKS["1-B"], 0).left_out == pytest.approx(8 / 14)  # zzfm
    assert baseline(TASKS["2"], 0).left_out == pytest.approx((5 * 8 + 12) / 14)


def test_leaving_datasets_out_agrees_with_scikit_learn():
    task, trial = TASKS["2"], Trial("2", "N2", "kNNR")
    n2 = [[PROFILES[name]["N2"]] for name in TABLE3]
    predicted = cross_val_predict(KNeighborsRegressor(5), n2, task.answers, cv=LeaveOneOut())
    score = evaluate([trial], TASKS, PROFILES, 0)[trial]
    assert score.left_out == pytest.approx(np.abs(predicted.round() - task.answers).mean())


def test_random_splits_reward_memory_and_leaving_datasets_out_does_not():
    # No two datasets share a best ansatz, so nothing carries over from one to another.
    accuracies = {f"d{i}": {f"a{i}-{j}": 1.0 for j in range(3)} for i in range(6)}
    profiles = {name: {"M": float(i)} for i, name in enumerate(accuracies)}
    trial = Trial("1-B", None, "DT")
    score = evaluate([trial], {"1-B": Task.build("1-B", accuracies, {})}, profiles, 0)[trial]
    assert (score.random["mean"], score.left_out) == (1, 0)


def test_each_distinct_training_set_is_fitted_once(monkeypatch):
    fits = []
    monkeypatch.setattr(evaluation, "fit_and_predict", lambda *job: fits.append(job) or fit_and_predict(*job))
    evaluate([Trial("1-A", None, "DT")] * 2, TASKS, PROFILES, 0)
    assert len(fits) == 14


def test_worker_processes_give_the_same_scores(monkeypatch):
    trials = [Trial("1-B", "T2", "DT"), Trial("2", None, "DTR")]
    alone = evaluate(trials, TASKS, PROFILES, 3)
    monkeypatch.setattr(evaluation, "_FITS_WORTH_PROCESSES", 0)
    monkeypatch.setenv("QARP_THREADS", "2")
    assert evaluate(trials, TASKS, PROFILES, 3) == alone


def test_a_constant_measure_gives_the_most_common_answer():
    estimator = registry.meta_learners["NearestCentroid"].build(0)
    assert fit_and_predict(estimator, np.zeros((3, 1)), np.array(["a", "b", "b"]), np.ones((1, 1))) == ["b"]
