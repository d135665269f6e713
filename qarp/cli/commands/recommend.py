from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from qarp.cli import circuit_options, options, terminal
from qarp.cli.loading import load
from qarp.cli.recommendation import show_recommendation

if TYPE_CHECKING:
    from qarp.backends.base import Backend
    from qarp.data.table import Table
    from qarp.search.request import Request
    from qarp.search.result import Recommendation


@click.command("recommend")
@options.data
@circuit_options.search
@click.option(
    "--use-measures",
    multiple=True,
    callback=options.comma_separated,
    metavar="NAMES",
    help="Rank from these alone.",
)
@click.option("--paper", is_flag=True, help="Use the paper's circuits, recommender and training.")
@click.option("--depth-learner", metavar="NAME", help="With --paper: the meta-learner for the depth.")
@click.option("--measures", metavar="SET", help="With --paper: the measure set.")
@options.backend
@options.config
@options.report
@options.seed
@options.as_json
def command(
    data: str,
    target: str | None,
    drop: tuple[str, ...],
    paper: bool,
    depth_learner: str | None,
    measures: str | None,
    backend: str | None,
    report: Path | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Find the smallest circuit that classifies DATA well.

    DATA is a file, - for standard input, or a built-in name such as iris, wine or moons.
    """
    from qarp.backends.config.profiles import get_backend
    from qarp.data.dataset import Dataset
    from qarp.search.recommend import recommend_for
    from qarp.search.request import Request

    if not paper and (depth_learner or measures):
        raise click.UsageError(
            "--depth-learner and --measures go with --paper; a knowledge base names its own measures"
        )
    options.refuse_overwriting(report, data)
    request = Request.among(choices)
    device, table = get_backend(backend, request.seed), load(data, target, drop, request.seed, as_json)
    if paper:
        result = _as_in_paper(table, request, device, depth_learner, measures or "default")
    else:
        result = recommend_for(Dataset.of(table.X, table.y), request, device)
    if report:
        from qarp.report.provenance import command_words
        from qarp.report.recommendation import page

        page(result).save(report, table, command_words(click.get_current_context()))
    if as_json:
        terminal.emit_json({"dataset": table.summary()} | result.to_dict())
    else:
        show_recommendation(result)


def _as_in_paper(
    table: "Table", request: "Request", backend: "Backend", depth_learner: str | None, measures: str
) -> "Recommendation":
    from dataclasses import replace

    from qarp.data.dataset import Dataset
    from qarp.models.variational.protocols import Protocol
    from qarp.paper.recommender import recommend_as_paper
    from qarp.search.assessment import assess, unscored

    advice = recommend_as_paper(
        table.X,
        table.y,
        meta_learner=request.meta_learner,
        depth_learner=depth_learner,
        measures=measures,
        use_measures=request.use_measures or None,
        random_state=request.seed,
    )
    protocol, data = Protocol("paper", request.metric), Dataset.of(table.X, table.y)
    design = protocol.design({"ansatz": advice.ansatz, "layers": advice.layers})
    result = (assess if request.verify else unscored)(data, design, protocol, request, backend)
    return replace(result, measures=advice.measures)
