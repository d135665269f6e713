"""A plugin's ansatz against a built-in with the same gates. Exits with 1 if the target is missed."""

import logging
import sys
import time
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pennylane as qml
from sklearn.datasets import load_wine

import qarp
from qarp import registry

TARGET = 1.2
RUNS = 15
UNTRACED_STEPS = 20


def like_c2(weights: np.ndarray, wires: list[int]) -> None:
    qml.AngleEmbedding(weights, wires, rotation="Y")
    for pair in pairwise(wires):
        qml.CNOT(pair)


PLUGINS = {
    "c2": qarp.Ansatz("like-c2", like_c2, lambda qubits: (qubits,)),
    "strongly-entangling": qarp.Ansatz(
        "template", qml.StronglyEntanglingLayers, lambda qubits: (1, qubits, 3)
    ),
}
UNTRACED = qarp.Ansatz("untraced", lambda weights, wires: like_c2(np.sin(weights), wires), lambda n: (n,))


def ratio(plugin: str, built_in: str, runs: int, **settings: object) -> float:
    """Of the fastest runs, which take turns so that a busy machine slows both alike."""
    X, y = load_wine(return_X_y=True)
    seconds: dict[str, list[float]] = {plugin: [], built_in: []}
    for name in [plugin, built_in] * runs:
        start = time.process_time()
        qarp.CircuitClassifier(ansatz=name, qubits=4, layers=4, **settings).fit(X, y)
        seconds[name].append(time.process_time() - start)
    return min(seconds[plugin]) / min(seconds[built_in])


def main() -> int:
    logging.getLogger("qarp").setLevel(logging.ERROR)
    print("| Plugin's ansatz | Built-in | Embedding | Ratio of training time | Target |")
    print("|---|---|---|---|---|")
    ratios = []
    hook = qarp.hookimpl(lambda: [*PLUGINS.values(), UNTRACED])
    with registry.registered(SimpleNamespace(qarp_ansatze=hook)):
        for built_in, plugin in PLUGINS.items():
            for embedding in ("reupload", "amplitude"):
                ratios.append(ratio(plugin.name, built_in, RUNS, embedding=embedding))
                print(f"| {plugin.name} | {built_in} | {embedding} | {ratios[-1]:.2f}x | {TARGET}x |")
        slow = ratio(UNTRACED.name, "c2", 2, embedding="angle", steps=UNTRACED_STEPS)
        print(f"| {UNTRACED.name}, {UNTRACED_STEPS} steps | c2 | angle | {slow:.0f}x | none |")
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
