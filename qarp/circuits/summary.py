"""What users are told about one circuit."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from qarp.circuits.design import Design
from qarp.circuits.elementary import GateCounts

_SCALING_WORDS = {None: "", "none": "unscaled", "standard": "standardised", "quantile": "quantile-scaled"}


@dataclass(frozen=True, kw_only=True)
class CircuitSummary(Design):
    """A fitted design with its size and score. Fields read as attributes or as `summary["ansatz"]`.

    The gate counts are for one circuit on a fully connected device, and the routed ones are for the chosen
    device. `circuits` is how many run for each row. `accuracy_source` is "corrected cross-validation",
    "cross-validation", "training rows", "prediction", "paper protocol" or "none", and `accuracy_error` is a
    standard error.
    """

    two_qubit_gates: int
    gates: int
    circuits: int
    accuracy: float | None
    accuracy_source: str
    accuracy_error: float | None = None
    metric: str = "accuracy"
    noiseless_accuracy: float | None = None
    routed_two_qubit_gates: int | None = None
    routed_gates: int | None = None

    @classmethod
    def of(cls, design: Design, counts: GateCounts, **facts: Any) -> "CircuitSummary":
        return cls(**_design_fields(design), **counts._asdict(), **facts)

    @property
    def design(self) -> Design:
        return Design(**_design_fields(self))

    @property
    def cost(self) -> int:
        if self.routed_two_qubit_gates is None or self.routed_gates is None:
            return GateCounts(self.two_qubit_gates, self.gates).cost
        return GateCounts(self.routed_two_qubit_gates, self.routed_gates).cost

    @property
    def inputs(self) -> str:
        """What the circuit is fed, and the penalty on it where that isn't the usual one."""
        kind = "components" if self.reduction == "pca" else "columns"
        decay = "" if self.weight_decay is None else f", decay {self.weight_decay:g}"
        return f"{self.columns} {kind[:-1] if self.columns == 1 else kind}, {_SCALING_WORDS[self.scaling]}{decay}"

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def keys(self) -> list[str]:
        return list(self)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def _design_fields(design: Design) -> dict[str, Any]:
    return {field.name: getattr(design, field.name) for field in fields(Design)}


def as_table(summaries: Sequence[CircuitSummary]) -> pd.DataFrame:
    rows = [vars(summary) for summary in summaries]
    # Columns that say nothing are left out, and each one that is built costs more than a small circuit's training.
    names = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    return pd.DataFrame(
        {name: np.array([row[name] for row in rows]) for name in names}, copy=False
    ).infer_objects()
