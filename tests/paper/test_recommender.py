from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_moons
from sklearn.dummy import DummyClassifier

import qarp
from qarp import registry
from qarp.paper import datasets, stored
from qarp.paper.profiles import averaged_profile, measure_datasets
from qarp.paper.published import ANSATZE, DEPTHS, TABLE3
from qarp.paper.recommender import recommend_as_paper

IRIS = load_iris(return_X_y=True)


def plugin(hook, item):
    return registry.registered(SimpleNamespace(**{hook: qarp.hookimpl(lambda: [item])}))


def assert_stored(chosen, measures):
    for name, profile in measure_datasets(chosen, measures, stored.SEED).items():
        for measure, value in profile.items():
            # Another processor may round a generated row differently, which reshuffles ties and draws.
            tolerance = 1e-6 if measure in ("F1", "N2", "T2", "C1") else 0.03
            expected = stored.known_profiles(measures)[name][measure]
            assert value == pytest.approx(expected, abs=tolerance), (name, measure)


def test_stored_measures_match_the_bundled_datasets():
    assert list(stored.known_profiles("default")) == list(stored.known_profiles("problexity")) == list(TABLE3)
    assert_stored(datasets.bundled(), "default")


def test_stored_measures_match_the_other_three(shared):
    loaded, _ = datasets.load(shared / "datasets/paper")
    assert_stored({name: loaded[name] for name in datasets.UNBUNDLED}, "default")


def test_stored_problexity_measures_match():
    pytest.importorskip("problexity")
    assert_stored({"iris": datasets.bundled()["iris"]}, "problexity")


def test_measures_see_only_the_direction_of_a_row():
    X, y = IRIS
    lengths = 2.0 ** np.random.default_rng(0).integers(-9, 9, (len(y), 1))
    assert averaged_profile(X * lengths, y, "default", 0) == averaged_profile(X, y, "default", 0)


def test_regenerating_needs_all_datasets(tmp_path):
    with pytest.raises(qarp.InputError, match="missing: pima, haberman, banknote"):
        stored.regenerate(tmp_path)


def test_by_default_iris_gets_its_published_best_circuit():
    found = recommend_as_paper(*IRIS)
    assert (found.ansatz, found.layers, found.qubits) == ("zzfm", 8, 2)
    assert (found.meta_learner, found.ansatz_measures) == ("DT", ("T2",))
    assert (found.depth_learner, found.depth_measures) == ("Adaboost", ("N2",))
    assert found.measures["T2"] == pytest.approx(4 / 105)


def test_either_kind_of_learner_serves_either_question():
    found = recommend_as_paper(*IRIS, meta_learner="DTR", depth_learner="DT", use_measures=["F1", "N2"])
    assert (found.ansatz, found.layers) == ("zzfm", 8)
    assert found.ansatz_measures == found.depth_measures == ("F1", "N2")


class LovesCircular(DummyClassifier):
    def predict(self, X):
        return ["circular" if "circular" in self.classes_ else self.classes_[0]]


def test_one_qubit_never_gets_an_ansatz_that_needs_two():
    with plugin("qarp_meta_learners", qarp.MetaLearner("mine", lambda seed: LovesCircular(), "classifier")):
        assert recommend_as_paper(*IRIS, meta_learner="mine").ansatz == "circular"
        assert recommend_as_paper(*make_moons(40, random_state=0), meta_learner="mine").ansatz == "c1"


def test_text_gaps_and_a_class_of_one_row():
    table = pd.DataFrame({"size": [1, np.nan, 2, 4, 8, 9], "colour": list("rrgbbg")})
    found = recommend_as_paper(table, list("aaabbc"))
    assert found.qubits == 2
    assert found.ansatz in ANSATZE
    assert found.layers in DEPTHS


def test_a_plugins_measures_are_computed_on_the_bundled_datasets():
    with plugin("qarp_measures", qarp.MeasureSet("mine", lambda X, y, seed: {"rows": len(y)})):
        found = recommend_as_paper(*IRIS, measures="mine")
    assert (found.ansatz, found.ansatz_measures, found.measures) == ("zzfm", ("rows",), {"rows": 105})


@pytest.mark.parametrize(("rows", "splits"), [(100, 10), (2_000, 10), (4_000, 2), (7_000, 1)])
def test_large_tables_get_fewer_splits(rows, splits):
    sizes = []
    with plugin(
        "qarp_measures", qarp.MeasureSet("mine", lambda X, y, seed: sizes.append(len(y)) or {"M": 0})
    ):
        averaged_profile(np.zeros((rows, 1)), np.arange(rows) % 2, "mine", 0)
    assert sizes == [round(0.7 * rows)] * splits


def test_a_faulty_learner_is_named():
    broken = qarp.MetaLearner("mine", lambda seed: object())
    with plugin("qarp_meta_learners", broken), pytest.raises(qarp.InputError, match="'mine' failed"):
        recommend_as_paper(*IRIS, depth_learner="mine")


@pytest.mark.parametrize(
    "options", [{"meta_learner": "oak"}, {"use_measures": ["N9"]}, {"measures": "other"}]
)
def test_unknown_names_are_refused(options):
    with pytest.raises(qarp.InputError, match="unknown"):
        recommend_as_paper(*IRIS, **options)
