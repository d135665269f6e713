"""What several charts share."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from qarp.report.canvas import GREY, Chart, lettering
from qarp.support.words import with_error

_OVERHANG = 0.15


class Score(NamedTuple):
    name: str
    value: float
    error: float | None
    colour: str = GREY


def score_chart(title: str, scores: Sequence[Score], measure: str, hollow: bool = False) -> Chart:
    """A row a score: its name, a dot with its error bar, and its value."""

    def draw(axes: Axes) -> None:
        for row, (_, value, error, colour) in enumerate(scores):
            axes.errorbar(value, row, xerr=error, fmt="o", color=colour, mfc="white" if hollow else colour)
        label_rows(
            axes,
            [lettering(axes, score.name, 28) for score in scores],
            [with_error(score.value, score.error) for score in scores],
        )
        axes.set_xlabel(measure)
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.set_xlim(_possible(*axes.get_xlim()))
        axes.grid()

    return Chart(title, draw, 0.7 + 0.32 * len(scores))


def label_rows(axes: Axes, left: Sequence[str], right: Sequence[str]) -> None:
    """Rows from the top down, with a name to the left of each and a value to the right."""
    axes.set_yticks(range(len(left)), left)
    axes.set_ylim(len(left) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    for row, text in enumerate(right):
        axes.text(1.03, row, text, transform=axes.get_yaxis_transform(), va="center", fontsize=9)


def accuracy_axis(axes: Axes, measure: str) -> None:
    axes.set_ylabel(measure)
    axes.set_ylim(_possible(*axes.get_ylim()))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.grid(axis="y")


def _possible(low: float, high: float) -> tuple[float, float]:
    """Limits that reach past 0 and 1 only by enough to show a dot there."""
    margin = 0.05 * (high - low)
    # A metric that really runs past them, as R² and the log loss can, keeps its limits.
    passes_one = high > 1 + _OVERHANG or low > 1
    passes_zero = low < -_OVERHANG or high < 0
    return low if passes_zero else max(low, -margin), high if passes_one else min(high, 1 + margin)


def legend_below(axes: Axes, entries: dict[str, Any]) -> None:
    axes.figure.legend(entries.values(), entries, loc="outside lower center", ncols=2, columnspacing=1.2)
