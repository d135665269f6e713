"""From samples to one estimate for each row and readout."""

from typing import NamedTuple

import numpy as np

from qarp.backends.base import Estimates
from qarp.backends.measuring.positions import Evidence, cross_fitted_responses, responses
from qarp.backends.measuring.question import Question
from qarp.backends.orders import Line, Lines, Samples

# As in Agresti and Coull's interval: a few shots that all agree don't show that there is no spread.
_IMAGINED_SHOTS = 4


class Measurement(NamedTuple):
    """Of shape (rows, readouts). `raw` is as measured, and `calibrated` has each position's noise undone.

    Unless `by_position`, nothing was known of the positions, and a calibration of the whole device may apply.
    """

    raw: Estimates
    calibrated: np.ndarray
    shots: np.ndarray
    by_position: bool


def pooled(question: Question, samples: Samples, few_shots: bool) -> Measurement:
    def mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return question.as_table(
            np.bincount(samples.cells, values * weights) / np.bincount(samples.cells, weights)
        )

    weights = np.where(np.isfinite(samples.shots), samples.shots, 1.0)
    shots, values = (
        question.as_table(np.bincount(samples.cells, samples.shots)),
        mean(samples.values, weights),
    )
    if few_shots:
        errors = np.sqrt((1 - (values * shots / (shots + _IMAGINED_SHOTS)) ** 2) / shots)
    else:
        errors = mean(samples.errors, weights)
    if samples.packed.all():
        gain, offset = cross_fitted_responses(_evidence(question, samples)).T
        calibrated = mean((samples.values - offset) / gain, weights * gain**2)
    else:
        slope, shift = _stored_lines(question, samples).T
        calibrated = mean(slope * samples.values + shift, weights)
    by_position = bool(samples.packed.all()) or not question.lines.keys().isdisjoint(samples.places)
    return Measurement(Estimates(values, errors), calibrated, shots, by_position)


def lines_of_positions(question: Question, samples: Samples) -> Lines:
    evidence, lines = _evidence(question, samples), dict[str, dict[int, Line]]()
    for place, readout, (gain, offset) in zip(
        samples.places, evidence.readout, responses(evidence), strict=True
    ):
        lines.setdefault(place, {})[int(readout)] = Line(float(1 / gain), float(-offset / gain))
    return lines


def _readouts(question: Question, samples: Samples) -> np.ndarray:
    return question.by_cell(np.arange(question.exact.shape[1]))[samples.cells]


def _numbered_places(samples: Samples) -> tuple[list[str], np.ndarray]:
    number: dict[str, int] = {}
    numbers = np.array([number.setdefault(place, len(number)) for place in samples.places])
    return list(number), numbers


def _stored_lines(question: Question, samples: Samples) -> np.ndarray:
    """A slope and a shift for each sample, which change nothing where its place has no calibration."""
    names, places = _numbered_places(samples)
    table = np.tile([1.0, 0.0], (len(names), question.exact.shape[1], 1))
    firsts = question.first_of_batch[question.batch_of_readout].tolist()
    for number, name in enumerate(names):
        if own := question.lines.get(name):
            table[number] = [
                own.get(readout) or own.get(first, (1.0, 0.0)) for readout, first in enumerate(firsts)
            ]
    return table[places, _readouts(question, samples)]


def _evidence(question: Question, samples: Samples) -> Evidence:
    readouts, places = _readouts(question, samples), _numbered_places(samples)[1]
    slope, shift = _stored_lines(question, samples).T
    slope = np.where(slope > 0, slope, 1.0)
    # Readouts that share a circuit share what a position does to it.
    position = places * len(question.batches) + question.batch_of_readout[readouts]
    return Evidence(
        exact=question.by_cell(question.exact)[samples.cells],
        measured=samples.values,
        shots=samples.shots,
        prior=np.column_stack([1 / slope, -shift / slope]),
        row=question.by_cell(np.arange(len(question.exact))[:, None])[samples.cells],
        readout=readouts,
        position=np.unique(position, return_inverse=True)[1],
    )
