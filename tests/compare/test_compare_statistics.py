"""Against SciPy, published values, and simulation."""

import numpy as np
import pytest
from scipy import stats
from sklearn.model_selection import RepeatedKFold

from qarp.studies.compare import statistics
from qarp.studies.compare.checkpoint import Outcome
from qarp.studies.compare.result import Comparison
from qarp.studies.compare.scores import TableScores


def comparison(scores, families=None, higher_is_better=True, guesses=None):
    """From (tables, circuits, folds)."""
    names = "abcdefgh"[: len(scores[0])]
    sizes = dict.fromkeys(("gates_per_row", "two_qubit_gates_per_row", "parameters"), 1)
    tables = [
        TableScores(
            {"name": f"t{i}", "family": families[i] if families else i, "metric": "accuracy"},
            higher_is_better,
            0.25,
            "majority",
            {"majority": np.full(len(own[0]), guesses[i] if guesses else 0.5)},
            {name: Outcome(scores=list(folds), **sizes) for name, folds in zip(names, own, strict=True)},
        )
        for i, own in enumerate(scores)
    ]
    return Comparison(
        tables, {name: {"plugin": False, "family": "variational"} for name in names}, None, {}, 0, 0
    )


@pytest.mark.parametrize(
    ("models", "published"), [(2, 1.960), (3, 2.343), (4, 2.569), (6, 2.850), (10, 3.164)]
)
def test_the_critical_difference_follows_demsars_table(models, published):
    scale = np.sqrt(models * (models + 1) / (6 * 14))
    assert statistics.critical_difference(models, 14) / scale == pytest.approx(published, abs=1e-3)


def test_holm_steps_down():
    # In order: 0.005 x 6, 0.01 x 5, 0.03 x 4, then 0.04 x 3, and the last two reach 1.
    assert statistics.holm([0.01, 0.04, 0.03, 0.005, 0.6, 0.7]) == pytest.approx(
        [0.05, 0.12, 0.12, 0.03, 1, 1]
    )
    assert statistics.holm([]) == []


def test_without_overlap_the_t_test_is_students():
    first, second = np.random.default_rng(0).normal(size=(2, 10))
    assert statistics.corrected_t_test(first - second, 0) == pytest.approx(
        stats.ttest_rel(first, second).pvalue
    )
    assert statistics.corrected_error(first, 0.25) == pytest.approx(stats.sem(first) * np.sqrt(1 + 10 * 0.25))
    assert statistics.corrected_t_test(np.zeros(10), 0.25) == 1


def test_the_correction_keeps_false_findings_near_the_level():
    """Two nearest-mean classifiers, each on a column of its own, are equally good."""
    rng, splits = (
        np.random.default_rng(0),
        list(RepeatedKFold(n_splits=5, n_repeats=4, random_state=0).split(range(100))),
    )
    y, found = np.arange(100) % 2 == 1, []
    for _ in range(150):
        X, differences = rng.normal(size=(100, 2)) + y[:, None], []
        for training, test in splits:
            border = (X[training][y[training]].mean(axis=0) + X[training][~y[training]].mean(axis=0)) / 2
            differences.append(np.subtract(*((X[test] > border) == y[test, None]).mean(axis=0)))
        found.append(
            [statistics.corrected_t_test(np.array(differences), ratio) < 0.05 for ratio in (0.25, 0)]
        )
    corrected, naive = np.mean(found, axis=0)
    assert corrected < 0.08 and naive > 0.25


def test_ranks_and_tests_agree_with_scipy():
    scores = np.random.default_rng(1).normal(0.7, 0.03, (15, 3, 10)) + np.array([0, 0.05, 0.002])[:, None]
    result, means = comparison(scores), scores.mean(axis=2)
    ranks = dict(zip("abc", stats.rankdata(-means, axis=1).mean(axis=0), strict=True))
    assert {row["circuit"]: row["mean_rank"] for row in result.ranking} == pytest.approx(ranks)
    assert result.friedman_p_value == pytest.approx(stats.friedmanchisquare(*means.T).pvalue)
    for test in result.tests:
        own, other = (means[:, "abc".index(test[key])] for key in ("circuit", "rival"))
        assert test["p_value"] == pytest.approx(stats.wilcoxon(own, other).pvalue)
    assert [test["verdict"] for test in result.tests] == ["ahead", "ahead", "undecided"]
    assert result.order[0] == "b" and result.cliques == [(1, 2)]
    single = [each for test in result.tests for each in test["tables"]]
    least = min(single, key=lambda each: each["p_value"])
    assert least["adjusted_p_value"] == pytest.approx(45 * least["p_value"])


def test_equal_circuits_tie():
    result = comparison(np.tile([0.1, 0.2, 0.7], (8, 3, 1)))
    assert [row["mean_rank"] for row in result.ranking] == [2, 2, 2] and result.friedman_p_value == 1
    assert {test["adjusted_p_value"] for test in result.tests} == {1} and "shares place 1" in result.verdicts[
        0
    ]


@pytest.mark.parametrize("circuits", [2, 3, 5])
def test_the_tables_needed_are_just_enough(circuits):
    needed = statistics.tables_needed(circuits * (circuits - 1) // 2)
    scores = np.random.default_rng(0).normal(0, 0.01, (needed, circuits, 4)) + np.arange(circuits)[:, None]
    enough, fewer = comparison(scores), comparison(scores[1:])
    assert {test["verdict"] for test in enough.tests} == {"ahead"} and len(enough.verdicts) == 1
    assert {test["verdict"] for test in fewer.tests} == {"undecided"}
    assert f"at least {needed}" in fewer.verdicts[1]


def test_a_lone_table_decides_by_its_own_test():
    result = comparison(np.random.default_rng(0).normal(0, 0.01, (1, 2, 10)) + np.array([0.7, 0.8])[:, None])
    [test] = result.tests
    assert test["p_value"] == test["tables"][0]["p_value"] and "clearly ahead of a" in result.verdicts[0]


def test_a_family_of_tables_counts_once():
    scores = np.random.default_rng(0).normal(0, 0.01, (12, 2, 4)) + np.array([0.8, 0.7])[:, None]
    scores[-1] = scores[-1, ::-1]
    assert comparison(scores).tests[0]["verdict"] == "ahead"
    alike = comparison(scores, families=["one"] * 11 + ["other"])
    assert alike.tests[0]["verdict"] == "undecided" and alike.ranking[0]["mean_rank"] == 1.5


def test_errors_rank_lowest_first_whatever_their_units():
    errors = np.random.default_rng(0).normal(0, 0.05, (7, 2, 4)) + np.array([0.6, 0.5])[:, None]
    units = 10.0 ** np.arange(7)
    plain = comparison(errors, higher_is_better=False, guesses=[1.0] * 7)
    scaled = comparison(errors * units[:, None, None], higher_is_better=False, guesses=list(units))
    assert scaled.order == ["b", "a"] and scaled.tests[0]["lead"] == pytest.approx(plain.tests[0]["lead"])
    assert scaled.tests[0]["lead"] > 0 and scaled.tests[0]["verdict"] == "ahead"


def test_cliques_are_the_longest_runs_without_a_difference():
    places = np.array([0, 1, 2, 3, 9])
    assert statistics.cliques(abs(places[:, None] - places) > 2) == [(0, 2), (1, 3)]
