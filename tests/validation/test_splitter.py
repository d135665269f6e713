"""What is never on both sides of a split, from the splitter up to scikit-learn's pipelines."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.datasets import load_iris
from sklearn.model_selection import GroupKFold, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import qarp
from qarp.data.splitter import Splitter
from qarp.data.terms import Terms
from qarp.validation.problem import Problem


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def every_split(splitter, rng):
    return [*splitter.folds(rng), splitter.holdout(0.3, rng), *splitter.shuffled(2, 0.3, rng)]


def test_groups_are_whole_and_each_row_is_tested_once(rng):
    for _ in range(40):
        rows = rng.integers(20, 300)
        y, groups = rng.integers(3, size=rows), rng.integers(rng.integers(2, 40), size=rows) ** 2
        splitter = Splitter(y, groups=groups)
        assert sorted(np.concatenate([test for _, test in splitter.folds(rng)])) == list(range(rows))
        for training, test in every_split(splitter, rng):
            assert len(training) and len(test) and set(groups[training]).isdisjoint(groups[test])


def test_group_folds_share_out_the_classes(rng):
    groups = np.repeat(np.arange(40), 5)
    y = (groups < 10).astype(int)
    assert [y[test].sum() for _, test in Splitter(y, groups=groups).folds(rng)] == [10] * 5


@pytest.mark.parametrize("grouped", [False, True])
def test_tested_rows_are_later_than_all_training_rows(rng, grouped):
    for _ in range(40):
        rows = rng.integers(100, 300)
        time, groups = rng.integers(rng.integers(2, 200), size=rows) * 1.0, rng.integers(20, size=rows)
        splitter = Splitter(rng.integers(2, size=rows), time=time, groups=groups if grouped else None)
        for training, test in every_split(splitter, rng):
            assert time[training].max() < time[test].min()
            assert not grouped or set(groups[training]).isdisjoint(groups[test])
        tested = np.concatenate([test for _, test in splitter.folds(rng)])
        assert len(set(tested)) == len(tested)


def test_one_moment_or_one_group_is_refused(rng):
    X, y = load_iris(return_X_y=True)
    with pytest.raises(qarp.InputError, match="later rows"):
        qarp.recommend(X, y, time=np.ones(150))
    with pytest.raises(qarp.InputError, match="same group"):
        qarp.recommend(X, y, groups=np.ones(150))


@pytest.mark.parametrize("terms", [{}, {"groups": np.arange(400) // 8}, {"cv": KFold(4)}])
def test_copies_become_weights_so_that_no_split_parts_them(rng, terms):
    X, y = rng.integers(9, size=(100, 6)), rng.integers(2, size=100)
    original = np.concatenate([np.arange(100), rng.integers(100, size=300)])
    problem = Problem.of(X[original], y[original], Terms(**terms))
    weights = dict(zip(map(tuple, problem.data.values), problem.data.weights, strict=True))
    assert [weights[tuple(row)] for row in X] == pytest.approx(np.bincount(original) / 4)
    assert (
        len(problem.data) == 100 and len(problem.splitter.folds(rng)) >= 4 and "copies" in problem.notes[-1]
    )


def test_in_time_the_earliest_copy_is_the_one_kept(rng):
    X, y = np.tile(rng.normal(size=(50, 3)), (2, 1)), np.arange(100) % 2
    days = np.concatenate([np.arange(50) + 100, np.arange(50)[::-1]])
    problem = Problem.of(X, y, Terms(time=days))
    assert np.argsort(problem.splitter.time).tolist() == list(range(50))[::-1]


def test_inner_folds_hold_whole_groups_or_stretches_of_time(rng):
    y, groups, time = rng.integers(2, size=300), rng.integers(25, size=300), rng.integers(80, size=300) * 1.0
    by_group, by_time = Splitter(y, groups=groups).inner_folds(), Splitter(y, time=time).inner_folds()
    assert len(set(zip(groups, by_group, strict=True))) == 25 and len(set(by_group)) == 10
    assert (np.diff(by_time[np.argsort(time)]) >= 0).all() and len(set(by_time)) == 10
    assert Splitter(y).inner_folds() is None


def test_declared_groups_drop_their_number_but_not_a_trait(rng):
    groups = np.repeat(np.arange(12), 10)
    X = np.column_stack([groups + 1, rng.permutation(60)[groups] + 18, rng.normal(size=120)])
    assert Problem.of(X, groups % 2, Terms(groups=groups)).data.schema.used.tolist() == [False, True, True]


def test_a_column_of_weights_is_not_taken_for_subjects(rng):
    level = rng.integers(10, size=300)
    table = pd.DataFrame({"x": rng.normal(size=300), "w": 1.0 + level})
    assert Problem.of(table, level % 2, Terms(sample_weight="w")).splitter.at_random


def test_dates_that_merely_follow_the_classes_change_nothing(tmp_path):
    table = load_iris(as_frame=True).frame.assign(date=pd.date_range("2024-01-01", periods=150))
    table.to_csv(tmp_path / "iris.csv", index=False)
    assert Problem.of(qarp.load_table(tmp_path / "iris.csv")).splitter.at_random
    assert Problem.of(table.drop(columns="target"), table["target"]).splitter.at_random


def test_a_frames_dates_order_its_shuffled_series(rng):
    walks = pd.DataFrame(rng.normal(size=(600, 3)).cumsum(axis=0) % 12, columns=list("abc"))
    table = walks.assign(seen=pd.date_range("2024-01-01", periods=600)).sample(frac=1, random_state=0)
    time = Problem.of(table, table["a"] > 6).splitter.time
    assert table.index[np.argsort(time)].tolist() == list(range(600))


@pytest.fixture
def patients(rng):
    """Readings that give the patient away, and a label by lot for each patient."""
    patient = rng.permutation(200) % 40
    return (
        rng.normal(size=(40, 4))[patient] + rng.normal(0, 0.01, (200, 4)),
        rng.permutation(40)[patient] % 2,
        patient,
    )


def test_random_labels_for_patients_pass_for_signal_only_when_overruled(patients):
    X, y, _ = patients
    found, overruled = (qarp.recommend(X, y, groups=groups) for groups in (None, "none"))
    assert found.tested_on == "new groups" and not found.beats_majority
    assert overruled.best.accuracy > found.best.accuracy + 0.15 and overruled.beats_majority


def test_groups_and_time_reach_the_estimator_through_a_pipeline(patients):
    X, y, patient = patients
    pipeline = make_pipeline(StandardScaler(), qarp.AutoCircuitClassifier(max_gates=6))
    pipeline.fit(X, y, autocircuitclassifier__time=np.arange(200), autocircuitclassifier__groups=patient)
    assert pipeline[-1].recommendation_.tested_on == "later rows of new groups"


def test_metadata_is_routed_to_the_estimator_and_the_outer_splitter(patients):
    X, y, patient = patients
    with sklearn.config_context(enable_metadata_routing=True):
        model = qarp.AutoCircuitClassifier(max_gates=6).set_fit_request(groups=True, time="when")
        metadata = {"groups": patient, "when": np.arange(200)}
        pipeline = make_pipeline(StandardScaler(), model)
        fitted = cross_validate(pipeline, X, y, cv=GroupKFold(2), params=metadata, return_estimator=True)
    assert {each[-1].recommendation_.tested_on for each in fitted["estimator"]} == {
        "later rows of new groups"
    }
