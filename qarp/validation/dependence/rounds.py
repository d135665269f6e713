"""Finds a file that goes through the same subjects again and again, as a panel sorted by year does."""

import numpy as np

from qarp.support.words import counted
from qarp.validation.dependence.evidence import leak, likeness
from qarp.validation.dependence.finding import Dependence
from qarp.validation.dependence.sketch import Sketch

_ROWS, _AXES, _PAIRS = 2**14, 12, 1500
_FEWEST_SUBJECTS = 10
_LEAST_LIKENESS, _LEAST_LEAK = 0.25, 0.08


def by_rounds(sketch: Sketch, usable: np.ndarray) -> Dependence | None:
    axes = usable & np.isin(sketch.source, sketch.many_valued)
    if not axes.any():
        return None
    period = _period(sketch.residuals(np.arange(min(len(sketch), _ROWS)))[:, axes][:, :_AXES])
    rows = sketch.rng.permutation(min(len(sketch), _ROWS) - period - 1)[:_PAIRS]
    # Against the row after that: a daily cycle makes it nearly as alike, but another subject's row isn't.
    if likeness(sketch, rows, rows + period, rows + period + 1, axes).features < _LEAST_LIKENESS:
        return None
    groups = np.arange(len(sketch)) % period
    if period < _FEWEST_SUBJECTS or leak(sketch, groups, usable).size < _LEAST_LEAK:
        return None
    return Dependence(
        groups=groups,
        note=f"The file seems to go through the same {counted(period, 'subject')} again and again, so each one's "
        "rows are scored as a group (overrule with --groups none or --groups COLUMN).",
    )


def _period(points: np.ndarray) -> int:
    """The lag at which the autocorrelation stands out most from that at the next lag."""
    spectrum = np.fft.rfft(points, 2 ** (2 * len(points) - 1).bit_length(), axis=0)
    correlation = np.fft.irfft((spectrum.real**2 + spectrum.imag**2).sum(axis=1))[: len(points) // 2 + 2]
    peaks = -np.diff(correlation)[2:]
    # Its multiples stand out as much.
    return 2 + int(np.argmax(peaks >= min(0.8 * peaks.max(), peaks.max())))
