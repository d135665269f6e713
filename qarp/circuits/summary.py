"""What users are told about one circuit."""

from dataclasses import asdict, dataclass, fields
from typing import Any

from qarp.circuits.design import Design
from qarp.circuits.elementary import GateCounts


@dataclass(frozen=True, kw_only=True)
class CircuitSummary(Design):
    """A fitted design with its size and score. Fields read as attributes or as `summary["ansatz"]`.

    The gate counts are for one circuit on a fully connected device, and the routed ones are for the chosen
    device. `circuits` is how many run for each row. `accuracy_source` is "cross-validation", "holdout",
    "training rows", "prediction" or "paper protocol", and `accuracy_error` is a standard error.
    """

    two_qubit_gates: int
    gates: int
    circuits: int
    accuracy: float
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
    def label(self) -> str:
        def counted(number: int | None, noun: str) -> str:
            return f"{number} {noun}{'' if number == 1 else 's'}"

        return f"{self.embedding} + {self.ansatz}, {counted(self.qubits, 'qubit')}, {counted(self.layers, 'layer')}"

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def _design_fields(design: Design) -> dict[str, Any]:
    return {field.name: getattr(design, field.name) for field in fields(Design)}
