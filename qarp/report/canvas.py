"""Puts charts on a matplotlib Figure, or into SVG for a page. Neither needs pyplot or a display."""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import matplotlib
import matplotlib.style
from markupsafe import Markup
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from qarp.support.text import shortened

# Inches. At this width the lettering is readable both on a phone and in half of a page.
WIDTH = 4.8
# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, RED, GREEN, PINK, AMBER = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"
INK, GREY, PALE = "#1c2430", "#667080", "#e3e7ec"

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "font.size": 10,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "grid.color": PALE,
    **dict.fromkeys(["figure.facecolor", "axes.facecolor"], "white"),
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], INK),
}


class Chart(NamedTuple):
    """`draw` fills one Axes. Sizes are in inches."""

    title: str
    draw: Callable[[Axes], None]
    height: float = 3.4
    width: float = WIDTH


class _NotebookFigure(Figure):
    """A notebook shows a plain Figure only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def as_figure(charts: Sequence[Chart]) -> Figure:
    """The charts with their titles, two to a row; a wide one has a row to itself."""
    rows: list[list[Chart]] = []
    for chart in charts:
        if rows and len(rows[-1]) == 1 and max(chart.width, rows[-1][0].width) <= WIDTH:
            rows[-1].append(chart)
        else:
            rows.append([chart])
    heights = [max(chart.height for chart in row) + 0.5 for row in rows]
    width = max(sum(chart.width + 0.3 for chart in row) for row in rows)
    with matplotlib.rc_context(_STYLE):
        figure = _NotebookFigure(figsize=(width, sum(heights)), layout="constrained")
        grid = figure.add_gridspec(len(rows), max(map(len, rows)), height_ratios=heights)
        for i, row in enumerate(rows):
            for j, chart in enumerate(row):
                # Subfigures keep one chart's long labels from squeezing the charts above and below it.
                axes = figure.add_subfigure(grid[i, :] if chart.width > WIDTH else grid[i, j]).add_subplot()
                chart.draw(axes)
                axes.set_title(lettering(axes, chart.title, 44), fontsize=11, fontweight="bold")
    return figure


def as_svg(chart: Chart) -> Markup:
    """An element to put in a page. Its text stays text, so the browser finds a font for any script."""
    drawing = io.StringIO()
    style = _STYLE | {"svg.fonttype": "none", "svg.hashsalt": ascii(chart.title)}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure = Figure(figsize=(chart.width, chart.height), layout="constrained")
        FigureCanvasSVG(figure)
        chart.draw(figure.add_subplot())
        figure.savefig(drawing, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    body = drawing.getvalue().partition("<svg")[2].partition(">")[2]
    # Matplotlib's `*` rule would restyle a whole notebook, and its group ids repeat in every chart.
    body = re.sub(
        r'<style.*?</style>|(?<=<g) id="[^"]*"|(?<=>)\n *| font-family: [^;">]*;?(?=[^<>]*>)', "", body
    )
    least = f"min-width: {chart.width * 72:.0f}px; " if chart.width > WIDTH else ""
    return Markup(
        '<svg class="chart" role="img" aria-label="{}" viewBox="0 0 {:.1f} {:.1f}" style="{}max-width: {:.0f}px">{}'
    ).format(
        shortened(chart.title), chart.width * 72, chart.height * 72, least, chart.width * 100, Markup(body)
    )


def lettering(axes: Axes, name: object, most: int = 24, otherwise: str | None = None) -> str:
    """A user's name as a label. If matplotlib must draw it and has no font for it, `otherwise` or escapes."""
    text = shortened(name, most)
    if text.isascii() or isinstance(axes.figure.canvas, FigureCanvasSVG):
        return text
    fonts = [
        font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[family])))
        for family in matplotlib.rcParams["font.family"]
    ]
    if all(any(font.get_char_index(ord(c)) for font in fonts) for c in text):
        return text
    return otherwise or shortened(ascii(str(name))[1:-1], most)
