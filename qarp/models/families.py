"""The families of models, and which of them a user's keywords name."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any, NamedTuple

from qarp.circuits.design import Design, note_partial_state
from qarp.data.dataset import Dataset
from qarp.models.kernel import storage as kernel_storage
from qarp.models.kernel.candidate import KernelCandidate
from qarp.models.kernel.design import KernelDesign
from qarp.models.model import Candidate, Model, Restored
from qarp.models.tasks.task import Task
from qarp.models.variational import storage as variational_storage
from qarp.models.variational.candidate import VariationalCandidate
from qarp.support.errors import InputError, unknown


class Family(NamedTuple):
    """`keywords` name one of its candidates. The last two write and read its own part of a model file."""

    keywords: list[str]
    named: Callable[[Mapping[str, Any], Dataset], Candidate]
    to_data: Callable[[Candidate, Model], dict[str, Any]]
    from_data: Callable[[dict[str, Any], Task], Restored]


FAMILIES = {
    VariationalCandidate.family: Family(
        [*(each.name for each in fields(Design)), "protocol"],
        VariationalCandidate.named,
        variational_storage.to_data,
        variational_storage.from_data,
    ),
    KernelCandidate.family: Family(
        [each.name for each in fields(KernelDesign)],
        KernelCandidate.named,
        kernel_storage.to_data,
        kernel_storage.from_data,
    ),
}
KEYWORDS = list(dict.fromkeys(keyword for family in FAMILIES.values() for keyword in family.keywords))


def family_named(name: Any) -> Family:
    if not isinstance(name, str) or name not in FAMILIES:
        raise unknown("family", name, FAMILIES)
    return FAMILIES[name]


def naming(options: Mapping[str, Any]) -> list[str]:
    """The keywords among these that say something of a candidate."""
    given = (keyword for keyword in KEYWORDS if options.get(keyword) is not None)
    return [keyword for keyword in given if (keyword, options[keyword]) != ("protocol", "default")]


def candidate_named(options: Mapping[str, Any], data: Dataset) -> Candidate:
    """Without a `family`, it is the first one that takes most of the keywords given."""
    given = naming(options)
    strangers = {name: [each for each in given if each not in own.keywords] for name, own in FAMILIES.items()}
    name = options.get("family") or min(strangers, key=lambda each: len(strangers[each]))
    family = family_named(name)
    if strangers[name]:
        raise InputError(f"a {name} model has no {strangers[name][0]}")
    candidate = family.named(options, data)
    note_partial_state(candidate.design, data.fitter.available)
    return candidate
