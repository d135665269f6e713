"""Collects the operators that PennyLane code applies, and refuses those that aren't gates."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from qarp.support.stdout import diverted_stdout

WITHOUT_EFFECT = ("Identity", "GlobalPhase", "Barrier", "WireCut", "Snapshot")
LOADS = ("AmplitudeEmbedding", "StatePrep")
# The Gray code doubles with each control.
_MOST_MULTIPLEXED_CONTROLS = 6


class UnusableError(Exception):
    """The code isn't a repeatable sequence of gates, so it can't run by any route."""


def record(code: Callable[[], object]) -> list[Any]:
    import pennylane as qml

    with diverted_stdout(), qml.queuing.AnnotatedQueue() as queue:
        code()
    if any(isinstance(item, qml.measurements.MeasurementProcess) for item in queue.queue):
        raise UnusableError("it takes a measurement; apply gates only, and choose the wires with `readout`")
    return queue.queue


def decomposition(operator: Any) -> list[Any]:
    import pennylane as qml

    if isinstance(operator, qml.ops.MidMeasure | qml.ops.Conditional):
        raise UnusableError("it measures in mid-circuit; use qml.ctrl in place of qml.measure and qml.cond")
    if isinstance(operator, qml.operation.Channel):
        raise UnusableError(f"{operator.name} is a noise channel; noise belongs in a backend's profile")
    with qml.QueuingManager.stop_recording():
        if _is_multiply_controlled_rotation(operator):
            return _multiplexed(operator)
        if operator.has_decomposition:
            return operator.decomposition()
        if operator.has_matrix and not isinstance(operator, qml.QubitUnitary):
            matrix = operator.matrix()
            numbers = as_numbers(matrix)
            if np.allclose(numbers @ numbers.conj().T, np.eye(len(numbers))):
                return [qml.QubitUnitary(matrix, wires=operator.wires)]
    raise UnusableError(f"{operator.name} can't be decomposed into gates")


def _is_multiply_controlled_rotation(operator: Any) -> bool:
    controls = len(getattr(operator, "control_values", ()))
    return 2 <= controls <= _MOST_MULTIPLEXED_CONTROLS and _base_name(operator) in ("RX", "RY", "RZ", "Rot")


def _base_name(operator: Any) -> str | None:
    return getattr(getattr(operator, "base", None), "name", None)


def _multiplexed(operator: Any) -> list[Any]:
    """A CNOT and a share of the angle for each step of a Gray code.

    PennyLane's own rule goes through the matrix, which would hide that the angle is linear in the weights.
    """
    import pennylane as qml

    base, controls, values = operator.base, operator.control_wires, operator.control_values
    if base.name == "Rot":
        return [qml.ctrl(part, controls, values) for part in base.decomposition()]
    steps, pattern = 2 ** len(controls), sum(int(value) << bit for bit, value in enumerate(values))
    codes = [step ^ step >> 1 for step in range(steps)]
    gates = []
    for code, following in pairwise([*codes, 0]):
        share = base.data[0] * (-1) ** (code & pattern).bit_count() / steps
        gates.append((qml.RY if base.name == "RY" else qml.RZ)(share, base.wires))
        gates.append(qml.CNOT([controls[(code ^ following).bit_length() - 1], *base.wires]))
    return [qml.Hadamard(base.wires), *gates, qml.Hadamard(base.wires)] if base.name == "RX" else gates


def plain(operators: Iterable[Any]) -> Iterator[Any]:
    """`operators` as gates that hold every number in `data`, which a power or a template needn't."""
    for operator in operators:
        if operator.name in WITHOUT_EFFECT:
            continue
        if not _is_plain(operator):
            yield from plain(decomposition(operator))
        elif operator.batch_size == 1:
            shapes = zip(operator.data, operator.ndim_params, strict=True)
            yield rebound(operator, [value[0] if np.ndim(value) > axes else value for value, axes in shapes])
        else:
            yield operator


def _is_plain(operator: Any) -> bool:
    import pennylane as qml

    if isinstance(operator, qml.ops.Controlled):
        return _is_plain(operator.base)
    return type(operator).__module__.startswith("pennylane.ops.qubit.") or operator.name in LOADS


def structure(operator: Any) -> tuple[Any, ...]:
    """All of a plain operator but its data."""
    if hasattr(operator, "base"):
        return tuple(operator.wires), tuple(map(bool, operator.control_values)), structure(operator.base)
    return operator.name, tuple(map(int, operator.wires)), repr(operator.hyperparameters)


def rebound(operator: Any, data: Sequence[Any]) -> Any:
    """A copy of `operator` with other data."""
    import pennylane as qml

    if not len(data):
        return operator
    with qml.QueuingManager.stop_recording():
        return qml.ops.functions.bind_new_parameters(operator, data)


def as_numbers(value: Any) -> np.ndarray:
    return np.asarray(value.detach().resolve_conj().numpy() if hasattr(value, "detach") else value)


def flat_data(operators: Iterable[Any]) -> np.ndarray:
    return np.concatenate([[], *(as_numbers(value).ravel() for each in operators for value in each.data)])
