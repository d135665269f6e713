"""Predicts how accurate a table's better circuits, and the baselines, would be."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from qarp.knowledge.prediction.experience import Experience
from qarp.knowledge.prediction.learners import KernelRidge
from qarp.measures.profile import MOST_ROWS
from qarp.models.tasks.classification import Classification

MAJORITY = Classification.guess_name
_LEAST_EXPLAINED = 0.005
# In binomial standard errors, which are too small here, as neighbours often vote for each other.
_CLEAR_NEIGHBOURS = 3.0


class Level(NamedTuple):
    """`error` is the typical error of `accuracy`."""

    accuracy: float
    error: float | None
    baselines: dict[str, float]


def predict_level(experience: Experience, facts: np.ndarray, majority: float, signal: bool) -> Level:
    """What is learned is the share of the majority class's errors that a model avoids."""
    baselines = dict(zip(experience.baseline_names, experience.baselines.T, strict=True))
    majorities = np.nan_to_num(baselines.get(MAJORITY, np.zeros(len(experience.facts))))
    rows = _inputs(experience, np.vstack([experience.facts, facts]), np.append(majorities, majority))

    def predict(accuracy: np.ndarray) -> tuple[float, float | None]:
        held = np.isfinite(accuracy)
        avoided = (accuracy - majorities) / (1 - majorities).clip(0.01)
        model = KernelRidge(curvature=1.0).fit(rows[:-1][held], avoided[held])
        share = float(model.predict(rows[-1:]).clip(0, 1)[0]) * signal
        return majority + share * (1 - majority), model.error_ * (1 - majority) if held.sum() > 2 else None

    classical = {name: predict(column)[0] for name, column in baselines.items()}
    return Level(*predict(experience.levels), classical | {MAJORITY: majority})


def _inputs(experience: Experience, facts: np.ndarray, majorities: np.ndarray) -> np.ndarray:
    """Percentiles, plus the measures from 0 to 1 as they are, since several of them are error rates."""
    known = experience.facts
    rates = ~((known < 0) | (known > 1)).any(axis=0)
    raw = np.where(np.isfinite(facts), facts, np.nanmedian(known, axis=0))[:, rates]
    return np.column_stack([experience.percentiles(facts), raw.clip(0, 1), majorities])


def shows_signal(measures: Mapping[str, float], y: np.ndarray) -> bool:
    """Whether a linear model or the nearest neighbour does better than it would on shuffled labels."""
    chance = 1 - ((np.bincount(y) / len(y)) ** 2).sum()
    clear = _CLEAR_NEIGHBOURS * np.sqrt(chance * (1 - chance) / min(len(y), MOST_ROWS))
    return bool(measures.get("Explained", 1) >= _LEAST_EXPLAINED or measures.get("N3", 0) < chance - clear)
