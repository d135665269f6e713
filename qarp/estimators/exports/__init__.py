"""A trained model for other tools: plain Python, OpenQASM 3, Qiskit, PennyLane and torch."""

from qarp.estimators.exports.frameworks import to_pennylane, to_qiskit, to_torch
from qarp.estimators.exports.inputs import input_values
from qarp.estimators.exports.python import to_python
from qarp.estimators.exports.qasm import to_qasm3

__all__ = ["input_values", "to_pennylane", "to_python", "to_qasm3", "to_qiskit", "to_torch"]
