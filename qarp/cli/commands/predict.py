from pathlib import Path

import click

from qarp.cli import options, terminal
from qarp.cli.dry_run import stopping_if
from qarp.support.progress import log
from qarp.support.words import counted


@click.command("predict")
@click.argument("model")
@options.data
@click.option("-o", "--output", type=options.OutputPath(), help="Write a table here instead of printing.")
@click.option("--proba", is_flag=True, help="Add each class's probability.")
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
    backend: str | None,
    dry_run: bool,
    seed: int,
    as_json: bool,
) -> None:
    """Predict a label for each row of DATA.

    The model finds its own columns and passes over the rest, so --target and --drop aren't needed.
    """
    import numpy as np
    import pandas as pd

    from qarp.backends.config.profiles import get_backend
    from qarp.data.rows import load_rows
    from qarp.data.writing import to_csv_text, write_table
    from qarp.estimators.model_file import read_model
    from qarp.models.running import predict

    options.refuse_overwriting(output, model, data)
    fitted, device = read_model(model), get_backend(backend, seed)
    rows = load_rows(data, fitted.schema, target=fitted.target or target, layout=fitted.layout, seed=seed)
    log.info(
        "%s",
        f"Predicting {counted(len(rows), 'row')} from {counted(rows.shape[1], 'column')} on {device.name}.",
    )
    with stopping_if(dry_run, device, as_json):
        answers, probabilities = predict(fitted.model, fitted.schema.values(rows), device)
    task = fitted.model.task
    labels, classes = task.decode(answers), task.decode(np.arange(probabilities.shape[1]))
    frame = pd.DataFrame({"prediction": labels})
    if proba:
        shares = pd.DataFrame(probabilities, columns=[f"p({label})" for label in classes])
        frame = pd.concat([frame, shares], axis=1)
    if output:
        write_table(output, frame)
    if as_json:
        extra = {"classes": classes, "probabilities": probabilities} if proba else {}
        terminal.emit_json({"backend": device.name, "predictions": labels} | extra)
    elif not output:
        terminal.say_block(to_csv_text(frame))
