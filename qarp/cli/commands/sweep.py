from pathlib import Path

import click

from qarp.cli import circuit_options, options, terminal
from qarp.cli.circuit_tables import show_circuits
from qarp.cli.loading import load
from qarp.support.words import counted


def _numbers(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[int]:
    return [click.INT(part, option, context) for part in options.comma_separated(context, option, values)]


@click.command("sweep")
@options.data
@click.option("--embedding", multiple=True, callback=options.comma_separated, help="Embeddings to try.")
@click.option("--ansatz", multiple=True, callback=options.comma_separated, help="Ansätze to try.")
@click.option("--layers", multiple=True, callback=_numbers, metavar="N,...", help="Depths to try.")
@click.option("--qubits", multiple=True, callback=_numbers, metavar="N,...", help="Widths to try.")
@click.option("--splits", type=int, metavar="N", help="Folds, or for the paper's protocol random splits.")
@circuit_options.protocol
@circuit_options.metric
@click.option("-o", "--output", type=options.OutputPath(), help="Also write the results as a table.")
@options.backend
@options.config
@options.seed
@options.as_json
def command(
    data: str,
    target: str | None,
    drop: tuple[str, ...],
    splits: int | None,
    protocol: str,
    metric: str,
    output: Path | None,
    backend: str | None,
    seed: int,
    as_json: bool,
    **grid: list[str] | list[int],
) -> None:
    """Train and score every candidate, or every combination of those named."""
    from qarp.backends.config.profiles import get_backend
    from qarp.circuits.summary import as_table
    from qarp.data.dataset import Dataset
    from qarp.data.writing import write_table
    from qarp.models.variational.protocols import Protocol
    from qarp.studies.sweep import sweep_dataset

    options.refuse_overwriting(output, data)
    device, table = get_backend(backend, seed), load(data, target, drop, seed, as_json)
    results = sweep_dataset(
        Dataset.of(table.X, table.y), grid, splits, Protocol(protocol, metric), device, seed
    )
    results.sort(key=lambda circuit: (-(circuit.accuracy or 0), circuit.gates))
    if output:
        write_table(output, as_table(results))
    if as_json:
        terminal.emit_json(
            {"dataset": table.summary(), "results": [circuit.to_dict() for circuit in results]}
        )
        return
    show_circuits(results, f"{counted(len(results), 'circuit')}, scored by {results[0].accuracy_source}")
    if len(results) > 1:
        terminal.say("The highest of many scores is optimistic. `qarp recommend` gives a fair estimate.")
