"""A printed score is the saved model's: it holds on fresh rows, and so do the intervals."""

import inspect
import logging
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

import qarp
from qarp.models.variational.candidate import VariationalCandidate

FAMILIES = ["variational", "kernel"]
# A search among kernel machines would take ten times as long as one of them.
FITTING = {"variational": {}, "kernel": {"kernel": "fidelity"}}
FRESH = 3000


def readings(rng, rows):
    return pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))


def signal(X):
    return (X["a"] + np.sin(2 * X["b"])).to_numpy()


def coverage(intervals, y):
    return np.mean((intervals[:, 0] <= y) & (y <= intervals[:, 1]))


def with_copies(rng):
    X = readings(rng, 200 + FRESH)
    y = signal(X) + 0.8 * rng.normal(size=len(X))
    return X, y, rng.permutation(np.repeat(np.arange(200), rng.integers(1, 6, 200))), np.arange(200, len(X))


def with_groups(rng):
    """Each patient has readings and an offset of their own, and a ward that gives the patient away."""
    patient = np.arange(400 + FRESH) // 8
    X = readings(rng, patient.max() + 1).iloc[patient].reset_index(drop=True) + 0.1 * readings(
        rng, len(patient)
    )
    y = signal(X) + 0.7 * rng.normal(size=patient.max() + 1)[patient] + 0.2 * rng.normal(size=len(X))
    X = X.assign(patient=[f"P{n}" for n in patient], ward=[f"W{n // 2 % 25}" for n in patient])
    return X, y, np.arange(400), np.arange(400, len(X))


