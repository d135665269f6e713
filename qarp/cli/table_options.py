"""Options that say what a table means and how it is scored. Each has the name of its Python keyword."""

import click

from qarp.cli.options import Command

# Spelled out here so that help needn't import the tasks; a test holds them equal. Each task's default is first.
METRICS = {
    "classification": (
        "accuracy",
        "balanced_accuracy",
        "roc_auc",
        "average_precision",
        "f1",
        "mcc",
        "log_loss",
    ),
    "regression": ("r2", "rmse", "mae"),
}

task = click.option("--task", type=click.Choice(list(METRICS)), help="By default it follows from the target.")
metric = click.option(
    "--metric",
    metavar="NAME",
    callback=lambda context, option, value: value and value.replace("-", "_"),
    help=" ".join(
        f"For {name}: {first} (default), {', '.join(rest)}." for name, (first, *rest) in METRICS.items()
    ),
)
weights = click.option("--weights", "sample_weight", metavar="COLUMN", help="What each row counts for.")
test = click.option("--test", metavar="FILE", help="Also score on this file, which nothing is chosen on.")


def columns(command: Command) -> Command:
    keep = click.option(
        "--keep", metavar="COLUMNS", multiple=True, help="Use these, whatever they look like."
    )
    categorical = click.option(
        "--categorical", metavar="COLUMNS", multiple=True, help="Read these as categories."
    )
    return keep(categorical(command))


def splitting(command: Command) -> Command:
    groups = click.option(
        "--groups", metavar="COLUMN", help="Score on new groups; 'none' declares rows independent."
    )
    time = click.option("--time", metavar="COLUMN", help="Score on later rows; 'rows' is the file's order.")
    return groups(time(command))


def terms(command: Command) -> Command:
    """All that `Terms` takes."""
    return task(columns(splitting(weights(metric(command)))))
