"""Options that several commands share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def comma_separated(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[str]:
    """A callback that lets a repeatable option also take `a,b,c`."""
    return [part.strip() for value in values for part in value.split(",") if part.strip()]


def many(flag: str, name: str, kind: click.ParamType, text: str) -> Callable[[Any], Any]:
    """An option with any number of values of one `kind`, or None."""

    def convert(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[Any] | None:
        return [kind(part, option, context) for part in comma_separated(context, option, values)] or None

    return click.option(flag, name, metavar="A,B", multiple=True, callback=convert, help=text)


class OutputPath(click.Path):
    """A file to write, checked before the work starts so that none is lost."""

    def __init__(self) -> None:
        super().__init__(dir_okay=False, writable=True, path_type=Path)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not Path(value).absolute().parent.is_dir():
            self.fail(f"the folder of {value} doesn't exist", param, ctx)
        return super().convert(value, param, ctx)


def _use_config(context: click.Context, option: click.Parameter, path: str | None) -> None:
    if path is not None:
        os.environ["QARP_CONFIG"] = path


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document and nothing else.")
seed = click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True, help="Seed for all chance."
)
config = click.option(
    "--config", metavar="FILE", callback=_use_config, expose_value=False, help="Another backends.yaml."
)
dry_run = click.option("--dry-run", is_flag=True, help="Show what would go to a remote device, and stop.")
report = click.option("--report", type=OutputPath(), metavar="F.html", help="Write a self-contained report.")
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="A Dask scheduler, in place of this machine's cores."
)
target = click.option("--target", metavar="COLUMN", help="The label column: a name, or a position from 0.")
drop = click.option(
    "--drop", metavar="COLUMNS", multiple=True, help="Columns to leave out; repeat or use commas."
)


def _use_shots(context: click.Context, option: click.Parameter, shots: str | None) -> None:
    if shots is not None:
        from qarp.backends.config.profiles import using_shots

        context.meta["shots"] = shots
        context.with_resource(using_shots(int(shots) if shots.isdecimal() and len(shots) < 20 else shots))


def _use_old_results(context: click.Context, option: click.Parameter, choice: str | None) -> None:
    if choice is not None:
        from qarp.backends.spending import old_results

        context.with_resource(old_results(choice))


shots = click.option(
    "--shots",
    metavar="N|auto",
    callback=_use_shots,
    expose_value=False,
    help="Overrule the profile's shots.",
)


def backend(command: Command) -> Command:
    """--backend, and two options that hold for whichever backend the command uses."""
    name = click.option("--backend", metavar="NAME", help="A profile from backends.yaml.")
    old_results = click.option(
        "--old-results",
        type=click.Choice(["reuse", "buy"]),
        callback=_use_old_results,
        expose_value=False,
        help="If a paid device ran this over a day ago: take those values, or pay for new ones.",
    )
    return name(shots(old_results(command)))


def data(command: Command) -> Command:
    """DATA, --target and --drop."""
    return click.argument("data")(target(drop(command)))


def refuse_overwriting(output: Path | None, *inputs: str | None) -> None:
    """An output that is also an input would destroy it."""
    if (
        output
        and output.is_file()
        and any(path and Path(path).is_file() and output.samefile(path) for path in inputs)
    ):
        raise click.UsageError(f"{output} is an input of this command; write to another file")
