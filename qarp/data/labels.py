"""Labels of any type to class numbers."""

from typing import Any

import numpy as np
import pandas as pd

from qarp.support import limits
from qarp.support.errors import InputError
from qarp.support.words import counted


def encode_labels(y: Any, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted distinct labels, and each row's position among them."""
    if y is None:
        raise InputError("classification requires y to be passed, but the target y is None")
    labels = np.asarray(y)
    if labels.dtype.kind == "U" and isinstance(y, list | tuple):
        as_given = np.asarray(y, dtype=object)  # NumPy would spell a NaN or a number among text as text
        labels = labels if all(isinstance(label, str) for label in as_given.flat) else as_given
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.shape != (rows,):
        raise InputError(f"y should be a 1d array of {rows:,} labels, one a row; its shape is {labels.shape}")
    codes, classes = pd.factorize(labels, sort=True)
    if codes.min() < 0:
        raise InputError(
            f"the label is missing (NaN) in {counted(int((codes < 0).sum()), 'row')}, which must be left out"
        )
    _check_classes(classes, rows)
    return classes, codes.astype(np.int64, copy=False)


def _check_classes(classes: np.ndarray, rows: int) -> None:
    count = len(classes)
    if count < 2:
        raise InputError(f"the target has only one class ({str(classes[0])!r}); at least two are needed")
    if classes.dtype.kind == "f" and not np.isfinite(classes).all():
        raise InputError("the target contains infinity")
    if classes.dtype.kind == "f" and (classes % 1).any():
        raise InputError(f"the target is continuous ({count:,} values, with fractions); qarp needs classes")
    if count > 20 and count > rows / 2:
        raise InputError(
            f"the target looks continuous or like an ID ({count:,} values in {rows:,} rows); qarp needs classes"
        )
    limits.check("classes in the target (is it continuous?)", count, limits.CLASSES)
