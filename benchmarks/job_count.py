"""The jobs that 300 rows of a three-class model take at IBM. Exits with 1 unless qarp sends one.

Both sides use the real client against the tests' loopback stand-in, with every other host blocked.
"""

import argparse
import os
import runpy
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import make_blobs

import qarp
from qarp.backends import ibm

ROOT = Path(__file__).parents[1]
ROWS, SHOTS, DEVICE = 300, 1024, "ibm_manila"


def through_qarp(classifier: qarp.CircuitClassifier, X: np.ndarray, instance: str) -> np.ndarray:
    options = {"device": DEVICE, "instance": instance, "shots": SHOTS, "budget": {"seconds": 600}}
    return classifier.expectations(X, ibm.create("ibm", options))


def through_plugin(classifier: qarp.CircuitClassifier, X: np.ndarray, instance: str) -> np.ndarray:
    import pennylane as qml
    from qiskit_ibm_runtime import QiskitRuntimeService

    backend = QiskitRuntimeService(instance=instance).backend(DEVICE)
    device = qml.device("qiskit.remote", wires=backend.num_qubits, backend=backend)
    rows = classifier.features(X)
    return np.column_stack([qml.set_shots(node, SHOTS)(rows) for node in classifier.to_pennylane(device)])


def measure(
    label: str,
    send: Callable[[qarp.CircuitClassifier, np.ndarray, str], np.ndarray],
    classifier: qarp.CircuitClassifier,
    X: np.ndarray,
) -> int:
    from tests.backends.remote.ibm_stand_in import INSTANCE, IbmStandIn, point_client_at

    with IbmStandIn() as server, pytest.MonkeyPatch.context() as patch:
        point_client_at(server.url, patch)
        start = time.perf_counter()
        values = send(classifier, X, INSTANCE)
        seconds = time.perf_counter() - start
    error = np.sqrt(np.mean((values - classifier.expectations(X, "native")) ** 2))
    print(
        f"| {label} | {len(X)} | {len(server.jobs)} | {len(server.sessions)} | {error:.3f} | {seconds:.0f} s |"
    )
    return len(server.jobs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plugin-rows", type=int, default=ROWS, help="fewer rows for the slow side")
    plugin_rows = parser.parse_args().plugin_rows
    sys.path.insert(0, str(ROOT))
    runpy.run_path(str(ROOT / "tests" / "offline" / "sitecustomize.py"))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]

    X, y = make_blobs(ROWS, 4, centers=3, random_state=0)
    classifier = qarp.CircuitClassifier("amplitude", "c3", 2, backend="native").fit(X, y)
    print("| Path | Rows | Jobs | Sessions | RMS difference from native | Time |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["QARP_STATE_DIR"] = str(Path(folder) / "state")
        jobs = measure("qarp's `ibm` kind", through_qarp, classifier, X)
        measure("PennyLane's `qiskit.remote`", through_plugin, classifier, X[:plugin_rows])
    return int(jobs != 1)


if __name__ == "__main__":
    sys.exit(main())
