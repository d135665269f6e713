"""What predicting with a model would cost on a paid device."""

from typing import Any

import numpy as np

from qarp.backends.base import Backend
from qarp.backends.measuring.choices import price
from qarp.models.model import Model
from qarp.models.running import question

PRICED_ROWS = 1000


def price_of_rows(model: Model, values: np.ndarray, backend: Backend, seed: int) -> dict[str, Any] | None:
    """A dry run's estimate for PRICED_ROWS rows like `values`. It submits nothing."""
    rows = np.resize(np.random.default_rng(seed).permutation(len(values)), PRICED_ROWS)
    found = price(backend, question(model, model.features.transform(values[rows])))
    return found and {"rows": PRICED_ROWS} | found
