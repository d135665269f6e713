"""The critical-difference figure."""

from functools import partial

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from qarp.report.canvas import BLUE, GREY, INK, RED, Chart, lettering
from qarp.report.charts.parts import label_rows
from qarp.studies.compare.result import Comparison

_WIDTH, _ROW_HEIGHT, _MOST_LETTERS = 7.5, 0.3, 52
# In rows: from the axis to the first bar, and from each bar to the next.
_FIRST_BAR, _BAR_STEP = 0.5, 0.4


def critical_difference_chart(comparison: Comparison) -> Chart:
    """Each circuit hangs from the axis at its mean rank. A bar joins those that the tests can't tell apart."""
    rows = len(comparison.ranking) + _BAR_STEP * len(comparison.cliques)
    return Chart(
        "Mean ranks and critical difference", partial(_draw, comparison), 1.2 + _ROW_HEIGHT * rows, _WIDTH
    )


def _draw(comparison: Comparison, axes: Axes) -> None:
    ranking, cliques = comparison.ranking, comparison.cliques
    ranks, last = [row["mean_rank"] for row in ranking], max(len(ranking), 2)
    margin, top = 0.04 * last, -0.3 - _FIRST_BAR - _BAR_STEP * len(cliques)
    for place, (row, rank) in enumerate(zip(ranking, ranks, strict=True)):
        colour = RED if row["plugin"] else BLUE
        axes.plot([1 - margin, rank, rank], [place, place, top], color=colour, lw=1)
        axes.plot(rank, place, "o", color=colour, ms=5)
    for number, (first, final) in enumerate(cliques):
        ends = [ranks[first] - margin / 3, ranks[final] + margin / 3]
        axes.plot(ends, [top + _FIRST_BAR + _BAR_STEP * number] * 2, color=INK, lw=3.5, solid_capstyle="butt")
    label_rows(
        axes,
        [lettering(axes, row["circuit"], _MOST_LETTERS) for row in ranking],
        [f"{rank:.2f}" for rank in ranks],
    )
    axes.set(xlim=(1 - margin, last + margin), ylim=(len(ranking) + 0.7, top), xlabel="mean rank (1 is best)")
    axes.xaxis.set(major_locator=MaxNLocator(10, integer=True), ticks_position="top", label_position="top")
    axes.spines["top"].set_visible(True)
    axes.spines["bottom"].set_visible(False)
    if difference := comparison.critical_difference:
        _ruler(axes, difference, last - 1, len(ranking))


def _ruler(axes: Axes, difference: float, widest: int, row: int) -> None:
    """With few tables it is longer than the axis."""
    fits = difference <= widest
    if fits:
        axes.plot([1, 1 + difference], [row - 0.2] * 2, color=GREY, lw=1.2, marker="|")
    words = f"critical difference {difference:.2f}{'' if fits else ', past any gap'}"
    axes.text(1, row + 0.4, words, color=GREY, fontsize=9, va="center")
