"""What users are told about one model: its design, its size and its score."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from qarp.backends.base import Backend
from qarp.backends.native import is_native
from qarp.circuits.accounting import gates_once_bound
from qarp.circuits.elementary import GateCounts
from qarp.models.model import Model


@dataclass(frozen=True)
class Size:
    """`gates` are those of the largest circuit, and `gates_per_row` those of all. docs/api.md has each field."""

    circuits: int
    two_qubit_gates: int
    gates: int
    two_qubit_gates_per_row: int
    gates_per_row: int
    bound_gates_per_row: int
    parameters: int
    classical_parameters: int
    routed_two_qubit_gates: int | None = None
    routed_gates: int | None = None
    routed_two_qubit_gates_per_row: int | None = None
    routed_gates_per_row: int | None = None

    @classmethod
    def of(cls, model: Model, backend: Backend | None = None) -> "Size":
        """Routed too, where `backend` is other than the native one."""
        circuits, repeats = (
            [circuit for circuit, _ in model.parts],
            [len(weights) for _, weights in model.parts],
        )

        def sizes(prefix: str, counts: list[GateCounts]) -> dict[str, int]:
            by_kind = dict(zip(GateCounts._fields, np.transpose(counts), strict=True))
            largest = {f"{prefix}{kind}": int(each.max()) for kind, each in by_kind.items()}
            return largest | {
                f"{prefix}{kind}_per_row": int(each @ repeats) for kind, each in by_kind.items()
            }

        counts = sizes("", [circuit.elementary.counts for circuit in circuits])
        if backend is not None and not is_native(backend):
            counts |= sizes("routed_", [backend.routed_counts(circuit.elementary) for circuit in circuits])
        parameters = model.parameters
        return cls(
            circuits=sum(repeats),
            bound_gates_per_row=int(np.dot([gates_once_bound(circuit) for circuit in circuits], repeats)),
            parameters=sum(parameters),
            classical_parameters=sum(parameters) - parameters.angles,
            **counts,
        )

    @property
    def per_row(self) -> GateCounts:
        """The one count that limits, tables and the pick use: what runs for a row, routed where there is a device."""
        if self.routed_two_qubit_gates_per_row is None or self.routed_gates_per_row is None:
            return GateCounts(self.two_qubit_gates_per_row, self.gates_per_row)
        return GateCounts(self.routed_two_qubit_gates_per_row, self.routed_gates_per_row)


@dataclass(frozen=True)
class CircuitSummary:
    """Its own fields, and those of `design` and `size`, all read as attributes or as `summary["ansatz"]`.

    `accuracy` is the value of `metric`, and `accuracy_error` its standard error. `accuracy_source` is "corrected
    cross-validation", "cross-validation", "training rows", "prediction", "paper protocol" or "none".
    """

    design: Any
    size: Size
    family: str
    metric: str
    accuracy: float | None = None
    accuracy_source: str = "none"
    accuracy_error: float | None = None
    noiseless_accuracy: float | None = None
    test_accuracy: float | None = None

    @property
    def label(self) -> str:
        return self.design.label

    @property
    def inputs(self) -> str:
        return self.design.inputs

    @property
    def cost(self) -> int:
        return self.size.per_row.gates

    @property
    def entangled(self) -> bool:
        return self.size.two_qubit_gates > 0

    @cached_property
    def _flat(self) -> dict[str, Any]:
        own = {field.name: getattr(self, field.name) for field in fields(self)}
        design = own.pop("design")
        named = vars(design) | {"ansatz": design.ansatz, "shrink_to": design.shrink_to}
        return (
            named
            | vars(own.pop("size"))
            | own
            | ({"machinery": design.machinery} if design.machinery else {})
        )

    def __getattr__(self, name: str) -> Any:
        # Unpickling asks for attributes before there are any fields.
        if "design" not in vars(self) or name not in self._flat:
            raise AttributeError(f"a circuit has no field {name!r}")
        return self._flat[name]

    def __getitem__(self, name: str) -> Any:
        return self._flat[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._flat)

    def keys(self) -> list[str]:
        return list(self)

    def to_dict(self) -> dict[str, Any]:
        return dict(self._flat)


def as_table(summaries: Sequence[CircuitSummary]) -> pd.DataFrame:
    rows = [summary.to_dict() for summary in summaries]
    # Columns that say nothing are left out, and each one that is built costs more than a small circuit's training.
    names = dict.fromkeys(name for row in rows for name, value in row.items() if value is not None)
    return pd.DataFrame(
        {name: np.array([row.get(name) for row in rows]) for name in names}, copy=False
    ).infer_objects()
