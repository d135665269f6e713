"""Runs the right contract for each component."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from types import SimpleNamespace
from typing import Any

from qarp import registry
from qarp.hookspecs import hookimpl
from qarp.registry import Catalogue
from qarp.support.errors import unknown
from qarp.support.stdout import diverted_stdout
from qarp.testing.circuits import examine_ansatz, examine_embedding
from qarp.testing.findings import Report, require_that
from qarp.testing.others import examine_backend_kind, examine_measure_set, examine_meta_learner

_CONTRACTS: dict[Catalogue[Any], Callable[[Report], None]] = {
    registry.ansatze: examine_ansatz,
    registry.embeddings: examine_embedding,
    registry.measure_sets: examine_measure_set,
    registry.meta_learners: examine_meta_learner,
    registry.backend_kinds: examine_backend_kind,
}


def examine(names: Sequence[str] = ()) -> list[Report]:
    """A report on each component with one of these names, or from such a package. By default, on all plugins'."""
    everything = [(each, name, each.origin(name)) for each in _CONTRACTS for name in each.names()]
    chosen = [] if names else [entry for entry in everything if entry[2] != registry.BUILT_IN]
    for wanted in names:
        matches = [entry for entry in everything if wanted in (entry[1], entry[2], entry[2].split()[0])]
        if not matches:
            raise unknown("plugin or component", wanted, dict.fromkeys(_choices(everything)))
        chosen += matches
    return [_examine(catalogue, name) for catalogue, name, _ in dict.fromkeys(chosen)]


def _choices(everything: list[tuple[Catalogue[Any], str, str]]) -> Iterator[str]:
    for _, name, origin in sorted(everything, key=lambda entry: entry[2] == registry.BUILT_IN):
        yield from (name,) if origin == registry.BUILT_IN else (origin.split()[0], name)


def _examine(catalogue: Catalogue[Any], name: str) -> Report:
    report = Report(catalogue.what, name, catalogue.origin(name))
    with diverted_stdout():
        # Listed only if something goes wrong between the checks.
        if report.run("runs", lambda: _CONTRACTS[catalogue](report)):
            report.findings.pop()
    return report


def _require_passed(reports: list[Report], problems: Sequence[str] = ()) -> None:
    failures = [*problems, *(failure for report in reports for failure in report.failures)]
    require_that(not failures, "\n".join(failures))


def check_plugin(plugin: object) -> list[Report]:
    """Raise an AssertionError unless all that a plugin's module adds keeps its contract. It needn't be installed."""
    found = registry.plugins()
    installed = found.manager.get_name(plugin)
    origin = (
        found.origins[installed] if installed else f"{getattr(plugin, '__name__', 'plugin')} (under test)"
    )
    with nullcontext() if installed else registry.registered(plugin, origin):
        owned = [(each, name) for each in _CONTRACTS for name in each.names() if each.origin(name) == origin]
        reports = [_examine(*entry) for entry in owned]
        _require_passed(reports, [problem for problem in found.problems if origin in problem])
    require_that(reports, f"{origin} adds nothing")
    return reports


def check(component: Any) -> Report:
    """`check_plugin` for one Ansatz, Embedding, MeasureSet, MetaLearner or BackendKind."""
    catalogue = next((each for each in _CONTRACTS if isinstance(component, each.kind)), None)
    if catalogue is None:
        raise unknown(
            "kind of component", type(component).__name__, (each.kind.__name__ for each in _CONTRACTS)
        )
    if component.name in catalogue.names() and catalogue[component.name] == component:
        report = _examine(catalogue, component.name)
        _require_passed([report])
        return report
    return check_plugin(SimpleNamespace(**{catalogue.hook: hookimpl(lambda: [component])}))[0]
