"""Kernels on a paid device."""

import numpy as np
import pytest
from sklearn.datasets import make_circles

import qarp

X, Y = make_circles(60, noise=0.05, factor=0.4, random_state=0)


def test_a_gram_matrix_is_one_packed_job(braket):
    gram = qarp.QuantumKernel(backend=braket.backend(), bandwidth=2)(X[:5])
    assert gram == pytest.approx(qarp.QuantumKernel(bandwidth=2)(X[:5]), abs=0.2)
    assert len(braket.server.jobs) == 1


def test_nothing_is_sent_over_budget_or_a_pair_at_a_time(braket):
    with pytest.raises(qarp.QarpError, match="budget"):
        qarp.QuantumKernel(backend=braket.backend(budget={"dollars": 1}))(X)
    with pytest.raises(qarp.InputError, match="precomputed"):
        qarp.QuantumKernel(backend=braket.backend())(X[0], X[1])
    assert not braket.server.jobs


def test_a_kernel_machine_predicts_there(braket):
    model = qarp.CircuitClassifier(support_vectors=5, backend="native").fit(X, Y)
    assert np.mean(model.predict(X[:12], braket.backend()) == Y[:12]) > 0.9
