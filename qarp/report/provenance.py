"""What it takes to get a result again: the command, and the versions."""

import os
import platform
import shlex
import sys
from contextlib import suppress
from importlib import metadata
from typing import Any

import click
from click.core import ParameterSource

from qarp import __version__

_ALWAYS_USED = ("numpy", "scipy", "pandas", "scikit-learn", "numba", "pennylane")
_SOMETIMES_USED = {
    "qiskit": "qiskit",
    "qiskit_aer": "qiskit-aer",
    "qiskit_ibm_runtime": "qiskit-ibm-runtime",
    "braket": "amazon-braket-sdk",
    "torch": "torch",
    "problexity": "problexity",
}
# --config isn't among a command's values; it sets the first of these.
_SETTINGS = ("QARP_CONFIG", "QARP_BACKEND")


def command_words(context: click.Context) -> list[str]:
    """The running command, as quoted words for a POSIX shell. The seed is always spelled out."""
    arguments: list[str] = []
    options = []
    for parameter in context.command.params:
        name = parameter.name or ""
        given = context.get_parameter_source(name) is not ParameterSource.DEFAULT or name == "seed"
        if given and (value := (context.meta | context.params).get(name)) is not None:
            if isinstance(parameter, click.Option):
                options += _option_words(parameter, value)
            else:
                arguments += map(str, [value] if parameter.nargs == 1 else value)
    like_an_option = any(argument.startswith("-") and argument != "-" for argument in arguments)
    words = [*options, "--", *arguments] if like_an_option else [*arguments, *options]
    settings = [f"{name}={_quoted(os.environ[name])}" for name in _SETTINGS if os.environ.get(name)]
    return [*settings, *context.command_path.split(), *map(_quoted, words)]


def _option_words(option: click.Option, value: Any) -> list[str]:
    flag = max(option.opts, key=len)
    if option.is_flag:
        return [flag] if value else option.secondary_opts[:1]
    return [word for each in (value if option.multiple else [value]) for word in (flag, str(each))]


def _quoted(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    # A page can't hold control characters, but the shell's $'...' can spell them.
    spelled = (chr(b) if 32 <= b < 127 and chr(b) not in "'\\" else f"\\{b:03o}" for b in os.fsencode(word))
    return f"$'{''.join(spelled)}'"


def versions() -> dict[str, str]:
    """Of qarp, Python, the libraries that results depend on, and installed plugins."""
    found = {"qarp": __version__, "Python": platform.python_version()}
    for name in (*_ALWAYS_USED, *(name for module, name in _SOMETIMES_USED.items() if module in sys.modules)):
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    plugins = (entry.dist for entry in metadata.entry_points(group="qarp"))
    return found | {plugin.name: plugin.version for plugin in plugins if plugin}
