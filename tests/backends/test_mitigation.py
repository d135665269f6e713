from collections import Counter
from contextlib import nullcontext

import numpy as np
import pytest

from qarp.backends.base import Backend, Workload
from qarp.backends.config.profiles import get_backend
from qarp.backends.mitigation import Mitigated, variant_of
from qarp.backends.native import NativeBackend
from qarp.circuits.assembly import assemble


@pytest.fixture(params=["first", "all"])
def case(request, random_inputs):
    circuit = assemble("amplitude", "zzfm", 1, 2, 4, request.param)
    angles = circuit.angles(*random_inputs(circuit, rows=30, sets=1))[:, 0]
    return circuit.elementary, angles, NativeBackend().run(circuit.elementary, angles).values


@pytest.mark.parametrize("methods", [["readout"], ["zne"], ["readout", "zne"]])
def test_without_noise_nothing_changes(case, methods):
    circuit, angles, exact = case
    assert Mitigated(NativeBackend(), methods).run(circuit, angles).values == pytest.approx(exact, abs=1e-5)


def test_readout_errors_are_undone_exactly(case, backend_of):
    circuit, angles, exact = case
    backend = backend_of(kind="aer", shots=None, noise={"readout": [0.04, 0.15]}, mitigation="readout")
    assert backend.run(circuit, angles).values == pytest.approx(exact, abs=1e-5)


@pytest.mark.parametrize(
    ("noise", "methods"),
    [
        ({"one_qubit": 0.003, "two_qubit": 0.01}, ["zne"]),
        ({"device": "fake_manila"}, ["readout"]),
        ({"device": "fake_manila"}, ["readout", "zne"]),
        ({"device": "fake_torino"}, ["readout", "zne"]),
    ],
)
def test_mitigation_removes_most_of_the_bias(case, noise, methods, backend_of):
    circuit, angles, exact = case
    plain, mitigated = (
        np.abs(
            backend_of(kind="aer", shots=None, noise=noise, mitigation=m).run(circuit, angles).values - exact
        )
        for m in ([], methods)
    )
    assert mitigated.mean() < 0.6 * plain.mean()


@pytest.mark.parametrize("calibrated", [False, True])
def test_folding_survives_transpiling(calibrated):
    manila, circuit = get_backend("aer-manila"), assemble("angle", "c2", 2, 3, 3, "last").elementary
    plain, folded = (manila.routed_counts(variant_of(circuit, f, calibrated).circuit) for f in (False, True))
    assert folded.two_qubit_gates == 3 * plain.two_qubit_gates == 12


@pytest.mark.parametrize("methods", [["readout"], ["zne"], ["readout", "zne"]])
def test_standard_errors_match_the_scatter(methods, backend_of):
    from qarp.circuits.elementary import Elementary, Step

    turn, angles = Elementary(1, (Step("RY", (0,), 0),), 1, (0,)), np.array([[0.9], [2.0]])
    backend = backend_of(kind="aer", shots=500, noise={"readout": [0.1, 0.2]}, mitigation=methods)
    values, errors = np.stack([backend.run(turn, angles) for _ in range(300)], axis=1)
    assert values.std(axis=0) == pytest.approx(errors.mean(axis=0), rel=0.12)


class Ledger(Backend):
    shots, noisy, remote = 100, True, True

    def __init__(self):
        self.announced, self.ran = [], Counter()

    def reserve(self, workloads):
        self.announced.append(workloads)
        return nullcontext()

    def run(self, circuit, angles):
        self.ran[circuit, len(angles)] += 1
        return NativeBackend(self.shots).run(circuit, angles)

    def rehearsal(self):
        return NativeBackend(self.shots)


@pytest.mark.parametrize(("methods", "calls"), [(["readout"], 1), (["zne"], 2), (["readout", "zne"], 2)])
def test_every_extra_circuit_is_announced_first(case, methods, calls):
    circuit, angles, _ = case
    backend = Mitigated(ledger := Ledger(), methods)
    with backend.reserve([Workload(circuit, len(angles), calls=3)]):
        for _ in range(3):
            backend.run(circuit, angles)
    assert {(each.circuit, each.rows): each.calls for each in ledger.announced[0]} == ledger.ran
    assert ledger.ran.total() == 3 * calls


def test_the_wrapper_stands_for_its_backend():
    backend = Mitigated(Ledger(), ["zne"])
    backend.seed = 7
    assert backend.remote and backend.inner.seed == 7 and not backend.exact
    assert not backend.rehearsal().remote and backend.rehearsal().methods == ("zne",)
    assert get_backend("aer-manila-mitigated").name == "aer-manila-mitigated"


def test_a_circuit_that_is_all_noise_gives_finite_values(case, backend_of):
    circuit, angles, _ = case
    backend = backend_of(kind="aer", noise={"readout": 0.5}, mitigation=["readout", "zne"])
    values, errors = backend.run(circuit, angles)
    assert np.abs(values).max() <= 1 and errors.min() > 0.5
