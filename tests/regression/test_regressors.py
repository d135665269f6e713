import pickle
import runpy

import numpy as np
import pytest
from sklearn import metrics
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

import qarp
from qarp.estimators.exports import to_qasm3


def only_on_average(estimator):
    return {"check_sample_weight_equivalence_on_dense_data": "batches are drawn at random, by weight"}


@parametrize_with_checks(
    [qarp.CircuitRegressor(), qarp.AutoCircuitRegressor(verify=False)], expected_failed_checks=only_on_average
)
def test_scikit_learns_contract(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def fitted(houses):
    X, y = houses
    return qarp.AutoCircuitRegressor().fit(X[:400], y[:400])


def test_the_reported_score_holds_on_new_rows(houses, fitted):
    X, y = houses
    assert fitted.score(X[400:], y[400:]) > 0.9
    assert fitted.circuit_.accuracy == pytest.approx(fitted.score(X[400:], y[400:]), abs=0.03)


def test_metrics_are_scikit_learns_in_the_targets_units(houses, fitted):
    X, y = houses
    weights, predicted = np.random.default_rng(0).uniform(size=len(y)), fitted.predict(X)
    theirs = {
        "r2": metrics.r2_score,
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
    }
    expected = {name: metric(y, predicted, sample_weight=weights) for name, metric in theirs.items()}
    assert qarp.score(fitted, X, y, sample_weight=weights) == pytest.approx(expected)


@pytest.mark.parametrize(("factor", "shift"), [(1e-12, 0), (1e30, 0), (1, 1e12)])
def test_the_targets_units_dont_matter(houses, factor, shift):
    X, y = houses[0][:200], houses[1][:200]
    plain, changed = (qarp.CircuitRegressor().fit(X, target).predict(X) for target in (y, y * factor + shift))
    np.testing.assert_allclose((changed - shift) / factor, plain, rtol=1e-3)


def test_the_pick_doesnt_depend_on_the_metrics_units(houses, fitted):
    X, y = houses
    by_rmse = qarp.AutoCircuitRegressor(metric="rmse").fit(X[:400], y[:400])
    assert by_rmse.circuit_.design == fitted.circuit_.design
    assert by_rmse.circuit_.accuracy == pytest.approx(y[:400].std() * np.sqrt(1 - fitted.circuit_.accuracy))
    assert "in R²" in by_rmse.recommendation_.rule


def test_mae_learns_the_median_and_r2_the_mean():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 1))
    y = X[:, 0] + 2 * rng.exponential(size=2000)
    mean, median = (
        qarp.CircuitRegressor(metric=name).fit(X, y).predict([[0.0]])[0] for name in ("r2", "mae")
    )
    assert (mean, median) == pytest.approx((2, 2 * np.log(2)), abs=0.2)


@pytest.mark.parametrize("wrong", [1, 3, 20])
def test_mistyped_targets_are_pointed_out_and_the_median_withstands_them(houses, wrong):
    X, y = houses
    spoiled = y[:400].copy()
    spoiled[:wrong] *= 1000
    by_mean, by_median = (
        qarp.AutoCircuitRegressor(metric=each).fit(X[:400], spoiled) for each in ("r2", "mae")
    )
    assert by_mean.circuit_.accuracy < 0.1, "the reported score counts every row"
    assert "far from the rest" in by_mean.recommendation_.notes[0]
    assert by_median.score(X[400:], y[400:]) > 0.9
    on_new_rows = metrics.mean_absolute_error(y[400:], by_median.predict(X[400:]))
    assert by_median.recommendation_.without_outliers == pytest.approx(on_new_rows, rel=0.25)


@pytest.mark.parametrize("family", ["variational", "kernel"])
def test_rare_claims_raise_the_predicted_mean(family):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 3))
    y = (rng.random(3000) < 0.03) * rng.lognormal(7 + 0.3 * X[:, 0], 0.5)
    assert qarp.CircuitRegressor(family=family).fit(X, y).predict(X).mean() == pytest.approx(
        y.mean(), rel=0.1
    )


def test_a_jump_that_no_line_expects_is_learned_by_the_circuit_and_the_baselines():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 3))
    y = X[:, 1] + 40 * (np.abs(X[:, 0]) > 1.9) + 0.3 * rng.normal(size=2000)
    result = qarp.recommend(X, y)
    assert result.best.accuracy > 0.6 and result.baselines["random_forest"] > 0.9


@pytest.mark.parametrize("shape", ["lognormal", "rare kind", "mostly zero"])
def test_a_tail_that_the_features_explain_is_learned(shape):
    rng = np.random.default_rng(0)
    X, noise = rng.normal(size=(2000, 3)), 0.1 * rng.normal(size=2000)
    X[:, 2] = rng.uniform(size=2000) < 0.04
    y = {
        "lognormal": np.exp(X[:, 0] + 0.5 * X[:, 1] + noise),
        "rare kind": X[:, 0] + 100 * X[:, 2] + noise,
        "mostly zero": (X[:, 0] - 1.3 + noise).clip(0),
    }[shape]
    assert qarp.AutoCircuitRegressor().fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.75


