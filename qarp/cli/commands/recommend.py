"""`qarp recommend`."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from qarp.cli import circuit_options, options, table_options, terminal
from qarp.cli.loading import load
from qarp.cli.recommendation import fit_command, show_recommendation

# The options that the suggested `qarp fit` needs in order to train the same model.
_SHARED = (
    "target",
    "task",
    "drop",
    "keep",
    "categorical",
    "groups",
    "time",
    "sample_weight",
    "metric",
    "backend",
    "shots",
    "seed",
)


@click.command("recommend")
@options.data
@table_options.terms
@table_options.test
@click.option(
    "--embedding", multiple=True, callback=options.comma_separated, metavar="NAMES", help="Only these."
)
@click.option(
    "--ansatz", multiple=True, callback=options.comma_separated, metavar="NAMES", help="Only these."
)
@circuit_options.search
@circuit_options.use_measures
@click.option("--paper", is_flag=True, help="Use the paper's circuits, recommender and training.")
@click.option("--depth-learner", metavar="NAME", help="With --paper: the meta-learner for the depth.")
@click.option("--measures", metavar="SET", help="With --paper: the measure set.")
@options.backend
@circuit_options.noise_aware
@options.config
@options.report
@click.option("-v", "--verbose", is_flag=True, help="Also show the evidence.")
@options.seed
@options.as_json
@click.pass_context
def command(
    context: click.Context,
    data: str,
    target: str | None,
    drop: tuple[str, ...],
    report: Path | None,
    verbose: bool,
    seed: int,
    as_json: bool,
    **choices: Any,
) -> None:
    """Find the smallest circuit that learns DATA well.

    DATA is a file, - for standard input, or a built-in name such as iris, wine or moons.
    """
    from qarp.api.recommend import recommend

    options.refuse_overwriting(report, data, choices["test"])
    table = load(data, target, drop, seed, as_json, choices)
    result = recommend(table, random_state=seed, **choices)
    if report:
        from qarp.report.provenance import command_words
        from qarp.report.recommendation import page

        page(result).save(report, table, command_words(context))
    if as_json:
        terminal.emit_json({"dataset": table.summary()} | result.to_dict())
        return
    given = [each for each in context.command.params if each.name in _SHARED]
    shared = {
        each.opts[0].removeprefix("--"): (context.meta | context.params)[str(each.name)]
        for each in given
        if context.get_parameter_source(str(each.name)) is not ParameterSource.DEFAULT
    }
    show_recommendation(
        result,
        fit_command(data, result.best, shared | ({"protocol": "paper"} if choices["paper"] else {})),
        verbose,
    )
