"""The paper's protocol in JAX: compiled, mapped over splits and classes, and scanned over steps.

It runs in JAX's default single precision, which favours it: qarp works in double.
"""

import multiprocessing
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pennylane as qml

from qarp import registry
from qarp.circuits.assembly import assemble
from qarp.circuits.gates import decompose

Readout = Callable[[jax.Array, jax.Array], jax.Array]
PATIENCE = 60


def pennylane_readout(ansatz: str, qubits: int, layers: int) -> Readout:
    part, wires = registry.ansatze[ansatz], list(range(qubits))

    @qml.qnode(qml.device("default.qubit", wires=qubits), interface="jax")
    def readout(weights: jax.Array, rows: jax.Array) -> jax.Array:
        qml.StatePrep(rows, wires=wires)
        for layer in weights.reshape(layers, *part.shape(qubits)):
            part.layer(layer, wires)
        return qml.expval(qml.Z(0))

    return readout


def tensorcircuit_readout(ansatz: str, qubits: int, layers: int) -> Readout:
    import tensorcircuit as tc

    tc.set_backend("jax")
    program = assemble("amplitude", ansatz, layers, qubits, 2**qubits)
    gates = [part for gate in program.gates for part in (decompose(gate) if gate.name == "CRot" else [gate])]

    def readout(weights: jax.Array, row: jax.Array) -> jax.Array:
        circuit = tc.Circuit(qubits, inputs=row)
        for name, wires, angles in gates:
            options = {"theta": sum(t.coefficient * weights[t.weight] for t in angles[0])} if angles else {}
            getattr(circuit, {"Hadamard": "h"}.get(name, name.lower()))(*wires, **options)
        return jnp.real(circuit.expectation_ps(z=[0]))

    return jax.vmap(readout, (None, 0))


def timed(*arguments: Any) -> tuple[float, float, float] | None:
    """`_sweep` in another process, or None after PATIENCE seconds: XLA chokes on deep one-qubit circuits."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(_start_up)
        with suppress(multiprocessing.TimeoutError):
            return pool.apply_async(_sweep, arguments).get(PATIENCE)
    return None


def _start_up() -> None:
    warnings.simplefilter("ignore")
    jax.jit(jnp.sin)(1.0)


def _sweep(
    build: Callable[..., Readout], ansatz: str, qubits: int, layers: int, X: np.ndarray, y: np.ndarray
) -> tuple[float, float, float]:
    """The paper's score, the seconds of a first run with compiling, and those of the fastest later run."""
    readout, splits = build(ansatz, qubits, layers), 10
    weights = assemble("amplitude", ansatz, layers, qubits, 2**qubits).weights
    rng, classes, tested = np.random.default_rng(0), y.max() + 1, round(0.3 * len(y))
    rows, labels = jnp.asarray(X / np.linalg.norm(X, axis=1, keepdims=True)), jnp.asarray(y)
    orders = np.array([rng.permutation(len(y)) for _ in range(splits)])
    batches = np.array([rng.choice(order[tested:], (100, 10)) for order in orders])
    starts = 0.1 * rng.standard_normal((splits, classes, weights))
    optimiser = optax.adam(0.01)

    def scores(parameters: tuple, which: jax.Array) -> jax.Array:
        return jax.vmap(readout, (0, None))(parameters[0], rows[which]).T + parameters[1]

    def loss(parameters: tuple, which: jax.Array) -> jax.Array:
        values, own = scores(parameters, which), jax.nn.one_hot(labels[which], classes)
        excess = values - (values * own).sum(axis=1, keepdims=True) + 0.15
        return (jnp.maximum(excess, 0) * (1 - own)).sum(axis=1).mean()

    def one_split(start: jax.Array, steps: jax.Array, test: jax.Array) -> jax.Array:
        def step(state: tuple, batch: jax.Array) -> tuple:
            change, memory = optimiser.update(jax.grad(loss)(state[0], batch), state[1])
            parameters = optax.apply_updates(state[0], change)
            return (parameters, memory), (scores(parameters, test).argmax(axis=1) == labels[test]).mean()

        parameters = (start, jnp.full(classes, 0.1, start.dtype))
        return jax.lax.scan(step, (parameters, optimiser.init(parameters)), steps)[1].max()

    run, seconds = jax.jit(jax.vmap(one_split)), []
    while len(seconds) < 2 or (len(seconds) < 6 and sum(seconds[1:]) < 1):
        started = time.perf_counter()
        score = float(run(starts, batches, orders[:, :tested]).mean())
        seconds.append(time.perf_counter() - started)
    return score, seconds[0], min(seconds[1:])
