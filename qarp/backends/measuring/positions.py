"""Learns how each position of a packed device distorts a readout: measured = gain * exact + offset.

The rows of a job are its calibration rows too. Each is corrected only by what the other rows show.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

_FOLDS = 8
# How much readouts, and positions, may differ in gain and in offset. The samples choose among these.
_SPREADS = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0)
# Gate noise isn't quite a straight line, so no count of shots makes a sample exact.
_MISFIT = 0.01
# Dividing by less would turn a position that is all noise into confident values.
LEAST_GAIN = 0.05


class Evidence(NamedTuple):
    """An entry for each sample. `prior` holds a gain and an offset; `readout` and `position` are numbers from 0."""

    exact: np.ndarray
    measured: np.ndarray
    shots: np.ndarray
    prior: np.ndarray
    row: np.ndarray
    readout: np.ndarray
    position: np.ndarray


def responses(evidence: Evidence, trusted: np.ndarray | None = None) -> np.ndarray:
    """Each sample's gain and offset, shape (samples, 2), from all samples or from the `trusted` ones."""
    inputs = np.column_stack([evidence.exact, np.ones_like(evidence.exact)])
    # A misread bit leaves some spread even where the exact value has none.
    weights = 1 / ((1 - 0.9 * evidence.exact**2) / evidence.shots + _MISFIT**2)
    weights = weights if trusted is None else weights * trusted
    lines = evidence.prior
    for groups in (evidence.readout, evidence.position):
        unexplained = evidence.measured - (lines * inputs).sum(axis=1)
        lines = lines + _shrunk_lines(inputs, unexplained, weights, groups)[groups]
    return np.column_stack([np.maximum(lines[:, 0], LEAST_GAIN), lines[:, 1]])


def cross_fitted_responses(evidence: Evidence) -> np.ndarray:
    fold, lines = evidence.row % _FOLDS, np.empty_like(evidence.prior)
    for held_out in np.unique(fold):
        lines[fold == held_out] = responses(evidence, fold != held_out)[fold == held_out]
    return lines


def _shrunk_lines(
    inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """A ridge regression for each group, with the ridge under which all the samples are most likely."""

    def sums(values: np.ndarray) -> np.ndarray:
        return np.stack([np.bincount(groups, weights * values * column) for column in inputs.T], axis=-1)

    squares, moments = np.stack([sums(column) for column in inputs.T], axis=-1), sums(targets)

    def fit(spreads: tuple[float, ...]) -> tuple[float, np.ndarray]:
        precision = squares + np.diag(np.power(spreads, -2.0))
        lines = np.linalg.solve(precision, moments[..., None])[..., 0]
        complexity = np.log(np.linalg.det(precision) * np.prod(spreads) ** 2).sum()
        return (lines * moments).sum() - complexity, lines

    return max(map(fit, product(_SPREADS, repeat=2)), key=lambda found: found[0])[1]
