"""`qarp export`."""

from pathlib import Path

import click

from qarp.cli import options, terminal
from qarp.support import limits
from qarp.support.errors import InputError


@click.command("export")
@click.argument("model")
@click.option("--format", "form", type=click.Choice(["qasm3"]), default="qasm3", show_default=True)
@click.option("-o", "--output", type=options.OutputPath(), metavar="F", help="Write here, not to stdout.")
@click.option("--data", metavar="FILE", help="Write out the angles for these rows, in place of inputs.")
@click.option("--row", "rows", type=int, multiple=True, help="Only this row of --data, from 0; may repeat.")
@click.option("--circuit", "circuits", type=int, multiple=True, help="Only this circuit, from 0; may repeat.")
@options.as_json
def command(
    model: str,
    form: str,
    output: Path | None,
    data: str | None,
    rows: tuple[int, ...],
    circuits: tuple[int, ...],
    as_json: bool,
) -> None:
    """Write a model's trained circuits for other tools."""
    from qarp.estimators.exports import to_qasm3
    from qarp.estimators.model_file import read_model
    from qarp.support.files import write_atomically

    if rows and data is None:
        raise InputError("--row needs --data")
    fitted, chosen = read_model(model), None
    if data is not None:
        from qarp.data.rows import load_rows

        values = fitted.schema.values(
            load_rows(data, fitted.schema, target=fitted.target, layout=fitted.layout)
        )
        numbers = [limits.whole_number("--row", row, len(values) - 1, least=0) for row in rows]
        numbers = numbers or list(range(len(values)))
        chosen = dict(zip(numbers, fitted.model.features.transform(values[numbers]), strict=True))
    qasm = to_qasm3(fitted, chosen, circuits)
    if output:
        write_atomically(output, qasm.text)
    if as_json:
        sections = [section._asdict() for section in qasm.sections]
        terminal.emit_json(
            {"format": form, "program": qasm.text, "inputs": qasm.inputs, "circuits": sections}
        )
    elif output:
        terminal.say(f"Wrote {output}")
    else:
        terminal.say_block(qasm.text)
