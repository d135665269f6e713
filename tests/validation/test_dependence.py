"""Dependent rows are noticed, and ordinary tables are left alone."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn import datasets

from qarp.data.rules.column import Column
from qarp.data.schema import Schema, with_ranges
from qarp.validation.dependence import Dependence, copy_groups, find_dependence


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def found_in(X, y, keep=(), **aside):
    schema, values = Schema.read(X)
    return find_dependence(values, schema, np.asarray(y), aside, keep)


def patients(rng, noise, count=40, visits=10):
    """Readings, a random label for each patient, and the patient of each row."""
    patient = np.repeat(np.arange(count), visits)
    readings = rng.normal(size=(count, 6))[patient] + rng.normal(0, noise, (len(patient), 6))
    return readings, (rng.permutation(count) % 2)[patient], patient


def series(rng, rows=1500):
    walks = lfilter([1], [1, -0.99], rng.normal(size=(rows, 7)), axis=0)
    return walks[:, 1:], (walks[:, 0] > lfilter([0.01], [1, -0.99], walks[:, 0])).astype(int)


def share_parted(found, truth):
    """Of the pairs of rows from one subject, the share that may land in different folds."""
    parts = found.groups if found.time is None else found.time
    same = truth[:, None] == truth
    return (same & (parts[:, None] != parts)).sum() / (same.sum() - len(truth))


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("as_text", [False, True])
def test_a_subject_column_is_known_by_its_behaviour(rng, as_text, shuffled):
    readings, y, patient = patients(rng, 0.8)
    rows = rng.permutation(400) if shuffled else np.arange(400)
    table = pd.DataFrame(readings, columns=list("abcdef")).assign(
        g=[f"P{n}" for n in patient] if as_text else patient
    )
    found = found_in(table.iloc[rows], y[rows])
    assert found.ignored == ("g",) and share_parted(found, patient[rows]) == 0 and found.groups.max() == 39
    assert "--groups none" in found.note and "--keep g" in found.note and "\n" not in found.note


def test_a_subject_column_is_known_by_its_name_when_nothing_else_shows(rng):
    patient = rng.permutation(400) % 40
    table = pd.DataFrame({"PatientID": patient.astype(str), "age": rng.normal(size=400)})
    y = (rng.permutation(40) % 2)[patient]
    assert found_in(table, y).ignored == ("PatientID",)
    assert found_in(table, y, keep=["PatientID"]) == Dependence()
    assert share_parted(found_in(table[["age"]], y, code=patient), patient) == 0


@pytest.mark.parametrize(
    ("count", "visits", "noise"), [(40, 10, 0.01), (40, 10, 1.0), (15, 50, 0.5), (150, 3, 0.3)]
)
def test_runs_of_subjects_are_cut_at_their_borders(rng, count, visits, noise):
    readings, y, patient = patients(rng, noise, count, visits)
    assert share_parted(found_in(readings, y), patient) < 0.05


def test_subjects_are_found_with_a_numeric_target(rng):
    readings, _, patient = patients(rng, 0.3)
    target = rng.normal(size=40)[patient] + rng.normal(0, 0.2, 400)
    assert share_parted(found_in(readings, target), patient) < 0.1


@pytest.mark.parametrize(("count", "noise"), [(40, 1e-6), (40, 0.15), (800, 0.01)])
def test_shuffled_near_copies_are_gathered(rng, count, noise):
    rows = rng.permutation(count * 10)
    readings, y, patient = (each[rows] for each in patients(rng, noise, count))
    found = found_in(readings, y)
    assert share_parted(found, patient) < 0.02 and found.groups.max() > 0.9 * count


def test_winding_curves_are_no_clumps(rng):
    along, y = rng.random(300), np.arange(300) % 2
    waves = np.sin(np.multiply.outer(along, np.arange(1, 13))[:, :, None] * 3 + rng.uniform(0, 6, (12, 10)))
    X = waves.mean(axis=1) + 0.05 * y[:, None] + rng.normal(0, 0.01, (300, 10))
    assert found_in(X, y) == Dependence()


def test_a_panel_in_order_of_its_rounds_is_noticed(rng):
    rows = np.arange(400).reshape(40, 10).T.ravel()
    readings, y, patient = (each[rows] for each in patients(rng, 0.6))
    assert share_parted(found_in(readings, y), patient) == 0


def test_an_exact_trait_stands_in_for_the_subject(rng):
    rows = rng.permutation(400)
    readings, y, patient = (each[rows] for each in patients(rng, 0.6))
    found = found_in(np.column_stack([rng.uniform(20, 80, 40)[patient], readings]), y)
    assert share_parted(found, patient) == 0 and not found.ignored


def test_a_series_is_scored_forward_by_its_dates_or_in_long_blocks(rng):
    X, y = series(rng)
    in_order = found_in(X, y)
    blocks = in_order.groups if in_order.time is None else in_order.time
    assert (np.diff(blocks) >= 0).all() and 5 < blocks.max() < 40
    rows, days = rng.permutation(len(y)), pd.date_range("2020-01-01", periods=len(y)).astype(str).to_numpy()
    assert (np.argsort(found_in(X[rows], y[rows], day=days[rows]).time) == np.argsort(rows)).all()
    assert (
        found_in(X[rows], y[rows], day=days)
        == found_in(X[rows], y[rows], birth_date=days[rows])
        == Dependence()
    )


@pytest.mark.parametrize("rows", [25, 150, 1500])
def test_a_sorted_file_is_ordinary(rng, rows):
    X = rng.normal(size=(rows, 5)) @ rng.normal(size=(5, 5))
    y = (X[:, 0] + X[:, 1] + rng.normal(size=rows) > 0).astype(int)
    for order in (np.argsort(y, kind="stable"), np.argsort(X[:, 0]), np.lexsort((X[:, 2], y))):
        assert found_in(X[order], y[order]) == Dependence()
    dose = np.arange(rows) // 3
    found = found_in(np.column_stack([dose, X]), (dose > rows / 6).astype(int))
    assert found._replace(possibility=None) == Dependence(), "a dose that counts up may be a day's number"


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes"])
def test_familiar_tables_are_ordinary(name):
    assert found_in(*getattr(datasets, f"load_{name}")(return_X_y=True)) == Dependence()


def test_a_list_of_all_combinations_is_ordinary():
    X = np.array(list(itertools.product(range(4), repeat=5)))
    y = (X[:, 0] * X[:, 1] > X[:, 2] + X[:, 4]).astype(int)
    assert found_in(X, y) == Dependence() and copy_groups(X * 1.0, y) is None


@pytest.mark.parametrize("in_order", [False, True])
@pytest.mark.parametrize("name", ["town", "flavour"])
def test_a_well_sampled_category_is_no_subject(rng, name, in_order):
    level = np.arange(2000) // 20 if in_order else rng.permutation(2000) % 100
    table = pd.DataFrame({name: [f"t{n}" for n in level], "people": rng.lognormal(size=100)[level]})
    y = (rng.permutation(100) % 2)[level]
    assert found_in(table.assign(age=rng.normal(size=2000)), y) == found_in(table[[name]], y) == Dependence()
    assert copy_groups(level[:, None] * 1.0, y) is None


@pytest.mark.parametrize(("answers", "questions"), [(1000, 3), (5, 6), (3, 5), (2, 8)])
def test_copies_are_told_from_coincidences(rng, answers, questions):
    X, y = rng.integers(answers, size=(150, questions)) * 1.0, rng.integers(2, size=150)
    assert copy_groups(X, y) is None
    for original in (np.arange(600) % 150, rng.integers(150, size=450)):
        groups = copy_groups(X[original], y[original])
        assert share_parted(Dependence(groups), original) == 0 and groups.max() > 90


def test_a_repeated_table_of_few_cases_is_noticed(rng):
    X, y = rng.integers(2, size=(150, 5)) * 1.0, rng.integers(2, size=150)
    assert set(np.bincount(copy_groups(np.tile(X, (4, 1)), np.tile(y, 4)))) == {4}


def test_gaps_and_signed_zeros_do_not_hide_copies(rng):
    X = np.column_stack([rng.normal(size=(50, 2)), np.zeros(50), np.full(50, np.nan)])
    assert copy_groups(np.vstack([X, X * [1, 1, -1, -1]]), np.arange(100) % 2).tolist() == [*range(50)] * 2


@pytest.mark.filterwarnings("error")
def test_odd_tables_raise_nothing_and_give_sound_findings():
    rng = np.random.default_rng(0)
    for _ in range(150):
        rows, count = rng.choice([2, 20, 21, 37, 64, 300]), rng.integers(1, 6)
        kinds = [
            np.zeros(rows),
            np.full(rows, np.nan),
            np.arange(rows) // rng.integers(1, 9),
            np.arange(rows) % rng.integers(1, 20),
            np.where(rng.random(rows) < 0.7, np.nan, rng.integers(9, size=rows)),
            rng.normal(size=rows).cumsum() * rng.choice([1e-300, 1, 1e300]),
        ]
        values = np.column_stack([kinds[each] for each in rng.integers(6, size=count)]).astype(float)
        y = [
            np.arange(rows) * 2 // rows,
            np.arange(rows) // 7,
            rng.integers(3, size=rows),
            kinds[5],
            kinds[0],
        ][rng.integers(5)]
        names = list(rng.permutation(["id", "time", "town", "a", "b"])[:count])
        categorical = (np.nan_to_num(values) % 1 == 0).all(axis=0) & (np.nan_to_num(values) < 999).all(axis=0)
        categorical &= (np.nan_to_num(values) >= 0).all(axis=0) & (rng.random(count) < 0.3)
        aside = (
            {"key": kinds[rng.integers(5)], "date": np.full(rows, "soon", object)}
            if rng.random() < 0.3
            else {}
        )
        columns = [
            Column(name, "category", tuple(map(str, range(999)))) if is_text else Column(name)
            for name, is_text in zip(names, categorical, strict=True)
        ]
        found = find_dependence(values, Schema(with_ranges(columns, values), True), y, aside)
        for parts in (found.groups, found.time, copy_groups(values, y)):
            assert parts is None or (len(parts) == rows and len(np.unique(parts)) >= 3)
        assert len(found.ignored) < count


@pytest.mark.parametrize("name", ["material", "device", "site", "crop"])
@pytest.mark.parametrize("in_order", [False, True])
def test_a_source_that_may_recur_stays_a_feature_and_is_a_possibility(rng, name, in_order):
    level = np.arange(720) // 30 if in_order else rng.permutation(720) % 24
    readings = rng.normal(size=(24, 3))[level] + rng.normal(0, 0.7, (720, 3))
    table = pd.DataFrame(readings, columns=list("abc")).assign(**{name: [f"k{n}" for n in level]})
    found = found_in(table, 2 * rng.normal(size=24)[level] + readings[:, 0] + rng.normal(0, 0.5, 720))
    assert found.groups is None and found.time is None and not found.ignored
    assert found.possibility.option == f"--groups {name}"
    assert share_parted(found.possibility, level) == 0


def test_a_count_of_sessions_is_no_subject(rng):
    table = pd.DataFrame({"num_session": rng.poisson(25, 800), "age": rng.normal(size=800)})
    found = found_in(table, table["num_session"] + rng.normal(size=800))
    assert found.groups is None and not found.ignored


@pytest.mark.parametrize(
    ("name", "moments"),
    [
        ("year", 1990 + np.arange(400) // 16),
        ("week", np.arange(400) // 4),
        ("season", 1990 + np.arange(400) // 16),
        ("quarter", [f"{2000 + n // 32}-Q{n // 8 % 4 + 1}" for n in range(400)]),
        ("seen", pd.date_range("2023-01-01", periods=400)),
    ],
)
def test_a_trend_along_a_sorted_period_is_scored_on_later_rows(rng, name, moments):
    table = pd.DataFrame({name: moments, "a": rng.normal(size=400)})
    found = found_in(table, np.linspace(0, 4, 400) + table["a"] + rng.normal(size=400))
    assert (np.diff(found.time) >= 0).all() and name in found.note and not found.ignored
    assert found_in(table, table["a"] + rng.normal(size=400)) == Dependence()


@pytest.mark.parametrize("lags", [(1, 2, 3), (7, 14)])
def test_lagged_columns_are_scored_on_later_rows(rng, lags):
    values = pd.Series(lfilter([1], [1, -0.8], rng.normal(size=500)))
    table = pd.DataFrame({f"x{lag}": values.shift(lag) for lag in lags})[14:]
    assert found_in(table, values[14:]).time.tolist() == list(range(486))
