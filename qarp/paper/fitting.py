"""One fit of one meta-learner."""

import warnings
from collections import Counter
from typing import Any

import numpy as np


def most_common(answers: np.ndarray) -> Any:
    """The most frequent answer; of several, the one that comes first."""
    return Counter(answers.tolist()).most_common(1)[0][0]


def fit_and_predict(estimator: Any, X: np.ndarray, answers: np.ndarray, queries: np.ndarray) -> np.ndarray:
    # With one answer, or measures that never vary, there is nothing to learn, and some learners refuse.
    if len(set(answers.tolist())) == 1 or not np.ptp(X, axis=0).any():
        return np.full(len(queries), most_common(answers))
    with warnings.catch_warnings():
        # With the paper's settings, most networks stop before they converge.
        warnings.simplefilter("ignore")
        estimator.fit(X, answers)
        return np.asarray(estimator.predict(queries))
