"""The built-in meta-learners. All but the forest are plain NumPy, which spares scikit-learn's slow import."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from qarp.hookspecs import MetaLearner, hookimpl


class KernelRidge:
    """Ridge regression with a linear kernel plus `curvature` times an RBF one.

    The penalty is the one with the least leave-one-out error, which has a closed form.
    """

    def __init__(self, curvature: float) -> None:
        self.curvature = curvature

    def _kernel(self, X: np.ndarray) -> np.ndarray:
        products = X @ self.known_.T / X.shape[1]
        distances = (X**2).mean(axis=1)[:, None] + (self.known_**2).mean(axis=1) - 2 * products
        return products + self.curvature * np.exp(-distances / 2)

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.centre_, self.spread_, self.mean_ = X.mean(axis=0), X.std(axis=0) + 1e-9, y.mean()
        self.known_ = (X - self.centre_) / self.spread_
        strengths, directions = np.linalg.eigh(self._kernel(self.known_))
        inverses = 1 / (strengths.clip(0)[:, None] + np.logspace(-1.5, 2.5, 9))
        duals = directions @ (inverses * (directions.T @ (y - self.mean_))[:, None])
        errors = np.sqrt(((duals / (directions**2 @ inverses)) ** 2).mean(axis=0))
        self.dual_, self.error_ = duals[:, errors.argmin()], float(errors.min())
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.mean_ + self._kernel((X - self.centre_) / self.spread_) @ self.dual_


class Neighbours:
    """The mean over the `count` nearest datasets, or over all of them."""

    def __init__(self, count: int | None) -> None:
        self.count = count

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.known_, self.targets_ = X, y
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        distances = ((X[:, None, :] - self.known_) ** 2).sum(axis=2)
        return self.targets_[distances.argsort(axis=1, kind="stable")[:, : self.count]].mean(axis=1)


def _extra_trees(seed: int) -> Any:
    from sklearn.ensemble import ExtraTreesRegressor

    return ExtraTreesRegressor(60, min_samples_leaf=3, max_features=0.5, random_state=seed)


@hookimpl
def qarp_meta_learners() -> list[MetaLearner]:
    return [
        MetaLearner("kernel", lambda seed: KernelRidge(curvature=2.0)),
        MetaLearner("ridge", lambda seed: KernelRidge(curvature=0.0)),
        MetaLearner("neighbours", lambda seed: Neighbours(12)),
        MetaLearner("mean", lambda seed: Neighbours(None)),
        MetaLearner("extra-trees", _extra_trees),
    ]
