"""The default protocol's steps in JAX: compiled, mapped over classes, and scanned over steps.

It starts from the same Descent as qarp does, so the two arrive at the same loss, or nearly so under noise, for which
qarp adjusts its pace. Both use single precision.
"""

import time
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pennylane as qml

from qarp.backends.rates import Rates
from qarp.circuits.program import Program
from qarp.models.variational.objective import BIAS, SCALE, Descent

Readout = Callable[[jax.Array, jax.Array], jax.Array]
"""From one circuit's weights and a batch of the program's inputs."""


def _gates(
    program: Program, weights: jax.Array, inputs: jax.Array
) -> list[tuple[str, tuple[int, ...], list]]:
    def value(angle: tuple) -> jax.Array:
        return sum(c * (weights[w] if w >= 0 else 1) * (inputs[..., f] if f >= 0 else 1) for c, w, f in angle)

    return [(name, wires, [value(angle) for angle in angles]) for name, wires, angles in program.gates]


def pennylane_readout(program: Program, rates: Rates | None = None) -> Readout:
    """On `default.mixed` with `rates`, of which it takes the depolarising alone: that is its cheapest noise."""

    @qml.qnode(
        qml.device("default.mixed" if rates else "default.qubit", wires=program.qubits), interface="jax"
    )
    def readout(weights: jax.Array, inputs: jax.Array) -> jax.Array:
        for name, wires, angles in _gates(program, weights, inputs):
            getattr(qml, name)(*angles, wires=wires)
            for channel in rates.after_gate(len(wires)) if rates else ():
                qml.QubitChannel(channel, wires=wires)
        return qml.expval(qml.prod(*map(qml.Z, program.readout)))

    return jax.vmap(readout, (None, 0)) if rates else readout


def tensorcircuit_readout(program: Program) -> Readout:
    import tensorcircuit as tc

    tc.set_backend("jax")

    def readout(weights: jax.Array, inputs: jax.Array) -> jax.Array:
        circuit = tc.Circuit(program.qubits)
        for name, wires, angles in _gates(program, weights, inputs):
            getattr(circuit, name.lower())(*wires, **({"theta": angles[0]} if angles else {}))
        return jnp.real(circuit.expectation_ps(z=list(program.readout)))

    return jax.vmap(readout, (None, 0))


def descend(readout: Readout, inputs: np.ndarray, run: Descent) -> tuple[float, np.ndarray]:
    """The seconds of the fastest run after compiling, and each step's loss."""
    table, labels, adam = jnp.asarray(inputs), jnp.asarray(run.targets.astype(int)), optax.scale_by_adam()

    def loss(parameters: jax.Array, batch: jax.Array) -> jax.Array:
        values = jax.vmap(readout, (0, None))(parameters[:, :SCALE], table[batch]).T
        scores = values * parameters[:, SCALE] + parameters[:, BIAS]
        scores = jnp.hstack([0 * scores, scores]) if len(parameters) == 1 else scores
        return optax.softmax_cross_entropy_with_integer_labels(scores, labels[batch]).mean()

    def step(state: tuple, given: tuple) -> tuple:
        (parameters, memory), (batch, rate) = state, given
        value, slope = jax.value_and_grad(loss)(parameters, batch)
        change, memory = adam.update(
            slope + parameters * (run.l2 + run.l1 / (abs(parameters) + 0.01)), memory
        )
        return (parameters - rate * run.pace * change, memory), value

    arguments = jnp.asarray(run.parameters), jnp.asarray(run.batches), jnp.asarray(run.rates)
    whole = jax.jit(lambda start, *steps: jax.lax.scan(step, (start, adam.init(start)), steps)[1])
    compiled, seconds = whole.lower(*arguments).compile(), []
    while len(seconds) < 5 and sum(seconds) < 1:
        started = time.process_time()
        losses = np.asarray(compiled(*arguments))
        seconds.append(time.process_time() - started)
    return min(seconds), losses
