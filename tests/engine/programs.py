from qarp.circuits.gates import NONE, SIGNATURES, Gate, Load, Term
from qarp.circuits.program import Program

WEIGHTS, COLUMNS = 6, 4


def random_program(qubits, rng):
    """Weights are shared, scaled and multiplied by columns; up to two groups of wires start from amplitudes."""
    order, loads = rng.permutation(qubits).tolist(), []
    for width in rng.integers(0, 3, size=2):
        if 0 < width <= len(order):
            wires, order = tuple(order[:width]), order[width:]
            loads.append(Load(wires, tuple(rng.integers(COLUMNS, size=2**width).tolist())))

    def angle():
        terms = range(rng.integers(1, 3))
        return tuple(Term(rng.normal(), *rng.integers(NONE, (WEIGHTS, COLUMNS)).tolist()) for _ in terms)

    real = rng.random() < 0.3
    names = ["RY", "Hadamard", "CNOT", "CZ", "CRY"] if real else list(SIGNATURES)
    names = [name for name in names if SIGNATURES[name][0] <= qubits]
    gates = []
    for name in rng.choice(names, 5 * qubits + 3).tolist():
        wires, angles = SIGNATURES[name]
        on = tuple(rng.choice(qubits, wires, replace=False).tolist())
        gates.append(Gate(name, on, tuple(angle() for _ in range(angles))))
    readout = tuple(rng.choice(qubits, rng.integers(1, min(qubits, 3) + 1), replace=False).tolist())
    gates += [Gate("RY", (wire,), ((Term(1.0, 0),),)) for wire in readout]
    formulas = tuple(("column", column) for column in range(COLUMNS))
    return Program(qubits, COLUMNS, WEIGHTS, readout, formulas, tuple(loads), tuple(gates))
