"""The finished work of a comparison, and the file that keeps it. docs/formats.md describes that."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from qarp.support import limits
from qarp.support.batches import sole_writer
from qarp.support.documents import PathLike, reading_document, write_document

_KIND, VERSION = "comparison checkpoint", 1


class Outcome(BaseModel, allow_inf_nan=False, extra="forbid"):
    """One job's result: a circuit's score on each fold, the `problem` that stopped it, or the baselines' scores.

    `design` is the one that tuning chose most often, and the sizes are means over the folds.
    """

    scores: list[float] = []
    design: dict[str, Any] | None = None
    settings_tried: int = 0
    gates_per_row: float | None = None
    two_qubit_gates_per_row: float | None = None
    parameters: float | None = None
    problem: str | None = None
    baselines: dict[str, list[float]] = {}


@dataclass
class Checkpoint:
    """Outcomes by their jobs' keys. Without a `path` they are kept in memory alone."""

    path: PathLike | None
    outcomes: dict[str, Outcome] = field(default_factory=dict)

    def holds(self, key: str) -> bool:
        """What failed is tried again, since the cause may have been mended."""
        return key in self.outcomes and not self.outcomes[key].problem

    def add(self, key: str, outcome: Outcome) -> None:
        self.outcomes[key] = outcome
        if self.path is not None:
            content = {key: each.model_dump(exclude_defaults=True) for key, each in self.outcomes.items()}
            write_document(self.path, _KIND, VERSION, content, limits.CHECKPOINT_BYTES)


@contextmanager
def opened(path: PathLike | None) -> Iterator[Checkpoint]:
    checkpoint = Checkpoint(path)
    if path is None:
        yield checkpoint
        return
    with sole_writer(path):
        if Path(path).exists():
            with reading_document(path, _KIND, VERSION, limits.CHECKPOINT_BYTES) as content:
                checkpoint.outcomes = {key: Outcome.model_validate(each) for key, each in content.items()}
        yield checkpoint
