"""How training went, and which classes the trained circuit confuses."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator

from qarp.report.canvas import BLUE, GREY, INK, PALE, WIDTH, Chart, lettering
from qarp.search.result import HeldOut

_MOST_POINTS = 500
_PROBABILITY_BINS = (0.02, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.98)
_MOST_LABELLED = 40
_CELL_INCHES = 0.27
_CORNERS = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


def learning_curve(losses: np.ndarray | None) -> Chart | None:
    if losses is None or not len(losses):
        return None

    def draw(axes: Axes) -> None:
        stretches = np.array_split(np.arange(len(losses)), min(len(losses), _MOST_POINTS))
        axes.plot([s.mean() + 1 for s in stretches], [losses[s].mean() for s in stretches], color=BLUE)
        axes.set(xlabel="training step", ylabel="training loss", xlim=(0, None), ylim=(0, None))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        axes.grid(axis="y")

    return Chart("Learning curve", draw)


def reliability(held_out: HeldOut | None) -> Chart | None:
    """Of two classes, the second's probability; of more, every class's."""
    if held_out is None:
        return None
    classes = held_out.prediction.probabilities.shape[1]
    shown = slice(1 if classes == 2 else 0, None)
    given, true = (
        held_out.prediction.probabilities[:, shown].ravel(),
        np.eye(classes)[held_out.y][:, shown].ravel(),
    )
    weights = np.repeat(held_out.weights, len(given) // len(held_out.y))
    bins = np.digitize(given, _PROBABILITY_BINS)
    points = [
        (
            np.average(given[rows], weights=weights[rows]),
            np.average(true[rows], weights=weights[rows]),
            rows.sum(),
        )
        for rows in (bins == each for each in np.unique(bins))
    ]

    def draw(axes: Axes) -> None:
        expected, observed, counts = np.array(points).T
        axes.plot([0, 1], [0, 1], color=GREY, ls=":", lw=1)
        axes.errorbar(
            expected, observed, np.sqrt(expected * (1 - expected) / counts), fmt="o", color=BLUE, lw=1
        )
        axes.set(
            xlabel="predicted probability",
            ylabel="share of rows with that class",
            xlim=(-0.03, 1.03),
            ylim=(-0.03, 1.03),
        )
        axes.grid()

    return Chart("Reliability", draw)


def confusion_matrix(counts: np.ndarray | None, classes: np.ndarray) -> Chart | None:
    if counts is None:
        return None
    size = len(classes)

    def draw(axes: Axes) -> None:
        true, predicted = np.nonzero(counts)
        shares = counts[true, predicted] / counts.sum(axis=1)[true]
        # Empty cells are left out, which keeps a page small when there are many classes.
        squares = np.column_stack([predicted, true])[:, None] + _CORNERS
        axes.add_collection(PolyCollection(list(squares), array=shares, cmap="Blues", clim=(-0.1, 1), lw=0))
        if size <= _MOST_LABELLED:
            for row, column, share in zip(true.tolist(), predicted.tolist(), shares, strict=True):
                style = {"color": "white" if share > 0.55 else INK, "size": 10 if size <= 5 else 8}
                axes.text(
                    column, row, str(counts[row, column]), style, ha="center", va="center", in_layout=False
                )
            axes.hlines(np.arange(size) + 0.5, -0.5, size - 0.5, PALE, lw=0.5)
            axes.vlines(np.arange(size) + 0.5, -0.5, size - 0.5, PALE, lw=0.5)
        shown = range(0, size, -(-size // _MOST_LABELLED))
        labels = _class_labels(axes, classes, shown)
        upright = max(map(len, labels)) <= max(2, 20 // size)
        turned: dict[str, Any] = {
            "rotation": 45 if size <= 8 else 90,
            "ha": "right",
            "va": "center",
            "rotation_mode": "anchor",
        }
        axes.set_xticks(shown, labels, fontsize=9, **({} if upright else turned))
        axes.set_yticks(shown, labels, fontsize=9)
        axes.set(
            xlim=(-0.5, size - 0.5), ylim=(size - 0.5, -0.5), xlabel="predicted class", ylabel="true class"
        )
        axes.tick_params(length=0, pad=5)
        axes.spines[:].set(visible=True, color=PALE)

    margin = 0.6 + 0.08 * min(max(len(str(label)) for label in classes), 16)
    side = margin + max(2.4, _CELL_INCHES * min(size, _MOST_LABELLED))
    return Chart("Confusion matrix", draw, side, max(WIDTH, side))


def _class_labels(axes: Axes, classes: np.ndarray, shown: range) -> list[str]:
    labels = [lettering(axes, classes[i], 16, otherwise=f"class {i}") for i in shown]
    if len(set(labels)) == len(labels):
        return labels
    return [f"{i}: {label}" for i, label in zip(shown, labels, strict=True)]
