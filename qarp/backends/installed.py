"""Whether an optional dependency is there, without the seconds that importing it takes."""

from importlib.util import find_spec

from qarp.support.errors import require


def check_installed(extra: str, *packages: str) -> None:
    for package in packages:
        if find_spec(package) is None:
            require(package, extra)
