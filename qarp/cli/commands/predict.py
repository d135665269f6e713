from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from qarp.cli import options, terminal
from qarp.cli.dry_run import stopping_if
from qarp.support.errors import InputError
from qarp.support.progress import log
from qarp.support.words import counted

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from qarp.backends.base import Backend
    from qarp.estimators.fitted import Fitted


@click.command("predict")
@click.argument("model")
@options.data
@click.option("-o", "--output", type=options.OutputPath(), help="Write a table here instead of printing.")
@click.option("--proba", is_flag=True, help="Add each class's probability.")
@click.option(
    "--interval",
    type=float,
    metavar="SHARE",
    help="For regression: add a range that holds this share, such as 0.9.",
)
@options.backend
@options.config
@options.dry_run
@options.seed
@options.as_json
def command(
    model: str,
    data: str,
    target: str | None,
    drop: tuple[str, ...],
    output: Path | None,
    proba: bool,
    interval: float | None,
    backend: str | None,
    dry_run: bool,
    seed: int,
    as_json: bool,
) -> None:
    """Predict a label or a number for each row of DATA.

    The model finds its own columns and passes over the rest, so --target and --drop aren't needed.
    """
    from qarp.backends.config.profiles import get_backend
    from qarp.data.labels import CLASSIFICATION
    from qarp.data.rows import load_rows
    from qarp.data.writing import to_csv_text, write_table
    from qarp.estimators.model_file import read_model

    options.refuse_overwriting(output, model, data)
    fitted, device = read_model(model), get_backend(backend, seed)
    rows = load_rows(data, fitted.schema, target=fitted.target or target, layout=fitted.layout, seed=seed)
    log.info(
        "%s",
        f"Predicting {counted(len(rows), 'row')} from {counted(rows.shape[1], 'column')} on {device.name}.",
    )
    if proba and fitted.model.task.name != CLASSIFICATION:
        raise InputError(
            "--proba needs classes, and this model is a regression; --interval 0.9 gives a range"
        )
    with stopping_if(dry_run, device, as_json):
        found = _predicted(fitted, fitted.schema.values(rows), device, proba, interval)
    frame = _as_frame(found)
    if output:
        write_table(output, frame)
    if as_json:
        terminal.emit_json({"backend": device.name} | found)
    elif not output:
        terminal.say_block(to_csv_text(frame))


def _predicted(
    fitted: "Fitted", values: "np.ndarray", device: "Backend", proba: bool, interval: float | None
) -> dict[str, Any]:
    """The keys of --json."""
    import numpy as np

    from qarp.models.running import predict

    if interval is not None:
        found = fitted.with_interval(values, device, interval)
        return {"predictions": found[:, 0], "coverage": interval, "intervals": found[:, 1:]}
    task, (answers, probabilities) = fitted.model.task, predict(fitted.model, values, device)
    classes = task.decode(np.arange(probabilities.shape[1]))
    return {"predictions": task.decode(answers)} | (
        {"classes": classes, "probabilities": probabilities} if proba else {}
    )


def _as_frame(found: dict[str, Any]) -> "pd.DataFrame":
    import pandas as pd

    parts = [pd.DataFrame({"prediction": found["predictions"]})]
    if "classes" in found:
        parts.append(
            pd.DataFrame(found["probabilities"], columns=[f"p({label})" for label in found["classes"]])
        )
    if "intervals" in found:
        parts.append(pd.DataFrame(found["intervals"], columns=["lower", "upper"]))
    return pd.concat(parts, axis=1)
