"""The paper's protocol in PennyLane and torch, broadcasting over rows."""

import time

import numpy as np
import pennylane as qml
import torch

from qarp import registry

_TIMED_STEPS = 20


def seconds_for_sweep(ansatz: str, qubits: int, layers: int, X: np.ndarray, y: np.ndarray) -> float:
    """For 10 splits of 100 steps. All steps cost the same, so a few are timed and the rest inferred."""
    part, wires, classes = registry.ansatze[ansatz], list(range(qubits)), int(y.max()) + 1

    @qml.qnode(qml.device("default.qubit", wires=qubits), interface="torch")
    def readout(weights: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
        qml.StatePrep(rows, wires=wires)
        for layer in weights:
            part.layer(layer, wires)
        return qml.expval(qml.Z(0))

    rows, labels = torch.tensor(X / np.linalg.norm(X, axis=1, keepdims=True)), torch.tensor(y)
    weights = (0.1 * torch.randn(classes, layers, *part.shape(qubits), dtype=torch.float64)).requires_grad_()
    bias = torch.full((classes,), 0.1, dtype=torch.float64, requires_grad=True)
    optimiser, tested, seconds = torch.optim.Adam([weights, bias], 0.01), round(0.3 * len(y)), []

    def scores(which: torch.Tensor) -> torch.Tensor:
        return torch.stack([readout(own, rows[which]) for own in weights], dim=1) + bias

    for _ in range(_TIMED_STEPS):
        started, batch = time.perf_counter(), torch.randint(tested, len(y), (10,))
        optimiser.zero_grad()
        (
            classes * torch.nn.functional.multi_margin_loss(scores(batch), labels[batch], margin=0.15)
        ).backward()
        optimiser.step()
        with torch.no_grad():
            (scores(torch.arange(tested)).argmax(dim=1) == labels[:tested]).double().mean()
        seconds.append(time.perf_counter() - started)
    return float(np.median(seconds)) * 1000
