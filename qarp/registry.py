"""Finds plugins and looks up what they add. Built-ins arrive through the same hooks."""

import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import cache
from importlib import import_module, metadata
from math import isfinite
from typing import Any, Generic, TypeVar

import pluggy

from qarp import hookspecs
from qarp.hookspecs import Ansatz, BackendKind, Embedding, MeasureSet, MetaLearner
from qarp.support import limits
from qarp.support.errors import InputError, unknown
from qarp.support.progress import note
from qarp.support.stdout import diverted_descriptor

BUILT_IN = "built-in"

Component = TypeVar("Component", Ansatz, Embedding, MeasureSet, MetaLearner, BackendKind)

_NAME = re.compile(r"\w[\w.-]*")
_FUNCTIONS = ("layer", "encode", "compute", "build", "create", "shape", "columns")
_CHOICES = {
    "readout": ("first", "last", "all"),
    "scaling": ("none", "standard", "quantile"),
    "task": ("regressor", "classifier"),
}
# Re-entrant, because a plugin may look things up while it is being imported or asked.
_lock = threading.RLock()


class Plugins:
    """The plugins, and a line for each thing that went wrong with them."""

    def __init__(self) -> None:
        self.manager = pluggy.PluginManager("qarp")
        self.manager.add_hookspecs(hookspecs)
        self.entry_points = sorted(metadata.entry_points(group="qarp"), key=origin_of)
        self.origins: dict[str, str] = {}
        self.problems: list[str] = []
        self._waiting = list(self.entry_points)

    def add(self, plugin: object, name: str, origin: str) -> None:
        try:
            self.manager.register(plugin, name)
            self.manager.check_pending()
            if origin != BUILT_IN and not self.manager.get_hookcallers(plugin):
                raise pluggy.PluginValidationError(plugin, "it has no function marked with @qarp.hookimpl")
        except pluggy.PluginValidationError:
            self.manager.unregister(name=name)
            raise
        self.origins[name] = origin

    def load(self) -> None:
        """Import the waiting plugins. One whose own import led here has no hooks yet, and waits on."""
        while point := next((each for each in self._waiting if not _is_being_imported(each)), None):
            self._waiting.remove(point)
            with self.guarding(f"plugin {origin_of(point)}"):
                self.add(point.load(), _key(point), origin_of(point))
            _forget()

    def is_loaded(self, point: metadata.EntryPoint) -> bool:
        return _key(point) in self.origins

    @contextmanager
    def guarding(self, what: str) -> Iterator[None]:
        """Runs a plugin's code, so that a failure costs only `what` and nothing reaches stdout."""
        try:
            with diverted_descriptor():
                yield
        except (Exception, SystemExit) as error:
            self.report(f"skipped {what}: {type(error).__name__}: {error}")

    def report(self, problem: str) -> None:
        problem = " ".join(problem.split())
        if problem not in self.problems:
            self.problems.append(problem)
            note(problem)


def origin_of(point: metadata.EntryPoint) -> str:
    return f"{point.dist.name} {point.dist.version}" if point.dist else point.value


def _key(point: metadata.EntryPoint) -> str:
    return f"{origin_of(point)}:{point.name}"


def _is_being_imported(point: metadata.EntryPoint) -> bool:
    name = point.value.partition(":")[0].strip()
    modules = (sys.modules.get(each) for each in (name, name.partition(".")[0]))
    return any(getattr(getattr(module, "__spec__", None), "_initializing", False) for module in modules)


_installed = cache(Plugins)


def plugins() -> Plugins:
    with _lock:
        found = _installed()
        found.load()
        return found


def _validate(item: Any) -> None:
    """Mistakes surface here, under the plugin's name, and not in the middle of someone's run."""
    if not isinstance(item.name, str) or not _NAME.fullmatch(item.name):
        raise ValueError("a name takes letters, digits, '_', '-' and '.'")
    for key, value in ((field.name, getattr(item, field.name)) for field in fields(item)):
        optional = isinstance(item, Embedding) and key in ("shape", "columns")
        if key in _FUNCTIONS and not callable(value) and not (optional and value is None):
            raise TypeError(f"{key} must be a function, not {type(value).__name__}")
        if key in _CHOICES and value not in _CHOICES[key]:
            raise unknown(key, value, _CHOICES[key])
    if isinstance(item, Ansatz):
        limits.whole_number("min_qubits", item.min_qubits, limits.QUBITS)
    if isinstance(item, MeasureSet) and not (
        item.tasks and {*item.tasks} <= {"classification", "regression"}
    ):
        raise ValueError("tasks must be a tuple of 'classification', 'regression' or both")
    if isinstance(item, Embedding) and not (item.factor and isfinite(item.factor) and isfinite(item.offset)):
        raise ValueError("factor and offset must be finite numbers, and factor can't be 0")
    if isinstance(item, Embedding) and item.columns:
        for qubits in range(1, limits.QUBITS + 1):
            limits.whole_number(f"columns({qubits})", item.columns(qubits), 10**9, least=0)
    hash(item)  # caches are keyed on it


