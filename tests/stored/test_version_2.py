"""Files that release 0.2.0 wrote from generated rows, with what it computed from them."""

import json
import pickle
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import qarp
from qarp import registry
from qarp.knowledge.store import KnowledgeBase, Listing

STORED = Path(__file__).parent / "v2"
THEN = json.loads((STORED / "predictions.json").read_text())
TRAINING, ROWS = (pd.read_csv(STORED / name) for name in ("training.csv", "rows.csv"))


@pytest.fixture
def plugin(tmp_path):
    def register(old="", new=""):
        path = tmp_path / "circuits.py"
        path.write_text((STORED / "circuits.py").read_text().replace(old, new))
        return registry.registered(SimpleNamespace(**runpy.run_path(str(path))))

    return register


def values(model):
    return getattr(model, "decision_function", model.predict)(ROWS)


@pytest.mark.parametrize("name", THEN)
def test_a_model_gives_what_it_did_also_once_saved_again(plugin, tmp_path, name):
    """A paid job is recognised by its gates and their angles, so those must hold too."""
    with plugin():
        model = qarp.load(STORED / f"{name}.qarp")
        model.save(tmp_path / "again.qarp")
        for each in (model, qarp.load(tmp_path / "again.qarp"), pickle.loads(pickle.dumps(model))):
            features, (circuit, weights) = each.features(ROWS), each.fitted_.model.parts[0]
            np.testing.assert_allclose(values(each), THEN[name]["values"], atol=1e-9)
            np.testing.assert_allclose(features, THEN[name]["features"], atol=1e-9)
            np.testing.assert_allclose(
                circuit.angles(weights[:1], features[:1])[0, 0], THEN[name]["angles"], atol=1e-9
            )


@pytest.mark.parametrize("name", THEN)
def test_a_warm_start_goes_on_as_it_did(plugin, name):
    with plugin():
        model = qarp.load(STORED / f"{name}.qarp").set_params(warm_start=True)
        rows = TRAINING[:40]
        model.fit(rows, rows["kind" if hasattr(model, "classes_") else "mass"])
        np.testing.assert_allclose(values(model), THEN[name]["warm"], atol=1e-5)


def test_intervals_are_what_they_were():
    intervals = qarp.load(STORED / "intervals.qarp").predict_interval(ROWS, 0.8)
    np.testing.assert_allclose(intervals, THEN["intervals"]["intervals"], atol=1e-9)


def test_an_edited_plugin_is_still_noticed(plugin):
    with plugin("2 * math", "3 * math"), pytest.raises(qarp.InputError, match="has changed"):
        qarp.load(STORED / "untraced-angle.qarp")


def test_a_knowledge_bases_scores_still_hold(plugin):
    stored = KnowledgeBase.load(STORED / "knowledge.json").candidates
    assert {each.design.ansatz for each in stored} >= {"tree", "chain", "squashed"}
    with plugin():
        assert [Listing.of(each.design) for each in stored] == stored


def test_every_shipped_candidate_is_current():
    stored = KnowledgeBase.load("shipped").candidates
    assert {each.design.embedding for each in stored} >= {"angle", "zz", "amplitude"}
    assert [Listing.of(each.design) for each in stored] == stored
