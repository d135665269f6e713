"""What a user says about a table: how it is read, divided, weighed and scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from qarp import registry
from qarp.data.table import Table, load_table
from qarp.support.documents import PathLike

INDEPENDENT, FILE_ORDER = "none", "rows"


@dataclass(frozen=True)
class Terms:
    """The keywords that say what a table means. `qarp.recommend` documents them."""

    task: str | None = None
    metric: str | None = None
    groups: Any = None
    time: Any = None
    cv: Any = None
    sample_weight: Any = None
    class_weight: Any = None
    keep: Sequence[str] = ()
    categorical: Sequence[str] = ()
    amplitudes: bool = False  # the options name a circuit that takes column j as amplitude j

    @classmethod
    def among(cls, options: Mapping[str, Any]) -> "Terms":
        """Keys that aren't terms are passed over."""
        given = {f.name: options[f.name] for f in fields(cls) if options.get(f.name) is not None}
        return replace(cls(**given), amplitudes=_name_amplitudes(options))

    @property
    def columns(self) -> dict[str, str]:
        """The terms that are given as a column's name."""
        words = {"groups": INDEPENDENT, "time": FILE_ORDER, "sample_weight": None}
        given = {term: getattr(self, term) for term in words}
        return {term: name for term, name in given.items() if isinstance(name, str) and name != words[term]}

    def read(
        self, source: PathLike, target: str | None = None, drop: Sequence[str] = (), seed: int = 0
    ) -> Table:
        """A file, with the columns that these terms name set aside."""
        named = self.columns
        time = named.pop("time", None)
        table = load_table(
            source,
            target,
            drop,
            seed,
            keep=self.keep,
            categorical=self.categorical,
            aside=list(named.values()),
            time=time,
            task=self.task,
        )
        return table.as_amplitudes() if self.amplitudes else table


def _name_amplitudes(options: Mapping[str, Any]) -> bool:
    """Names that aren't embeddings are refused where the circuit is built."""
    if options.get("paper") or options.get("protocol") == "paper":
        return True
    named = options.get("embedding", options.get("embeddings"))
    names = [] if named is None else np.ravel(named).tolist()
    known = (registry.embeddings[name] for name in names if name in registry.embeddings.names())
    return any(embedding.takes_amplitudes(options.get("scaling")) for embedding in known)
