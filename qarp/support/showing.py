"""What every result that can show itself offers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from qarp.support.documents import PathLike

# Looked up by name when it is wanted, as pandas finds its plotting backend, so that no result depends on it.
_RENDERER = "qarp.report.pages"


class Showable:
    def _page(self) -> Any:
        return import_module(_RENDERER).page_of(self)

    def plot(self) -> "Figure":
        """The report's charts, in one figure."""
        return self._page().figure()

    def save_report(self, path: "PathLike", table: Any = None) -> None:
        """Write a self-contained HTML page. It also describes `table`, from `qarp.load_table`."""
        self._page().save(path, table)

    def _repr_html_(self) -> str:
        return self._page().fragment()
