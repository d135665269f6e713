"""`qarp noise`."""

from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from qarp.cli import loading, options, table_options, terminal

if TYPE_CHECKING:
    from qarp.studies.noise import NoiseStudy

_TITLES = {
    "device": "On each backend",
    "strength": "Against noise strength (1 is the profile's own)",
    "shots": "Against shots",
    "depth": "Against depth",
}
_SETTING = ("backend", "strength", "shots", "layers", "routed_two_qubit_gates")


def _many(flag: str, name: str, kind: click.ParamType, text: str) -> Callable[[Any], Any]:
    def convert(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[Any] | None:
        return [
            kind(part, option, context) for part in options.comma_separated(context, option, values)
        ] or None

    return click.option(flag, name, metavar="A,B", multiple=True, callback=convert, help=text)


@click.command("noise")
@options.data
@table_options.terms
@_many("--backend", "backend", click.STRING, "Profiles to study; by default aer-manila.")
@click.option("--embedding", metavar="NAME", help="The circuit's embedding.")
@click.option("--ansatz", metavar="NAME", help="The circuit's ansatz.")
@click.option("--layers", type=int, help="The circuit's depth, outside the depth study.")
@click.option("--qubits", type=int, help="The circuit's width.")
@_many("--studies", "studies", click.STRING, "Any of device, strength, shots and depth; by default all.")
@_many("--strengths", "strengths", click.FLOAT, "Multiples of each profile's noise.")
@_many("--shots", "shots", click.INT, "Shots for each circuit.")
@_many("--depths", "depths", click.INT, "Numbers of layers.")
@_many(
    "--mitigations", "mitigations", click.STRING, "Any of none, calibration, readout, zne and readout+zne."
)
@click.option("--rows", type=int, help="The most rows to test; by default up to 300.")
@options.config
@options.report
@options.seed
@options.as_json
def command(
    data: str,
    target: str | None,
    drop: tuple[str, ...],
    report: Path | None,
    seed: int,
    as_json: bool,
    **choices: Any,
) -> None:
    """Show held-out accuracy against device, noise strength, shots and depth. Nothing is submitted."""
    from qarp.studies.noise import noise

    options.refuse_overwriting(report, data)
    table = loading.load(data, target, drop, seed, as_json, choices)
    given = {name: value for name, value in choices.items() if value is not None}
    study = noise(table, random_state=seed, **given)
    if report:
        from qarp.report.noise import page
        from qarp.report.provenance import command_words

        page(study).save(report, table, command_words(click.get_current_context()))
    if as_json:
        facts = {"design": vars(study.design), "tested_rows": study.rows, "metric": study.metric}
        terminal.emit_json({"dataset": table.summary(), **facts, "results": study.results})
    else:
        _show(study)


def _show(study: "NoiseStudy") -> None:
    design = study.design
    terminal.say(f"Circuit: {design.embedding} + {design.ansatz}, qubits: {design.qubits}")
    terminal.say(f"Cells: {study.metric} and its standard error on {study.rows} held-out rows, by mitigation")
    methods = list(dict.fromkeys(each["mitigation"] for each in study.results))
    for name, results in groupby(study.results, lambda each: each["study"]):
        rows = []
        for (backend, strength, *rest), group in groupby(
            results, lambda each: [each[key] for key in _SETTING]
        ):
            cells = {
                each["mitigation"]: f"{each['accuracy']:.3f} +/- {each['accuracy_error']:.3f}"
                for each in group
            }
            rows.append((backend, f"{strength:g}", *rest, *map(cells.get, methods)))
        terminal.table(
            ("Backend", "Strength", "Shots", "Layers", "2-qubit gates", *methods), rows, _TITLES[name]
        )
