"""The problexity package as a measure set."""

import random
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from qarp.measures.glossary import GLOSSARY
from qarp.support.errors import InputError, require

_GENERATORS_IN_USE = threading.Lock()


@contextmanager
def _seeded_globally(seed: int) -> Iterator[None]:
    """problexity takes no seed and draws from the global generators, so borrow them and put them back."""
    with _GENERATORS_IN_USE:
        python_state, numpy_state = random.getstate(), np.random.get_state()
        random.seed(seed)
        np.random.seed(seed)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


def compute_with_problexity(X: np.ndarray, y: np.ndarray, seed: int) -> dict[str, float]:
    problexity = require("problexity", "problexity")
    smallest, next_smallest = np.sort(np.bincount(y))[:2]
    if smallest < 2 or next_smallest < 3:
        what = "a class of one row" if smallest < 2 else "two classes of two rows"
        raise InputError(f"the measure set 'problexity' can't take {what}; the default set can")
    with _seeded_globally(seed), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        report = problexity.ComplexityCalculator().fit(X, y)
    by_name = dict(
        zip((metric.__name__.lower() for metric in report.metrics), report.complexity, strict=True)
    )
    return {name: by_name[name.lower()] for name in GLOSSARY}