def with_a_trend(rng):
    """The fresh rows are as far ahead as one tested stretch reaches."""
    week = np.concatenate([np.arange(600) // 6, rng.integers(100, 112, FRESH)])
    X = readings(rng, len(week)).assign(week=week)
    return X, signal(X) + week / 40 + 0.6 * rng.normal(size=len(X)), np.arange(600), np.arange(600, len(X))


def with_a_heavy_tail(rng):
    X = readings(rng, 600 + FRESH)
    y = np.exp(0.6 * signal(X) + 0.3 * rng.normal(size=len(X))) + 0.3 * rng.standard_t(4, len(X))
    return X, y, np.arange(600), np.arange(600, len(X))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("generate", [with_copies, with_groups, with_a_trend, with_a_heavy_tail])
def test_the_reported_score_and_the_intervals_hold_on_fresh_rows(generate, task, family, tmp_path):
    gaps, covered = [], []
    for seed in range(3):
        X, y, known, fresh = generate(np.random.default_rng(seed))
        if task == "classification":  # cut at the late rows' median, so that a trend leaves both classes
            y = (y > np.median(y[known[-len(known) // 3 :]])).astype(int)
        fitted = qarp.fit(X.iloc[known], y[known], random_state=seed, **FITTING[family])
        fitted.save(tmp_path / "model.qarp")
        model, reported = qarp.load(tmp_path / "model.qarp"), fitted.circuit_
        gaps.append((reported.accuracy - model.score(X.iloc[fresh], y[fresh])) / reported.accuracy_error)
        if task == "regression":
            covered.append(coverage(model.predict_interval(X.iloc[fresh], 0.9), y[fresh]))
    assert np.abs(gaps).max() < 3.5 and abs(np.mean(gaps)) < 2, gaps
    # With 50 groups or a trend, one model's coverage has a standard deviation of up to 0.04.
    assert task == "classification" or (0.85 < np.mean(covered) < 0.96 and min(covered) > 0.78), covered


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_doubled_table_gives_the_originals_model_and_score(rng, family):
    X = readings(rng, 150)
    y, twice = signal(X) + rng.normal(size=150), np.tile(np.arange(150), 2)
    once, doubled = (qarp.fit(X.iloc[rows], y[rows], **FITTING[family]) for rows in (twice[:150], twice))
    assert doubled.predict(X) == pytest.approx(once.predict(X), abs=1e-6)
    assert doubled.circuit_.accuracy == pytest.approx(once.circuit_.accuracy)


@pytest.mark.parametrize("family", FAMILIES)
def test_an_oversampled_class_is_scored_as_it_is_trained(rng, family):
    X = readings(rng, 600 + FRESH)
    y = (signal(X) + rng.normal(size=len(X)) > 2).astype(int)
    rare = np.flatnonzero(y[:600])
    rows = np.concatenate([np.arange(600), rng.choice(rare, 600 - 2 * len(rare))])
    model = qarp.fit(X.iloc[rows], y[rows], **FITTING[family])
    delivered = qarp.score(model, X[600:], y[600:])["balanced_accuracy"]
    assert model.circuit_.accuracy == pytest.approx(delivered, abs=0.05) and delivered > 0.75


@pytest.mark.parametrize("family", FAMILIES)
def test_a_category_that_only_tells_the_group_does_no_harm(rng, family):
    group = np.arange(600 + FRESH) // 10
    X = readings(rng, len(group)).assign(
        tag=[f"t{n}" for n in rng.integers(100, size=group.max() + 1)[group]]
    )
    y = X["a"].to_numpy() + rng.normal(size=group.max() + 1)[group]
    without, with_it = (
        qarp.CircuitRegressor(family=family)
        .fit(table[:600], y[:600], groups=group[:600])
        .score(table[600:], y[600:])
        for table in (X[list("abc")], X)
    )
    assert with_it > without - 0.05 > 0.35


@pytest.mark.parametrize("family", FAMILIES)
def test_a_category_of_a_few_groups_each_does_no_harm(family):
    losses = []
    for seed in range(4):
        X, y, known, fresh = with_groups(np.random.default_rng(seed))
        without, with_it = (
            qarp.fit(table.iloc[known], y[known], **FITTING[family]).score(table.iloc[fresh], y[fresh])
            for table in (X.drop(columns="ward"), X)
        )
        losses.append(without - with_it)
    assert np.mean(losses) < 0.12, losses


@pytest.mark.parametrize("options", [{}, {"layers": 2}, {"layers": 2, "gradient": "shift", "steps": 60}])
def test_a_final_model_in_a_poor_minimum_is_trained_again(rng, monkeypatch, options):
    X, fit = readings(rng, 700), VariationalCandidate.fit
    y = X["a"].to_numpy() + 0.2 * rng.normal(size=700)

    def stuck_on_all_rows(candidate, data, training):
        if len(data) == 200 and training.seed == 0:
            data = replace(data, y=data.y[::-1])
        return fit(candidate, data, training)

    monkeypatch.setattr(VariationalCandidate, "fit", stuck_on_all_rows)
    # Shrinking retrains, which would mend the model.
    monkeypatch.setattr(VariationalCandidate, "shrunk", lambda *_: iter(()))
    model = qarp.fit(X[:200], y[:200], **options)
    assert model.recommendation_.seed == 1
    assert model.score(X[200:], y[200:]) == pytest.approx(model.circuit_.accuracy, abs=0.05)
    assert model.circuit_.accuracy > 0.85


def test_the_error_on_later_rows_is_that_of_a_forecast_for_one_more_stretch(rng):
    X = readings(rng, 500)
    y = X["a"].to_numpy() + np.repeat(rng.normal(size=25), 20) > 0
    result = qarp.fit(X, y, time="rows", layers=1).recommendation_
    by_stretch = (result.held_out.prediction.answers == result.held_out.y).reshape(5, 60).mean(axis=1)
    assert result.best.accuracy_error == pytest.approx(by_stretch.std(ddof=1) * np.sqrt(1 + 1 / 5), rel=0.05)


def test_a_device_stays_a_feature_and_both_scores_are_given(rng, cli, tmp_path):
    device, offsets = rng.permutation(720) % 24, 2 * rng.normal(size=24)
    table = readings(rng, 720).assign(device=[f"D{n}" for n in device])
    table.assign(y=table["a"] + offsets[device] + 0.3 * rng.normal(size=720)).to_csv(
        tmp_path / "t.csv", index=False
    )
    command = ["fit", tmp_path / "t.csv", "-o", tmp_path / "m.qarp", "--layers", "1"]
    found, grouped = cli(*command, "--json").json, cli(*command, "--groups", "device", "--json").json
    assert found["circuit"]["accuracy"] > 0.9 and found["second_score"]["option"] == "--groups device"
    assert found["second_score"]["score"] == pytest.approx(grouped["circuit"]["accuracy"], abs=0.15)
    printed = cli(*command)
    assert "new values of 'device'" in " ".join((printed.out + printed.err).split())


def test_a_trend_earns_no_r2_that_later_rows_wont_get(rng):
    year = np.sort(rng.integers(2000, 2028, 560))
    X = pd.DataFrame({"year": year, "size": rng.normal(size=560)})
    y, early = (2.0 * year + X["size"] + 0.5 * rng.normal(size=560)).to_numpy(), year < 2025
    model = qarp.fit(X[early], y[early])
    assert max(model.circuit_.accuracy, model.score(X[~early], y[~early])) < -1
    assert "no circuit extrapolates" in model.recommendation_.warnings[0]


def test_a_frame_is_scored_as_its_file_is(rng, tmp_path):
    table = readings(rng, 300).assign(date=pd.date_range("2024-01-01", periods=300))
    y = signal(table) + np.linspace(0, 6, 300)
    table.assign(y=y).to_csv(tmp_path / "t.csv", index=False)
    sources = [(qarp.load_table(tmp_path / "t.csv"),), (table, y), (table.set_index("date"), y)]
    assert {qarp.recommend(*each, verify=False).tested_on for each in sources} == {"later rows"}


@pytest.mark.parametrize(("options", "kept"), [([], True), (["--drop", "week"], False)])
def test_a_time_in_numbers_stays_a_feature_unless_it_is_dropped(rng, cli, tmp_path, options, kept):
    table = readings(rng, 300).assign(week=np.arange(300) // 3)
    table.assign(y=signal(table) + table["week"] / 20).to_csv(tmp_path / "t.csv", index=False)
    found = cli("recommend", tmp_path / "t.csv", "--time", "week", *options, "--no-verify", "--json").json
    assert found["tested_on"] == "later rows" and ("week" in found["dataset"]["columns"]) == kept


def test_tested_rows_of_one_class_give_no_score(rng):
    X, y = readings(rng, 200), (np.arange(200) < 60) & (rng.random(200) < 0.5)
    result = qarp.recommend(X, y, time="rows")
    assert result.best.accuracy is None and not result.baselines and "no score" in result.warnings[0]
    assert qarp.fit(X, y, time="rows", layers=1).circuit_.accuracy is None
    for study in (lambda: qarp.sweep(X, y, time="rows"), lambda: qarp.compare({"t": (X, y)}, time="rows")):
        with pytest.raises(qarp.InputError, match="no score"):
            study()


@pytest.fixture(scope="module")
def exact_model():
    """A model whose own error is small, so that any other source of error shows; and fresh rows."""
    rng = np.random.default_rng(0)
    X = readings(rng, 1300)
    y = (2 * X["a"] + X["b"] + 0.1 * rng.normal(size=1300)).to_numpy()
    return qarp.fit(X[:300], y[:300], layers=1), X[300:], y[300:]


@pytest.mark.parametrize("shots", [30, 100, 2000])
def test_intervals_allow_for_shots(exact_model, shots):
    model, X, y = exact_model
    assert 0.86 < coverage(model.predict_interval(X, 0.9, shots=shots), y) < 0.96


def test_intervals_allow_for_a_first_gap_in_just_those_rows(exact_model, caplog):
    model, X, y = exact_model
    gappy = X.assign(a=X["a"].where(np.arange(1000) % 2 == 0))
    with caplog.at_level(logging.INFO, "qarp"):
        intervals = model.predict_interval(gappy, 0.9)
    assert 0.86 < coverage(intervals[1::2], y[1::2]) < 0.99
    assert intervals[::2] == pytest.approx(model.predict_interval(X[::2], 0.9))
    assert "Missing, unlike in any training row: 'a' in 500 rows" in caplog.text


def test_intervals_cover_new_groups_after_training_on_twelve(rng):
    group, covered = np.concatenate([np.arange(240) // 20, 12 + np.arange(500)]), []
    for _ in range(25):
        X = readings(rng, len(group))
        y = X["a"].to_numpy() + rng.normal(size=512)[group] + 0.3 * rng.normal(size=len(group))
        model = qarp.fit(X[:240], y[:240], groups=group[:240], layers=1, steps=60)
        covered.append(coverage(model.predict_interval(X[240:], 0.9), y[240:]))
    assert 0.87 < np.mean(covered) < 0.96


def test_compare_scores_a_group_a_fold_as_recommend_does(rng):
    """Within one site the target hardly varies, so a fold's own R² would be far below 0."""
    site = np.arange(300) // 60
    X = readings(rng, 300) + 3.0 * np.array([2, 0, 1, 4, 3])[site, None]
    y = X["a"].to_numpy() + 2 * rng.normal(size=300)
    compared = qarp.compare({"t": (X, y)}, groups=site, layers=1, repeats=1, circuit=["rx"])
    scores = {each["baseline"]: each["accuracy"] for each in compared.baselines}
    assert scores["ridge"] == pytest.approx(qarp.recommend(X, y, groups=site).baselines["ridge"], abs=0.02)
    assert scores["ridge"] == pytest.approx(r2_score(y, X["a"]), abs=0.08)


def test_compare_counts_a_reordered_table_once(rng):
    X = readings(rng, 80)
    y, order = signal(X), rng.permutation(80)
    tables = {"first": (X, y), "again": (X.iloc[order, ::-1], y[order]), "other": (X, y**3)}
    compared = qarp.compare(tables, layers=1, repeats=1, steps=10, baselines=False)
    assert list(compared.skipped) == ["again"]


@pytest.mark.parametrize(
    "owner",
    [
        "CircuitClassifier",
        "CircuitRegressor",
        "AutoCircuitClassifier",
        "AutoCircuitRegressor",
        "QuantumKernel",
    ],
)
def test_the_third_argument_of_fit_is_the_weight(owner):
    for fit in (getattr(qarp, owner)().fit, qarp.fit):
        parameters = inspect.signature(fit).parameters
        assert [name for name, each in parameters.items() if each.kind is each.POSITIONAL_OR_KEYWORD] == [
            "X",
            "y",
            "sample_weight",
        ]


def test_the_registry_and_the_contract_suite_need_no_import_of_their_own():
    code = "import qarp; print(qarp.registry.__name__, qarp.testing.__name__)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        "qarp.registry",
        "qarp.testing",
    ]
