import numpy as np

from qarp.circuits.assembly import assemble
from qarp.circuits.drawing import columns_of, draw
from qarp.report.diagram import diagram
from qarp.support.text import width_of


def test_trained_gains_and_offsets_are_shown_with_names():
    circuit, weights = assemble("reupload", "rx", 1, 1, 2), np.array([0.52, 0.1, -1.0, -0.25, 3.0])
    text = draw(circuit, 100, weights, ["alcohol", "colour=red"])
    assert text == "q0: ─RY(0.52·alcohol+0.10)─RZ(-1.00·[colour=red]-0.25)─RX(3.00)─⟨Z⟩"
    assert draw(circuit, 100, names=["x1", "x0"]) == "q0: ─RY(x1)─RZ(x0)─RX(θ)─⟨Z⟩"


def test_odd_names_stay_text_and_wires_stay_aligned():
    circuit = assemble("reupload", "c2", 2, 2, 4)
    names, weights = ["価格", "<script>", "a\x1b[2J\nb", "long " * 40], np.ones(circuit.weights)
    text = draw(circuit, 80, weights, names)
    assert all(line.isprintable() for line in text.split("\n")) and "価格" in text
    for band in text.split("\n\n"):
        (width,) = set(map(width_of, band.split("\n")))
        assert width <= 80
    assert "&lt;script&gt;" in diagram(columns_of(circuit, weights, names), 2, 400)
