"""The page of a comparison, and the other files that one is saved as."""

import io
from collections.abc import Sequence
from pathlib import Path

import matplotlib

from qarp.data.writing import write_table
from qarp.report.charts.ranks import critical_difference_chart
from qarp.report.latex import as_latex
from qarp.report.page import Page
from qarp.studies.compare.result import Comparison
from qarp.support.documents import PathLike
from qarp.support.files import write_atomically

_FIGURES = ("pdf", "svg", "png")
_PAGES = ("html", "htm")
_DOTS_AN_INCH = 200
# Publishers refuse PDFs with matplotlib's default, Type 3 fonts.
_TRUETYPE = 42


class ComparisonPage(Page):
    def export(self, path: PathLike, command: Sequence[str] = ()) -> None:
        """In the format that the suffix names. Any other is a table."""
        comparison, suffix = self.facts["comparison"], Path(path).suffix.lower().removeprefix(".")
        if suffix in _PAGES:
            self.save(path, command=command)
        elif suffix in _FIGURES:
            image = io.BytesIO()
            with matplotlib.rc_context({"pdf.fonttype": _TRUETYPE}):
                self.figure().savefig(image, format=suffix, dpi=_DOTS_AN_INCH)
            write_atomically(path, image.getvalue())
        elif suffix == "tex":
            write_atomically(path, as_latex(comparison))
        else:
            write_table(path, comparison.table)


def page(comparison: Comparison) -> ComparisonPage:
    return ComparisonPage(
        "Comparison", "comparison.html", [critical_difference_chart(comparison)], {"comparison": comparison}
    )
