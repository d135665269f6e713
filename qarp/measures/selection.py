"""The `selection` measure set: how many columns carry the signal, which decides how small a circuit can be."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qarp.hookspecs import MeasureSet, hookimpl

if TYPE_CHECKING:
    import numpy as np

_COUNTS = (1, 2, 4, 8, 16, 32)

MEANINGS = {
    f"Beyond{count}": f"the share of the linear signal that the best {count} columns miss"
    for count in _COUNTS
} | {
    "Explained": "the share of the target's variance that a linear model explains",
    "QuantileGain": "how much more of it quantile scaling lets that model explain",
    "Binary": "the share of columns with only two values",
}


def _compute(X: np.ndarray, y: np.ndarray, seed: int) -> dict[str, float]:
    import numpy as np

    from qarp.data.features import FeatureFitter
    from qarp.data.reduction import rank_columns
    from qarp.data.schema import Schema

    fitter = FeatureFitter(X, Schema.read(X)[0], y)
    standard, ranked = (
        fitter.fit(scaling, "select", X.shape[1]).transform(X) for scaling in ("standard", "quantile")
    )
    # Each of m columns explains about this much by chance when it is the best of them.
    chance = (1 + np.log(X.shape[1])) / len(y)
    useful, unranked = ((rank_columns(table, y, 64)[1] - chance).clip(0) for table in (ranked, standard))
    measures = {f"Beyond{count}": useful[count:].sum() / (useful.sum() or 1.0) for count in _COUNTS}
    return measures | {
        "Explained": useful.sum(),
        "QuantileGain": useful.sum() - unranked.sum(),
        "Binary": ((X.min(axis=0) == X) | (X.max(axis=0) == X)).all(axis=0).mean(),
    }


@hookimpl
def qarp_measures() -> list[MeasureSet]:
    return [MeasureSet("selection", _compute, tasks=("classification", "regression"))]
