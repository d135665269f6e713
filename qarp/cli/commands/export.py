"""`qarp export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from qarp.cli import options, terminal
from qarp.support import limits
from qarp.support.errors import InputError

if TYPE_CHECKING:
    from qarp.estimators.fitted import Fitted


@click.command("export")
@click.argument("model")
@click.option("--format", "form", type=click.Choice(["qasm3", "python"]), default="qasm3", show_default=True)
@click.option("-o", "--output", type=options.OutputPath(), metavar="F", help="Write here, not to stdout.")
@click.option(
    "--preprocessing",
    type=options.OutputPath(),
    metavar="F.py",
    help="Also write the Python file, which turns raw cells into the program's inputs.",
)
@click.option("--data", metavar="FILE", help="Write out the angles for these rows, in place of inputs.")
@click.option("--row", "rows", type=int, multiple=True, help="Only this row of --data, from 0; may repeat.")
@click.option("--circuit", "circuits", type=int, multiple=True, help="Only this circuit, from 0; may repeat.")
@options.as_json
def command(
    model: str,
    form: str,
    output: Path | None,
    preprocessing: Path | None,
    data: str | None,
    rows: tuple[int, ...],
    circuits: tuple[int, ...],
    as_json: bool,
) -> None:
    """Write a model for other tools.

    qasm3 gives its trained circuits. python gives one file that predicts from raw cells, with NumPy alone.
    """
    from qarp.estimators.exports import to_python
    from qarp.estimators.fitted import note_held_rows
    from qarp.estimators.model_file import read_model
    from qarp.support.files import write_atomically

    if form == "python" and (preprocessing or data or rows or circuits):
        raise InputError("--preprocessing, --data, --row and --circuit are for --format qasm3")
    if rows and data is None:
        raise InputError("--row needs --data")
    if output and preprocessing and output.resolve() == preprocessing.resolve():
        raise InputError("--output and --preprocessing name the same file")
    for path in (output, preprocessing):
        options.refuse_overwriting(path, model, data)
    fitted = read_model(model)
    document = {"program": to_python(fitted)} if form == "python" else _qasm(fitted, data, rows, circuits)
    note_held_rows(fitted.model, "The export")
    if preprocessing:
        write_atomically(preprocessing, to_python(fitted))
    if output:
        write_atomically(output, document["program"])
    if as_json:
        terminal.emit_json({"format": form} | document)
    elif output:
        terminal.say(f"Wrote {' and '.join(str(path) for path in (output, preprocessing) if path)}")
    else:
        terminal.say_block(document["program"])


def _qasm(
    fitted: "Fitted", data: str | None, rows: tuple[int, ...], circuits: tuple[int, ...]
) -> dict[str, Any]:
    from qarp.data.rows import load_rows
    from qarp.estimators.exports import to_qasm3
    from qarp.estimators.exports.heads import constant_scores, kernel_machine

    chosen = None
    if data is not None:
        values = fitted.schema.values(
            load_rows(data, fitted.schema, target=fitted.target, layout=fitted.layout)
        )
        numbers = [limits.whole_number("--row", row, len(values) - 1, least=0) for row in rows]
        numbers = numbers or list(range(len(values)))
        chosen = dict(zip(numbers, fitted.model.features.transform(values[numbers]), strict=True))
    qasm = to_qasm3(fitted, chosen, circuits)
    return {
        "program": qasm.text,
        "inputs": qasm.inputs,
        "circuits": [section._asdict() for section in qasm.sections],
        "constant_scores": constant_scores(fitted.model),
    } | kernel_machine(fitted)
