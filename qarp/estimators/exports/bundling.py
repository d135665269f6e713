"""Copies a definition's source, with all of qarp that it uses, so that exported code is the code that qarp runs."""

import ast
import inspect
import sys
from collections.abc import Collection, Mapping
from importlib import import_module


def bundle(root: type, only_methods: Mapping[type, Collection[str]]) -> str:
    """Source that defines `root`. Of a class in `only_methods`, the other methods are left out."""
    bundler = _Bundler({(cls.__module__, cls.__name__): kept for cls, kept in only_methods.items()})
    bundler.add(root.__module__, root.__name__)
    return "\n\n\n".join([bundler.imports(), *bundler.definitions.values()])


class _Module:
    """The statement that binds each of a module's names."""

    def __init__(self, name: str) -> None:
        source = inspect.getsource(import_module(name))
        self._lines = source.split("\n")
        self.binders = {bound: node for node in ast.parse(source).body for bound in _bound_by(node)}

    def text(self, node: ast.stmt, without: Collection[ast.stmt]) -> str:
        """As written, with the comment above it."""
        omitted = {line for method in without for line in (self._span(method).start - 1, *self._span(method))}
        return "\n".join(self._lines[line] for line in self._span(node) if line not in omitted)

    def _span(self, node: ast.stmt) -> range:
        start = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])]) - 1
        while self._lines[start - 1].lstrip().startswith("#"):
            start -= 1
        return range(start, node.end_lineno or node.lineno)


class _Bundler:
    def __init__(self, only_methods: Mapping[tuple[str, str], Collection[str]]) -> None:
        self._only_methods = only_methods
        self._modules: dict[str, _Module] = {}
        self._origins: dict[str, str] = {}
        self._whole_imports: set[str] = set()
        self._named_imports: dict[str, set[str]] = {}
        self.definitions: dict[ast.stmt, str] = {}

    def add(self, origin: str, name: str) -> None:
        """Define `name` as the module `origin` means it, after all that it uses."""
        if origin not in self._modules:
            self._modules[origin] = _Module(origin)
        node = self._modules[origin].binders.get(name)
        if isinstance(node, ast.Import):
            _check_available(node.names[0].name)
            self._whole_imports.add(ast.unparse(node))
        elif isinstance(node, ast.ImportFrom) and node.module:
            self._add_imported(node.module, name)
        elif node and name in self._origins:
            assert self._origins[name] == origin, f"{origin} and {self._origins[name]} both define {name}"
        elif node:
            self._origins[name] = origin
            self._add_definition(origin, name, node)

    def imports(self) -> str:
        named = (
            f"from {module} import {', '.join(sorted(names))}"
            for module, names in self._named_imports.items()
        )
        return "\n".join([*sorted(self._whole_imports), *sorted(named)])

    def _add_imported(self, module: str, name: str) -> None:
        if module.startswith("qarp."):
            self.add(module, name)
        else:
            _check_available(module)
            self._named_imports.setdefault(module, set()).add(name)

    def _add_definition(self, origin: str, name: str, node: ast.stmt) -> None:
        parts, kept = list(ast.iter_child_nodes(node)), self._only_methods.get((origin, name))
        omitted = [
            p for p in parts if kept is not None and isinstance(p, ast.FunctionDef) and p.name not in kept
        ]
        for inner in (inner for part in parts if part not in omitted for inner in ast.walk(part)):
            assert not isinstance(inner, ast.Import | ast.ImportFrom), f"{name} has a late import"
            if isinstance(inner, ast.Name):
                self.add(origin, inner.id)
        self.definitions[node] = self._modules[origin].text(node, omitted)


def _bound_by(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return [node.name]
    if isinstance(node, ast.Import | ast.ImportFrom):
        return [alias.asname or alias.name for alias in node.names]
    targets = (
        node.targets
        if isinstance(node, ast.Assign)
        else [node.target]
        if isinstance(node, ast.AnnAssign)
        else []
    )
    return [name.id for target in targets for name in ast.walk(target) if isinstance(name, ast.Name)]


def _check_available(module: str) -> None:
    package = module.partition(".")[0]
    assert package == "numpy" or package in sys.stdlib_module_names, f"exported code can't import {module}"
