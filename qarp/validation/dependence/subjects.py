"""Finds a column whose values name the subjects that rows were taken from.

A subject and an ordinary category can look the same: what differs is whether new rows bring new values. The
signs of a subject are its name, rows that stand together in the file, and other columns that are alike within
a value but not between one value and the next. Where the signs leave it open, the column stays a feature.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from qarp.support.words import counted
from qarp.validation.dependence.evidence import Leak, Likeness, leak, likeness
from qarp.validation.dependence.finding import Dependence, Possibility, as_argument, quoted
from qarp.validation.dependence.names import Suggests, suggested_by
from qarp.validation.dependence.sketch import Sketch, stretches

_MOST_CANDIDATES, _MOST_TESTED, _ROWS_JUDGED, _PAIRS = 32, 4, 20_000, 1500
_FEWEST_NAMED, _FEWEST_UNNAMED, _MANY = 4, 8, 20
# No subject has this share of the rows, while a column's commonest category or number often does.
_LARGEST_SHARE = {True: 0.4, False: 0.2}
# A category with this many rows can be learned, and will be met again.
_WELL_SAMPLED = 15
# The spread of the values' numbers of rows, over its mean: in a designed study, among subjects, and at the most.
_EVEN, _ROUGHLY_EVEN, _LOPSIDED = 0.2, 0.7, 1.0
# A numbering spans at most this many numbers for each that is used, as when a third of the subjects were held back.
_DENSE = 1.6
# Von Neumann's ratio, halved, is about 1 for numbers in random order, and below this for a smooth curve.
_SMOOTH = 0.5
# Rows of one value disagree less than this, against random rows, where the label is the subject's own.
_OWN_LABEL = 0.02
# Within a value, the likeness of consecutive rows at which they are a series.
_SERIAL = 0.15
_NAMED = (Suggests.SUBJECT, Suggests.SOURCE)
_NUMBERED = (*_NAMED, Suggests.NUMBERING)


class Bar(NamedTuple):
    """The likeness and the leak that a column must show."""

    likeness: float
    leak: float


# The fewer the other signs, the higher the bar. Ordinary categories of real tables seldom clear these.
_IF_CONTIGUOUS, _IF_SHUFFLED = Bar(0.1, 0.03), Bar(0.2, 0.08)
_FOR_A_PANEL, _FOR_HALF_A_PANEL, _FOR_A_TRAIT = Bar(0.15, 0.03), Bar(0.35, 0.03), Bar(0.25, 0.1)
_IF_NUMBERED, _LABEL_ALONE = 0.05, 0.4


@dataclass(eq=False)
class Candidate:
    """A column, as numbers or codes. `position` is None for one that is no feature."""

    sketch: Sketch
    name: str
    column: np.ndarray
    is_text: bool
    position: int | None
    suggests: Suggests

    def __post_init__(self) -> None:
        self.rows = _rows_of_some_values(self.column)
        self.distinct, self.codes, self.sizes = np.unique(
            self.column[self.rows], return_inverse=True, return_counts=True
        )
        self.axes = self.sketch.source != self.position

    @property
    def is_labelled_as_one(self) -> bool:
        return self.suggests in _NAMED or self.position is None

    @property
    def could_be_one(self) -> bool:
        named = self.is_labelled_as_one
        if len(self.sizes) < (_FEWEST_NAMED if named else _FEWEST_UNNAMED):
            return False
        repeated = np.mean(self.sizes[self.codes] > 1)
        largest = self.sizes.max() / len(self.rows)
        return bool(repeated >= (0.05 if named else 0.6) and largest <= _LARGEST_SHARE[named])

    @cached_property
    def is_contiguous(self) -> bool:
        """Whether the rows of each value stand together in the file."""
        together = (np.diff(self.codes) == 0) & (np.diff(self.rows) == 1)
        return bool(together.sum() >= 0.9 * (len(self.rows) - len(self.sizes)))

    @cached_property
    def is_code(self) -> bool:
        """Whether the values look handed out, and not measured."""
        if self.is_text or self.suggests in _NUMBERED:
            return self.is_text or not self._is_count
        if (self.distinct % 1).any() or self.suggests is Suggests.CATEGORY:
            return False
        # Counts and rounded measurements thin out towards their ends, and most have gaps there.
        consecutive = np.ptp(self.distinct) < _DENSE * len(self.distinct) and self.unevenness < _ROUGHLY_EVEN
        consecutive &= not 5 < self.distinct[0] < 100  # numberings start near 1, or at 101 or 1001
        in_order = self.is_contiguous and np.mean(np.diff(self.codes) >= 0) > 0.99
        return bool(consecutive or in_order or (self.unevenness < _EVEN / 2 and self.distinct[0] >= 0))

    @property
    def _is_count(self) -> bool:
        """Whether neighbouring values are about equally common, as under a bell, and their rows aren't alike."""
        is_smooth = np.mean(np.diff(self.sizes) ** 2) < _SMOOTH * 2 * self.sizes.var()
        return bool(is_smooth and not self.is_contiguous and not any(self.alike))

    @property
    def is_exact_trait(self) -> bool:
        """Whether the values repeat although they are written too finely to do so by chance."""
        possible = np.ptp(self.distinct) / np.diff(self.distinct).min()
        return bool(
            len(self.sizes) >= _MANY and possible > 20 * len(self.sizes) and self.unevenness < _LOPSIDED
        )

    @property
    def unevenness(self) -> float:
        return float(self.sizes.std() / self.sizes.mean())

    @cached_property
    def alike(self) -> Likeness:
        return likeness(self.sketch, *self._trios, self.axes)

    @cached_property
    def traits(self) -> np.ndarray:
        """The axes that never change within a value, such as a town's population."""
        rows, related, _ = self._trios
        return self.axes & (self.sketch.points(rows) == self.sketch.points(related)).all(axis=0)

    @property
    def is_learnable(self) -> bool:
        """Whether it would make a good category. Those have traits too, which then prove nothing."""
        is_category = self.is_text or self.suggests in (Suggests.CATEGORY, Suggests.UNIT)
        return bool(is_category and self.sizes.mean() >= _WELL_SAMPLED)

    @cached_property
    def _trios(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rows, others of their value, and rows of the next value: a smooth trend sets neither further apart."""
        rng, starts = self.sketch.rng, np.cumsum(self.sizes) - self.sizes
        by_value = self.rows[np.lexsort((rng.random(len(self.rows)), self.codes))]
        codes = np.sort(self.codes)
        places = rng.permutation(np.flatnonzero(self.sizes[codes] > 1))[:_PAIRS]
        own = codes[places]
        following = np.where(own == len(self.sizes) - 1, own - 1, own + 1)

        def row_with(code: np.ndarray) -> np.ndarray:
            return by_value[starts[code] + (places - starts[own] + 1) % self.sizes[code]]

        return by_value[places], row_with(own), row_with(following)

    @cached_property
    def groups(self) -> np.ndarray:
        """A row with a gap is a group of its own."""
        codes = pd.factorize(self.column)[0]
        return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)

    @cached_property
    def leak(self) -> Leak:
        return leak(self.sketch, self.groups, self.axes)

    def may_name_subjects(self) -> bool:
        features, labels = self.alike
        many = len(self.sizes) >= _MANY
        if self.position is None:
            return features > 0 or labels > 0 or self.suggests in _NAMED
        if self.suggests in _NAMED:
            # A few shuffled values of "subject" or "group" may be school subjects or treatments.
            return many or features > 0 or (self.is_contiguous and len(self.sizes) >= _FEWEST_UNNAMED)
        if self.suggests is Suggests.CATEGORY:
            return False
        if self.suggests is Suggests.NUMBERING and (
            features >= _IF_NUMBERED or (many and self.is_contiguous)
        ):
            return True
        if self.is_learnable and self.traits.any():
            features = likeness(self.sketch, *self._trios, self.axes & ~self.traits).features
        is_unit = self.suggests is Suggests.UNIT or (self.is_learnable and self.traits.any())
        return self._is_panel(features) if is_unit else self._behaves_like_one(features)

    def surely_names_subjects(self) -> bool:
        """Of a column that may: whether new rows will plainly bring new values, so that it is useless as a feature."""
        if self.position is None or self.suggests is Suggests.SUBJECT:
            return True
        if self.sizes.mean() < _WELL_SAMPLED and (
            self.is_contiguous or self.unevenness < _EVEN / 2 or self.suggests is Suggests.NUMBERING
        ):
            return True
        owns_label = self.sketch.disagreement(*self._trios[:2]).mean() < _OWN_LABEL
        many = len(self.sizes) >= _MANY
        return bool((owns_label and (many or self.is_contiguous)) or (self.is_contiguous and self._is_series))

    @property
    def _is_series(self) -> bool:
        """Whether a row is more like the next in the file than like another of its value."""
        rows, related, _ = self._trios
        following = (rows + 1).clip(max=len(self.sketch) - 1)
        inside = (self.column[following] == self.column[rows]) & (following != rows)
        trios = rows[inside], following[inside], related[inside]
        here, near, far = (self.sketch.points(each)[:, self.axes] for each in trios)
        return bool(((here - near) ** 2).sum() < (1 - _SERIAL) * ((here - far) ** 2).sum())

    def _is_panel(self, features: float) -> bool:
        """Units that are followed over time stand together in the file, or have a row for each period."""
        signs = self.is_contiguous + (self.unevenness < _EVEN)
        return signs > 0 and self.clears(_FOR_A_PANEL if signs == 2 else _FOR_HALF_A_PANEL, features)

    def clears(self, bar: Bar, features: float) -> bool:
        return features >= bar.likeness and self.leak.size >= bar.leak

    def _behaves_like_one(self, features: float) -> bool:
        labels, many = self.alike.labels, len(self.sizes) >= _MANY
        bar = _IF_CONTIGUOUS if self.is_contiguous else _IF_SHUFFLED
        if features >= bar.likeness:
            return (many and not self.is_learnable and labels > 0) or self.clears(bar, features)
        # With only the label to go by, a code is a subject's where it would be of no use as a feature anyway.
        thinly_sampled = self.sizes.mean() < _WELL_SAMPLED
        signs = (
            self.is_contiguous + thinly_sampled + (not self.is_text) + (self.suggests is Suggests.NUMBERING)
        )
        return many and labels >= _LABEL_ALONE and signs >= 2 and not self.is_learnable


def candidates(
    sketch: Sketch,
    names: Sequence[str],
    categorical: np.ndarray,
    aside: Mapping[str, np.ndarray],
    keep: Collection[str],
) -> list[Candidate]:
    """The columns with enough repeated values, those whose rows are most alike first."""

    def every() -> Iterator[Candidate]:
        for name, column in list(aside.items())[:_MOST_CANDIDATES]:
            codes = pd.factorize(column)[0]
            yield Candidate(sketch, name, np.where(codes < 0, np.nan, codes), True, None, suggested_by(name))
        for position in _worth_a_look(sketch, names, categorical):
            name, column = names[position], np.ascontiguousarray(sketch.values[:, position])
            suggests = Suggests.CATEGORY if name in keep else suggested_by(name)
            yield Candidate(sketch, name, column, categorical[position], position, suggests)

    possible = [candidate for candidate in every() if candidate.could_be_one]
    return sorted(possible, key=lambda candidate: -candidate.alike.features)


def named_subjects(found: Sequence[Candidate]) -> Dependence:
    """By a column of codes. If new rows will surely bring new ones, it stops being a feature."""
    codes = [candidate for candidate in found if candidate.is_code or candidate.position is None]
    # With visits inside patients, the column with fewer values keeps both together.
    named = sorted((each for each in codes if each.suggests in _NAMED), key=lambda each: len(each.sizes))
    others = [each for each in codes if any(each.alike) or each.is_contiguous][: 2 * _MOST_TESTED]
    possible = None
    for each in dict.fromkeys([*named, *others]):
        if each.may_name_subjects():
            if each.surely_names_subjects():
                return _grouped_by(each, codes)
            possible = possible or each
    if possible is None:
        return Dependence()
    name = possible.name
    possibility = Possibility(
        f"new values of {quoted(name)}", f"--groups {as_argument(name)}", possible.groups
    )
    return Dependence(open_ended=(name,), possibility=possibility)


def _grouped_by(subject: Candidate, codes: Sequence[Candidate]) -> Dependence:
    inside = [each for each in codes if each is subject or _is_within(each, subject)]
    ignored = tuple(each.name for each in inside if each.position is not None)
    if len(ignored) == subject.sketch.values.shape[1]:
        ignored = ()
    name, count = subject.name, counted(int(subject.groups.max()) + 1, "subject")
    unused = " and it is no feature" if name in ignored else ""
    keep = "" if subject.position is None else f", or --keep {as_argument(name)} if it is an ordinary feature"
    return Dependence(
        groups=subject.groups,
        ignored=ignored,
        note=f"Column {quoted(name)} seems to name {count}, so each one's rows are scored as a group{unused} "
        f"(overrule with --groups none or --groups COLUMN{keep}).",
    )


def unexplained(sketch: Sketch, found: Sequence[Candidate]) -> np.ndarray:
    """The axes left once ordinary categories and their traits are put aside, which make rows alike for good reason."""
    usable = np.ones(len(sketch.source), bool)
    for each in found:
        if each.is_learnable:
            usable &= each.axes & ~each.traits
    return usable


def subjects_by_trait(found: Sequence[Candidate], usable: np.ndarray) -> Dependence | None:
    """By a measurement that stays the same for a subject, such as an exact age. It stays a feature."""
    for each in found[:_MOST_TESTED]:
        is_trait = each.is_exact_trait and usable[~each.axes].all()
        if is_trait and each.clears(_FOR_A_TRAIT, each.alike.features):
            return Dependence(
                groups=each.groups,
                note=f"Rows with the same {quoted(each.name)} seem to come from one subject, so they "
                "are scored as a group (overrule with --groups none or --groups COLUMN).",
            )
    return None


def names_of_groups(
    values: np.ndarray, names: Sequence[str], categorical: np.ndarray, groups: np.ndarray
) -> list[str]:
    """The features that are only the name or number of the user's groups, and say nothing about a new one."""
    _, firsts, group = np.unique(groups, return_index=True, return_inverse=True)

    def names_them(name: str, is_text: bool, column: np.ndarray) -> bool:
        own = column[firsts]
        if (own % 1).any() or len(np.unique(own)) < len(own) or (own[group] != column).any():
            return False
        # Each subject may also have an age or an income of its own.
        is_numbering = np.ptp(own) < _DENSE * len(own) < _DENSE * len(column)
        return bool(is_text or is_numbering or suggested_by(name) in _NUMBERED)

    return [name for name, *rest in zip(names, categorical, values.T, strict=True) if names_them(name, *rest)]


def _is_within(inner: Candidate, outer: Candidate) -> bool:
    """Whether each value of `inner` belongs to one subject, like a second name for it or a visit's number."""
    pairs = inner.codes * (int(outer.groups.max()) + 1) + outer.groups[inner.rows]
    is_name = inner.is_text or inner.suggests in _NUMBERED
    return is_name and len(np.unique(pairs)) == len(inner.sizes)


def _worth_a_look(sketch: Sketch, names: Sequence[str], categorical: np.ndarray) -> list[int]:
    """In a wide table: columns named like subjects, then text, then the first and the last columns."""
    width = len(names)

    def promise(position: int) -> tuple[bool, bool, int]:
        is_named = suggested_by(names[position]) in _NUMBERED
        return not is_named, not categorical[position], min(position, width - 1 - position)

    ranked = sorted(range(width), key=promise)[:_MOST_CANDIDATES]
    if len(sketch) <= _ROWS_JUDGED:
        return ranked
    # Reading a long column takes time, and one of fractions that never repeat nearby is a measurement.
    start = sketch.values[: _ROWS_JUDGED // 4, ranked]
    return [
        position
        for position, cells in zip(ranked, start.T, strict=True)
        if not (cells % 1 > 0).any() or len(np.unique(cells)) < 0.9 * len(cells)
    ]


def _rows_of_some_values(column: np.ndarray) -> np.ndarray:
    """The rows without a gap or, in a long table, those of a range of values: a sample would part their rows."""
    rows = np.flatnonzero(~np.isnan(column))
    if len(rows) <= _ROWS_JUDGED:
        return rows
    sample = np.sort(column[rows[:: len(rows) // 2000]])
    values = np.unique(sample)
    last = max(sample[len(sample) * _ROWS_JUDGED // len(rows)], values[min(2 * _MANY, len(values) - 1)])
    rows = np.flatnonzero(column <= last)
    if len(rows) <= 2 * _ROWS_JUDGED:
        return rows
    # Few values with many rows each: short stretches show whether they stand together.
    return stretches(rows, _ROWS_JUDGED, 100)
