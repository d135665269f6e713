from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_wine

import qarp
from qarp.circuits.design import Design
from qarp.knowledge.building import build_knowledge
from qarp.knowledge.space import built_in_designs
from qarp.knowledge.store import KnowledgeBase, Listing, Record, Score, open_knowledge
from qarp.studies.evaluation import live, replay
from qarp.studies.evaluation.scoreboard import mean_over

FIRST, SECOND = (Listing.of(Design("angle", ansatz, 1, 2)) for ansatz in ("c2", "c3"))


def knowledge_where(first_wins, measure, families):
    def record(i):
        accuracies = (0.9, 0.7) if first_wins[i] else (0.7, 0.9)
        scores = {
            c: Score(a, (1 - a) / 1.3, a, 1, 5) for c, a in zip((FIRST, SECOND), accuracies, strict=True)
        }
        measures = {"default": measure(i)}
        return Record(f"set{i}", str(families[i]), "", 0, 500, 2, 2, measures, {"rbf_svm": 0.8}, scores)

    return KnowledgeBase([record(i) for i in range(len(families))])


@pytest.mark.parametrize("learner", ["ridge", "kernel", "neighbours", "DT"])
def test_a_measure_that_decides_the_winner_is_learned(learner):
    values = np.random.default_rng(0).permutation(40)
    board = replay.evaluate(knowledge_where(values < 20, lambda i: {"F1": values[i]}, range(40)), [learner])
    assert board["no_verify"].accuracy > 0.88 > 0.82 > board["no_verify (sizes only)"].accuracy


def test_only_the_measures_named_are_used(cli, tmp_path):
    useful, useless = np.random.default_rng(0).random((2, 40))
    knowledge_where(useful < 0.5, lambda i: {"F1": useful[i], "N1": useless[i]}, range(40)).save(
        tmp_path / "kb"
    )

    def accuracy(measure):
        words = ["--kb", tmp_path / "kb", "--meta-learner", "ridge", "--use-measures", measure, "--json"]
        lines = cli("kb", "evaluate", *words).json["results"]
        return next(line["accuracy"] for line in lines if line["method"] == "no_verify")

    assert accuracy("F1") > 0.88 > 0.84 > accuracy("N1")


def test_what_only_a_datasets_own_family_knows_does_not_count():
    rng, families = np.random.default_rng(0), np.arange(120) // 6
    measures, first_wins = rng.random((20, 8)), rng.permutation(20) < 10

    def accuracy(groups):
        knowledge = knowledge_where(
            first_wins[families], lambda i: dict(zip("abcdefgh", measures[families[i]], strict=True)), groups
        )
        return replay.evaluate(knowledge, ["kernel"])["no_verify"].accuracy

    assert accuracy(families) < 0.84 < 0.89 < accuracy(range(120))


def test_copies_within_a_family_do_not_shrink_the_standard_error():
    values = np.random.default_rng(0).random(12)
    expected = (values.mean(), values.std(ddof=1) / np.sqrt(12))
    assert mean_over(np.arange(36) // 3, values.repeat(3)) == pytest.approx(expected)


def test_the_shipped_knowledge_base_keeps_its_promises():
    board = replay.evaluate(open_knowledge(None))
    raced, guessed, fixed = board["recommend"], board["no_verify"], board["best fixed circuit"]
    assert board.datasets == 129
    assert raced.accuracy >= board["full sweep"].accuracy - 0.005 and raced.lead_over_svm > -0.01
    assert guessed.accuracy >= fixed.accuracy - 0.005 and guessed.gates <= fixed.gates / 2
    assert guessed.accuracy > board["no_verify (sizes only)"].accuracy


def test_the_shipped_knowledge_base_has_scored_todays_circuits():
    assert set(open_knowledge(None).candidates) == set(map(Listing.of, built_in_designs()))


def test_the_scores_of_an_edited_built_in_circuit_are_not_used(caplog):
    def edited(listing):
        return listing._replace(fingerprint="edited") if listing.design.ansatz == "rx" else listing

    records = [
        replace(r, scores={edited(k): v for k, v in r.scores.items()}) for r in open_knowledge(None).records
    ]
    result = qarp.recommend(*load_wine(return_X_y=True), verify=False, kb=KnowledgeBase(records))
    assert (
        "rx" not in set(result.table.ansatz) and "changed since the knowledge base scored them" in caplog.text
    )


def test_a_live_run_scores_circuits_baselines_and_its_own_claims(tables, tmp_path):
    designs = [Design("reupload", "rx", 1, 1, 1), Design("reupload", "tree", 3, 2, 8)]
    board = live.evaluate(build_knowledge(tables, tmp_path / "kb", designs=designs).knowledge, tables)
    assert (board.datasets, board.families) == (8, 4)
    assert board["recommend"].accuracy > board["majority"].accuracy + 0.15
    assert abs(board.checks["reported_minus_test"][0]) < 0.08
    assert board.checks["shuffled_claims_signal"][0] == 0
