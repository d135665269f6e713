"""The built-in candidates for regression."""

from qarp.circuits.design import Design


def regression_designs() -> list[Design]:
    return [
        Design("reupload", ansatz, layers, qubits, columns, scaling=scaling)
        for ansatz, qubits, layers in (("rx", 1, 1), ("rx", 1, 3), ("tree", 2, 4))
        for columns in (2, 8, 32)
        for scaling in ("standard", "quantile")
    ]
