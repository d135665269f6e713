"""Every division of rows into those that train a model and those that score it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from qarp.data.sampling import by_class, stratified_sample
from qarp.support.errors import InputError

# Five folds, or three where so many rows make the score precise enough and the training long.
_FOLDS, _FOLDS_OF_MANY_ROWS, _MANY_ROWS = 5, 3, 1500
# The earliest rows only ever train, so that the first model has enough to learn from.
_ONLY_TRAINING = 0.4
# Errors are taken as independent between this many stretches of time.
_STRETCHES = 30
# Twice the folds of a score, so that each fold's training rows still fall into several.
INNER_FOLDS = 10
# Of fewer given splits, one's training rows would be a single fold.
_FEWEST_GIVEN = 3


class Split(NamedTuple):
    training: np.ndarray
    test: np.ndarray


def random_folds(rows: int) -> np.ndarray:
    """An inner fold for each of so many independent rows."""
    return np.random.default_rng(0).permutation(rows) % INNER_FOLDS


@dataclass(frozen=True, eq=False)
class Splitter:
    """Divides one table's rows so that a test row is as new to the model as a future row will be.

    No group is on both sides of a split, and with `time` the test rows are all later than the training rows.
    `given` splits are used as they are.
    """

    strata: np.ndarray
    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    given: Sequence[Split] | None = None
    count: int | None = None

    @property
    def scheme(self) -> str:
        """What the test rows are."""
        if self.given is not None:
            return "the given splits"
        if self.time is not None:
            return "later rows" if self.groups is None else "later rows of new groups"
        return "random rows" if self.groups is None else "new groups"

    @property
    def at_random(self) -> bool:
        return self.given is None and self.groups is None and self.time is None

    def take(self, rows: np.ndarray) -> "Splitter":
        """For these sorted rows alone."""
        groups, time = (None if column is None else column[rows] for column in (self.groups, self.time))
        given = self.given and [
            Split(*(np.flatnonzero(np.isin(rows, side)) for side in each)) for each in self.given
        ]
        return replace(self, strata=self.strata[rows], groups=groups, time=time, given=given)

    @property
    def units(self) -> np.ndarray:
        """A number for each row, which rows whose errors go together share."""
        if self.groups is not None:
            return self.groups
        return np.arange(len(self.strata)) if self.time is None else (self._elapsed * _STRETCHES).astype(int)

    @property
    def _elapsed(self) -> np.ndarray:
        """The share of rows that are earlier than each. Rows of one moment stay together."""
        assert self.time is not None
        return np.searchsorted(np.sort(self.time), self.time) / len(self.time)

    def folds(self, rng: np.random.Generator) -> list[Split]:
        """Splits whose test rows don't overlap, unless the given ones do."""
        if self.given is not None:
            return self._usable(self.given)
        count = self.count or (_FOLDS if len(self.strata) <= _MANY_ROWS else _FOLDS_OF_MANY_ROWS)
        if self.time is None:
            fold = self._dealt(count, rng)
            return self._usable([self._split(fold != k, fold == k) for k in range(count)])
        borders = np.linspace(_ONLY_TRAINING, 1, count + 1)
        # Where many rows share the last moment, it is one stretch.
        stretches = list(pairwise([*np.unique(borders[:-1].clip(max=self._elapsed.max())), 1.0]))
        turn = None if self.groups is None else self._dealt(max(len(stretches), 2), rng)
        return self._usable(
            [
                self._later(*stretch, None if turn is None else turn == k)
                for k, stretch in enumerate(stretches)
            ]
        )

    def inner_folds(self) -> np.ndarray | None:
        """Each row's fold for what is tuned inside training, below `INNER_FOLDS`. None for independent rows.

        A fold holds whole groups, a stretch of time, or the test rows of some given splits.
        """
        if self.groups is not None:
            return self._dealt(INNER_FOLDS, np.random.default_rng(0))
        if self.time is not None:
            return (self._elapsed * INNER_FOLDS).astype(int)
        if self.given is None or len(self.given) < _FEWEST_GIVEN:
            return None
        fold = np.zeros(len(self.strata), int)
        for number, (_, test) in enumerate(self.given, start=1):
            fold[test] = number % INNER_FOLDS
        return fold

    def holdout(self, test_share: float, rng: np.random.Generator) -> Split:
        """One split. At random, every class keeps a training row."""
        if self.groups is None and self.time is None:
            rows = len(self.strata)
            size = min(round(rows * (1 - test_share)), rows - 1)
            training = np.isin(np.arange(rows), stratified_sample(self.strata, size, rng))
            return self._split(training, ~training)
        tested = None if self.groups is None else self._dealt(max(round(1 / test_share), 2), rng) == 0
        if tested is not None and self.time is None:
            return self._usable([self._split(~tested, tested)])[0]
        return self._usable([self._later(min(1 - test_share, self._elapsed.max()), 1, tested)])[0]

    def shuffled(self, count: int, test_share: float, rng: np.random.Generator) -> list[Split]:
        """Splits that are drawn afresh. At random they aren't stratified, as the paper's aren't."""
        if self.given is not None:
            return self.folds(rng)
        if not self.at_random:
            return [self.holdout(test_share, rng) for _ in range(count)]
        tested = max(round(test_share * len(self.strata)), 1)
        orders = (rng.permutation(len(self.strata)) for _ in range(count))
        return [Split(order[tested:], order[:tested]) for order in orders]

    def _split(self, training: np.ndarray, test: np.ndarray) -> Split:
        return Split(np.flatnonzero(training), np.flatnonzero(test))

    def _later(self, start: float, stop: float, tested: np.ndarray | None) -> Split:
        """Test on a stretch of time, and only on the `tested` groups if there are any."""
        elapsed = self._elapsed
        training, test = elapsed < start, (elapsed >= start) & (elapsed < stop)
        return (
            self._split(training, test) if tested is None else self._split(training & ~tested, test & tested)
        )

    def _dealt(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """A fold for each row, with the classes spread as evenly as the groups allow."""
        strata = self.strata
        if self.groups is None:
            fold = np.empty(len(strata), int)
            fold[by_class(strata, rng)] = np.arange(len(strata)) % count
            return fold
        group = np.unique(self.groups, return_inverse=True)[1]
        contents = np.zeros((group.max() + 1, strata.max() + 1))
        np.add.at(contents, (group, strata), 1 / np.bincount(strata)[strata])
        order, held = rng.permutation(len(contents)), np.zeros((count, contents.shape[1]))
        fold_of_group = np.empty(len(contents), int)
        # Large groups first, each to the fold that has least of its classes.
        for each in order[np.argsort(-np.log2(contents[order].sum(axis=1)).round(), kind="stable")]:
            fold_of_group[each] = (held @ (contents[each] + 1e-9)).argmin()
            held[fold_of_group[each]] += contents[each]
        return fold_of_group[group]

    def _usable(self, splits: Sequence[Split]) -> list[Split]:
        usable = [split for split in splits if len(split.training) and len(split.test)]
        if not usable:
            raise InputError(
                f"no split leaves rows both to train on and to test, when scoring on {self.scheme}"
            )
        return usable