def test_noise_gets_a_tiny_circuit_and_a_warning():
    rng = np.random.default_rng(0)
    result = qarp.recommend(rng.normal(size=(300, 6)), rng.normal(size=300))
    assert result.best.gates_per_row <= 3 and result.best.accuracy < 0.02
    assert "predicting the mean" in result.warnings[0]
    assert list(result.baselines) == ["mean", "ridge", "svr", "random_forest", "gradient_boosting"]


def test_weights_decide_which_rows_are_learned():
    x = np.random.default_rng(0).uniform(-1, 1, 400)
    first = np.arange(400) % 2 == 0
    model = qarp.CircuitRegressor().fit(x[:, None], np.where(first, x, -x), np.where(first, 50, 1))
    assert model.score(x[:, None], x) > 0.95


def test_groups_arent_scored_on_what_they_share():
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(8), 30)
    X, y = rng.normal(size=(8, 6))[group] + 0.05 * rng.normal(size=(240, 6)), rng.normal(size=8)[group]
    flattered, honest = (qarp.fit(X, y, layers=3, groups=each).circuit_.accuracy for each in ("none", group))
    assert flattered > 0.8 and honest < 0.4


def test_warm_start_keeps_the_units(houses):
    X, y = houses
    model = qarp.CircuitRegressor(warm_start=True).fit(X[:100], y[:100])
    units = model.fitted_.model.task.units
    assert model.fit(X[100:400], y[100:400]).score(X[400:], y[400:]) > 0.9
    assert model.fitted_.model.task.units == units


@pytest.mark.parametrize("coverage", [0.5, 0.9])
def test_intervals_cover_what_they_say(houses, fitted, coverage):
    X, y = houses
    low, high = fitted.predict_interval(X[400:], coverage).T
    assert ((low <= y[400:]) & (y[400:] <= high)).mean() == pytest.approx(coverage, abs=0.05)
    assert np.corrcoef(high - low, y[400:])[0, 1] > 0.5, "these errors grow with the price"


def test_intervals_widen_for_shot_noise(houses, fitted):
    X, y = houses
    low, high = fitted.predict_interval(X[400:], 0.9, "native-shots", shots=16).T
    assert ((low <= y[400:]) & (y[400:] <= high)).mean() == pytest.approx(0.9, abs=0.05)


@pytest.mark.parametrize("noise", [0.15, 1.0])
def test_automatic_shots_stay_well_below_the_models_own_error(noise):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 3))
    y = X[:, 0] + noise * rng.normal(size=600)
    model = qarp.CircuitRegressor().fit(X, y)
    exact, measured = model.predict(X), model.predict(X, "native-shots", shots="auto")
    assert 0.1 < (measured - exact).std() / (exact - y).std() < 0.3


def test_intervals_need_held_out_rows(houses):
    X, y = houses
    model = qarp.CircuitRegressor().fit(X[:200], y[:200])
    with pytest.raises(qarp.InputError, match="intervals=True"):
        model.predict_interval(X)
    low, high = model.calibrate_intervals(X[200:219], y[200:219]).predict_interval(X[200:219], 0.899).T
    assert ((low - 1e-6 <= y[200:219]) & (y[200:219] <= high + 1e-6)).sum() == 18
    for coverage, cause in ((0.99, "needs 99 held-out rows"), (90, "between 0 and 1")):
        with pytest.raises(qarp.InputError, match=cause):
            model.predict_interval(X, coverage)
    assert clone(model).set_params(intervals=True).fit(X[:200], y[:200]).predict_interval(X[:3]).shape == (
        3,
        2,
    )


def test_a_saved_model_predicts_the_same(houses, fitted, tmp_path):
    fitted.save(tmp_path / "model.qarp")
    for copy in (qarp.load(tmp_path / "model.qarp"), pickle.loads(pickle.dumps(fitted))):
        np.testing.assert_array_equal(copy.predict_interval(houses[0]), fitted.predict_interval(houses[0]))


def test_exports_predict_in_the_targets_units(houses, fitted, tmp_path):
    rows = houses[0][:4]
    expected, readouts = fitted.predict(rows), fitted.expectations(rows)[:, 0]
    (tmp_path / "model.py").write_text(fitted.to_python())
    standalone = runpy.run_path(str(tmp_path / "model.py"))["predict"]
    (section,), facts = to_qasm3(fitted.fitted_).sections, fitted.to_qiskit()[0].metadata
    for exported in (
        standalone(rows.astype(str).to_dict("records")),
        fitted.to_torch()(fitted.features(rows)).detach().numpy(),
        section.scale * readouts + section.bias,
        facts["scale"] * readouts + facts["bias"],
    ):
        np.testing.assert_allclose(exported, expected)


@pytest.mark.parametrize("noise_aware", [True, False])
def test_it_trains_for_a_noisy_backend(houses, noise_aware):
    X, y = houses
    model = qarp.CircuitRegressor(qubits=2, layers=2, backend="aer-rates", noise_aware=noise_aware)
    assert model.fit(X[:200], y[:200]).score(X[200:300], y[200:300]) > 0.8
