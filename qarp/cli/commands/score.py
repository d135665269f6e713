"""`qarp score`."""

import click

from qarp.cli import options, table_options, terminal
from qarp.cli.dry_run import stopping_if
from qarp.support.errors import InputError, unknown
from qarp.support.words import counted, in_words, with_error


@click.command("score")
@click.argument("model")
@click.argument("data")
@options.target
@table_options.weights
@table_options.metric
@options.backend
@options.config
@options.dry_run
@options.seed
@options.as_json
def command(
    model: str,
    data: str,
    target: str | None,
    sample_weight: str | None,
    metric: str | None,
    backend: str | None,
    dry_run: bool,
    seed: int,
    as_json: bool,
) -> None:
    """Score a saved model on the labelled rows of DATA, by every metric. --metric puts one first."""
    from qarp.api.score import fitted_of, labelled
    from qarp.backends.config.profiles import get_backend
    from qarp.validation.scorer import scores_of

    fitted, device = fitted_of(model), get_backend(backend, seed)
    task = fitted.model.task
    if metric not in (None, *task.metrics):
        raise unknown("metric", metric, task.metrics)
    rows = labelled(fitted, data, None, target, sample_weight, seed)
    with stopping_if(dry_run, device, as_json):
        scores = scores_of(fitted.model, rows, device)
    if metric and metric not in scores:
        raise InputError(f"{metric} isn't defined on these rows, whose targets are too alike")
    scores = dict(sorted(scores.items(), key=lambda item: item[0] != (metric or task.metric)))
    if as_json:
        terminal.emit_json({"backend": device.name, "rows": len(rows), "scores": scores})
    else:
        title = f"{counted(len(rows), 'row')} on {device.name}"
        terminal.table(
            ["metric", "score"],
            [(in_words(name), with_error(value)) for name, value in scores.items()],
            title,
        )
