from pathlib import Path
from typing import Any

import click

from qarp.cli import circuit_options, options, table_options, terminal
from qarp.cli.circuit_tables import show_circuits
from qarp.cli.loading import load
from qarp.support.words import counted


def _numbers(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[int]:
    return [click.INT(part, option, context) for part in options.comma_separated(context, option, values)]


@click.command("sweep")
@options.data
@table_options.terms
@table_options.test
@click.option(
    "--embedding", "embeddings", multiple=True, callback=options.comma_separated, help="Embeddings to try."
)
@click.option("--ansatz", "ansatze", multiple=True, callback=options.comma_separated, help="Ansätze to try.")
@click.option("--layers", multiple=True, callback=_numbers, metavar="N,...", help="Depths to try.")
@click.option("--qubits", multiple=True, callback=_numbers, metavar="N,...", help="Widths to try.")
@click.option("--splits", type=int, metavar="N", help="Folds, or for the paper's protocol random splits.")
@circuit_options.protocol
@click.option("-o", "--output", type=options.OutputPath(), help="Also write the results as a table.")
@options.backend
@circuit_options.noise_aware
@options.config
@options.seed
@options.as_json
def command(
    data: str,
    target: str | None,
    drop: tuple[str, ...],
    output: Path | None,
    seed: int,
    as_json: bool,
    **choices: Any,
) -> None:
    """Train and score every candidate, or every combination of those named."""
    from qarp.data.writing import write_table
    from qarp.models.summary import as_table
    from qarp.studies.sweep import swept

    options.refuse_overwriting(output, data, choices["test"])
    table = load(data, target, drop, seed, as_json, choices)
    results = swept(table, None, choices | {"random_state": seed})
    if output:
        write_table(output, as_table(results))
    if as_json:
        terminal.emit_json(
            {"dataset": table.summary(), "results": [circuit.to_dict() for circuit in results]}
        )
        return
    show_circuits(results, f"{counted(len(results), 'circuit')}, scored by {results[0].accuracy_source}")
    if len(results) > 1:
        terminal.say("The best of many scores is optimistic. `qarp recommend` gives a fair estimate.")
