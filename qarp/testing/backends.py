"""The contract that every backend must keep."""

import numpy as np

from qarp.backends.base import Backend, Estimates, Workload
from qarp.backends.native import NativeBackend
from qarp.circuits.assembly import assemble
from qarp.circuits.elementary import Elementary, Step
from qarp.circuits.program import Circuit

_ROWS, _SETS, _REPEATS = 3, 2, 6
_SIGMAS = 5
_ROUNDING = 1e-5


def check_backend(backend: Backend, *, noise_tolerance: float = 0.3) -> None:
    """Raise an AssertionError that says which part of the contract `backend` breaks.

    It runs about 30 circuits of up to three qubits, so give a remote backend a stand-in for its service.
    Values must match the native engine within shot error, plus `noise_tolerance` if the backend is `noisy`.
    """
    backend.check()
    _expect(backend.max_qubits >= 2, "these checks need max_qubits to be at least 2")
    qubits, rng = min(backend.max_qubits, 3), np.random.default_rng(0)
    allowance = noise_tolerance if backend.noisy else 0.0
    probes = [_probe(qubits, readout) for readout in ((0,), (qubits - 1,), tuple(range(qubits)))]
    program = assemble("amplitude", "c3", 1, 2, 4)
    coin = Elementary(1, (Step("RY", (0,), 0),), 1, (0,))
    workloads = [
        *(Workload(probe, _ROWS) for probe in probes),
        Workload(program.elementary, _ROWS * _SETS),
        Workload(coin, _REPEATS, calls=2),
    ]
    weights, rows = rng.normal(size=(_SETS, program.weights)), rng.normal(size=(_ROWS, program.columns))
    with backend.reserve(workloads):
        for probe in probes:
            _check_run(backend, probe, allowance)
        # Reservations nest, and the outermost one covers the whole run.
        with backend.reserve(workloads[len(probes) : -1]):
            exact = NativeBackend().expectations(program, weights, rows).values
            _compare(backend, backend.expectations(program, weights, rows), exact, allowance, "expectations")
        _check_fresh_shots(backend, coin)
    _check_gradient(backend, program, weights, rows)
    counts = backend.routed_counts(probes[-1])
    _expect(0 < counts.two_qubit_gates <= counts.gates, f"routed_counts gave {counts}")
    _expect(backend.remote or not backend.rehearsal().remote, "the rehearsal of a local backend is remote")


def _expect(condition: object, complaint: str) -> None:
    if not condition:
        raise AssertionError(complaint)


def _probe(qubits: int, readout: tuple[int, ...]) -> Elementary:
    """Every elementary gate, and no symmetry between wires, so that a wrong order or sign shows."""
    last = qubits - 1
    steps = (
        *(Step("RY", (wire,), wire) for wire in range(qubits)),
        Step("RZ", (0,), qubits),
        Step("RX", (0,), qubits + 1),
        Step("CNOT", (0, last)),
        Step("Hadamard", (last,)),
        Step("RZ", (last,), angle=0.5),
        Step("Hadamard", (last,)),
        Step("CNOT", (last, last - 1)),
    )
    return Elementary(qubits, steps, qubits + 2, readout)


def _check_run(backend: Backend, probe: Elementary, allowance: float) -> None:
    turns = np.array([[0.3, 2.8, 2.6], [2.7, 0.4, 2.9], [1.3, 0.2, 0.5]])[:, : probe.qubits]
    angles = np.hstack([turns, [[0.2, 0.1], [-0.4, 0.3], [1.2, 1.1]]])
    given = angles.copy()
    estimates = backend.run(probe, given)
    _expect(np.array_equal(given, angles), "run changed the angles that it was given")
    exact = NativeBackend().run(probe, angles).values
    _compare(backend, estimates, exact, allowance, f"run, reading wires {probe.readout},")


def _compare(backend: Backend, estimates: Estimates, exact: np.ndarray, allowance: float, what: str) -> None:
    values, errors = estimates
    _expect(
        np.shape(values) == np.shape(errors) == exact.shape,
        f"{what} gave shapes {np.shape(values)} and {np.shape(errors)}, not {exact.shape}",
    )
    _expect((np.abs(values) <= 1 + _ROUNDING).all(), f"{what} gave values outside [-1, 1]: {values}")
    _expect(np.isfinite(errors).all() and (errors >= 0).all(), f"{what} gave the standard errors {errors}")
    _expect(errors.any() == bool(backend.shots), f"{what} gave errors of {errors} with {backend.shots} shots")
    spread = np.maximum(errors, backend.shots**-0.5 if backend.shots else 0)
    _expect(
        (np.abs(values - exact) <= _SIGMAS * spread + allowance + _ROUNDING).all(),
        f"{what} gave {values.round(3).tolist()}, where the exact values are {exact.round(3).tolist()}",
    )


def _check_fresh_shots(backend: Backend, coin: Elementary) -> None:
    first, second = (backend.run(coin, np.full((_REPEATS, 1), np.pi / 2)).values for _ in range(2))
    if backend.shots is None:
        _expect(np.allclose(first, second), "without shots, two calls gave different values")
    elif backend.shots >= 100:
        _expect(not np.array_equal(first, second), "two calls drew the same shot noise")
        _expect(np.ptp(first) > 0, "every row of a call drew the same shot noise")


def _check_gradient(backend: Backend, program: Circuit, weights: np.ndarray, rows: np.ndarray) -> None:
    if not backend.exact or (own := backend.differentiate(program, weights, rows)) is None:
        return
    reference = NativeBackend().differentiate(program, weights, rows)
    assert reference
    upstream = np.random.default_rng(1).normal(size=reference[0].shape)
    _expect(np.allclose(own[0], reference[0], atol=_ROUNDING), "differentiate gave wrong values")
    _expect(np.allclose(own[1](upstream), reference[1](upstream), atol=_ROUNDING), "the gradient is wrong")
