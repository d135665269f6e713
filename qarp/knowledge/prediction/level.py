"""Predicts how accurate a table's better circuits, and the baselines, would be."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from qarp.knowledge.prediction.experience import Experience
from qarp.knowledge.prediction.learners import KernelRidge
from qarp.measures.profile import MOST_ROWS
from qarp.models.tasks.kinds import KINDS

_LEAST_EXPLAINED = 0.005
# In standard errors, which are too small here, as neighbours often vote for each other.
_CLEAR_NEIGHBOURS = 3.0


class Level(NamedTuple):
    """`error` is the typical error of `accuracy`."""

    accuracy: float
    error: float | None
    baselines: dict[str, float]


def predict_level(experience: Experience, facts: np.ndarray, guessed: float, signal: bool) -> Level:
    """What is learned is the share of the constant guess's errors that a model avoids. It scores `guessed`."""
    baselines = dict(zip(experience.baseline_names, experience.baselines.T, strict=True))
    guess = KINDS[experience.task].guess_name
    guesses = np.nan_to_num(baselines.get(guess, np.zeros(len(experience.facts)))).clip(0)
    rows = _inputs(experience, np.vstack([experience.facts, facts]), np.append(guesses, guessed))

    def predict(accuracy: np.ndarray) -> tuple[float, float | None]:
        held = np.isfinite(accuracy)
        avoided = ((accuracy - guesses) / (1 - guesses).clip(0.01)).clip(-1)
        model = KernelRidge(curvature=1.0).fit(rows[:-1][held], avoided[held])
        share = float(model.predict(rows[-1:]).clip(0, 1)[0]) * signal
        return guessed + share * (1 - guessed), model.error_ * (1 - guessed) if held.sum() > 2 else None

    classical = {name: predict(column)[0] for name, column in baselines.items()}
    return Level(*predict(experience.levels), classical | {guess: guessed})


def _inputs(experience: Experience, facts: np.ndarray, guesses: np.ndarray) -> np.ndarray:
    """Percentiles, plus the measures from 0 to 1 as they are, since several of them are error rates."""
    known = experience.facts
    rates = ~((known < 0) | (known > 1)).any(axis=0)
    raw = np.where(np.isfinite(facts), facts, np.nanmedian(known, axis=0))[:, rates]
    return np.column_stack([experience.percentiles(facts), raw.clip(0, 1), guesses])


def shows_signal(measures: Mapping[str, float], y: np.ndarray) -> bool:
    """Whether a linear model or the nearest neighbour does better than it would on shuffled labels."""
    if y.dtype.kind == "f":
        unit = np.sort(y - y.min()) / np.ptp(y)
        errors = (unit - np.random.default_rng(0).permutation(unit)) ** 2
        neighbours, chance, spread = measures.get("S3", 0), 2 * unit.var(), errors.std()
    else:
        neighbours, chance = measures.get("N3", 0), 1 - ((np.bincount(y) / len(y)) ** 2).sum()
        spread = np.sqrt(chance * (1 - chance))
    clear = _CLEAR_NEIGHBOURS * spread / np.sqrt(min(len(y), MOST_ROWS))
    return bool(measures.get("Explained", 1) >= _LEAST_EXPLAINED or neighbours < chance - clear)
