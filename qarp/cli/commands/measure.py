"""`qarp measure`."""

from typing import Any

import click

from qarp.cli import loading, options, table_options, terminal
from qarp.measures.glossary import glossary_for


@click.command("measure")
@options.data
@table_options.task
@table_options.columns
@click.option(
    "--measures",
    metavar="SET",
    multiple=True,
    default=["default"],
    show_default=True,
    callback=options.comma_separated,
    help="A measure set: default, regression, problexity or a plugin's; repeat or use commas.",
)
@options.seed
@options.as_json
def command(
    data: str,
    target: str | None,
    drop: tuple[str, ...],
    measures: list[str],
    seed: int,
    as_json: bool,
    **choices: Any,
) -> None:
    """Show how hard a table is to learn: 22 measures for classes, 12 for regression."""
    from qarp.measures.profile import measure

    table = loading.load(data, target, drop, seed, as_json, choices)
    profile = measure(table.X, table.y, measures, seed, task=table.task)
    if as_json:
        terminal.emit_json({"dataset": table.summary(), "measures": profile, "rows_used": profile.rows_used})
        return
    glossary = glossary_for(table.task)
    rows = [(name, f"{value:.4g}", *glossary.get(name, (None, None))) for name, value in profile.items()]
    terminal.table(("Measure", "Value", "Group", "Meaning"), rows, "Complexity profile")
