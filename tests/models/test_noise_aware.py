"""Training under a backend's known noise."""

from types import SimpleNamespace

import numpy as np
import pennylane as qml
import pytest
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.metrics import log_loss

import qarp
from qarp import registry
from qarp.backends.aer import AerBackend
from qarp.backends.mitigation import Mitigated
from qarp.backends.native import NativeBackend
from qarp.backends.rates import Rates
from qarp.models.variational import noisy_loop

X, Y = load_breast_cancer(return_X_y=True)
HEAVY = Rates(one_qubit=0.02, two_qubit=0.1, readout=(0.03, 0.08), t1=10, t2=8)
CIRCUIT = {"qubits": 3, "layers": 6, "columns": 6}


def heavy(shots=256):
    return AerBackend.from_rates(HEAVY, shots)


def fitted(backend, **choices):
    return qarp.CircuitClassifier(**CIRCUIT | choices, backend=backend).fit(X[::2], Y[::2])


def weights(classifier):
    return classifier.fitted_.model.weights


class Paid(qarp.Backend):
    name, remote, noisy, shots, rows_run = "paid", True, True, 256, 0

    def run(self, circuit, angles):
        self.rows_run += len(angles)
        return heavy().run(circuit, angles)

    def noise_model(self):
        return HEAVY.as_device()


@pytest.mark.parametrize("choices", [{}, {"shrink_to": 24}])
def test_it_beats_calibration_under_heavy_noise_and_still_suits_exact_values(choices):
    aware, calibrated = (fitted(heavy(), noise_aware=each, **choices) for each in (True, False))
    losses = [log_loss(Y[1::2], each.predict_proba(X[1::2])) for each in (aware, calibrated)]
    assert losses[0] < 0.8 * losses[1] and aware.score(X[1::2], Y[1::2]) > 0.88
    assert np.mean(aware.predict(X[1::2], backend="native") == Y[1::2]) > 0.88


def test_the_recorded_loss_is_the_one_on_the_device():
    classifier = fitted(heavy())
    on_device = log_loss(np.tile(Y[::2], 10), classifier.predict_proba(np.tile(X[::2], (10, 1))))
    assert classifier.fitted_.model.losses[-40:].mean() == pytest.approx(on_device, abs=0.03)


def test_without_it_the_weights_are_those_of_exact_training():
    np.testing.assert_array_equal(weights(fitted(heavy(), noise_aware=False)), weights(fitted("native")))


def test_a_paid_device_is_trained_for_and_runs_only_the_calibration():
    paid = Paid()
    np.testing.assert_array_equal(weights(fitted(paid)), weights(fitted(heavy())))
    assert 0 < paid.rows_run <= 64


def test_a_device_that_publishes_nothing_is_still_calibrated_for(monkeypatch, caplog):
    def unknown(self):
        raise qarp.BackendError("no calibration")

    monkeypatch.setattr(Paid, "noise_model", unknown)
    np.testing.assert_array_equal(weights(fitted(Paid())), weights(fitted(NativeBackend(256))))
    assert "no calibration" in caplog.text


def test_mitigated_values_are_trained_for_as_exact_ones_with_shots():
    np.testing.assert_array_equal(
        weights(fitted(Mitigated(heavy(), ["zne"]))), weights(fitted(NativeBackend(256)))
    )


@pytest.mark.parametrize(("effort", "noisy"), [(10_000_000, True), (0, False)])
def test_a_costly_circuit_takes_only_its_last_steps_under_noise(effort, noisy, monkeypatch):
    monkeypatch.setattr(noisy_loop, "_MOST_EFFORT", effort)
    losses, exact = (fitted(backend).fitted_.model.losses for backend in (heavy(), NativeBackend(256)))
    np.testing.assert_array_equal(losses[:100], exact[:100])
    assert noisy == (losses[-60:].mean() > exact[-60:].mean() + 0.02)


def test_an_untraced_circuit_trains_under_noise_as_its_traced_twin_does():
    def ansatz(name, convert):
        def layer(angles, wires):
            qml.RY(convert(angles[0]), wires[0])
            qml.CNOT(wires[::-1])

        return qarp.Ansatz(name, layer, lambda qubits: (1,))

    offer = qarp.hookimpl(lambda: [ansatz("traced", lambda angle: angle), ansatz("untraced", float)])
    with registry.registered(SimpleNamespace(qarp_ansatze=offer)):
        traced, untraced, exact = (
            fitted(backend, embedding="angle", ansatz=name, qubits=2, layers=2, steps=30).fitted_.model.losses
            for backend, name in ((heavy(None), "traced"), (heavy(None), "untraced"), ("native", "traced"))
        )
    np.testing.assert_allclose(untraced, traced, atol=1e-4)
    assert np.abs(traced - exact).max() > 0.005


def test_fine_tuning_runs_only_a_pruned_models_own_circuits():
    class Counting(Paid):
        gates = frozenset()

        def run(self, circuit, angles):
            self.gates |= {circuit.counts.gates}
            return NativeBackend(1000).run(circuit, angles)

    backend = Counting()
    classifier = qarp.CircuitClassifier(
        "reupload", "rx", qubits=1, shrink_to=16, backend=backend, on_device="finetune"
    )
    model = classifier.fit(*load_wine(return_X_y=True)).fitted_.model
    assert backend.gates == {circuit.elementary.counts.gates for circuit, _ in model.parts}
    assert min(backend.gates) < model.template.elementary.counts.gates
