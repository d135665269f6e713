"""Ranks and tests for several models on several tables. Every test is two-sided."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

LEVEL = 0.05
# Equal scores that were summed in another order must still tie.
_DIGITS = 10


def corrected_error(values: np.ndarray, test_ratio: float) -> float:
    """The standard error of a mean over folds whose training rows overlap (Nadeau and Bengio, 2003)."""
    return float(np.sqrt((1 / len(values) + test_ratio) * values.var(ddof=1)))


def corrected_t_test(differences: np.ndarray, test_ratio: float) -> float:
    """The p-value for no difference, over the folds of all repeats (Bouckaert and Frank, 2004)."""
    lead, error = abs(round(differences.mean(), _DIGITS)), corrected_error(differences, test_ratio)
    if not lead or not error:
        return float(not lead)
    return float(2 * stats.t.sf(lead / error, len(differences) - 1))


def signed_rank_test(differences: np.ndarray) -> float:
    """Wilcoxon's p-value, from a difference for each table. Those of 0 are left out."""
    unequal = differences.round(_DIGITS)[differences.round(_DIGITS) != 0]
    return float(stats.wilcoxon(unequal).pvalue) if len(unequal) > 1 else 1.0


def tables_needed(tests: int) -> int:
    """With fewer, not even a circuit that wins on every table passes the signed-rank test among so many."""
    return int(np.floor(np.log2(2 * tests / LEVEL))) + 1


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false finding among them all is at most the level."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted.tolist()


def ranks(merits: np.ndarray) -> np.ndarray:
    """Along the last axis, with 1 for the highest. Ties share their mean rank."""
    return stats.rankdata(-merits.round(_DIGITS), axis=-1)


def friedman_test(merits: np.ndarray) -> float | None:
    """The p-value for all models being alike, from (tables, models). It needs two tables and three models."""
    if len(merits) < 2 or merits.shape[1] < 3:
        return None
    ranked = ranks(merits)
    return float(stats.friedmanchisquare(*ranked.T).pvalue) if np.ptp(ranked) else 1.0


def critical_difference(models: int, tables: int) -> float:
    """The gap in mean rank that Nemenyi's test takes for a real one (Demšar, 2006)."""
    quantile = stats.studentized_range.ppf(1 - LEVEL, models, np.inf) / np.sqrt(2)
    return float(quantile * np.sqrt(models * (models + 1) / (6 * tables)))


def cliques(differ: np.ndarray) -> list[tuple[int, int]]:
    """For models in order of rank, the first and last of each longest run in which no two `differ`."""
    runs: list[tuple[int, int]] = []
    last = 0
    for first in range(len(differ)):
        last = max(last, first)
        while last + 1 < len(differ) and not differ[last + 1, first : last + 1].any():
            last += 1
        if last > first and (not runs or last > runs[-1][1]):
            runs.append((first, last))
    return runs
