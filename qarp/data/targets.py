"""A target as classes or as numbers, whatever its source. Its cells are read by the rules for a feature's."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from qarp.data.columns import Cells, Text, as_floats, kind_of, read_cells
from qarp.data.counts import are_counts
from qarp.data.frames import Frame, as_arrow, described_target
from qarp.data.inference import FEW_NUMBERS, are_short_codes, twins, understand
from qarp.data.labels import (
    CLASSIFICATION,
    FEW_CLASSES,
    REGRESSION,
    TASKS,
    as_labels,
    as_numbers,
    too_varied,
)
from qarp.data.rules import spelling
from qarp.data.rules.amounts import is_number
from qarp.data.rules.column import Column
from qarp.data.rules.names import listed
from qarp.data.schema import Schema, decimal_mark, with_ranges
from qarp.support import limits
from qarp.support.errors import InputError, unknown
from qarp.support.words import counted

_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_PLAIN_NUMBER = re.compile(r"-?(?:(?:0|[1-9][0-9]{0,14})(?:[.,][0-9]+)?(?:[eE][-+][0-9]+)?|(?i:inf))")
_NUMERIC = ("integer", "floating", "mixed-integer-float", "decimal")
_DURATIONS = ("timedelta", "timedelta64")
# Among numeric class codes, a word on fewer rows than there are folds is a slip and no class.
_FEWEST_OF_A_CLASS = 5
# Words on more than this share of the rows make the labels text, as they would a feature.
_MOST_STRAYS = 0.05


class Target(NamedTuple):
    """The labels `y` of the rows that are `labelled`. `column` says how they were spelled, where that matters."""

    task: str
    y: np.ndarray
    labelled: np.ndarray
    column: Column | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def whole(cls, task: str, y: np.ndarray, column: Column | None = None) -> "Target":
        return cls(task, y, np.ones(len(y), bool), column)

    def on_every_row(self, encoded: np.ndarray) -> np.ndarray:
        """Spreads a value for each label over all rows. A row without a label repeats a neighbour's."""
        return encoded if self.labelled.all() else encoded[(np.cumsum(self.labelled) - 1).clip(0)]

    def noting(self, remark: str | None) -> "Target":
        return self._replace(notes=(*self.notes, remark)) if remark else self

    def noting_unlabelled(self) -> "Target":
        count = len(self.labelled) - len(self.y)
        return self.noting(f"Left out {counted(count, 'row')} without a label." if count else None)


def read_target(
    name: str, cells: pa.ChunkedArray, mark: str | None, task: str | None, features: Iterable[Cells] = ()
) -> Target:
    """A training target. Without a `task`, its cells and the `features` decide which it is."""
    text = Text.of(cells) if kind_of(cells) == "text" else None
    numbers = None if task == CLASSIFICATION else _read_numbers(name, cells, text, mark, task == REGRESSION)
    task, doubt = (task, None) if task else _choose_task(numbers, text, features)
    target = numbers if numbers and task == REGRESSION else _read_classes(name, text or Text.of(cells))
    return target.noting(doubt)


def read_new_target(
    known: Column | None, name: str, cells: pa.ChunkedArray, mark: str | None, task: str, lenient: bool
) -> Target:
    """More labels for a model whose target is `known`. Without `lenient`, new words among numbers are refused."""
    if task == CLASSIFICATION:
        return _read_classes(name, Text.of(cells), known)._replace(notes=())
    if known is None:  # formats 1 and 2 didn't describe the target
        return read_target(name, cells, mark, task)
    known = replace(known, name=name)
    return _as_quantity(known, np.asarray(read_cells(known, cells, mark, lenient=lenient)))


def given_target(X: Any, y: Any, schema: Schema, values: np.ndarray, task: str | None) -> Target:
    """`read_target` for labels from Python, beside a table `X` with this schema and these values."""
    if task not in (None, *TASKS):
        raise unknown("task", task, TASKS)
    labels, name = as_labels(y, len(values)), _name_of(y, "y")
    if not task and labels.dtype.kind != "f" and isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        task = CLASSIFICATION
    features = (
        pd.Categorical(cells) if column.kind == "category" else cells
        for column, cells in zip(schema.columns, values.T, strict=True)
        if column.kind != "date"
    )
    if _is_text(labels):
        target = read_target(name, _as_cells(labels, name), decimal_mark(Frame.of(X)), task, features)
        return _as_given(target, labels).noting_unlabelled()
    held = pd.api.types.infer_dtype(labels)
    if task == CLASSIFICATION or not (task or held in (*_NUMERIC, *_DURATIONS)):
        return Target.whole(CLASSIFICATION, labels)
    if held in _DURATIONS:
        numbers = _as_quantity(Column(name, "duration"), as_floats(as_arrow(labels, name)))
    else:
        floats = as_numbers(labels, len(labels))
        numbers = _as_quantity(described_target(X, floats) or Column(name), floats)
    task, doubt = (task, None) if task else _choose_task(numbers, None, features)
    return (numbers if task == REGRESSION else Target.whole(task, labels)).noting(doubt)


