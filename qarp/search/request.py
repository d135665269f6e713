"""What a user asks of a recommendation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from qarp.circuits.elementary import GateCounts
from qarp.knowledge.store import KnowledgeBase
from qarp.models.metrics import METRICS
from qarp.support import limits
from qarp.support.documents import PathLike
from qarp.support.errors import unknown

_LIMITS = ("max_qubits", "max_two_qubit_gates", "max_gates")


@dataclass(frozen=True)
class Request:
    """The options of `recommend`, which documents them."""

    verify: bool = True
    max_qubits: int | None = None
    max_two_qubit_gates: int | None = None
    max_gates: int | None = None
    metric: str = "accuracy"
    kb: KnowledgeBase | PathLike | None = None
    meta_learner: str | None = None
    use_measures: Sequence[str] | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.metric not in METRICS:
            raise unknown("metric", self.metric, METRICS)
        if isinstance(self.use_measures, str):
            object.__setattr__(self, "use_measures", [self.use_measures])
        for name, least in zip(_LIMITS, (1, 0, 1), strict=True):
            if getattr(self, name) is not None:
                limits.whole_number(name, getattr(self, name), 2**31, least)

    @classmethod
    def among(cls, options: Mapping[str, Any]) -> "Request":
        """Keys that aren't a request's are passed over."""
        return cls(**{field.name: options[field.name] for field in fields(cls) if field.name in options})

    def allows(self, qubits: int, counts: GateCounts) -> bool:
        caps = (getattr(self, name) for name in _LIMITS)
        return all(cap is None or size <= cap for cap, size in zip(caps, (qubits, *counts), strict=True))
