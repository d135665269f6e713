"""The `qarp` command."""

import gc
import pkgutil
import sys
from importlib import import_module

import click

from qarp import __version__
from qarp.cli import commands, streams, terminal, watch
from qarp.support.errors import QarpError

# Importing the libraries makes a million objects that stay. Looking for garbage among them takes a tenth of a run.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="qarp")
def qarp() -> None:
    """Find, train and run the smallest quantum circuit that learns your table well."""


def _owning_stdout(command: click.Command) -> click.Command:
    """Only the callbacks are wrapped, since help must still go to stdout."""
    if command.callback:
        command.callback = terminal.reserved_stdout()(command.callback)
    for subcommand in getattr(command, "commands", {}).values():
        _owning_stdout(subcommand)
    return command


for _module in pkgutil.iter_modules(commands.__path__):
    qarp.add_command(_owning_stdout(import_module(f"{commands.__name__}.{_module.name}").command))


def run(arguments: list[str] | None = None) -> int:
    """Run one command and return its exit status."""
    try:
        with terminal.session():
            return qarp.main(arguments, prog_name="qarp", standalone_mode=False) or 0
    except BaseException as error:
        # Libraries turn Ctrl-C into errors of their own, during an import above all.
        if watch.interrupted.is_set() or isinstance(error, click.Abort | KeyboardInterrupt):
            terminal.error("interrupted")
            return watch.INTERRUPTED
        return _report(error)


def _report(error: BaseException) -> int:
    if isinstance(error, click.exceptions.NoArgsIsHelpError):
        error.show()
        return error.exit_code
    if isinstance(error, click.ClickException):
        terminal.error(error.format_message())
        return error.exit_code
    if isinstance(error, QarpError):
        terminal.error(str(error))
        return error.exit_status
    raise error


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    stdout, stderr = streams.install_outlets()
    try:
        watch.start(stderr)
        status = run()
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = watch.INTERRUPTED
    if status == watch.INTERRUPTED:
        watch.end_now()
    if stdout.failure and not status:
        status = 1
        if not isinstance(stdout.failure, BrokenPipeError):  # a reader such as `head` has had enough
            terminal.error(f"can't write to standard output: {stdout.failure.strerror}")
    gc.freeze()  # or Python would go through every object once more on its way out
    sys.exit(status)