def given_new_target(X: Any, y: Any, rows: int, known: Column | None, task: str) -> Target:
    """`read_new_target` for labels from Python, beside a table `X` of this many rows."""
    labels, name = as_labels(y, rows), _name_of(y, known.name if known else "y")
    if _is_text(labels) or (task == REGRESSION and pd.api.types.infer_dtype(labels) in _DURATIONS):
        cells, mark = _as_cells(labels, name), decimal_mark(Frame.of(X))
        target = read_new_target(known, name, cells, mark, task, lenient=False)
        return _as_given(target, labels).noting_unlabelled()
    if task == REGRESSION and known and known.kind == "number":
        labels = as_numbers(labels, rows)
        spelled = described_target(X, labels)
        labels = replace(known, name=name).read_numbers(labels, (spelled and spelled.unit) or "")
    return Target.whole(task, labels, known)


def _choose_task(
    numbers: Target | None, text: Text | None, features: Iterable[Cells]
) -> tuple[str, str | None]:
    """The task of a target that may be read as these `numbers`, and a note where it could be the other one."""
    if numbers is None or numbers.column is None:
        return CLASSIFICATION, None
    distinct = pd.unique(numbers.y)
    fractions = bool((distinct % 1).any())
    if too_varied(len(distinct), len(numbers.y)) or len(distinct) > limits.CLASSES:
        doubt = "The target's whole numbers are too varied for classes, so this is --task regression."
        return REGRESSION, None if fractions else doubt
    has_unit = numbers.column.unit or numbers.column.kind == "duration"
    if (fractions and not (text and _has_numbered_codes(text))) or (has_unit and len(distinct) > FEW_NUMBERS):
        return REGRESSION, None
    if len(distinct) > FEW_CLASSES and are_counts(numbers.y, (each[numbers.labelled] for each in features)):
        return (
            REGRESSION,
            "The target's values are taken as quantities; --task classification takes them as classes.",
        )
    doubt = "The target's numbers are taken as classes; --task regression takes them as quantities."
    return CLASSIFICATION, doubt if len(distinct) > 2 else None


def _has_numbered_codes(text: Text) -> bool:
    """Whether codes such as 1.1 and 1.10 both recur."""
    recurring = {value for value, count in zip(text.texts, text.counts, strict=True) if count > 1}
    return any(re.fullmatch(r"\d+[.,]\d*[1-9]", value) and f"{value}0" in recurring for value in recurring)


def _read_numbers(
    name: str, cells: pa.ChunkedArray, text: Text | None, mark: str | None, required: bool
) -> Target | None:
    """None where a feature with these cells wouldn't be numbers or durations."""
    column, numbers, remark = understand(name, cells, mark, "keep" if required else None, True, text)
    if isinstance(numbers, np.ndarray) and column.kind != "date":
        return _as_quantity(column, numbers).noting(remark)
    if not required:
        return None
    words = (
        each for each in (text.texts if text else ()) if each not in spelling.GAPS and not is_number(each)
    )
    example = next(words, None)
    raise InputError(
        "regression needs numbers as its target" + (f", not {example[:40]!r}" if example else "")
    )


def _as_quantity(column: Column, numbers: np.ndarray) -> Target:
    if not (labelled := ~np.isnan(numbers)).any():
        raise InputError("no row has a label")
    y = as_numbers(numbers[labelled], int(labelled.sum()))
    return Target(REGRESSION, y, labelled, with_ranges([column], y[:, None])[0])


