"""A table's measures among those of the known datasets."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from qarp.measures.glossary import glossary_for
from qarp.report.canvas import GREY, PALE, RED, Chart, lettering
from qarp.report.charts.parts import label_rows

_MOST_MEASURES = 80
_MOST_ROWS_IN_ONE_PANEL = 12


class Standing(NamedTuple):
    """One measure: its value here, and its values on the known datasets, which may be none."""

    name: str
    group: str
    meaning: str
    value: float
    known: np.ndarray

    @property
    def percentile(self) -> float | None:
        return float(1 + np.sign(self.value - self.known).mean()) / 2 if len(self.known) else None

    @property
    def written(self) -> str:
        return f"{self.value:z.3f}" if abs(self.value) < 100 else f"{self.value:.3g}"


def standings(measures: Mapping[str, float], known: Mapping[str, np.ndarray], task: str) -> list[Standing]:
    glossary = glossary_for(task)
    return [
        Standing(name, *glossary.get(name, ("other", "")), value, known.get(name, np.empty(0)))
        for name, value in measures.items()
    ]


def complexity(measures: Sequence[Standing]) -> list[Chart]:
    """One panel, or two of about equal length. A group's name takes a row."""
    rows: list[Standing | str] = []
    for group, members in groupby(measures[:_MOST_MEASURES], lambda measure: measure.group):
        rows += [group, *members]
    panels = [rows] if rows else []
    if len(rows) > _MOST_ROWS_IN_ONE_PANEL:
        starts = [i for i, row in enumerate(rows) if i and isinstance(row, str)] or [len(rows) // 2]
        cut = min(starts, key=lambda i: abs(2 * i - len(rows)))
        panels = [rows[:cut], rows[cut:]]
    return [
        Chart("Complexity profile" + ", continued" * i, partial(_draw, panel), 0.15 + 0.22 * len(panel))
        for i, panel in enumerate(panels)
    ]


def _draw(rows: list[Standing | str], axes: Axes) -> None:
    names, values = [""] * len(rows), [""] * len(rows)
    for i, row in enumerate(rows):
        if isinstance(row, str):
            axes.text(0, i + 0.1, row, va="center", color=GREY, fontsize=9, fontweight="bold")
            continue
        # Most measures lie between 0 and 1. The scale of one that doesn't is stretched to fit.
        everything = np.append(row.known, [0, 1, row.value])
        low, span = everything.min(), np.ptp(everything)
        axes.plot([0, 1], [i, i], color=PALE, lw=1)
        axes.plot((row.known - low) / span, np.full(len(row.known), i), "|", color=GREY, alpha=0.35, ms=7)
        axes.plot((row.value - low) / span, i, "o", color=RED, mec="white", ms=8)
        names[i] = lettering(axes, row.name, 16)
        values[i] = row.written + ("" if row.percentile is None else f" ({row.percentile:.0%})")
    label_rows(axes, names, values)
    axes.set(xlim=(-0.03, 1.03), xticks=[])
    axes.spines["bottom"].set_visible(False)
