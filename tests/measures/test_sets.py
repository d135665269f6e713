"""problexity, plugins' sets and the command."""

import random
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.datasets import load_iris, make_classification

import qarp
from qarp import registry
from qarp.measures.glossary import GLOSSARY

X, Y = make_classification(60, 4, flip_y=0.2, random_state=0)


def plugin(compute):
    hook = qarp.hookimpl(lambda: [qarp.MeasureSet("mine", compute)])
    return registry.registered(SimpleNamespace(qarp_measures=hook), "my-plugin")


def test_problexity_is_the_real_package_with_any_labels():
    problexity = pytest.importorskip("problexity")
    profile = qarp.measure(X, np.array(["yes", "no"])[Y], "problexity")
    assert list(profile) == list(GLOSSARY)
    for name, function in {"F1": "f1", "N1": "n1", "N2": "n2", "ClsCoef": "clsCoef", "C2": "c2"}.items():
        assert profile[name] == pytest.approx(getattr(problexity, function)(X, Y))


def test_problexity_is_seeded_and_leaves_global_generators_alone():
    pytest.importorskip("problexity")
    first = qarp.measure(X, Y, "problexity")
    random.random(), np.random.random()
    before = random.getstate(), np.random.get_state()
    assert qarp.measure(X[::-1], Y[::-1], "problexity") == first
    np.testing.assert_equal((random.getstate(), np.random.get_state()), before)


def test_problexity_refuses_tiny_classes():
    pytest.importorskip("problexity")
    with pytest.raises(qarp.InputError, match="class of one row"):
        qarp.measure(X, [2, *Y[1:]], "problexity")
    with pytest.raises(qarp.InputError, match="two classes of two rows"):
        qarp.measure(X[:4], [0, 0, 1, 1], "problexity")


def test_a_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "problexity", None)
    assert cli("measure", "iris", "--measures", "problexity", "--json").refused("qarp[problexity]")


def test_sets_combine_without_disturbing_each_other():
    def compute(X, y, seed):
        X[:] = 0
        return {"width": X.shape[1], "seed": seed, "F1": 7}

    with plugin(compute):
        profile = qarp.measure(X, Y, ["mine", "default"], random_state=3)
    assert (profile["width"], profile["seed"], profile["F1"]) == (4, 3, 7)
    assert profile["default.F1"] == qarp.measure(X, Y)["F1"]


@pytest.mark.parametrize(
    ("compute", "cause"),
    [
        (lambda X, y, seed: 1 / 0, "ZeroDivisionError"),
        (lambda X, y, seed: {"good": 1, "bad": np.nan}, "no finite value for bad"),
        (lambda X, y, seed: {"text": "high"}, "ValueError"),
        (lambda X, y, seed: [1.0], "numbers by name"),
    ],
)
def test_a_faulty_set_is_named(compute, cause):
    with plugin(compute), pytest.raises(qarp.InputError, match=f"'mine' .my-plugin.*{cause}"):
        qarp.measure(X, Y, "mine")


def test_the_command_gives_the_same_profile_as_json(cli):
    document = cli("measure", "iris", "--seed", 4, "--json").json
    assert document["dataset"]["rows"] == document["rows_used"] == 150
    assert document["measures"] == pytest.approx(qarp.measure(*load_iris(return_X_y=True), random_state=4))


def test_the_command_explains_each_measure(cli):
    with plugin(lambda X, y, seed: {"tiny": 2e-9}):
        lines = cli("measure", "iris", "--measures", "default,mine").out.splitlines()
    assert any("T2" in line and "0.02667" in line and "columns per row" in line for line in lines)
    assert any("tiny" in line and "2e-09" in line for line in lines)
