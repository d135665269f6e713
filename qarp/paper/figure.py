"""Figure 12: each dataset on its first two principal components."""

import io
import os
from collections.abc import Mapping
from pathlib import Path

from sklearn.decomposition import PCA

from qarp.paper.datasets import PaperDataset
from qarp.support.errors import unknown
from qarp.support.files import write_atomically

_FORMATS = ("png", "svg", "pdf")
_COLUMNS = 5
# Colour and shape both tell the classes apart.
_STYLES = (("#0072B2", "o"), ("#E69F00", "^"), ("#009E73", "s"), ("#CC79A7", "D"))


def figure_format(path: str | os.PathLike[str]) -> str:
    extension = Path(path).suffix.lower().removeprefix(".")
    if extension not in _FORMATS:
        raise unknown("figure format", extension, _FORMATS)
    return extension


def draw_datasets(datasets: Mapping[str, PaperDataset], path: str | os.PathLike[str]) -> None:
    from matplotlib.figure import Figure

    rows = -(-len(datasets) // _COLUMNS)
    figure = Figure(figsize=(2.6 * _COLUMNS, 2.5 * rows), layout="constrained")
    for position, (name, dataset) in enumerate(datasets.items(), start=1):
        axes = figure.add_subplot(rows, _COLUMNS, position)
        points = PCA(2, svd_solver="full").fit_transform(dataset.X)
        for label, (colour, marker) in enumerate(_STYLES):
            across, up = points[dataset.y == label].T
            axes.scatter(across, up, s=10, c=colour, marker=marker, alpha=0.7, linewidths=0)
        axes.set_title(name, fontsize=10)
        axes.set_aspect("equal", adjustable="datalim")
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("First principal component", fontsize=10)
    figure.supylabel("Second principal component", fontsize=10)
    image = io.BytesIO()
    figure.savefig(image, format=figure_format(path), dpi=100)
    write_atomically(path, image.getvalue())
