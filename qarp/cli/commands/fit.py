from pathlib import Path
from typing import Any

import click

from qarp.cli import circuit_options, options, table_options, terminal
from qarp.cli.dry_run import stopping_if
from qarp.cli.loading import load
from qarp.cli.recommendation import show_answer


@click.command("fit")
@options.data
@table_options.terms
@table_options.test
@click.option(
    "-o", "--output", type=options.OutputPath(), required=True, metavar="MODEL", help="The model file."
)
@click.option("--embedding", metavar="NAME", help="`qarp plugins` lists the names.")
@click.option("--ansatz", metavar="NAME")
@click.option("--layers", type=int, metavar="N")
@click.option("--qubits", type=int, metavar="N")
@click.option("--columns", type=int, metavar="N", help="How many encoded columns the circuit is fed.")
@click.option("--reduction", type=click.Choice(["select", "pca"]))
@click.option("--scaling", type=click.Choice(["none", "standard", "quantile"]))
@click.option("--readout", type=click.Choice(["first", "last", "all"]))
@click.option("--steps", type=int, metavar="N")
@click.option("--learning-rate", type=float, metavar="R")
@click.option("--weight-decay", type=float, metavar="D")
@click.option("--shrink-to", type=int, metavar="N", help="Prune to at most this many gates for a row.")
@click.option(
    "--kernel", type=click.Choice(["fidelity", "projected"]), help="Train a kernel machine of this kind."
)
@click.option(
    "--support-vectors", type=int, metavar="N", help="The training rows that a kernel machine keeps."
)
@click.option("--copies", type=int, metavar="N", help="The power that its kernel is raised to.")
@click.option(
    "--gain-spread", type=float, metavar="S", help="How far its columns' gains may differ; 0 ties them."
)
@circuit_options.protocol
@circuit_options.search
@circuit_options.use_measures
@options.backend
@circuit_options.noise_aware
@click.option(
    "--on-device",
    type=click.Choice(["calibrate", "finetune", "train"]),
    default="calibrate",
    show_default=True,
    help="How much runs on a backend with shots or noise.",
)
@click.option("--gradient", type=click.Choice(["auto", "shift", "spsa"]), default="auto")
@options.config
@options.dry_run
@options.seed
@options.as_json
def command(
    data: str,
    target: str | None,
    drop: tuple[str, ...],
    output: Path,
    backend: str | None,
    dry_run: bool,
    seed: int,
    as_json: bool,
    **choices: Any,
) -> None:
    """Train a circuit on DATA and save it. Where none is named, recommend one first."""
    from qarp.api.fit import fitted_with
    from qarp.backends.config.profiles import get_backend
    from qarp.estimators.model_file import write_model

    options.refuse_overwriting(output, data, choices["test"])
    device, table = get_backend(backend, seed), load(data, target, drop, seed, as_json, choices)
    with stopping_if(dry_run, device, as_json):
        fitted, result = fitted_with(table, None, choices | {"backend": device, "random_state": seed})
    write_model(output, fitted)
    if as_json:
        facts = {
            "circuit": fitted.summary.to_dict(),
            "model": str(output),
            "tested_on": result.tested_on,
            "notes": result.notes,
            "warnings": result.warnings,
            "second_score": result.second_score and result.second_score.to_dict(),
        }
        terminal.emit_json(
            {"dataset": table.summary()} | facts | ({} if result.test is None else {"test": result.test})
        )
    else:
        terminal.heading(f"Trained on all rows: {fitted.summary.label}")
        show_answer(result)
        terminal.say(f"Saved to {output}")
