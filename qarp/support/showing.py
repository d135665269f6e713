"""What every result that can show itself offers."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from qarp.data.table import Table
    from qarp.report.page import Page
    from qarp.support.documents import PathLike


class Showable:
    def _page(self) -> "Page":
        raise NotImplementedError

    def plot(self) -> "Figure":
        """The report's charts, in one figure."""
        return self._page().figure()

    def save_report(self, path: "PathLike", table: "Table | None" = None) -> None:
        """Write a self-contained HTML page. It also describes `table`, from `qarp.load_table`."""
        self._page().save(path, table)

    def _repr_html_(self) -> str:
        return self._page().fragment()
