"""Which circuits a user's options name, and the settings that each is tuned over."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from qarp import registry
from qarp.circuits.program import Program
from qarp.knowledge.fingerprints import reference
from qarp.models.families import FAMILIES, family_named
from qarp.models.kernel.design import KernelDesign
from qarp.models.variational.protocols import DefaultProtocol
from qarp.support.errors import InputError, unknown
from qarp.support.progress import note
from qarp.support.words import counted

Keywords = dict[str, Any]

VARIATIONAL = "variational"
_AXES = ("family", "embedding", "ansatz", "layers", "qubits")
_RIVALS = {
    "ansatz": ("tree", "strongly-entangling", "hardware-efficient"),
    "embedding": ("reupload", "angle", "lifted"),
}
# Shallow for noisy tables, and deep with a light penalty for curved boundaries. A kernel tunes its own gains.
_SETTINGS: tuple[Keywords, ...] = ({"layers": 1}, {"layers": 3}, {"layers": 5, "weight_decay": 1.5})
# On two qubits a line, a ring and a tree are all the same wiring.
_USUAL_QUBITS = 3


@dataclass(frozen=True)
class Circuit:
    """`keywords` are an estimator's. Each of `settings` adds some, and tuning chooses among those."""

    name: str
    keywords: Keywords
    settings: tuple[Keywords, ...] = ({},)

    @property
    def takes_amplitudes(self) -> bool:
        return registry.embeddings[self.keywords["embedding"]].takes_amplitudes(self.keywords.get("scaling"))

    @property
    def from_plugin(self) -> bool:
        parts = (
            (registry.embeddings, self.keywords["embedding"]),
            (registry.ansatze, self.keywords.get("ansatz")),
        )
        return any(name and catalogue.origin(name) != registry.BUILT_IN for catalogue, name in parts)


def named_circuits(options: Mapping[str, Any], backends: int) -> list[Circuit]:
    """Those in `circuit`, and every combination of the other options. One that would be alone gets rivals."""
    axes = {axis: values for axis in _AXES if (values := as_list(options[axis]))}
    single = [_parsed(each) for each in as_list(options["circuit"])]
    if single and not axes.keys() & {"family", "embedding", "ansatz"}:
        asked = [combination | own for own in single for combination in _combinations(axes)]
    else:
        asked = [*single, *_combinations(axes)]
    if len(asked) == backends == 1:
        asked += _rivals(asked[0])
    if options["steps"] is not None:
        asked = [_own({"steps": options["steps"]} | each, "steps") for each in asked]
    circuits: dict[str, Circuit] = {}
    for circuit in map(_circuit, asked):
        if circuits.setdefault(circuit.name, circuit) != circuit:
            raise InputError(f"two circuits are called {circuit.name!r}")
    return _equally_tuned(list(circuits.values()), options["tune"])


def as_list(values: Any) -> list[Any]:
    if isinstance(values, str | Mapping) or not hasattr(values, "__iter__"):
        return [] if values is None else [values]
    return list(values)


def _parsed(circuit: Any) -> Keywords:
    """From keywords, or from text such as "angle+c1,layers=2" or "kernel=projected"."""
    if isinstance(circuit, Mapping):
        return {key: value for key, value in circuit.items() if value is not None}
    keywords: Keywords = {}
    for part in str(circuit).split(","):
        key, equals, value = (each.strip() for each in part.partition("="))
        if equals:
            keywords[key.replace("-", "_")] = (
                value if key in ("name", "embedding", "ansatz") else _number(value)
            )
        else:
            embedding, _, ansatz = (each.strip() for each in key.rpartition("+"))
            keywords |= {"embedding": embedding, "ansatz": ansatz} if embedding else {"ansatz": ansatz}
    return keywords


def _number(text: str) -> Any:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text


def _combinations(axes: Mapping[str, list[Any]]) -> list[Keywords]:
    combinations = (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))
    # Beside variational circuits a kernel machine passes over their ansätze. Alone, it refuses them.
    return [_own(each, "ansatz") if VARIATIONAL in axes.get("family", ()) else each for each in combinations]


