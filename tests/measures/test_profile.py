"""What holds for every table: finite values, invariances and sampling."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.datasets import load_wine

import qarp
from qarp.measures.glossary import GLOSSARY

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

CELLS = st.one_of(st.sampled_from([0.0, -0.0, 1.0, 2.0, np.nan]), st.floats(allow_infinity=False))


@st.composite
def awkward_tables(draw):
    rows = draw(st.integers(2, 20))
    X = draw(arrays(float, (rows, draw(st.integers(1, 5))), elements=CELLS))
    y = draw(arrays(int, rows, elements=st.integers(0, 3)))
    y[:2] = 0, 1
    return X, y


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(awkward_tables(), st.integers(0, 99))
def test_any_table_gives_bounded_values_whatever_its_order_and_labels(table, seed):
    X, y = table
    profile = qarp.measure(X, y)
    assert list(profile) == list(GLOSSARY)
    assert all(0 <= value <= 1 for name, value in profile.items() if name != "T2"), profile
    rng = np.random.default_rng(seed)
    order, names = rng.permutation(len(y)), rng.permutation(["a", "b", "c", "d"])
    assert qarp.measure(X[order], names[y[order]]) == profile


def test_the_seed_moves_only_the_random_measures():
    rng = np.random.default_rng(0)
    X, y = rng.integers(6, size=(200, 3)), rng.integers(2, size=200)
    first, again, other = (qarp.measure(X, y, random_state=seed) for seed in (1, 1, 2))
    assert first == again
    assert {name for name in first if first[name] != other[name]} == {"L3", "N4"}


@pytest.mark.parametrize("factor", [1e300, 1e-300, -1.0])
def test_scale_and_sign_change_nothing_but_chance(factor):
    X, y = load_wine(return_X_y=True)
    plain, scaled = qarp.measure(X, y), qarp.measure(X * factor, y)
    for name in plain:
        assert scaled[name] == pytest.approx(plain[name], abs=0.03 if name in ("L3", "N4", "T1") else 1e-6)


def test_identical_rows_are_as_hard_as_guessing():
    profile = qarp.measure(np.ones((100, 3)), np.arange(100) % 2)
    assert [profile[name] for name in ("F1", "F1v", "F3", "F4", "T1")] == [1] * 5
    assert [profile["N3"], profile["N4"], profile["L2"]] == pytest.approx([50 / 99, 0.5, 0.5])


def test_text_and_gaps_are_encoded():
    y = [0, 0, 0, 1, 1, 1]
    table = pd.DataFrame({"size": [1, np.nan, 2, 4, 8, 9], "colour": list("rrgbbg")})
    by_hand = np.column_stack([[1, 4, 2, 4, 8, 9], pd.get_dummies(table["colour"])])
    profile, expected = qarp.measure(table, y), qarp.measure(by_hand, y)
    for name in ("F1", "F3", "N2", "LSC", "T2"):
        assert profile[name] == pytest.approx(expected[name])


def test_a_large_table_is_sampled_whatever_its_order(caplog):
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1, 2], [30_000, 9_999, 1])
    X = (rng.normal(size=(40_000, 2)) + y[:, None]).round(1)
    profile = qarp.measure(X, y)
    assert "stratified sample of 5,001 of the 40,000 rows" in caplog.text
    assert (profile.rows, profile.rows_used) == (40_000, 5_001)
    assert [profile["T2"], profile["T3"]] == pytest.approx([2 / 40_000] * 2)
    shares = np.bincount(y) / len(y)
    assert profile["C1"] == pytest.approx(1 + (shares * np.log(shares)).sum() / np.log(3))
    order = rng.permutation(len(y))
    assert qarp.measure(X[order], 2 - y[order]) == profile


def test_a_profile_survives_pickling():
    profile = qarp.measure([[0], [1], [3]], [0, 0, 1])
    restored = pickle.loads(pickle.dumps(profile))
    assert restored == profile
    assert restored.rows == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"y": [0, 0, 0]}, "only one class"),
        ({"X": [[0], [np.inf], [1]]}, "infinity"),
        ({"measures": "defualt"}, "did you mean 'default'"),
        ({"measures": []}, "at least one"),
        ({"random_state": -1}, "random_state"),
    ],
)
def test_bad_input_is_refused(arguments, cause):
    with pytest.raises(qarp.InputError, match=cause):
        qarp.measure(**{"X": [[0], [1], [3]], "y": [0, 0, 1], **arguments})


def test_the_default_set_leaves_heavy_libraries_alone():
    script = "import sys, qarp; qarp.measure([[0], [1], [3]], [0, 0, 1]); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert not {"sklearn", "scipy.sparse", "scipy.spatial", "pennylane", "problexity"} & set(modules.split())
