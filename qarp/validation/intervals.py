"""Conformal prediction intervals, from a regression's errors on rows that it wasn't trained on."""

from dataclasses import dataclass
from math import ceil
from numbers import Real
from statistics import NormalDist

import numpy as np

from qarp.backends.base import Backend
from qarp.backends.native import NativeBackend, is_native
from qarp.data.dataset import Dataset
from qarp.data.rules.column import UNSEEN
from qarp.data.schema import Schema
from qarp.models import running
from qarp.models.model import Model
from qarp.support.errors import InputError

# The slope of the errors' size is shrunk as if by this many rows that show none.
_ROWS_WITHOUT_A_SLOPE = 50
# No interval is narrower than this share of the usual one.
_NARROWEST = 0.25
# Outliers would otherwise decide the slope.
_LARGEST_ERRORS = 0.95
# A column's effect is measured on this many rows, to about 5%. Past so many columns, several are measured together.
_ROWS_FOR_EFFECTS, _MOST_EFFECTS = 200, 64
# Of normal errors, the mean absolute one over the standard deviation.
_MEAN_PER_DEVIATION = np.sqrt(2 / np.pi)


@dataclass(frozen=True, eq=False)
class Intervals:
    """What a regression's intervals are made from, in the task's standard units.

    An error's typical size runs from `sizes[0]` to `sizes[1]` as the answer goes from `ends[0]` to `ends[1]`, and
    grows with the `effects` of the columns that a row lacks. `scores` are the held-out errors over their typical
    size, in order. They are as much evidence as `independent` rows, and hold a backend's `noise` already.
    """

    ends: np.ndarray
    sizes: np.ndarray
    scores: np.ndarray
    effects: np.ndarray
    independent: float
    noise: float

    @classmethod
    def of(
        cls, model: Model, data: Dataset, answers: np.ndarray, units: np.ndarray, noise: float
    ) -> "Intervals":
        """From held-out rows and their `answers`. Rows that share a number in `units` may err together."""
        errors, effects = data.y - answers, _column_effects(model, data.values)
        independent, unknown = (
            _independent_rows(errors, units),
            _effect_of_unknown(effects, data.schema, data.values),
        )
        known = unknown <= np.median(unknown)
        usual = np.abs(errors[known]).clip(max=np.quantile(np.abs(errors[known]), _LARGEST_ERRORS))
        centred, ends = answers[known] - answers[known].mean(), np.array([answers.min(), answers.max()])
        evidence = independent * known.mean()
        slope = (
            np.mean(centred * usual)
            / max(centred.var(), 1e-12)
            * evidence
            / (evidence + _ROWS_WITHOUT_A_SLOPE)
        )
        typical = max(usual.mean(), 1e-12)
        sizes = (typical + slope * (ends - answers[known].mean())).clip(_NARROWEST * typical)
        scores = np.abs(errors) / np.hypot(np.interp(answers, ends, sizes), _MEAN_PER_DEVIATION * unknown)
        return cls(ends, sizes, np.sort(scores), effects, independent, noise)

    def score_for(self, coverage: float) -> float:
        """A new row's score is at most this with a chance of `coverage`, if it is like the held-out rows."""
        if isinstance(coverage, bool) or not isinstance(coverage, Real) or not 0 < float(coverage) < 1:
            raise InputError(
                f"an interval's coverage must lie between 0 and 1, such as 0.9, not {coverage!r}"
            )
        rows = len(self.scores)
        if round(coverage * (rows + 1), 9) > rows:
            needed = ceil(round(coverage / (1 - coverage), 9))
            raise InputError(
                f"a coverage of {coverage:g} needs {needed:,} held-out rows, and this model had {rows:,}"
            )
        # A new row, or a new group, may be the worst of all (Lee, Barber and Willett, 2023).
        highest = self.independent / (self.independent + 1)
        if (rank := max(ceil(round(coverage / highest * rows, 9)), 1)) <= rows:
            return float(self.scores[rank - 1])
        from scipy.special import stdtrit

        # So few groups can't show that far into the tail, so Student's t goes on from the largest score.
        wanted, shown = stdtrit(self.independent, (1 + np.array([coverage, highest])) / 2)
        return float(self.scores[-1] * wanted / shown)

    def predict(
        self, model: Model, schema: Schema, values: np.ndarray, backend: Backend, coverage: float
    ) -> np.ndarray:
        """Each row's prediction, and the low and high end of its interval, in the target's units: (rows, 3).

        The backend's noise is measured on these rows, and what the held-out rows didn't have of it is added.
        """
        score, deviations = self.score_for(coverage), NormalDist().inv_cdf((1 + coverage) / 2)
        answers = running.predict(model, values, backend).answers
        noise = max(noise_in(answers, model, values, backend) ** 2 - self.noise**2, 0.0)
        by_unknown = max(_MEAN_PER_DEVIATION * score, deviations) * _effect_of_unknown(
            self.effects, schema, values
        )
        reach = np.sqrt(
            (score * np.interp(answers, self.ends, self.sizes)) ** 2 + by_unknown**2 + deviations**2 * noise
        )
        return model.task.decode(np.column_stack([answers, answers - reach, answers + reach]))


