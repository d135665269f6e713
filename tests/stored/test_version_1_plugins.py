"""Files that release 0.1.0 wrote with a plugin whose gates have shorter decompositions today."""

import json
import pickle
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import qarp
from qarp import registry
from qarp.knowledge.store import KnowledgeBase, Listing

STORED = Path(__file__).parent / "v1" / "plugin"
PREDICTED = json.loads((STORED / "predictions.json").read_text())
X, y = np.hsplit(np.loadtxt(STORED / "rows.csv", delimiter=",", skiprows=1), [2])
EDITS = [
    ("exchange", "qml.IsingXY", "qml.IsingYY"),
    ("exchange", "qml.CY([wire, wire - 1])", "qml.CY([wire - 1, wire])"),
    ("exchange", "1.5 *", "1.6 *"),
    ("undone", "qml.RY(weights[0]", "qml.RX(weights[0]"),
]


@pytest.fixture
def plugin(tmp_path):
    def register(old="", new=""):
        path = tmp_path / "circuits.py"
        path.write_text((STORED / "circuits.py").read_text().replace(old, new))
        return registry.registered(SimpleNamespace(**runpy.run_path(str(path))))

    return register


@pytest.mark.parametrize("name", PREDICTED)
def test_an_untraced_model_keeps_its_predictions_and_its_gates(plugin, tmp_path, name):
    stored = json.loads((STORED / f"{name}.qarp").read_text())["content"]
    assert stored["program"] is None
    with plugin():
        model = qarp.load(STORED / f"{name}.qarp")
        model.save(tmp_path / "again.qarp")
        for each in (model, qarp.load(tmp_path / "again.qarp"), pickle.loads(pickle.dumps(model))):
            assert each.predict(X).tolist() == PREDICTED[name]["predictions"]
            np.testing.assert_allclose(each.predict_proba(X), PREDICTED[name]["probabilities"], atol=1e-9)
            assert each.fitted_.model.template.elementary.counts.gates == stored["circuit"]["gates"]


def test_a_new_model_keeps_the_shorter_gates(plugin, tmp_path):
    with plugin():
        qarp.CircuitClassifier("bent", "exchange", 1, steps=2).fit(X, y.ravel()).save(tmp_path / "new.qarp")
        old, new = (qarp.load(path) for path in (STORED / "exchange.qarp", tmp_path / "new.qarp"))
        cnots = [each.fitted_.model.template.elementary.counts.two_qubit_gates for each in (old, new)]
    assert cnots == [6, 3]


@pytest.mark.parametrize(("name", "old", "new"), EDITS)
def test_an_edit_is_still_noticed(plugin, name, old, new):
    with plugin(old, new), pytest.raises(qarp.InputError, match="has changed"):
        qarp.load(STORED / f"{name}.qarp")


def test_a_knowledge_bases_scores_hold_until_the_plugin_is_edited(plugin):
    stored = KnowledgeBase.load(STORED / "knowledge.json").candidates
    assert [each.design.embedding for each in stored] == ["reupload", "bent"]
    with plugin():
        assert [Listing.of(each.design) for each in stored] == stored
    with plugin("qml.IsingXY", "qml.IsingYY"):
        assert not {Listing.of(each.design) for each in stored} & set(stored)