class Catalogue(Generic[Component]):
    """Everything that one hook returns, by name."""

    def __init__(self, what: str, hook: str, kind: type[Component], *built_in_modules: str) -> None:
        self.what, self.hook, self._built_in_modules = what, hook, built_in_modules
        self.kind: type[Component] = kind
        self._known: dict[str, list[tuple[Component, str]]] | None = None
        self._asking = False

    def _claims(self) -> dict[str, list[tuple[Component, str]]]:
        with _lock:
            found = plugins()
            if self._known is not None:
                return self._known
            claims = {item.name: [(item, BUILT_IN)] for item in self._built_ins(found)}
            # A hook that builds on what is registered sees the built-ins alone.
            if not self._asking:
                self._asking = True
                try:
                    for item, origin in self._offers(found):
                        claims.setdefault(item.name, []).append((item, origin))
                finally:
                    self._asking = False
                self._known = {name: self._settled(name, rivals) for name, rivals in claims.items()}
            return self._known or claims

    def _implementations(self, found: Plugins) -> list[tuple[Any, str]]:
        implementations = getattr(found.manager.hook, self.hook).get_hookimpls()
        return [(each.function, found.origins[each.plugin_name]) for each in implementations]

    def _built_ins(self, found: Plugins) -> Iterator[Component]:
        for module in self._built_in_modules:
            if not found.manager.has_plugin(module):
                found.add(import_module(module), module, BUILT_IN)
        for function, origin in self._implementations(found):
            if origin == BUILT_IN:
                yield from function()

    def _offers(self, found: Plugins) -> list[tuple[Component, str]]:
        """Each plugin is asked on its own, so that a failure costs only that one."""
        offers = []
        for function, origin in self._implementations(found):
            if origin == BUILT_IN:
                continue
            with found.guarding(f"{self.hook} of plugin {origin}"):
                returned = function() or ()
                items: list[Any] = [None] if isinstance(returned, self.kind) else list(returned)
                if not all(isinstance(item, self.kind) for item in items):
                    raise TypeError(f"it must return a list of qarp.{self.kind.__name__}")
                for item in items:
                    with found.guarding(f"the {self.what} {item.name!r} of plugin {origin}"):
                        _validate(item)
                        offers.append((item, origin))
        return offers

    def _settled(self, name: str, rivals: list[tuple[Component, str]]) -> list[tuple[Component, str]]:
        if len(rivals) == 1:
            return rivals
        built_in = rivals[0][1] == BUILT_IN
        outcome = "the built-in one stays in use" if built_in else "neither is used"
        plugins().report(f"{self._clash(name, rivals)}; {outcome}")
        return rivals[:1] if built_in else rivals

    def _clash(self, name: str, rivals: list[tuple[Component, str]]) -> str:
        return f"the {self.what} name {name!r} is claimed by {' and '.join(origin for _, origin in rivals)}"

    def names(self) -> list[str]:
        return [name for name, rivals in self._claims().items() if len(rivals) == 1]

    def _entry(self, name: str) -> tuple[Component, str]:
        rivals = self._claims().get(name) if isinstance(name, str) else None
        if not rivals:
            raise unknown(self.what, name, self.names())
        if len(rivals) > 1:
            raise InputError(f"{self._clash(name, rivals)}; uninstall or rename one")
        return rivals[0]

    def __getitem__(self, name: str) -> Component:
        return self._entry(name)[0]

    def origin(self, name: str) -> str:
        """`BUILT_IN`, or the distribution and version that added `name`."""
        return self._entry(name)[1]

    def describe(self, name: str) -> str:
        """How a message refers to `name`."""
        origin = self.origin(name)
        return f"the {self.what} {name!r}{'' if origin == BUILT_IN else f' of plugin {origin}'}"

    def forget(self) -> None:
        self._known = None


ansatze = Catalogue("ansatz", "qarp_ansatze", Ansatz, "qarp.circuits.ansatze")
embeddings = Catalogue("embedding", "qarp_embeddings", Embedding, "qarp.circuits.embeddings")
measure_sets = Catalogue(
    "measure set", "qarp_measures", MeasureSet, "qarp.measures.sets", "qarp.measures.selection"
)
meta_learners = Catalogue(
    "meta-learner",
    "qarp_meta_learners",
    MetaLearner,
    "qarp.knowledge.prediction.learners",
    "qarp.paper.learners",
)
backend_kinds = Catalogue("backend kind", "qarp_backends", BackendKind, "qarp.backends.kinds")

CATALOGUES = (ansatze, embeddings, measure_sets, meta_learners, backend_kinds)


def _forget() -> None:
    for catalogue in CATALOGUES:
        catalogue.forget()


@contextmanager
def registered(plugin: object, name: str = "temporary") -> Iterator[None]:
    """Use a module or object with hook implementations as a plugin, without installing it."""
    found = plugins()
    earlier_problems = list(found.problems)
    found.add(plugin, name, name)
    try:
        _forget()
        yield
    finally:
        found.manager.unregister(name=name)
        found.problems = earlier_problems
        _forget()