def noise_in(answers: np.ndarray, model: Model, values: np.ndarray, backend: Backend) -> float:
    """The root mean square by which a backend's `answers` differ from the exact ones."""
    if is_native(backend) or not len(values):
        return 0.0
    return float(np.sqrt(np.mean((answers - _exact(model, values)) ** 2)))


def _exact(model: Model, values: np.ndarray) -> np.ndarray:
    return running.predict(model, values, NativeBackend()).answers


def _column_effects(model: Model, values: np.ndarray) -> np.ndarray:
    """For each of the schema's columns, the root mean square by which an answer moves if that cell is emptied."""
    effects, sources = np.zeros(values.shape[1]), model.features.sources
    rows = values[np.random.default_rng(0).permutation(len(values))[:_ROWS_FOR_EFFECTS]]
    whole = _exact(model, rows)
    for columns in np.array_split(sources, min(len(sources), _MOST_EFFECTS)):
        emptied = rows.copy()
        emptied[:, columns] = np.nan
        present = np.count_nonzero(~np.isnan(rows[:, columns]).all(axis=1))
        effects[columns] = np.sqrt(((_exact(model, emptied) - whole) ** 2).sum() / max(present, 1)) / len(
            columns
        )
    return effects


def _effect_of_unknown(effects: np.ndarray, schema: Schema, values: np.ndarray) -> np.ndarray:
    """For each row, the standard deviation that its missing values and unseen categories add to its error.

    Columns that go together would add up their effects. The target's own deviation, which is 1, bounds the sum.
    """
    columns = np.flatnonzero(effects)
    cells = values[:, columns]
    unknown = np.isnan(cells) | (schema.categorical[columns] & (cells == UNSEEN))
    return (unknown @ effects[columns]).clip(max=max(1.0, effects.max()))


def _independent_rows(errors: np.ndarray, units: np.ndarray) -> float:
    """The rows over the design effect of their units (Kish, 1965), from the intraclass correlation of the errors."""
    unit = np.unique(units, return_inverse=True)[1]
    sizes = np.bincount(unit)
    if not (pairs := sizes @ (sizes - 1)):
        return float(len(errors))
    correlations = []
    # A group may be off as a whole, or only be noisier than the others.
    for each in (errors, np.abs(errors) - np.abs(errors).mean()):
        within = (np.bincount(unit, each) ** 2).sum() - each @ each
        correlations.append(within / pairs / max(np.mean(each**2), 1e-24))
    return float(len(errors) / (1 + np.clip(max(correlations), 0, 1) * pairs / len(errors)))