def _read_classes(name: str, text: Text, known: Column | None = None) -> Target:
    """What was a class or a stray word in the `known` target is one again, however often it occurs here."""
    if len(text.values) > 10 * limits.CLASSES:  # too many to be worth a look at each
        limits.check("classes in the target (is it continuous?)", len(text.values) - 1, limits.CLASSES)
    counts = dict(zip(text.texts, text.counts.tolist(), strict=True))
    levels, gaps = (known.levels, spelling.GAPS.union(known.strays)) if known else ((), spelling.GAPS)
    classes = {value: count for value, count in counts.items() if value in levels or value not in gaps}
    strays = [word for word in _strays(classes) if word not in levels]
    classes = {value: count for value, count in classes.items() if value not in strays}
    notes = [f"The labels are numbers, so {listed(strays, most=3)} is read as missing."] if strays else []
    for word in () if known else spelling.GAP_WORDS:
        if word in counts and _is_class(word, counts[word], classes):
            classes[word] = counts[word]
            notes.append(f"The label {word!r} is taken as a class; leave the cell empty if it means unknown.")
    if not classes:
        raise InputError("no row has a label")
    is_class = text.among(tuple(classes))
    labelled = is_class[text.codes]
    labels = _typed_labels([value for value in counts if value in classes])
    y = labels[(np.cumsum(is_class) - 1)[text.codes[labelled]]]
    column = Column(name, "category", tuple(sorted(classes)), strays=tuple(strays))
    return Target(CLASSIFICATION, y, labelled, column, (*notes, *_oddities(classes)))


def _strays(classes: dict[str, int]) -> list[str]:
    """The words among numeric codes that mean no class: `None`, and any that are rare."""
    words = {value: count for value, count in classes.items() if not is_number(value)}
    if len(classes) - len(words) < 2:
        return []
    if list(words) == ["None"]:
        return ["None"]
    few = sum(words.values()) <= max(1, _MOST_STRAYS * sum(classes.values()))
    return list(words) if few and max(words.values(), default=0) < _FEWEST_OF_A_CLASS else []


def _oddities(classes: dict[str, int]) -> Iterable[str]:
    if alike := twins(classes):
        yield f"The labels {alike} are separate classes."
    words = [value for value in classes if not is_number(value)]
    lone = [value for value, count in classes.items() if count == 1]
    if 0 < 2 * len(words) < len(classes):
        yield f"Most labels are numbers, but {listed(words, most=3)} is taken as a class too, so all are text."
    elif lone and sum(classes.values()) > 10 * len(classes):
        yield f"Only one row has the label {lone[0][:40]!r}; check that it is a class."


def _is_class(word: str, count: int, classes: dict[str, int]) -> bool:
    """Whether a word such as NA is a class: it is a code among codes, or too common to be a gap."""
    if word.lower() == "nan" or all(map(is_number, classes)):
        return False
    among_codes = word == "NA" and are_short_codes(classes)
    return among_codes or len(classes) == 1 or count >= 0.6 * sum(classes.values()) / len(classes)


def _typed_labels(values: list[str]) -> np.ndarray:
    """Numbers only where nothing is lost by it, so that `+1`, `007` and `1.10` stay as they are."""
    if all(map(_PLAIN_INTEGER.fullmatch, values)):
        return np.array(values).astype(np.int64)
    if all(map(_PLAIN_NUMBER.fullmatch, values)):
        numbers = np.array([float(value.replace(",", ".")) for value in values])
        if not (numbers > np.floor(numbers)).any():
            return numbers
    return np.array(values, dtype=object)


def _name_of(y: Any, otherwise: str) -> str:
    name = getattr(y, "name", None)
    return name if name and isinstance(name, str) else otherwise


def _is_text(labels: np.ndarray) -> bool:
    return labels.dtype.kind in "UT" or (
        labels.dtype == object and any(isinstance(each, str) for each in labels)
    )


def _as_cells(labels: np.ndarray, name: str) -> pa.ChunkedArray:
    return as_arrow(labels.astype(object) if labels.dtype.kind in "UT" else labels, name)


def _as_given(target: Target, labels: np.ndarray) -> Target:
    """With each class as it was first given, so that predictions compare equal to the user's own labels.

    Only numbers that are mixed with their text become numbers.
    """
    labels = labels[target.labelled]
    if target.task == REGRESSION or (
        target.y.dtype != object and pd.api.types.infer_dtype(labels) != "string"
    ):
        return target
    _, first, codes = np.unique(pd.factorize(target.y)[0], return_index=True, return_inverse=True)
    return target._replace(y=labels[first][codes])
