import numpy as np
import pytest
from scipy.special import expit
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics.pairwise import rbf_kernel

from qarp.models.kernel import tuning
from qarp.models.kernel.machine import Equations, forward_selection, scale_and_shift
from qarp.models.kernel.readings import Distances, Overlaps
from qarp.models.tasks.classification import Classification


@pytest.fixture(params=["rows", "folds"])
def sample(request):
    rng = np.random.default_rng(0)
    rows, weights = rng.normal(size=(30, 2)), rng.uniform(0.5, 2, 30)
    targets = np.sin(rows[:, :1]) + 0.2 * rng.normal(size=(30, 1))
    folds = rng.integers(5, size=30) if request.param == "folds" else None
    return tuning.Sample(rows, targets, weights / weights.mean(), folds)


def left_out(machine, table, sample, square=False):
    """Each row's prediction by scikit-learn's machine, trained without that row or its fold."""
    folds = np.arange(len(table)) if sample.folds is None else sample.folds
    for row, others in enumerate(folds[:, None] != folds):
        own = table[:, others] if square else table
        machine.fit(own[others], sample.targets[others, 0], sample_weight=sample.weights[others])
        yield machine.predict(own[[row]])[0]


def test_tunings_loss_is_kernel_ridges_on_left_out_rows(sample):
    sample, gram = sample.centred(), rbf_kernel(sample.rows)
    misses = [*left_out(KernelRidge(0.3, kernel="precomputed"), gram + 1, sample, True)] - sample.targets[
        :, 0
    ]
    assert tuning.held_out_error(gram, 0.3, sample).loss == pytest.approx(
        (sample.weights * misses**2).mean() / 2
    )


def test_the_solution_is_ridge_regression_on_nystroem_features(sample):
    to_landmarks = rbf_kernel(sample.rows, sample.rows[:8])
    solution = Equations(sample, to_landmarks, to_landmarks[:8], np.zeros((8, 8))).solved()
    features, ridge = (
        to_landmarks @ np.linalg.inv(np.linalg.cholesky(to_landmarks[:8])).T,
        Ridge(solution.ridge),
    )
    expected = ridge.fit(features, sample.targets[:, 0], sample.weights).predict(features)
    assert (to_landmarks @ solution.coefficients + solution.bias)[:, 0] == pytest.approx(expected)
    assert solution.left_out[:, 0] == pytest.approx(list(left_out(ridge, features, sample)))


def test_forward_selection_takes_the_columns_that_explain_most():
    table = np.random.default_rng(0).normal(size=(200, 10))
    table[:, 1] = table[:, 7]
    targets = table[:, [7, 4, 2]] @ [[3.0], [2.0], [1.0]]
    assert forward_selection(table.T @ table, table.T @ targets, 10)[:3].tolist() == [1, 4, 2]


def test_scaling_is_logistic_regression_on_the_left_out_values():
    rng = np.random.default_rng(0)
    values = rng.normal(0.2, 0.3, size=(3000, 1))
    task, y = Classification.of(rng.random(3000) < expit(6 * values[:, 0] - 3), 3000)
    sample = tuning.Sample(values, task.targets(y), np.ones(3000))
    scale, shift = scale_and_shift(task, values, sample, task.starting_outputs(y, sample.weights))
    expected = LogisticRegression(C=1e4).fit(values, y)
    assert [scale, *shift] == pytest.approx([*expected.coef_[0], *expected.intercept_], rel=0.02)


@pytest.mark.parametrize("reading", [Overlaps(np.array([1, 3]), 2), Distances(np.eye(2, 8) / 2 + 0.4, 2)])
def test_a_readings_slopes_and_noise_are_those_of_its_kernel(reading):
    rng = np.random.default_rng(0)
    readouts, coefficients = rng.uniform(0.3, 0.9, (1, 8)), rng.normal(size=(2, 3))
    steps = 1e-6 * np.eye(8)
    slopes = (reading.kernel(readouts + steps) - reading.kernel(readouts - steps)) @ coefficients / 2e-6
    assert reading.slopes(readouts, coefficients)[0] == pytest.approx(slopes, abs=1e-6)
    measured = reading.kernel(readouts + 0.01 * rng.normal(size=(20_000, 8)))
    expected = np.cov(measured.T)
    assert reading.covariance(readouts, np.full((1, 8), 1e-4)) == pytest.approx(
        expected, abs=0.05 * expected.max()
    )
