import numpy as np
import pennylane as qml
import pytest
import torch
from sklearn.datasets import load_iris

import qarp
from qarp import registry
from qarp.backends.config.profiles import get_backend
from qarp.models.model import Training
from qarp.models.variational.candidate import VariationalCandidate
from qarp.models.variational.lesson import Lesson
from qarp.models.variational.protocols import PaperProtocol
from qarp.models.variational.trainer import Trainer
from qarp.validation.problem import Problem

X, Y = load_iris(return_X_y=True)
TRAINING, TEST = np.arange(0, 150, 2), np.arange(1, 150, 2)


def begun(ansatz, layers, labels=Y, steps=None):
    """A run that is ready for its first step, and its model."""
    problem = Problem.of(X, labels, detect=False)
    named = {"protocol": "paper", "ansatz": ansatz, "layers": layers, "steps": steps}
    candidate = VariationalCandidate.named(named, problem.data)
    model = candidate.untrained(problem.data, problem.task)
    lesson = Lesson(problem.task, problem.data, X, TRAINING, np.full(len(TRAINING), 1 / len(TRAINING)))
    return PaperProtocol().begin(candidate.design, model.template, lesson, np.random.default_rng(0)), model


def with_torch(ansatz, start, batches):
    """The loss and the test accuracy at each step, and the last weights and biases."""
    part = registry.ansatze[ansatz]

    @qml.qnode(qml.device("default.qubit", wires=2), interface="torch")
    def readout(weights, rows):
        qml.AmplitudeEmbedding(rows, wires=[0, 1], normalize=True)
        for layer in weights.reshape(-1, *part.shape(2)):
            part.layer(layer, [0, 1])
        return qml.expval(qml.Z(0))

    weights = torch.tensor(start, requires_grad=True)
    bias = torch.full((3,), 0.1, dtype=torch.float64, requires_grad=True)
    optimiser, losses, accuracies = torch.optim.Adam([weights, bias], lr=0.01), [], []

    def scores(rows):
        return torch.stack([readout(own, torch.tensor(X[rows])) for own in weights], dim=1) + bias

    for batch in batches:
        optimiser.zero_grad()
        loss = 3 * torch.nn.functional.multi_margin_loss(scores(batch), torch.tensor(Y[batch]), margin=0.15)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
        accuracies.append(np.mean(scores(TEST).argmax(dim=1).numpy() == Y[TEST]))
    return losses, accuracies, weights.detach().numpy(), bias.detach().numpy()


@pytest.mark.parametrize(
    ("ansatz", "backend", "steps"),
    [("c3", "native", 100), ("zzfm", "native", 20), ("circular", "native", 20), ("c2", "default.qubit", 10)],
)
def test_training_follows_pennylane_and_torch_step_for_step(ansatz, backend, steps):
    run, model = begun(ansatz, 2, steps=steps)
    losses, accuracies, weights, bias = with_torch(ansatz, run.parameters[:, :-2].copy(), run.batches)
    watched = Trainer(model, X, Training(model.task, backend=get_backend(backend))).descend(run, TEST)
    np.testing.assert_allclose(run.losses, losses, atol=1e-7)
    np.testing.assert_allclose(watched, accuracies)
    np.testing.assert_allclose(run.parameters[:, :-2], weights, atol=1e-6)
    np.testing.assert_allclose(run.parameters[:, -2:], np.column_stack([np.ones(3), bias]), atol=1e-6)


def test_a_run_has_the_papers_shape():
    run, _ = begun("c2", 16, Y // 2)
    assert run.batches.shape == (100, 10) and np.isin(run.batches, TRAINING).all()
    assert len(run.parameters) == 2 and run.parameters[:, :-2].std() == pytest.approx(0.1, rel=0.25)


def test_a_sweep_gives_the_papers_figures_for_iris():
    best = qarp.sweep(X, Y, protocol="paper").groupby("ansatz").accuracy.max()
    published = {"c1": 0.971, "c2": 0.973, "c3": 0.976, "zzfm": 0.987, "circular": 0.964, "full": 0.393}
    assert best.to_dict() == pytest.approx(published, abs=0.04)


def test_a_sweep_is_the_same_on_any_number_of_threads(monkeypatch):
    def scores(threads):
        monkeypatch.setenv("QARP_THREADS", threads)
        return qarp.sweep(X, Y, ["c3", "circular"], [8], protocol="paper").accuracy.tolist()

    assert scores("1") == scores("3")
