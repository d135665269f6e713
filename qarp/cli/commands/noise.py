"""`qarp noise`."""

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from qarp.cli import loading, options, table_options, terminal
from qarp.support.words import counted, in_words, with_error

if TYPE_CHECKING:
    from qarp.studies.noise.study import NoiseStudy

_TITLES = {
    "device": "On each backend",
    "strength": "Against noise strength (1 is the profile's own)",
    "shots": "Against shots",
    "depth": "Against depth",
}
_SETTING = ("backend", "strength", "shots", "layers", "routed_two_qubit_gates")


@click.command("noise")
@click.argument("files", nargs=-1, required=True, metavar="[MODEL] DATA")
@options.target
@options.drop
@table_options.terms
@options.many("--backend", "backend", click.STRING, "Profiles to study; by default aer-manila.")
@click.option("--embedding", metavar="NAME", help="The circuit's embedding.")
@click.option("--ansatz", metavar="NAME", help="The circuit's ansatz.")
@click.option("--layers", type=int, help="The circuit's depth, outside the depth study.")
@click.option("--qubits", type=int, help="The circuit's width.")
@options.many("--studies", "studies", click.STRING, "Any of device, strength, shots, depth and source.")
@options.many("--strengths", "strengths", click.FLOAT, "Multiples of each profile's noise.")
@options.many("--shots", "shots", click.INT, "Shots for each circuit.")
@options.many("--depths", "depths", click.INT, "Numbers of layers.")
@options.many(
    "--mitigations",
    "mitigations",
    click.STRING,
    "Any of none, calibration, readout, zne, readout+zne and noise-aware-training.",
)
@click.option("--rows", type=int, help="The most rows to test; by default up to 5,000.")
@options.config
@options.report
@options.seed
@options.as_json
def command(
    files: tuple[str, ...],
    target: str | None,
    drop: tuple[str, ...],
    report: Path | None,
    seed: int,
    as_json: bool,
    **choices: Any,
) -> None:
    """Show what noise and shots cost a saved model or a named circuit, and what wins it back. Nothing is submitted."""
    from qarp.api.noise import noise

    if len(files) > 2:
        raise click.UsageError(f"give DATA, or MODEL and DATA; {files[2]} is one too many")
    if len(files) == 1 and files[0].endswith(".qarp"):
        raise click.UsageError(f"{files[0]} is a model; give labelled DATA after it")
    options.refuse_overwriting(report, *files)
    given = {name: value for name, value in choices.items() if value is not None}
    if len(files) == 1:
        table = loading.load(files[0], target, drop, seed, as_json, choices)
        study = noise(table, random_state=seed, **given)
    elif drop:
        raise click.UsageError("a saved model has its own columns, so --drop doesn't apply")
    else:
        table, study = None, noise(files[1], model=files[0], target=target, random_state=seed, **given)
    if report:
        from qarp.report.noise import page
        from qarp.report.provenance import command_words

        page(study).save(report, table, command_words(click.get_current_context()))
    if as_json:
        terminal.emit_json({"dataset": table.summary() if table else None, **_document(study)})
    else:
        _show(study)


def _document(study: "NoiseStudy") -> dict[str, Any]:
    return {
        "design": vars(study.design),
        "tested_rows": study.rows,
        "metric": study.metric,
        "noiseless": {"accuracy": study.noiseless.value, "accuracy_error": study.noiseless.error},
        "baselines": {study.baseline_name: study.baseline},
        "results": study.results,
        "sources": study.sources,
        "costliest_source": {backend: each["source"] for backend, each in study.costliest.items()},
    }


def _show(study: "NoiseStudy") -> None:
    from qarp.studies.noise.study import paired_error

    metric = in_words(study.metric)
    terminal.say(f"Circuit: {study.design.label}")
    terminal.say(
        f"On {counted(study.rows, 'row')}, its {metric} without noise is {_cell(*study.noiseless)}. "
        f"The {in_words(study.baseline_name)} scores {with_error(study.baseline)}."
    )
    for verdict in study.verdicts:
        terminal.say(verdict)
    terminal.say(f"Cells: {metric}, and the standard error of its difference from the score without noise.")
    methods = list(dict.fromkeys(each["mitigation"] for each in study.results))
    for name, results in groupby(study.results, lambda each: each["study"]):
        rows = []
        for (backend, strength, *rest), group in groupby(
            results, lambda each: [each[key] for key in _SETTING]
        ):
            cells = {each["mitigation"]: _cell(each["accuracy"], paired_error(each)) for each in group}
            rows.append((backend, f"{strength:g}", *rest, *map(cells.get, methods)))
        terminal.table(
            ("Backend", "Strength", "Shots", "Layers", "2-qubit gates", *methods), rows, _TITLES[name]
        )
    if study.sources:
        rows = [
            (each["backend"], each["source"], _cell(each["loss"], each["loss_error"]), each["readout_change"])
            for each in study.sources
        ]
        terminal.table(
            ("Backend", "Source", f"Loss of {metric}", "Change of readouts"), rows, "Each source alone"
        )


def _cell(value: float, error: float | None) -> str:
    return with_error(value, error).replace("±", "+/-")
