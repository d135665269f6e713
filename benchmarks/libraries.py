"""Accuracy and CPU time beside qiskit-machine-learning's VQC and sQUlearn's QNNClassifier.

    pip install . -r benchmarks/requirements-libraries.txt    # in an environment of its own
    python benchmarks/libraries.py FOLDER
    python benchmarks/libraries.py FOLDER regression    # R², beside sQUlearn's QNNRegressor and kernel ridge

Each peer has the circuit, scaling and optimiser of its own documented example, on four principal components.
sQUlearn runs on Qulacs, since with its default simulator it took over ten minutes on one table.
Tables are cut to 200 rows. Exits with 1 unless qarp leads on both counts.
"""

import sys
import time
import warnings
from typing import Any

import numpy as np
from corpus import Case, cases
from sklearn.decomposition import PCA
from sklearn.metrics import accuracy_score, r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import qarp
from qarp.knowledge.study import classes_in

TABLES, ROWS, QUBITS = 10, 200, 4


def vqc(columns: int, classes: int) -> Any:
    from qiskit.circuit.library import real_amplitudes, zz_feature_map
    from qiskit_machine_learning.algorithms import VQC
    from qiskit_machine_learning.optimizers import COBYLA
    from qiskit_machine_learning.utils import algorithm_globals

    algorithm_globals.random_seed = 0
    circuits = {"feature_map": zz_feature_map(columns, reps=1), "ansatz": real_amplitudes(columns, reps=3)}
    return VQC(**circuits, optimizer=COBYLA(maxiter=100), output_shape=classes)


def squlearn(columns: int, classes: int) -> Any:
    from squlearn import Executor
    from squlearn.encoding_circuit import ChebyshevRx
    from squlearn.observables import SummedPaulis
    from squlearn.optimizers import SLSQP
    from squlearn.qnn import QNNClassifier, SquaredLoss

    observables = [SummedPaulis(QUBITS) for _ in range(classes)] if classes > 2 else SummedPaulis(QUBITS)
    return QNNClassifier(
        ChebyshevRx(QUBITS, 2),
        observables,
        Executor("qulacs"),
        SquaredLoss(),
        SLSQP(),
        callback=None,
    )


def qnn_regressor(columns: int, classes: int) -> Any:
    from squlearn import Executor
    from squlearn.encoding_circuit import ChebyshevRx
    from squlearn.observables import IsingHamiltonian
    from squlearn.optimizers import SLSQP
    from squlearn.qnn import QNNRegressor, SquaredLoss

    observable = IsingHamiltonian(QUBITS, I="S", Z="S", ZZ="S")
    return QNNRegressor(
        ChebyshevRx(QUBITS, 2), observable, Executor("qulacs"), SquaredLoss(), SLSQP(), callback=None
    )


def kernel_ridge(columns: int, classes: int) -> Any:
    from squlearn import Executor
    from squlearn.encoding_circuit import YZ_CX_EncodingCircuit
    from squlearn.kernel import QKRR, ProjectedQuantumKernel

    # With ChebyshevPQC it learns next to nothing here, and its default penalty of 1e-6 would fit the noise.
    return QKRR(ProjectedQuantumKernel(YZ_CX_EncodingCircuit(QUBITS, 2), Executor("qulacs")), alpha=0.3)


# For each task: qarp's two estimators, and each peer with the range that it wants its inputs in.
RIVALS = {
    "classification": (
        (qarp.AutoCircuitClassifier, qarp.CircuitClassifier),
        {"VQC": (vqc, (0, 1)), "sQUlearn": (squlearn, (-0.9, 0.9))},
    ),
    "regression": (
        (qarp.AutoCircuitRegressor, qarp.CircuitRegressor),
        {"QNNRegressor": (qnn_regressor, (-0.9, 0.9)), "Kernel ridge": (kernel_ridge, (-0.9, 0.9))},
    ),
}


def scored(model: Any, known: np.ndarray, new: np.ndarray, case: Case) -> tuple[float, float]:
    started = time.process_time()
    model.fit(known, case.training.data.y)
    answers, metric = (
        np.ravel(model.predict(new)),
        r2_score if case.training.task.continuous else accuracy_score,
    )
    return metric(case.test.y, answers), time.process_time() - started


def compare(case: Case) -> list[tuple[float, float]]:
    known, new = (
        case.training.data.fitter.encoder.transform(part.values) for part in (case.training.data, case.test)
    )
    (searching, usual), peers = RIVALS[case.training.task.name]
    results = [scored(model, known, new, case) for model in (searching(kb=case.knowledge), usual())]
    columns = min(QUBITS, known.shape[1])
    for build, limits in peers.values():
        reduce = make_pipeline(StandardScaler(), PCA(columns), MinMaxScaler(limits, clip=True)).fit(known)
        model = build(columns, classes_in(case.training.data))
        results.append(scored(model, reduce.transform(known), reduce.transform(new), case))
    return results


def show(name: str, results: Any) -> None:
    cells = " | ".join(f"{accuracy:.3f} in {seconds:.3g} s" for accuracy, seconds in results)
    print(f"| {name} | {cells} |", flush=True)


def main(folder: str, task: str = "classification") -> int:
    warnings.simplefilter("ignore")
    (searching, _), peers = RIVALS[task]
    searching().fit(np.arange(40.0).reshape(20, 2), np.arange(20) // 10)  # loads the kernels
    print(f"| Table | qarp, search included | qarp's usual circuit | {' | '.join(peers)} |\n{'|---' * 5}|")
    rows = []
    for case in cases(folder, TABLES, ROWS, task):
        rows.append(compare(case))
        show(case.name, rows[-1])
    means = np.mean(rows, axis=0)
    show("Mean", means)
    return int(means[0, 0] <= means[2:, 0].max() or means[0, 1] >= means[2:, 1].min())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
