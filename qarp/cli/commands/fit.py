from pathlib import Path
from typing import Any

import click

from qarp.cli import circuit_options, options, terminal
from qarp.cli.circuit_tables import show_circuits
from qarp.cli.dry_run import stopping_if
from qarp.cli.loading import load
from qarp.support.progress import note


@click.command("fit")
@options.data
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
@circuit_options.protocol
@circuit_options.search
@options.backend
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
    protocol: str,
    backend: str | None,
    on_device: str,
    gradient: str,
    dry_run: bool,
    seed: int,
    as_json: bool,
    **choices: Any,
) -> None:
    """Train a circuit on DATA and save it. Where none is named, recommend one first."""
    from dataclasses import fields, replace

    from qarp.backends.config.profiles import get_backend
    from qarp.circuits.design import Design
    from qarp.data.dataset import Dataset
    from qarp.estimators.fitted import fit_design
    from qarp.estimators.model_file import write_model
    from qarp.models.variational.protocols import Protocol
    from qarp.search.assessment import assess, unscored
    from qarp.search.recommend import recommend_for
    from qarp.search.request import Request

    options.refuse_overwriting(output, data)
    device, request = get_backend(backend, seed), Request.among(choices | {"seed": seed})
    training = Protocol(protocol, request.metric)
    named = protocol == "paper" or any(choices[field.name] is not None for field in fields(Design))
    if named and (request.kb or request.meta_learner):
        raise click.UsageError("--kb and --meta-learner choose a circuit, so they don't go with a named one")
    design = training.design(choices)
    table = load(data, target, drop, seed, as_json)
    dataset = Dataset.of(table.X, table.y)
    if not named:
        result = recommend_for(dataset, request, device, baselines=False)
    elif request.verify:
        result = assess(dataset, design, training, request, device, baselines=False)
    else:
        result = unscored(dataset, design, training, request, device)
    for remark in result.warnings:
        note(remark)
    summary = result.best
    with stopping_if(dry_run, device, as_json):
        fitted = fit_design(dataset, summary.design, training, device, seed, on_device, gradient, summary)
    write_model(output, replace(fitted, target=table.target, layout=table.layout))
    if as_json:
        terminal.emit_json({"dataset": table.summary(), "circuit": summary.to_dict(), "model": str(output)})
    else:
        scored = "not scored" if summary.accuracy is None else f"scored by {summary.accuracy_source}"
        show_circuits([summary], f"Trained on all rows, and {scored}")
        terminal.say(f"Saved to {output}")
