"""Each check of the contract suite passes sound components and catches a broken one."""

from itertools import pairwise

import numpy as np
import pennylane as qml
import pytest
from scipy.stats import entropy
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge

import qarp
from qarp.backends.native import NativeBackend
from qarp.circuits.ansatze import c2
from qarp.testing import check, descriptors
from qarp.testing.descriptors import entangling_capability, expressibility


def ansatz(layer, shape=lambda qubits: (qubits,), **options):
    return qarp.Ansatz("tried", layer, shape, **options)


def each(gate):
    return lambda values, wires: [gate(values[wire], wire) for wire in wires]


class WronglyDecomposed(qml.operation.Operation):
    compute_matrix = staticmethod(qml.RY.compute_matrix)

    @staticmethod
    def compute_decomposition(angle, wires):
        return [qml.RX(angle, wires)]


class Inverted(NativeBackend):
    def run(self, circuit, angles):
        return qarp.Estimates.exact(-super().run(circuit, angles).values)


class Remote(NativeBackend):
    remote = True

    def run(self, circuit, angles):
        raise RuntimeError("a check must never run a remote backend")


class Column(Ridge):
    def predict(self, X):
        return super().predict(X)[:, None]


def kind(backend):
    def create(name, options):
        if options:
            raise qarp.InputError("it takes no options")
        return backend()

    return qarp.BackendKind("tried", create)


@pytest.mark.parametrize(
    ("component", "complaint"),
    [
        (ansatz(c2, lambda qubits: (qubits + 1,)), r"shapes: no gate uses the weights \[1\]"),
        (ansatz(lambda w, wires: qml.CRY(w[0], [0, 1]), lambda qubits: 1), "shapes: .*set min_qubits"),
        (ansatz(c2, lambda qubits: 1 / 0), "shapes: .*ZeroDivisionError"),
        (ansatz(each(qml.RZ)), "no weight can change the readout"),
        (
            ansatz(each(WronglyDecomposed)),
            "agrees with PennyLane: the values differ(.|\n)*hardware decomposition",
        ),
        (qarp.Embedding("tried", each(qml.RZ)), "no column can change the readout"),
        (qarp.MeasureSet("tried", lambda X, y, seed: [1.0]), "numbers by name"),
        (qarp.MeasureSet("tried", lambda X, y, seed: {"R": np.random.default_rng().random()}), "repeatable"),
        (
            qarp.MeasureSet("tried", lambda X, y, seed: {"S": 1 / float(X.std(axis=0).min())}),
            "constant column",
        ),
        (qarp.MetaLearner("tried", lambda seed: Column()), r"shape \(20, 1\)"),
        (qarp.MetaLearner("tried", lambda seed: Ridge(), "classifier"), "unknown class"),
        (qarp.MetaLearner("tried", lambda seed: Ridge(np.random.default_rng().random())), "repeatable"),
        (kind(Inverted), "where the exact values are"),
        (qarp.BackendKind("tried", lambda name, options: NativeBackend()), "no_such_option"),
        (qarp.Ansatz("c2", each(qml.RY), abs), "claimed by built-in"),
    ],
)
def test_a_broken_component_fails(component, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check(component)


@pytest.mark.parametrize(
    ("component", "warning"),
    [
        (ansatz(each(qml.RY)), "the weights [1], [2], [3] can't change"),
        (ansatz(lambda w, wires: each(qml.RY)(np.sin(w), wires), readout="all"), "slower"),
        (qarp.Embedding("tried", each(qml.RY)), "narrower table"),
        (qarp.Embedding("tried", lambda x, wires: qml.RY(x[0], 0)), "the columns [1, 2, 3]"),
        (qarp.MetaLearner("tried", lambda seed: DummyRegressor()), "than the mean"),
        (kind(Remote), "wasn't run"),
    ],
)
def test_a_weakness_is_a_warning(component, warning):
    (found,) = [finding for finding in check(component).findings if finding.status != "passed"]
    assert found.status == "warning" and warning in found.detail


def test_the_command_reports_sizes_and_exits_by_the_result(cli, plugin):
    report = cli("plugins", "check", "c3", "--json").json
    facts = report["results"][0]["facts"]
    assert report["passed"] and (facts["weights"], facts["two_qubit_gates"], facts["gates"]) == (7, 6, 16)
    assert facts["expressibility"] == descriptors("c3").expressibility
    assert cli("plugins", "check", "c33").refused("did you mean 'c3'")
    with plugin(ansatz(each(qml.RZ))):
        outcome = cli("plugins", "check")
    assert outcome.status == 1 and "can't learn" in outcome.out and "Entangling capability" in outcome.out
    with plugin(qarp.Ansatz("c2", c2, abs)):
        assert cli("plugins", "check").status == 1


def test_descriptors_of_haar_random_states_are_the_known_ones():
    states = np.random.default_rng(0).normal(size=(1000, 16, 2)) @ [1, 1j]
    states /= np.linalg.norm(states, axis=1, keepdims=True)
    assert expressibility(states) == pytest.approx(0, abs=1e-3)
    assert entangling_capability(states) == pytest.approx((16 - 2) / (16 + 1), abs=0.01)


def test_descriptors_of_simple_circuits_are_the_known_ones(plugin):
    def equator(weights, wires):
        qml.Hadamard(0)
        qml.RZ(weights[0], 0)

    def cluster(weights, wires):
        for wire in wires:
            qml.Hadamard(wire)
        for pair in pairwise(wires):
            qml.CZ(pair)
        each(qml.RX)(weights, wires)

    def pair(weights, wires):
        qml.RY(weights[0], 0)
        qml.CNOT([0, 1])

    layers = {"idle": lambda weights, wires: None, "equator": equator, "cluster": cluster, "pair": pair}
    with plugin(*(qarp.Ansatz(name, layer, abs) for name, layer in layers.items())):
        assert descriptors("idle", 1) == pytest.approx((np.log(75), 0))
        assert descriptors("idle", 4).expressibility == pytest.approx(15 * np.log(75))
        # On a great circle, fidelities follow the arcsine law, and for one qubit Haar's are uniform.
        arcsine = np.diff(np.arcsin(np.sqrt(np.linspace(0, 1, 76))))
        assert descriptors("equator", 1) == pytest.approx((entropy(arcsine, np.ones(75)), 0), abs=0.005)
        assert descriptors("cluster", 4).entangling_capability == pytest.approx(1)
        assert descriptors("pair", 2).entangling_capability == pytest.approx(
            0.5, abs=0.03
        )  # the mean of sin^2