def _family(keywords: Keywords) -> str:
    fitting = (
        name for name, own in FAMILIES.items() if keywords.keys() - {"name", "steps"} <= {*own.keywords}
    )
    return keywords.get("family") or next(fitting, VARIATIONAL)


def _own(keywords: Keywords, optional: str) -> Keywords:
    """Without the `optional` keyword, if their family has none such."""
    has_it = optional in family_named(_family(keywords)).keywords
    return {key: value for key, value in keywords.items() if has_it or key != optional}


def _rivals(lone: Keywords) -> Iterator[Keywords]:
    """Built-in circuits that differ from it in one part. If it names no part, every plugin's too."""
    shared = (
        {key: value for key, value in lone.items() if key != "name"} if _family(lone) == VARIATIONAL else {}
    )
    part = "embedding" if "embedding" in shared and "ansatz" not in shared else "ansatz"
    yield from (shared | {part: name} for name in _RIVALS[part])
    if not lone.keys() & {"embedding", "ansatz"}:
        for part, catalogue in (("ansatz", registry.ansatze), ("embedding", registry.embeddings)):
            plugins = (name for name in catalogue.names() if catalogue.origin(name) != registry.BUILT_IN)
            yield from (shared | {part: name} for name in plugins)


def _circuit(asked: Keywords) -> Circuit:
    family = _family(asked)
    known, given = (
        family_named(family).keywords,
        {k: v for k, v in asked.items() if k not in ("name", "family")},
    )
    for keyword in given.keys() - {*known}.difference(["protocol"]):
        raise unknown(f"keyword of a {family} model", keyword, [each for each in known if each != "protocol"])
    design = DefaultProtocol().design(given) if family == VARIATIONAL else KernelDesign(**given)
    parts = {"embedding": registry.embeddings[design.embedding].name}
    if design.ansatz:
        parts["ansatz"] = registry.ansatze[design.ansatz].name
    details = [_in_words(key, value) for key, value in sorted(given.items()) if key not in (*parts, "kernel")]
    name = asked.get("name") or ", ".join([design.name, *details])
    return Circuit(str(name), {"family": family} | given | parts)


def _in_words(keyword: str, value: Any) -> str:
    if keyword in ("layers", "qubits", "columns", "steps"):
        return counted(value, keyword.removesuffix("s"))
    return f"{keyword.replace('_', ' ')} {value}"


def _equally_tuned(circuits: list[Circuit], tune: bool) -> list[Circuit]:
    """Whatever a variational circuit leaves open gets the same values as in the others."""
    variational = [each.keywords for each in circuits if each.keywords["family"] == VARIATIONAL]
    widths = [registry.ansatze[each["ansatz"]].min_qubits for each in variational if "qubits" not in each]
    usual = {"qubits": max([_USUAL_QUBITS, *widths])}
    if any("steps" not in each and _is_untraced(usual | each) for each in variational):
        usual["steps"] = DefaultProtocol.UNTRACED_STEPS
        note(f"An untraced circuit is slow to train, so all get {usual['steps']} steps; --steps sets more.")

    def tuned(circuit: Circuit) -> Circuit:
        if circuit.keywords["family"] != VARIATIONAL:
            return circuit
        settings = (
            {key: value for key, value in setting.items() if key not in circuit.keywords}
            for setting in (_SETTINGS if tune else [{}])
        )
        distinct = {tuple(setting.items()): setting for setting in settings}
        # The table alone sets the width of a state.
        shared = {
            key: value for key, value in usual.items() if key != "qubits" or not circuit.takes_amplitudes
        }
        return replace(circuit, keywords=shared | circuit.keywords, settings=tuple(distinct.values()))

    return list(map(tuned, circuits))


def _is_untraced(keywords: Keywords) -> bool:
    """One that can't be built says why on each table."""
    with suppress(InputError):
        return not isinstance(reference(DefaultProtocol().design(keywords)).circuit(), Program)
    return False
