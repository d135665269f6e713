"""The built-in measure sets. Each loads its code only when it is used."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qarp.hookspecs import MeasureSet, hookimpl

if TYPE_CHECKING:
    import numpy as np

DEFAULT = "default"
PROBLEXITY = "problexity"
REGRESSION = "regression"
STANDARD = (DEFAULT, REGRESSION)


def _default(X: np.ndarray, y: np.ndarray, seed: int) -> dict[str, float]:
    from qarp.measures.default import compute

    return compute(X, y, seed)


def _problexity(X: np.ndarray, y: np.ndarray, seed: int) -> dict[str, float]:
    from qarp.measures.external import compute_with_problexity

    return compute_with_problexity(X, y, seed)


def _regression(X: np.ndarray, y: np.ndarray, seed: int) -> dict[str, float]:
    from qarp.measures.regression import compute

    return compute(X, y, seed)


def standard_set(task: str) -> str:
    """The set that the name "default" stands for."""
    return REGRESSION if task == "regression" else DEFAULT


@hookimpl
def qarp_measures() -> list[MeasureSet]:
    return [
        MeasureSet(DEFAULT, _default),
        MeasureSet(PROBLEXITY, _problexity),
        MeasureSet(REGRESSION, _regression, tasks=("regression",)),
    ]
