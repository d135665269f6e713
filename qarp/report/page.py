"""One result's charts and template, as a figure, a notebook output or a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup
from matplotlib.figure import Figure

from qarp.report.canvas import Chart, as_figure, as_svg
from qarp.report.provenance import versions
from qarp.support.documents import PathLike
from qarp.support.errors import InputError
from qarp.support.files import write_atomically
from qarp.support.text import shortened, visible
from qarp.support.words import counted, in_words, p_value, with_error

if TYPE_CHECKING:
    from qarp.data.table import Table


@dataclass(frozen=True)
class Page:
    """`facts` are the variables of `template`, and `charts` are what `.plot()` shows."""

    title: str
    template: str
    charts: list[Chart]
    facts: dict[str, Any]

    def figure(self) -> Figure:
        if not self.charts:
            raise InputError("this result holds no scores or measures to plot")
        return as_figure(self.charts)

    def fragment(self) -> str:
        """HTML for a notebook. Its styles reach nothing outside it."""
        return self._render(self.template, dataset=None, command=(), versions=None)

    def save(self, path: PathLike, table: "Table | None" = None, command: Sequence[str] = ()) -> None:
        """Write a whole page. It also describes `table`, and shows the quoted words of `command`."""
        dataset = table.summary() if table else None
        page = self._render("document.html", dataset=dataset, command=command, versions=versions())
        write_atomically(path, page)

    def _render(self, template: str, **more: Any) -> str:
        return _templates().get_template(template).render(self.facts, page=self, **more)


def _as_text(value: object) -> object:
    """Every string that a template writes passes through here, and is then escaped."""
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("qarp.report"),
        autoescape=True,
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "svg": as_svg,
        "name": lambda name: Markup("<bdi>{}</bdi>").format(shortened(name)),
        "percent": lambda share: "-" if share is None else f"{share:.0%}",
        "with_error": with_error,
        "in_words": in_words,
        "p_value": p_value,
        "sentence": lambda text: text[:1].upper() + text[1:],
        "counted": counted,
    }
    return environment
