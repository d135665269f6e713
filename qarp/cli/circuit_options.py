"""Options that choose or limit circuits. Each has the name of its Python keyword."""

from typing import Any

import click

from qarp.cli.options import Command, comma_separated

protocol = click.option(
    "--protocol",
    type=click.Choice(["default", "paper"]),
    default="default",
    help="'paper' is the paper's training.",
)
knowledge = click.option("--kb", metavar="FILE", help="A knowledge base other than the shipped one.")
use_measures = click.option(
    "--use-measures", multiple=True, callback=comma_separated, metavar="NAMES", help="Rank from these alone."
)
noise_aware = click.option(
    "--noise-aware/--no-noise-aware", default=True, help="Train under the backend's noise, or only calibrate."
)


def _count(flag: str, least: int, text: str) -> Any:
    return click.option(flag, type=click.IntRange(least), metavar="N", help=text)


_SEARCH = (
    click.option(
        "--prefer", type=click.Choice(["small", "accurate"]), default="small", help="'accurate' ignores size."
    ),
    click.option(
        "--tolerance",
        type=click.FloatRange(0),
        metavar="T",
        help="How far behind the best a smaller circuit may score.",
    ),
    click.option("--family", metavar="NAME", help="Only 'variational' circuits, or 'kernel' machines."),
    click.option("--entangled", is_flag=True, help="Only circuits with a two-qubit gate."),
    _count("--min-qubits", 1, "Fewest qubits in a circuit."),
    _count("--max-qubits", 1, "Most qubits in a circuit."),
    _count("--max-two-qubit-gates", 0, "Most CNOTs for a row, as routed on a device."),
    _count("--max-gates", 1, "Most gates for a row, as routed on a device."),
    click.option(
        "--time-budget", type=click.FloatRange(0), metavar="SECONDS", help="Search for about this long."
    ),
    click.option("--verify/--no-verify", default=True, help="Race a short list, or only predict."),
    knowledge,
    click.option("--meta-learner", metavar="NAME", help="A registered meta-learner."),
)


def search(command: Command) -> Command:
    """What `recommend` and `fit` share."""
    for option in reversed(_SEARCH):
        command = option(command)
    return command
