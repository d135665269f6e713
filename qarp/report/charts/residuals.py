"""A regression's held-out predictions beside the real values."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from qarp.models.tasks.task import Task
from qarp.report.canvas import BLUE, GREY, RED, Chart
from qarp.search.result import HeldOut

_MOST_POINTS = 1000


def error_charts(held_out: HeldOut, task: Task) -> dict[str, Chart]:
    """Outliers would squeeze the other rows into a line, so those past every prediction are marked at the edge."""
    rows = np.random.default_rng(0).permutation(len(held_out.y))[:_MOST_POINTS]
    answers, far = held_out.prediction.answers, task.outliers(held_out.y)
    in_view = np.concatenate([held_out.y[~far], answers])
    real = held_out.y[rows].clip(in_view.min(), in_view.max())
    usual, shown, predicted = real == held_out.y[rows], task.decode(real), task.decode(answers[rows])

    def scatter(axes: Axes, heights: np.ndarray, label: str) -> None:
        alpha = 0.7 if len(rows) < 300 else 0.35
        axes.plot(predicted[usual], heights[usual], "o", color=BLUE, ms=3.5, mew=0, alpha=alpha)
        if not usual.all():
            axes.plot(predicted[~usual], heights[~usual], "x", color=RED, label="outlier, further out")
            axes.figure.legend(loc="outside lower center")
        axes.set(xlabel="predicted value", ylabel=label)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:z,.10g}"))
        axes.grid()

    def against_real(axes: Axes) -> None:
        ends = [predicted.min(), predicted.max()]
        axes.plot(ends, ends, color=GREY, lw=1, zorder=3)
        scatter(axes, shown, "real value")

    def residuals(axes: Axes) -> None:
        axes.axhline(0, color=GREY, lw=1, zorder=3)
        scatter(axes, shown - predicted, "residual")

    return {
        "against_real": Chart("Predicted against real values", against_real),
        "residuals": Chart("Residuals", residuals),
    }
