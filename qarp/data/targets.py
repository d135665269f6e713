"""A file's target column as labels."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from qarp.data.columns import Text
from qarp.data.inference import are_short_codes, twins, understand
from qarp.data.labels import CLASSIFICATION, REGRESSION, as_numbers, doubt_about_task, encode_labels
from qarp.data.rules import spelling
from qarp.data.rules.amounts import is_number
from qarp.support import limits
from qarp.support.errors import InputError

_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_PLAIN_NUMBER = re.compile(r"-?(?:(?:0|[1-9][0-9]{0,14})(?:[.,][0-9]+)?(?:[eE][-+][0-9]+)?|(?i:inf))")


class Target(NamedTuple):
    """`y` is for the rows that are `labelled`, and `encoded` is its class numbers or floats."""

    task: str
    y: np.ndarray
    encoded: np.ndarray
    labelled: np.ndarray
    notes: list[str]


def read_target(name: str, cells: pa.ChunkedArray, mark: str | None, task: str | None) -> Target:
    """Unless a `task` is given, a column that can be classes is, and any other must be numbers."""
    if task:
        return _as_numbers(name, cells, mark) if task == REGRESSION else _as_classes(cells, as_codes=True)
    try:
        target = _as_classes(cells, as_codes=False)
    except InputError as as_classes:
        try:
            target = _as_numbers(name, cells, mark)
        except InputError:
            raise as_classes from None
    doubt = doubt_about_task(target.y, target.task)
    return target._replace(notes=[*target.notes, doubt]) if doubt else target


def _as_classes(cells: pa.ChunkedArray, as_codes: bool) -> Target:
    y, labelled, notes = read_labels(cells, as_codes)
    return Target(CLASSIFICATION, y, encode_labels(y, len(y))[1], labelled, notes)


def _as_numbers(name: str, cells: pa.ChunkedArray, mark: str | None) -> Target:
    y, labelled, notes = read_numbers(name, cells, mark)
    if y.min() == y.max():
        raise InputError(f"the target has only one value ({y[0]:g}), so there is nothing to learn")
    return Target(REGRESSION, y, y, labelled, notes)


def read_numbers(
    name: str, cells: pa.ChunkedArray, mark: str | None
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """As `read_labels`, for a regression. The cells are read as a feature's are, so `$1,200` and `5%` will do."""
    column, numbers, remark = understand(name, cells, mark, "keep", dates=False)
    if not isinstance(numbers, np.ndarray) or column.kind == "date":
        raise InputError("regression needs numbers as its target")
    if not (labelled := ~np.isnan(numbers)).any():
        raise InputError("no row has a label")
    return as_numbers(numbers[labelled], int(labelled.sum())), labelled, [remark] if remark else []


def read_labels(cells: pa.ChunkedArray, as_codes: bool = False) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The labels of the rows that have one, which rows those are, and notes.

    With `as_codes`, labels with fractions are known to be classes, and so stay text.
    """
    text = Text.of(cells)
    if len(text.values) > 10 * limits.CLASSES:  # too many to be worth a look at each
        limits.check("classes in the target (is it continuous?)", len(text.values) - 1, limits.CLASSES)
    counts = {value: int(count) for value, count in zip(text.values.to_pylist(), text.counts, strict=True)}
    classes = {value: count for value, count in counts.items() if count and value not in spelling.GAPS}
    if len(classes) > 2 and all(_PLAIN_NUMBER.fullmatch(value) for value in classes if value != "None"):
        classes.pop("None", None)
    notes = []
    for word in spelling.GAP_WORDS:
        if counts.get(word) and _is_class(word, counts[word], classes):
            classes[word] = counts[word]
            notes.append(f"The label {word!r} is taken as a class; leave the cell empty if it means unknown.")
    if not classes:
        raise InputError("no row has a label")
    if alike := twins(classes):
        notes.append(f"The labels {alike} are separate classes.")
    lone = [value for value, count in classes.items() if count == 1]
    if lone and len(text.codes) > 10 * len(classes):
        notes.append(f"Only one row has the label {lone[0][:40]!r}; check that it is a class.")
    is_class = text.among(tuple(classes))
    labelled = is_class[text.codes]
    labels = _typed_labels([value for value in counts if value in classes], as_codes)
    return labels[(np.cumsum(is_class) - 1)[text.codes[labelled]]], labelled, notes


def _is_class(word: str, count: int, classes: dict[str, int]) -> bool:
    """Whether a word such as NA is a class: it is a code among codes, or too common to be a gap."""
    if word.lower() == "nan" or all(map(is_number, classes)):
        return False
    among_codes = word == "NA" and are_short_codes(classes)
    return among_codes or len(classes) == 1 or count >= 0.6 * sum(classes.values()) / len(classes)


def _typed_labels(values: list[str], as_codes: bool) -> np.ndarray:
    """Numbers only where nothing is lost by it, so that `+1`, `007`, and `1.10` beside `1.1` stay as they are."""
    if all(map(_PLAIN_INTEGER.fullmatch, values)):
        return np.array(values).astype(np.int64)
    if all(map(_PLAIN_NUMBER.fullmatch, values)):
        numbers = np.array([float(value.replace(",", ".")) for value in values])
        fractions = numbers[numbers > np.floor(numbers)]
        if not len(fractions) or not (as_codes or len(set(fractions)) < len(fractions)):
            return numbers
    return np.array(values, dtype=object)
