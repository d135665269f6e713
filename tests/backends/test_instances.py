"""A Backend that the user made, and hands to an estimator."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris

import qarp
from qarp.backends.config.profiles import configuration, get_backend, using_shots
from qarp.backends.mitigation import Mitigated
from qarp.backends.native import NativeBackend

X, Y = load_iris(return_X_y=True)
LOCAL = [name for name, each in configuration().own.profiles.items() if not each.create().remote]


class Counting(qarp.Backend):
    shots = 64

    def __init__(self, fade=1.0):
        self.fade, self.calls = fade, 0

    def run(self, circuit, angles):
        self.calls += 1
        values, errors = NativeBackend(self.shots).seeded(self.next_seed()).run(circuit, angles)
        return qarp.Estimates(self.fade * values, errors)


@pytest.fixture(scope="module")
def classifier():
    return qarp.CircuitClassifier(qubits=2, layers=1, backend="native").fit(X, Y)


@pytest.mark.parametrize(
    "make", [Counting, lambda: NativeBackend(64), lambda: Mitigated(Counting(), ["zne"])]
)
def test_random_state_seeds_an_instance_and_leaves_its_seed_alone(classifier, make):
    backend = make()
    backend.seed = 99
    first, again, other = (
        classifier.set_params(random_state=seed).expectations(X[:9], backend) for seed in (7, 7, 8)
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other) and backend.seed == 99


def test_what_an_instance_counts_still_shows_in_it(classifier):
    backend = Counting()
    classifier.predict(X[:3], backend)
    assert backend.calls > 0


def test_shots_overrule_a_profile_and_an_instance_without_changing_it():
    backend = NativeBackend(64)
    assert get_backend(backend, 0, 5).shots == get_backend("aer-manila-mitigated", 0, 5).shots == 5
    with using_shots("auto"):
        assert get_backend("native-shots").auto_shots and get_backend(backend).auto_shots
    assert (backend.shots, backend.auto_shots, get_backend().shots) == (64, False, None)


@pytest.mark.parametrize("shots", [0, True, 1.5, "many", 10**8])
def test_bad_shots_are_refused(shots):
    with pytest.raises(qarp.InputError, match="shots, unless 'auto', must be a whole number"):
        get_backend("native", 0, shots)


def test_settings_tell_instances_apart_and_outlast_use(classifier):
    used = Counting(0.5)
    classifier.predict(X[:3], used)
    assert pickle.loads(pickle.dumps(used)).settings == Counting(0.5).settings != Counting(0.9).settings


@pytest.mark.parametrize("name", LOCAL)
def test_a_model_with_a_used_backend_pickles_and_clones(classifier, name):
    model = pickle.loads(pickle.dumps(classifier)).set_params(backend=get_backend(name))
    before = model.predict_proba(X[::50])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X[::50]), before)
    assert clone(model).backend.name == name
