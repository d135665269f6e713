"""Collects the operators that PennyLane code applies, and refuses those that aren't gates."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from qarp.circuits.tracing.rules import linear_decomposition
from qarp.support.stdout import diverted_stdout

WITHOUT_EFFECT = ("Identity", "GlobalPhase", "Barrier", "WireCut", "Snapshot")
LOADS = ("AmplitudeEmbedding", "StatePrep")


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
        if parts := linear_decomposition(operator):
            return parts
        if operator.has_decomposition:
            return operator.decomposition()
        if operator.has_matrix and not isinstance(operator, qml.QubitUnitary):
            matrix = operator.matrix()
            numbers = as_numbers(matrix)
            if np.allclose(numbers @ numbers.conj().T, np.eye(len(numbers))):
                return [qml.QubitUnitary(matrix, wires=operator.wires)]
    raise UnusableError(f"{operator.name} can't be decomposed into gates")


def check_norm(operator: Any) -> None:
    """PennyLane would carry on with a state that isn't one."""
    if operator.name in LOADS and abs(np.linalg.norm(as_numbers(operator.data[0])) - 1) > 1e-6:
        raise UnusableError(f"the amplitudes of {operator.name} don't have norm 1; pass normalize=True")


def plain(operators: Iterable[Any], fresh: bool = False) -> Iterator[Any]:
    """`operators` as gates that hold every number in `data`, which a power or a template needn't.

    If they are `fresh`, the first may load amplitudes.
    """
    for position, operator in enumerate(each for each in operators if each.name not in WITHOUT_EFFECT):
        check_norm(operator)
        if not (fresh and not position if operator.name in LOADS else _is_plain(operator)):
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
    return type(operator).__module__.startswith("pennylane.ops.qubit.") and operator.name not in LOADS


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
