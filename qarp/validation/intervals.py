"""Conformal prediction intervals, from a regression's errors on rows that it wasn't trained on."""

from dataclasses import dataclass
from math import ceil
from numbers import Real
from statistics import NormalDist

import numpy as np

from qarp.backends.base import Backend
from qarp.backends.native import NativeBackend
from qarp.models import running
from qarp.models.model import Model
from qarp.support.errors import InputError

# The slope of the errors' size is shrunk as if by this many rows that show none.
_ROWS_WITHOUT_A_SLOPE = 50
# No interval is narrower than this share of the usual one.
_NARROWEST = 0.25
# Outliers would otherwise decide the slope.
_LARGEST_ERRORS = 0.95


@dataclass(frozen=True, eq=False)
class Intervals:
    """An error's typical size runs from `sizes[0]` to `sizes[1]` as the answer goes from `ends[0]` to `ends[1]`.

    `scores` are the held-out errors over their typical size, in order, as they were on `backend`.
    """

    ends: np.ndarray
    sizes: np.ndarray
    scores: np.ndarray
    backend: str

    @classmethod
    def of(cls, y: np.ndarray, answers: np.ndarray, backend: str) -> "Intervals":
        errors = np.abs(y - answers)
        usual = errors.clip(max=np.quantile(errors, _LARGEST_ERRORS))
        centred, ends = answers - answers.mean(), np.array([answers.min(), answers.max()])
        slope = centred @ usual / max(centred.var() * (len(y) + _ROWS_WITHOUT_A_SLOPE), 1e-12)
        typical = max(usual.mean(), 1e-12)
        sizes = (typical + slope * (ends - answers.mean())).clip(_NARROWEST * typical)
        return cls(ends, sizes, np.sort(errors / np.interp(answers, ends, sizes)), backend)

    def score_for(self, coverage: float) -> float:
        """A new row's score is at most this with a chance of `coverage`, if it is like the held-out rows."""
        if isinstance(coverage, bool) or not isinstance(coverage, Real) or not 0 < float(coverage) < 1:
            raise InputError(
                f"an interval's coverage must lie between 0 and 1, such as 0.9, not {coverage!r}"
            )
        rank = max(ceil(round(coverage * (len(self.scores) + 1), 9)), 1)
        if rank > len(self.scores):
            needed = ceil(round(coverage / (1 - coverage), 9))
            raise InputError(
                f"a coverage of {coverage:g} needs {needed:,} held-out rows, and this model had {len(self.scores):,}"
            )
        return float(self.scores[rank - 1])

    def predict(self, model: Model, values: np.ndarray, backend: Backend, coverage: float) -> np.ndarray:
        """Each row's prediction, and the low and high end of its interval, in the target's units: (rows, 3).

        The noise of a backend that the held-out rows didn't run on is measured on these rows, and added.
        """
        score = self.score_for(coverage)
        answers = running.predict(model, values, backend).answers
        reach = score * np.interp(answers, self.ends, self.sizes)
        if not backend.exact and backend.name != self.backend and len(values):
            noise = answers - running.predict(model, values, NativeBackend()).answers
            reach = np.hypot(reach, NormalDist().inv_cdf((1 + coverage) / 2) * np.sqrt((noise**2).mean()))
        return model.task.decode(np.column_stack([answers, answers - reach, answers + reach]))
