"""Automatic shots and packing on simulators, and which calibration a backend gets."""

import numpy as np
import pytest
from sklearn.datasets import load_iris

import qarp
from qarp.backends.measuring import shots
from qarp.backends.measuring.positions import Evidence, cross_fitted_responses
from qarp.backends.native import NativeBackend
from qarp.backends.orders import Economy
from qarp.testing.backends import check_backend

X, Y = load_iris(return_X_y=True)
FEZ = {"kind": "aer", "noise": {"device": "fake_fez"}, "pack": True}


@pytest.fixture
def model():
    return qarp.CircuitClassifier(qubits=2, layers=1, backend="native").fit(X, Y)


class Faded(qarp.Backend):
    noisy = True

    def __init__(self, share):
        self.share = share

    def run(self, circuit, angles):
        return qarp.Estimates.exact(self.share * NativeBackend().run(circuit, angles).values)


def test_instances_with_one_name_keep_their_own_calibrations(model, tmp_path):
    exact = model.decision_function(X)
    model.calibrate(X, Faded(0.5)).calibrate(X, Faded(0.8)).save(tmp_path / "model.qarp")
    for share in (0.5, 0.8, 1.0):
        np.testing.assert_allclose(
            qarp.load(tmp_path / "model.qarp").decision_function(X, Faded(share)), exact
        )


def test_a_calibration_does_not_outlive_an_edit_of_the_noise(model, backend_of):
    model.calibrate(X, backend_of(kind="aer", shots=None, noise={"readout": 0.2}))
    edited = backend_of(kind="aer", shots=None, noise={"readout": 1e-9})
    np.testing.assert_allclose(model.decision_function(X, edited), model.decision_function(X), atol=1e-4)


def test_a_packed_rehearsal_gives_each_copy_its_own_noise_and_calibrates_it(model, backend_of, caplog):
    backend = backend_of(**FEZ | {"noise": {"device": "fake_fez", "strength": 5}}, shots=None)
    assert len(np.unique(model.expectations(X[[0] * 30], backend)[:, 0].round(6))) > 8
    assert caplog.text.count("crosstalk isn't simulated") == 1
    raw_error = (
        np.abs(model.expectations(X, backend) - model.expectations(X)) * model.fitted_.model.head.scale
    )
    assert (
        np.abs(model.decision_function(X, backend) - model.decision_function(X)).mean()
        < abs(raw_error).mean() / 3
    )


def test_a_packed_rehearsal_keeps_the_contract(backend_of):
    check_backend(backend_of(**FEZ))


def test_automatic_shots_work_on_a_backend_that_only_runs(model):
    class Sampling(qarp.Backend):
        def run(self, circuit, angles):
            spent.append(len(angles) * self.shots)
            return NativeBackend(self.shots).seeded(self.next_seed()).run(circuit, angles)

    spent = []
    assert np.mean(model.predict(X, Sampling(), shots="auto") == model.predict(X)) > 0.96
    assert sum(spent) < 150 * 3 * 1024 / 6


@pytest.mark.parametrize("least", [1, 10, 100, 3000])
def test_closer_rows_never_get_fewer_shots(least):
    clearance = np.append(np.geomspace(1e-5, 50, 500), np.inf)
    unit, repeats = shots.first_round(clearance, np.ones(501), Economy((1,), (1.0,), least, 2.0, 0.0))
    assert unit >= least and repeats.min() == 1 and np.diff(repeats).max() <= 0
    assert unit * repeats.max() <= max(1024, least)


def test_a_rows_own_value_has_no_say_in_its_calibration():
    rng = np.random.default_rng(0)
    exact, position = rng.uniform(-1, 1, 400), np.arange(400) % 7
    measured = (0.9 - 0.05 * position) * exact + 0.03 * position
    prior = np.tile([1.0, 0.0], (400, 1))
    evidence = Evidence(
        exact, measured, np.full(400, np.inf), prior, np.arange(400), np.zeros(400, int), position
    )
    found = cross_fitted_responses(evidence)
    np.testing.assert_allclose(found, np.column_stack([0.9 - 0.05 * position, 0.03 * position]), atol=0.005)
    changed = evidence._replace(measured=np.append(-1, measured[1:]))
    np.testing.assert_allclose(cross_fitted_responses(changed)[0], found[0])
