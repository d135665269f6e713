"""Finds plugins and looks up what they add. Built-ins arrive through the same hooks."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import import_module, metadata
from typing import Generic, TypeVar

import pluggy

from qarp import hookspecs
from qarp.hookspecs import Ansatz, BackendKind, Embedding, MeasureSet, MetaLearner
from qarp.support.errors import InputError, unknown
from qarp.support.progress import note

BUILT_IN = "built-in"

Component = TypeVar("Component", Ansatz, Embedding, MeasureSet, MetaLearner, BackendKind)


@dataclass
class Plugins:
    """The loaded plugins, and a line for each thing that went wrong with them."""

    manager: pluggy.PluginManager
    origins: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    def add(self, plugin: object, name: str, origin: str) -> None:
        try:
            self.manager.register(plugin, name)
            self.manager.check_pending()
        except pluggy.PluginValidationError:
            self.manager.unregister(name=name)
            raise
        self.origins[name] = origin

    def report(self, problem: str) -> None:
        if problem not in self.problems:
            self.problems.append(problem)
            note(problem)


@cache
def plugins() -> Plugins:
    found = Plugins(pluggy.PluginManager("qarp"))
    found.manager.add_hookspecs(hookspecs)
    for point in metadata.entry_points(group="qarp"):
        origin = f"{point.dist.name} {point.dist.version}" if point.dist else point.value
        try:
            found.add(point.load(), f"{origin}:{point.name}", origin)
        except (Exception, SystemExit) as error:
            found.report(f"skipped plugin {origin}: {type(error).__name__}: {error}")
    return found


class Catalogue(Generic[Component]):
    """Everything that one hook returns, by name."""

    def __init__(self, what: str, hook: str, kind: type[Component], *built_in_modules: str) -> None:
        self.what, self.hook, self._built_in_modules = what, hook, built_in_modules
        self._kind: type[Component] = kind

    def _offers(self) -> Iterator[tuple[Component, str]]:
        found = plugins()
        for module in self._built_in_modules:
            if not found.manager.has_plugin(module):
                found.add(import_module(module), module, BUILT_IN)
        # Called one at a time, so that a failure costs only its own plugin.
        for implementation in getattr(found.manager.hook, self.hook).get_hookimpls():
            origin = found.origins[implementation.plugin_name]
            try:
                offered = list(implementation.function() or ())
                if not all(isinstance(item, self._kind) and isinstance(item.name, str) for item in offered):
                    raise TypeError(f"it must return a list of qarp.{self._kind.__name__}")
            except (Exception, SystemExit) as error:
                found.report(f"skipped {self.hook} of plugin {origin}: {type(error).__name__}: {error}")
                continue
            yield from ((item, origin) for item in offered)

    @cached_property
    def _claims(self) -> dict[str, list[tuple[Component, str]]]:
        claims: dict[str, list[tuple[Component, str]]] = {}
        for item, origin in sorted(self._offers(), key=lambda offer: offer[1] != BUILT_IN):
            claims.setdefault(item.name, []).append((item, origin))
        for name, rivals in claims.items():
            if len(rivals) > 1:
                built_in = rivals[0][1] == BUILT_IN
                outcome = "the built-in one stays in use" if built_in else "neither is used"
                plugins().report(f"{self._clash(name, rivals)}; {outcome}")
                claims[name] = rivals[:1] if built_in else rivals
        return claims

    def _clash(self, name: str, rivals: list[tuple[Component, str]]) -> str:
        return f"the {self.what} name {name!r} is claimed by {' and '.join(origin for _, origin in rivals)}"

    def names(self) -> list[str]:
        return [name for name, rivals in self._claims.items() if len(rivals) == 1]

    def _entry(self, name: str) -> tuple[Component, str]:
        if not isinstance(name, str) or name not in self._claims:
            raise unknown(self.what, name, self.names())
        rivals = self._claims[name]
        if len(rivals) > 1:
            raise InputError(f"{self._clash(name, rivals)}; uninstall or rename one")
        return rivals[0]

    def __getitem__(self, name: str) -> Component:
        return self._entry(name)[0]

    def origin(self, name: str) -> str:
        """`BUILT_IN`, or the distribution and version that added `name`."""
        return self._entry(name)[1]

    def forget(self) -> None:
        self.__dict__.pop("_claims", None)


ansatze = Catalogue("ansatz", "qarp_ansatze", Ansatz, "qarp.circuits.ansatze")
embeddings = Catalogue("embedding", "qarp_embeddings", Embedding, "qarp.circuits.embeddings")
measure_sets = Catalogue(
    "measure set", "qarp_measures", MeasureSet, "qarp.measures.sets", "qarp.measures.selection"
)
meta_learners = Catalogue(
    "meta-learner", "qarp_meta_learners", MetaLearner, "qarp.meta.learners", "qarp.paper.learners"
)
backend_kinds = Catalogue("backend kind", "qarp_backends", BackendKind, "qarp.backends.kinds")

CATALOGUES = (ansatze, embeddings, measure_sets, meta_learners, backend_kinds)


@contextmanager
def registered(plugin: object, name: str = "temporary") -> Iterator[None]:
    """Use a module or object with hook implementations as a plugin, without installing it."""
    plugins().add(plugin, name, name)
    try:
        for catalogue in CATALOGUES:
            catalogue.forget()
        yield
    finally:
        plugins().manager.unregister(name=name)
        for catalogue in CATALOGUES:
            catalogue.forget()
