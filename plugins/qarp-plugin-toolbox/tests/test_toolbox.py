import numpy as np
import pennylane as qml
import pytest
import qarp_plugin_toolbox
from qarp_plugin_toolbox.alignment import alignments
from qarp_plugin_toolbox.miscalibrated import create

import qarp
from qarp.circuits.elementary import Elementary, Step
from qarp.testing import check_plugin


def test_every_part_keeps_its_contract_without_a_warning():
    reports = check_plugin(qarp_plugin_toolbox)
    assert [report.name for report in reports] == ["dense", "alignment", "gaussian-process", "miscalibrated"]
    assert {finding.status for report in reports for finding in report.findings} == {"passed"}
    assert (reports[0].facts["columns"], reports[0].facts["two_qubit_gates"]) == (8, 0)


def test_alignment_tells_which_embedding_suits_the_labels():
    X = np.random.default_rng(0).normal(size=(300, 2))
    by_side, by_quadrant = (alignments(X, (score > 0) * 1, 0) for score in (X[:, 0], X[:, 0] * X[:, 1]))
    # Amplitudes lose a row's sign, but keep the products of its columns.
    assert by_side["AlignLinear"] > 0.4 and by_side["AlignAmplitude"] < 0.05
    assert by_quadrant["AlignAmplitude"] > 0.4 and by_quadrant["AlignLinear"] < 0.05


def test_miscalibration_is_an_overrotation_and_a_stray_zz():
    @qml.qnode(qml.device("default.qubit"))
    def expected():
        qml.RY(0.9 * 1.1, 0)
        qml.RX(0.5 * 1.1, 1)
        qml.CNOT([0, 1])
        qml.IsingZZ(0.3, [0, 1])
        qml.Hadamard(1)
        return qml.expval(qml.Z(1))

    steps = (Step("RY", (0,), 0), Step("RX", (1,), angle=0.5), Step("CNOT", (0, 1)), Step("Hadamard", (1,)))
    backend = create("drifted", {"overrotation": 0.1, "zz": 0.3})
    assert abs(expected()) > 0.1
    assert backend.run(Elementary(2, steps, 1, (1,)), np.array([[0.9]])).values == pytest.approx(expected())


@pytest.mark.parametrize(
    "options", [{"zz": "much"}, {"overrotation": float("nan")}, {"shots": 0}, {"shot": 5}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(qarp.InputError, match=next(iter(options))):
        create("drifted", options)
