"""The tables that a comparison uses when none is named: small ones, no two of a kind."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from qarp.data.labels import CLASSIFICATION
from qarp.knowledge.generated import generated_entries

_BUILT_IN = ("iris", "wine", "breast_cancer", "moons", "circles")
_GENERATED = ("rings-250x8", "spiral-250x2", "parity-250x8", "waves-250x16", "clusters-250x16")
_ROWS = 250


def suite(task: str) -> dict[str, Any]:
    """By name: a built-in set's name, or a pair (X, y)."""
    return dict(_classifications() if task == CLASSIFICATION else _regressions())


def _classifications() -> Iterator[tuple[str, Any]]:
    yield from zip(_BUILT_IN, _BUILT_IN, strict=True)
    generated = {entry.name.rpartition("/")[2]: entry for entry in generated_entries()}
    for name in _GENERATED:
        data = generated[name].load().data
        yield name.partition("-")[0], (data.values, [f"class {number}" for number in data.y])


def _regressions() -> Iterator[tuple[str, Any]]:
    from sklearn import datasets

    drawn: dict[str, Callable[..., Any]] = {
        "friedman1": partial(datasets.make_friedman1, noise=1.0),
        "friedman2": partial(datasets.make_friedman2, noise=125.0),
        "friedman3": partial(datasets.make_friedman3, noise=0.1),
        "linear": partial(datasets.make_regression, n_features=12, n_informative=6, noise=40.0),
        "sparse": datasets.make_sparse_uncorrelated,
        "s_curve": partial(datasets.make_s_curve, noise=0.2),
        "swiss_roll": partial(datasets.make_swiss_roll, noise=1.0),
    }
    yield "diabetes", datasets.load_diabetes(return_X_y=True)
    for seed, (name, draw) in enumerate(drawn.items()):
        yield name, draw(_ROWS, random_state=seed)
