"""One job, as the journal records it. docs/hardware.md gives the format."""

import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from qarp.backends.base import Estimates
from qarp.backends.orders import Loaded, place_name
from qarp.backends.spending.calls import Call

OPEN_STATES = ("sending", "queued")
STATES = (*OPEN_STATES, "done", "failed", "cancelled")


@dataclass
class Job:
    """Some `rows` of one call. `values` and `errors` have None for a row without a result.

    `address` holds the profile options, never secret, from which `kind` can reach the job again. `rows` are in
    the order of `layout`: by sheet, then by frame, then by copy. The defaults describe a job of format 1.
    """

    call: Call
    rows: list[int]
    readout: list[int]
    profile: str
    kind: str
    device: str
    address: dict[str, Any] | None
    shots: int | None
    unit: str
    estimate: float
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="milliseconds"))
    state: str = "sending"
    remote_id: str | None = None
    duplicates: list[str] = field(default_factory=list)
    used: float | None = None
    reason: str | None = None
    values: list[float | None] | None = None
    errors: list[float | None] | None = None
    layout: list[dict[str, Any]] | None = None
    waited: float = 0.0
    delivered: bool = True
    replaced: bool = False

    @property
    def open(self) -> bool:
        return self.state in OPEN_STATES

    @property
    def unsuccessful(self) -> bool:
        return self.state in ("failed", "cancelled")

    @property
    def results(self) -> dict[int, tuple[float, float]]:
        """The value and standard error of each row that has them."""
        rows = zip(self.rows, self.values or (), self.errors or (), strict=False)
        return {row: (value, error or 0.0) for row, value, error in rows if value is not None}

    @property
    def sheets(self) -> list[dict[str, Any]]:
        """Each has `frames`, and `copies` with their `qubits`, if known, and the `measured` ones."""
        return self.layout or [
            {"frames": len(self.rows), "copies": [{"qubits": [], "measured": self.readout}]}
        ]

    @property
    def places(self) -> dict[int, str]:
        """Where each row ran."""
        names = (
            name
            for sheet in self.sheets
            for name in [place_name(self.device, copy["qubits"]) for copy in sheet["copies"]]
            * sheet["frames"]
        )
        return dict(zip(self.rows, names, strict=True))

    @property
    def measured(self) -> datetime:
        return datetime.fromisoformat(self.created) + timedelta(seconds=self.waited)

    def summary(self) -> dict[str, Any]:
        """What `qarp jobs --json` shows."""
        hidden = ("call", "rows", "readout", "address", "values", "errors", "layout", "waited", "delivered")
        shown = {name: value for name, value in vars(self).items() if name not in hidden}
        circuits = sum(sheet["frames"] for sheet in self.sheets)
        measured = self.measured.isoformat(timespec="seconds") if self.results else None
        return {"id": self.id, "circuits": circuits, "rows": len(self.rows), "measured": measured, **shown}

    def finish(
        self,
        state: str,
        estimates: Estimates | None = None,
        reason: str | None = None,
        ended: datetime | None = None,
    ) -> None:
        """Close the job. NaN marks a row without a result, and a job with such a row has failed."""
        now, created = datetime.now(UTC), datetime.fromisoformat(self.created)
        # A provider's clock may disagree with this one, but the job ran between then and now.
        self.waited = max(round((min(ended or now, now) - created).total_seconds()), 0)
        if estimates is not None and np.shape(estimates.values) == (len(self.rows),):
            self.values, self.errors = (
                [float(x) if np.isfinite(x) else None for x in xs] for xs in estimates
            )
        if state == "done" and (missing := len(self.rows) - len(self.results)):
            state, reason = "failed", reason or f"{missing} of {len(self.rows)} circuits gave no result"
        elif len(self.results) == len(self.rows):
            state, reason = "done", None
        self.state, self.reason = state, reason


def layout_of(sheets: list[list[Loaded]]) -> list[dict[str, Any]]:
    def describe(copy: Loaded) -> dict[str, list[int]]:
        qubits, measured = (
            (copy.routed.qubits, copy.routed.measured) if copy.routed else ((), copy.circuit.readout)
        )
        return {"qubits": list(map(int, qubits)), "measured": list(map(int, measured))}

    return [{"frames": len(copies[0].angles), "copies": list(map(describe, copies))} for copies in sheets]
