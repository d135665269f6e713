"""A plugin's circuit gets a fair chance, and its stored scores last only as long as it does."""

import numpy as np

import qarp
from qarp.circuits.ansatze import c2
from qarp.knowledge.store import KnowledgeBase

PARITY = """
import pennylane as qml
import qarp

def layer(weights, wires):
    for wire in wires:
        qml.RY({scale} * weights[wire], wire)

@qarp.hookimpl
def qarp_ansatze():
    return [qarp.Ansatz("parity", layer, lambda qubits: (qubits,), min_qubits={qubits}, readout="all")]

@qarp.hookimpl
def qarp_measures():
    return [qarp.MeasureSet("signs", lambda X, y, seed: {{"Positive": (X > 0).mean()}})]
"""
POLES = """
def encode(features, wires):
    qml.AngleEmbedding(qml.numpy.pi / 2 * (1 + qml.math.tanh(9 * features)), wires, rotation="Y")

@qarp.hookimpl
def qarp_embeddings():
    return [qarp.Embedding("poles", encode, scaling="none")]
"""


def write_parity_table(path, rows):
    """The label is the sign of the product of six columns, which Z on six separate qubits gives outright."""
    rng = np.random.default_rng(0)
    X = rng.uniform(0.5, 1, (rows, 6)) * rng.choice([-1, 1], (rows, 6))
    np.savetxt(
        path, np.column_stack([X, X.prod(axis=1) > 0]), "%.4g", ",", header="a,b,c,d,e,f,label", comments=""
    )
    return path


def test_an_installed_circuit_wins_where_it_is_best_and_is_raced_where_it_is_not(site, cli):
    table = write_parity_table(site.folder / "parity.csv", 160)
    site.write("parity", PARITY.format(scale=1, qubits=6) + POLES)
    with site.commands() as run:
        raced, unverified, elsewhere = (
            run("recommend", table),
            run("recommend", table, "--no-verify"),
            run("recommend", "iris"),
        )
    best = raced["recommendation"]
    assert (best["embedding"], best["ansatz"], best["two_qubit_gates"]) == ("poles", "parity", 0)
    assert best["accuracy"] >= max(0.9, cli("recommend", table, "--json").json["recommendation"]["accuracy"])
    assert "parity" in [each["ansatz"] for each in (elsewhere["recommendation"], *elsewhere["alternatives"])]
    assert unverified["not_considered"] == ["parity", "poles"] and not raced["not_considered"]
    assert "parity" not in [
        each["ansatz"] for each in (unverified["recommendation"], *unverified["alternatives"])
    ]


def test_without_a_race_the_user_is_told_what_was_left_out(plugin, cli):
    with plugin(qarp.Ansatz("mine", c2, abs)):
        outcome = cli("recommend", "iris", "--no-verify")
    (line,) = [line for line in (outcome.out + outcome.err).splitlines() if "mine" in line]
    assert outcome.status == 0 and "considered" in line


def test_recommending_names_and_skips_what_fails_late(plugin, cli):
    def chatty(weights, wires):
        print("building")
        c2(weights, wires)

    broken = [
        qarp.Ansatz("bad-shape", c2, lambda qubits: 1 / 0),
        qarp.Ansatz("bad-layer", lambda weights, wires: weights[99], abs),
        qarp.Embedding("exiting", lambda features, wires: exit(1)),
    ]
    with plugin(*broken, qarp.Ansatz("chatty", chatty, abs)):
        outcome = cli("recommend", "iris", "--max-qubits", 2, "--json")
    assert "chatty" in [
        each["ansatz"] for each in (outcome.json["recommendation"], *outcome.json["alternatives"])
    ]
    for component in broken:
        assert component.name not in {
            each[key] for each in outcome.json["alternatives"] for key in ("embedding", "ansatz")
        }
        assert any("skipped" in line and component.name in line for line in outcome.err.splitlines())


def test_building_adds_a_plugin_to_a_knowledge_base_and_forgets_an_edited_circuit(site, tmp_path, cli):
    (tmp_path / "tables").mkdir()
    write_parity_table(tmp_path / "tables" / "parity.csv", 40)
    build = ("kb", "build", tmp_path / "tables", "-o", tmp_path / "kb.json")

    def stored():
        return KnowledgeBase.load(tmp_path / "kb.json").records[0]

    def after_installing(scale):
        site.write("parity", PARITY.format(scale=scale, qubits=1))
        with site.commands() as run:
            computed = run(*build)["new_scores"]
            assert run(*build)["new_scores"] == 0
        record = stored()
        added = {
            candidate: score for candidate, score in record.scores.items() if candidate not in before.scores
        }
        assert record.scores.items() >= before.scores.items() and computed == len(added) > 0
        assert {candidate.design.ansatz for candidate in added} == {"parity"}
        assert record.measures.keys() - before.measures.keys() == {"signs"}
        return added

    assert cli(*build).status == 0
    before = stored()
    first, edited = after_installing(1), after_installing(2)
    assert len(first) == len(edited) and not first.keys() & edited.keys()
    assert list(first.values()) != list(edited.values())
