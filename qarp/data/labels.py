"""Labels of any type to class numbers, or to the floats of a regression."""

import re
import unicodedata
from collections.abc import Hashable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from qarp.data.rules import spelling
from qarp.support import limits
from qarp.support.errors import InputError
from qarp.support.words import counted

CLASSIFICATION, REGRESSION = TASKS = ("classification", "regression")
# Up to this many distinct labels are classes, however few rows each has.
FEW_CLASSES = 20
# Squares of larger targets overflow.
_LARGEST_TARGET = 1e150


def as_numbers(y: Any, rows: int) -> np.ndarray:
    """The target of a regression, as floats."""
    labels = as_labels(y, rows)
    if labels.dtype.kind in "cMm":
        raise InputError(f"regression needs real numbers as its target, not {labels.dtype}")
    try:
        numbers = labels.astype(float)
    except (TypeError, ValueError) as error:
        stray = labels[np.isnan(pd.to_numeric(labels.astype(object), errors="coerce")).argmax()]
        raise InputError(f"regression needs numbers as its target, not {str(stray)[:40]!r}") from error
    if not np.isfinite(numbers).all():
        raise InputError("the target contains infinity or NaN")
    if (np.abs(numbers) > _LARGEST_TARGET).any():
        raise InputError(f"the target has values past {_LARGEST_TARGET:g}; give it in larger units")
    return numbers


def encode_labels(y: Any, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted distinct labels, and each row's position among them."""
    codes, classes = pd.factorize(as_labels(y, rows), sort=True)
    if classes.dtype.kind in "OU":  # Unicode forms of one label are one class
        first: dict[Hashable, int] = {}
        forms = (
            unicodedata.normalize("NFC", label) if isinstance(label, str) else label for label in classes
        )
        same = [first.setdefault(form, position) for position, form in enumerate(forms)]
        kept, merged = np.unique(same, return_inverse=True)
        classes, codes = classes[kept], merged[codes]
    _check_classes(classes, rows)
    return classes, codes.astype(np.int64, copy=False)


def match_labels(classes: np.ndarray, y: Any) -> np.ndarray:
    """Each label's position in `classes`, or -1. `1`, `"+1"` and `True` match unless classes differ in that."""
    codes, labels = pd.factorize(as_labels(y, len(y)))
    found = np.full(len(labels), -1)
    for meaning in (_itself, _text, _number, _folded, _truth):
        positions: dict[Hashable, list[int]] = {}
        for position, label in enumerate(classes):
            positions.setdefault(meaning(label), []).append(position)
        if positions.pop(None, None) and meaning is _truth:  # beside "m", "f" isn't false
            continue
        if meaning is _number:  # beside the code "1.1", "1.10" is another code
            positions = {
                key: at
                for key, at in positions.items()
                if not (isinstance(classes[at[0]], str) and at[0] in found)
            }
        for index in np.flatnonzero(found < 0):
            matches = positions.get(meaning(labels[index]), [])
            if len(matches) > 1:
                first, second = (str(classes[match]) for match in matches[:2])
                raise InputError(
                    f"the label {str(labels[index])!r} could be the class {first!r} or {second!r}"
                )
            found[index] = matches[0] if matches else -1
    if (found < 0).all():
        given, known = (", ".join(repr(str(label)[:40]) for label in each[:5]) for each in (labels, classes))
        raise InputError(f"none of the labels ({given}) is one of the model's classes ({known})")
    return found[codes]


def _itself(label: Any) -> Hashable:
    return label


def _text(label: Any) -> str | None:
    text = label.decode(errors="replace") if isinstance(label, bytes) else label
    return unicodedata.normalize("NFC", text.strip()) if isinstance(text, str) else None


def _number(label: Any) -> Decimal | None:
    text = _folded(label).replace(",", ".").replace("\u2212", "-")
    return Decimal(text) if re.fullmatch(r"[-+]?[0-9]*\.?[0-9]+(e[-+]?[0-9]{1,3})?", text) else None


def _folded(label: Any) -> str:
    return spelling.folded(_text(label) or str(label))


def _truth(label: Any) -> bool | None:
    return spelling.truth(_folded(label))


def as_labels(y: Any, rows: int) -> np.ndarray:
    """`y` as a 1-d array with a label for each row."""
    if y is None:
        raise InputError("training requires y to be passed, but the target y is None")
    labels = np.asarray(y)
    if labels.dtype.kind == "U" and isinstance(y, list | tuple):
        as_given = np.asarray(y, dtype=object)  # NumPy would spell a NaN or a number among text as text
        labels = labels if all(isinstance(label, str) for label in as_given.flat) else as_given
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.shape != (rows,):
        raise InputError(f"y should be a 1d array of {rows:,} labels, one a row; its shape is {labels.shape}")
    if missing := int(pd.isna(labels).sum()):
        raise InputError(f"the label is missing (NaN) in {counted(missing, 'row')}, which must be left out")
    return labels


def too_varied(distinct: int, rows: int) -> bool:
    return distinct > FEW_CLASSES and distinct > rows / 2


def _check_classes(classes: np.ndarray, rows: int) -> None:
    count = len(classes)
    if count < 2:
        raise InputError(f"the target has only one class ({str(classes[0])!r}); at least two are needed")
    if classes.dtype.kind == "f" and not np.isfinite(classes).all():
        raise InputError("the target contains infinity")
    if classes.dtype.kind == "f" and (classes % 1).any():
        raise InputError(f"the target is continuous ({count:,} values, with fractions), so it has no classes")
    if too_varied(count, rows):
        raise InputError(
            f"the target looks continuous or like an ID ({count:,} values in {rows:,} rows), so it has no classes"
        )
    limits.check("classes in the target (is it continuous?)", count, limits.CLASSES)
