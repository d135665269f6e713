"""Reads one backends.yaml. Its errors name keys and lines, and never repeat a line, which might hold a secret."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import yaml

from qarp.support.errors import InputError, unknown

_MOST_NODES = 100_000
_MOST_DEPTH = 20
_CREDENTIAL = re.compile(r"token|secret|passw|credential|(api|access|private)[-_ ]?key|^(key|auth.*)$", re.I)


class ConfigFile(NamedTuple):
    """`problems` has a line for each profile that can't be used, and `profiles` has it without its keys."""

    default: str | None
    profiles: dict[str, dict[str, Any]]
    problems: dict[str, str]


class _Loader(yaml.SafeLoader):
    """Also reads 1e-3 as a number, as YAML 1.2 does."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), list("-+.0123456789")
)


@lru_cache(maxsize=32)
def read_config(content: bytes, path: str) -> ConfigFile:
    try:
        root = yaml.compose(content, _Loader)
        return _interpret(root) if root else ConfigFile(None, {}, {})
    except (yaml.YAMLError, InputError, RecursionError) as error:
        raise InputError(f"{path}: {_describe(error)}") from None


def _describe(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"line {error.problem_mark.line + 1} isn't valid YAML: {error.problem}"
    return "it is nested too deeply" if isinstance(error, RecursionError) else "it isn't valid YAML"


def _interpret(root: yaml.Node) -> ConfigFile:
    for count, _ in enumerate(_walk(root)):
        if count > _MOST_NODES:
            raise InputError(f"it has more than {_MOST_NODES:,} values once its aliases are expanded")
    _check_keys(root)
    sections = dict(_entries(root, "it should be a mapping with the keys: default, backends"))
    for key in sections.keys() - {"default", "backends"}:
        raise unknown("key", key, ("default", "backends"))
    default = sections.get("default")
    if default is not None and not isinstance(default, yaml.ScalarNode):
        raise InputError("'default' should be the name of a backend")
    config = ConfigFile(None if _is_empty(default) else default.value, {}, {})  # type: ignore[union-attr]
    for name, node in _entries(sections.get("backends"), "'backends' should map each name to a profile"):
        try:
            if name in config.profiles:
                raise InputError(f"it is defined again on line {node.start_mark.line + 1}")
            config.profiles[name] = _profile(node)
        except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
            config.profiles[name], config.problems[name] = {}, _describe(error)
    return config


def _profile(node: yaml.Node) -> dict[str, Any]:
    if not isinstance(node, yaml.MappingNode):
        raise InputError("it should be a mapping, such as {kind: native}")
    for inner in _walk(node):
        _check_keys(inner)
    # Constructing resolves `<<` in place, and other profiles may share these nodes.
    return _Loader("").construct_document(_copied(node))


def _copied(node: yaml.Node) -> yaml.Node:
    value = node.value
    if isinstance(node, yaml.MappingNode):
        value = [(_copied(key), _copied(child)) for key, child in value]
    elif isinstance(node, yaml.SequenceNode):
        value = [_copied(child) for child in value]
    return type(node)(node.tag, value, node.start_mark, node.end_mark)


def _is_empty(node: yaml.Node | None) -> bool:
    return node is None or node.tag.endswith(":null")


def _entries(node: yaml.Node | None, complaint: str) -> list[tuple[str, yaml.Node]]:
    if _is_empty(node):
        return []
    if not isinstance(node, yaml.MappingNode) or not all(isinstance(key.value, str) for key, _ in node.value):
        raise InputError(complaint)
    return [(key.value, value) for key, value in node.value]


def _walk(node: yaml.Node, depth: int = 0) -> Iterator[yaml.Node]:
    """Every node, as often as aliases repeat it."""
    if depth > _MOST_DEPTH:
        raise RecursionError
    yield node
    if isinstance(node, yaml.CollectionNode):
        for item in node.value:
            for child in item if isinstance(item, tuple) else (item,):
                yield from _walk(child, depth + 1)


def _check_keys(node: yaml.Node) -> None:
    seen = set()
    for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
        line = key.start_mark.line + 1
        if not isinstance(key.value, str):
            raise InputError(f"a key on line {line} isn't plain text")
        if _CREDENTIAL.search(key.value):
            raise InputError(
                f"the key {key.value!r} on line {line} looks like a credential; "
                "remove it, and use the provider's own store"
            )
        if key.value in seen:
            raise InputError(f"the key {key.value!r} is repeated on line {line}")
        seen.add(key.value)
