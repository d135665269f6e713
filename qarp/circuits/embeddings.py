"""The built-in embeddings."""

from itertools import pairwise
from math import pi, sqrt
from typing import Any

from qarp.circuits.frontend import qml
from qarp.hookspecs import Embedding, hookimpl

Wires = list[int]

# Scaled columns turn a wire by this for each standard deviation, so that 99% of normal values stay within a half turn.
_RADIANS_PER_DEVIATION = 0.6
# `angle` centres them here, where <Z> changes fastest and tells a value from its negative.
_EQUATOR = pi / 2


def amplitude(features: Any, wires: Wires) -> None:
    qml.AmplitudeEmbedding(features, wires=wires, normalize=True)


def lifted(features: Any, wires: Wires) -> None:
    """A constant first amplitude keeps the row's sign and length, which normalising would lose."""
    padding = [0.0] * (2 ** len(wires) - 1 - len(features))
    qml.AmplitudeEmbedding([sqrt(len(features)), *features, *padding], wires=wires, normalize=True)


def angle(features: Any, wires: Wires) -> None:
    """RY of a column on each wire. Spare wires take the columns again."""
    for wire in wires:
        qml.RY(features[wire % len(features)], wires=wire)


def reupload(features: Any, weights: Any, wires: Wires) -> None:
    """One rotation a column, by a trained multiple of its value plus a trained offset.

    The columns are dealt out to the wires, and each wire alternates RY and RZ, as in Pérez-Salinas et al. (2020).
    """
    for position, (gain, offset) in enumerate(weights):
        turn, wire = divmod(position, len(wires))
        gate = qml.RZ if turn % 2 else qml.RY
        gate(gain * features[position % len(features)] + offset, wires=wires[wire])


def stacked(features: Any, weights: Any, wires: Wires) -> None:
    """As `reupload`, but every rotation is an RY, so that a wire turns by a weighted sum of its columns."""
    for position, (gain, offset) in enumerate(weights):
        qml.RY(gain * features[position % len(features)] + offset, wires=wires[position % len(wires)])


def zz(features: Any, wires: Wires) -> None:
    """The IQP form: a phase for each column, and one for the product of each pair of neighbours."""
    values = [features[wire % len(features)] for wire in wires]
    for wire in wires:
        qml.Hadamard(wires=wire)
        qml.RZ(values[wire], wires=wire)
    for a, b in pairwise(wires):
        qml.CNOT(wires=(a, b))
        qml.RZ(values[a] * values[b], wires=b)
        qml.CNOT(wires=(a, b))


@hookimpl
def qarp_embeddings() -> list[Embedding]:
    return [
        Embedding("amplitude", amplitude, lambda n: 2**n, pad=True, scaling="none"),
        Embedding("lifted", lifted, lambda n: 2**n - 1, scaling="quantile"),
        Embedding("angle", angle, factor=_RADIANS_PER_DEVIATION, offset=_EQUATOR),
        Embedding(
            "reupload",
            reupload,
            None,
            shape=lambda n, columns: (max(n, columns), 2),
            repeat=True,
            scaling="quantile",
        ),
        Embedding(
            "stacked",
            stacked,
            None,
            shape=lambda n, columns: (max(n, columns), 2),
            repeat=True,
            scaling="quantile",
        ),
        Embedding("zz", zz, factor=_RADIANS_PER_DEVIATION),
    ]
