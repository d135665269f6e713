"""Options that choose or limit circuits."""

import click

from qarp.cli.options import Command

protocol = click.option(
    "--protocol",
    type=click.Choice(["default", "paper"]),
    default="default",
    help="'paper' is the paper's training.",
)
metric = click.option(
    "--metric",
    type=click.Choice(["accuracy", "balanced_accuracy", "balanced-accuracy"]),
    default="accuracy",
    metavar="[accuracy|balanced_accuracy]",
    callback=lambda context, option, value: value.replace("-", "_"),
    help="With balanced_accuracy, each class counts equally.",
)
knowledge = click.option("--kb", metavar="FILE", help="A knowledge base other than the shipped one.")
meta_learner = click.option("--meta-learner", metavar="NAME", help="A registered meta-learner.")


def search(command: Command) -> Command:
    """What `recommend` and `fit` share."""
    for option in (
        meta_learner,
        knowledge,
        metric,
        click.option("--max-gates", type=click.IntRange(1), metavar="N", help="Most gates, before routing."),
        click.option(
            "--max-two-qubit-gates", type=click.IntRange(0), metavar="N", help="Most CNOTs, after routing."
        ),
        click.option("--max-qubits", type=click.IntRange(1), metavar="N", help="Most qubits in a circuit."),
        click.option("--verify/--no-verify", default=True, help="Race a short list, or only predict."),
    ):
        command = option(command)
    return command
