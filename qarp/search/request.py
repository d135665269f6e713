"""What a user asks of a recommendation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from math import inf
from numbers import Real
from typing import Any

from qarp import registry
from qarp.circuits.design import is_state, qubits_for
from qarp.circuits.elementary import GateCounts
from qarp.knowledge.store import KnowledgeBase
from qarp.models.families import FAMILIES
from qarp.support import limits
from qarp.support.documents import PathLike
from qarp.support.errors import InputError, unknown

PREFERENCES = ("small", "accurate")
_LEAST = {"max_qubits": 1, "max_two_qubit_gates": 0, "max_gates": 1, "min_qubits": 1}


@dataclass(frozen=True)
class Request:
    """The options of `recommend` that steer the search. It documents them."""

    verify: bool = True
    prefer: str = "small"
    tolerance: float | None = None
    family: str | None = None
    embedding: Sequence[str] = ()
    ansatz: Sequence[str] = ()
    entangled: bool = False
    min_qubits: int | None = None
    max_qubits: int | None = None
    max_two_qubit_gates: int | None = None
    max_gates: int | None = None
    time_budget: float | None = None
    kb: KnowledgeBase | PathLike | None = None
    meta_learner: str | None = None
    use_measures: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name in ("embedding", "ansatz", "use_measures"):
            given = getattr(self, name)
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))
        for what, chosen, choices in (
            ("preference", [self.prefer], PREFERENCES),
            ("family", [self.family] if self.family else [], FAMILIES),
            ("embedding", self.embedding, registry.embeddings.names()),
            ("ansatz", self.ansatz, registry.ansatze.names()),
        ):
            if strangers := [name for name in chosen if name not in choices]:
                raise unknown(what, strangers[0], choices)
        if self.ansatz and self.family and "ansatz" not in FAMILIES[self.family].keywords:
            raise InputError(f"a {self.family} model has no ansatz")
        for name, least in _LEAST.items():
            if getattr(self, name) is not None:
                limits.whole_number(name, getattr(self, name), 2**31, least)
        for name in ("time_budget", "tolerance"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and float(value) >= 0):
                raise InputError(f"{name} must be a number of at least 0, not {value!r}")

    @classmethod
    def among(cls, options: Mapping[str, Any]) -> "Request":
        """Keys that aren't a request's, or are None, are passed over."""
        return cls(**{f.name: options[f.name] for f in fields(cls) if options.get(f.name) is not None})

    @property
    def least_qubits(self) -> int:
        return max(self.min_qubits or 1, 2 if self.entangled else 1)

    def widened(self, design: Any, available: int) -> Any:
        """If amplitudes are asked for by name, `design` with room for all of them, as far as `max_qubits` allows."""
        if not (design.embedding in self.embedding and is_state(design)):
            return design
        enough = qubits_for(design.embedding, available, min(self.max_qubits or limits.QUBITS, limits.QUBITS))
        return replace(design, qubits=design.qubits and max(design.qubits, enough), columns=None)

    def wants(self, design: Any, per_row: GateCounts) -> bool:
        """Whether a fitted design is of the kind asked for, whatever its number of gates."""
        return (
            design.embedding in (self.embedding or [design.embedding])
            and design.ansatz in (self.ansatz or [design.ansatz])
            and self.least_qubits <= (design.qubits or 1) <= (self.max_qubits or limits.QUBITS)
            and (per_row.two_qubit_gates > 0 or not self.entangled)
        )

    def affords(self, per_row: GateCounts, slack: int = 1) -> bool:
        """Whether these gates for a row are within `slack` times the limits."""
        return self.affordable_share(per_row) >= 1 / slack

    def affordable_share(self, per_row: GateCounts) -> float:
        """How many times these gates for a row would fit the limits."""
        caps = zip((self.max_two_qubit_gates, self.max_gates), per_row, strict=True)
        return min((cap / count for cap, count in caps if cap is not None and count), default=inf)
