import numpy as np
import pytest
from scipy.special import softmax
from sklearn.datasets import load_iris
from sklearn.metrics import log_loss

import qarp
from qarp.backends.native import NativeBackend
from qarp.circuits.assembly import assemble
from qarp.models.variational.gradients import Differentiator


@pytest.mark.parametrize("ansatz", ["circular", "qcnn"], ids=["controlled rotations", "shared weights"])
def test_parameter_shift_on_aer_gives_the_native_gradient(ansatz, backend_of, random_inputs):
    circuit = assemble("reupload", ansatz, 1, 3, 3)
    weights, rows = random_inputs(circuit)
    shift = Differentiator(backend_of(kind="aer", shots=100_000), circuit, "shift", np.random.default_rng(0))
    upstream = np.random.default_rng(1).normal(size=(len(rows), len(weights)))
    exact = NativeBackend().differentiate(circuit, weights, rows)[1](upstream)
    assert np.abs(exact).max() > 0.3
    assert shift(weights, rows)[1](upstream) == pytest.approx(exact, abs=0.04)


@pytest.mark.parametrize(("gradient", "steps"), [("shift", 120), ("spsa", 150)])
def test_training_under_noise_learns(gradient, steps):
    X, y = load_iris(return_X_y=True)
    X, y = X[50:, 2:], y[50:]
    settings = {"backend": "aer-manila", "on_device": "train", "gradient": gradient, "steps": steps}
    classifier = qarp.CircuitClassifier("angle", "c2", 1, **settings).fit(X[::2], y[::2])
    losses = classifier.fitted_.model.losses
    assert losses[-5:].mean() < losses[0] / 2
    assert classifier.score(X[1::2], y[1::2]) >= 0.84


@pytest.mark.parametrize("size", [None, 4])
def test_fine_tuning_moves_the_weights_and_gives_them_a_head_that_fits(size, backend_of):
    X, y = load_iris(return_X_y=True)
    device = backend_of(kind="aer", shots=2000, noise={"one_qubit": 0.03, "readout": [0.02, 0.2]})
    settings = {
        "layers": 1,
        "qubits": 1,
        "steps": 12,
        "shrink_to": size,
        "noise_aware": False,
        "backend": device,
    }
    start, tuned = (
        qarp.CircuitClassifier(**settings, on_device=how).fit(X, y) for how in ("calibrate", "finetune")
    )
    before, after = start.fitted_.model, tuned.fitted_.model
    assert (
        np.abs(after.weights - before.weights).max() > 0.02 and len(after.losses) == len(before.losses) + 20
    )
    assert tuned.circuit_.gates_per_row == start.circuit_.gates_per_row
    stale = softmax(before.head.outputs(tuned.expectations(X, "native")), axis=1)
    assert log_loss(y, tuned.predict_proba(X, "native")) < log_loss(y, stale) - 0.01
    assert log_loss(y, tuned.predict_proba(X)) < log_loss(y, start.predict_proba(X))
