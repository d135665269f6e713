"""The compiled loop: its losses, its precision, its threads and its progress."""

from contextlib import contextmanager

import numpy as np
import pytest
import torch
from torch.nn import functional

from qarp.circuits.assembly import assemble
from qarp.engine.simulate import Simulation
from qarp.models.variational import fast_loop
from qarp.models.variational.fast_loop import FastLoop
from qarp.models.variational.objective import BIAS, SCALE, Descent, Loss, loss_gradient
from qarp.support import progress

NOTHING = np.empty(0, int)
ROWS = np.random.default_rng(0).normal(size=(200, 4))
LABELS = np.digitize(ROWS[:, 0] + ROWS[:, 1], [-0.5, 0.5])
CIRCUIT = assemble("reupload", "tree", 2, 2, 4)


def begun(steps=60, circuits=3, targets=LABELS, batch=40, **choices):
    rng = np.random.default_rng(1)
    run = Descent.blank(
        circuits=circuits, weights=CIRCUIT.weights, steps=steps, batch=batch, targets=targets, **choices
    )
    run.parameters[:], run.rates[:] = rng.normal(0, 0.3, run.parameters.shape), 0.02
    run.parameters[:, SCALE], run.batches[:] = 2.0, rng.integers(len(ROWS), size=run.batches.shape)
    return run


def trained(run, rows=ROWS, shots=None):
    simulation = Simulation.exact(CIRCUIT)
    FastLoop(simulation.plan, simulation.inputs(rows), shots)(run, NOTHING)
    return run


@pytest.mark.parametrize(
    ("circuits", "targets", "choices", "truth"),
    [
        (3, LABELS, {}, lambda scores, y: functional.cross_entropy(scores.T, y.long())),
        (1, LABELS % 2, {}, lambda scores, y: functional.binary_cross_entropy_with_logits(scores[0], y)),
        (1, ROWS[:, 2], {"loss": Loss.SQUARED}, lambda scores, y: functional.mse_loss(scores[0], y) / 2),
        (
            1,
            ROWS[:, 2],
            {"loss": Loss.SQUARED, "huber": 0.7},
            lambda scores, y: functional.huber_loss(scores[0], y, delta=0.7),
        ),
    ],
)
@pytest.mark.parametrize("scale", [2.0, 90.0])
def test_losses_and_their_slopes_are_torchs(circuits, targets, choices, truth, scale):
    run = begun(1, circuits, targets, **choices)
    run.parameters[:, SCALE] = scale
    values = torch.tensor(np.random.default_rng(2).uniform(-1, 1, (circuits, 40)), requires_grad=True)
    head, upstream = torch.tensor(run.parameters[:, SCALE:], requires_grad=True), np.empty(values.shape)
    expected = truth(values * head[:, [SCALE]] + head[:, [BIAS]], torch.tensor(run.targets[run.batches[0]]))
    expected.backward()
    loss_gradient(run, 0, values.detach().numpy(), upstream)
    assert run.losses[0] == pytest.approx(expected.item(), abs=1e-10)
    np.testing.assert_allclose(upstream, values.grad, atol=1e-10)
    np.testing.assert_allclose(run.gradient[:, SCALE:], head.grad, atol=1e-10)


@pytest.mark.parametrize("magnitude", [1, 1e6])
def test_single_precision_follows_double_and_gives_way_to_it_for_large_inputs(magnitude, monkeypatch):
    usual = trained(begun(), ROWS * magnitude)
    monkeypatch.setattr(fast_loop, "_MOST_PRECISE_STEPS", 1000)
    precise = trained(begun(), ROWS * magnitude)
    np.testing.assert_allclose(usual.losses, precise.losses, atol=1e-4)
    assert (magnitude > 1) == np.array_equal(usual.losses, precise.losses)


def test_threads_stretches_and_kept_states_leave_the_result_as_it_is(monkeypatch):
    monkeypatch.setenv("QARP_THREADS", "1")
    alone = trained(begun(300), shots=100)
    monkeypatch.setenv("QARP_THREADS", "3")
    for name, value in {
        "_LEAST_SHARED_TASK": 0,
        "_LEAST_SHARED_RUN": 0,
        "_STRETCH_EFFORT": 200_000,
        "_MOST_KEPT_BYTES": 0,
        "_PATIENCE": 0,
    }.items():
        monkeypatch.setattr(fast_loop, name, value)
        np.testing.assert_array_equal(trained(begun(300), shots=100).parameters, alone.parameters)


def test_skipping_weights_that_are_held_at_zero_changes_nothing():
    held = np.random.default_rng(3).random((3, CIRCUIT.weights)) < 0.6
    runs = begun(20), begun(20)
    for run, value in zip(runs, (0.0, 1e-100), strict=True):
        run.pace[:, :SCALE][held], run.parameters[:, :SCALE][held] = 0, value
        trained(run)
    np.testing.assert_allclose(runs[0].parameters, runs[1].parameters, atol=1e-7)


def test_shots_add_their_variance_to_a_squared_loss():
    exact, sampled = (begun(400, 1, ROWS[:, 2] * 0, loss=Loss.SQUARED) for _ in range(2))
    exact.pace[:], sampled.pace[:] = 0, 0
    values = Simulation.exact(CIRCUIT).expectations(exact.parameters[:, :SCALE], ROWS)
    added = trained(sampled, shots=2).losses.mean() - trained(exact).losses.mean()
    assert added == pytest.approx(2.0**2 * np.mean(1 - values**2) / 2 / 2, rel=0.15)


def test_a_long_run_reports_its_progress_and_can_be_interrupted_there(monkeypatch):
    reports = []

    @contextmanager
    def display(label, total):
        def advance(done):
            reports.append((done, total))
            raise KeyboardInterrupt

        yield advance

    monkeypatch.setattr(progress, "_display", display)
    run = begun(600_000, 3, batch=16)
    monkeypatch.setattr(fast_loop, "_EFFORT_TO_SHOW", 0)
    with pytest.raises(KeyboardInterrupt):
        trained(run)
    ((done, total),) = reports
    assert done < total == 600_000 and run.losses[done - 100 : done].any() and not run.losses[done:].any()
