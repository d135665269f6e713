"""What a comparison found."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from qarp.studies.compare import pairs, statistics
from qarp.studies.compare.pairs import Rows
from qarp.studies.compare.scores import TableScores
from qarp.studies.compare.verdicts import verdicts
from qarp.support.documents import PathLike
from qarp.support.showing import Showable

_SIZES = ("gates_per_row", "two_qubit_gates_per_row", "parameters")
_NESTED = ("fold_scores", "design")


class Line(NamedTuple):
    """One table's entries, with the circuits in the order of `ranking`."""

    dataset: dict[str, Any]
    circuits: Rows
    baselines: dict[str, dict[str, Any]]
    best_baseline: dict[str, Any]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Showable):
    """docs/compare.md describes each field. `circuits` has what is known of each by name, whatever the table."""

    scores: list[TableScores]
    circuits: dict[str, dict[str, Any]]
    max_gates: int | None
    skipped: dict[str, str]
    computed: int
    reused: int

    @property
    def datasets(self) -> Rows:
        return [table.facts for table in self.scores]

    @cached_property
    def _merits(self) -> np.ndarray:
        """Shape (tables, circuits)."""
        return np.array(
            [[each.merit(each.of_circuit(name)) for name in self.circuits] for each in self.scores]
        )

    @cached_property
    def _family_merits(self) -> np.ndarray:
        return pairs.by_family(self.scores, list(self._merits))

    @property
    def families(self) -> int:
        return len(self._family_merits)

    @cached_property
    def results(self) -> Rows:
        """An entry for each table and circuit."""
        return [
            {"dataset": table.name, "circuit": name, **self.circuits[name], "rank": float(rank)}
            | _scored(table, np.array(table.circuits[name].scores))
            | table.circuits[name].model_dump(exclude={"scores", "baselines"})
            for table, ranks in zip(self.scores, statistics.ranks(self._merits), strict=True)
            for name, rank in zip(self.circuits, ranks, strict=True)
        ]

    @cached_property
    def baselines(self) -> Rows:
        """An entry for each table and classical model."""
        return [
            {"dataset": table.name, "baseline": name} | _scored(table, scores)
            for table in self.scores
            for name, scores in table.baselines.items()
        ]

    @cached_property
    def ranking(self) -> Rows:
        """An entry for each circuit, the best first. Of equals, the smaller comes first."""
        rows = []
        for name, mean_rank in zip(
            self.circuits, statistics.ranks(self._family_merits).mean(axis=0), strict=True
        ):
            ran = [each for each in self.results if each["circuit"] == name and not each["problem"]]
            means = {key: float(np.mean([each[key] for each in ran])) for key in ("accuracy", *_SIZES)}
            unlike = {"accuracy": None} if len(self.metrics) > 1 else {}
            rows.append(
                {"circuit": name, **self.circuits[name], "mean_rank": float(mean_rank), "tables": len(ran)}
                | means
                | unlike
            )
        return sorted(rows, key=lambda row: (row["mean_rank"], row["gates_per_row"]))

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(table.facts["metric"] for table in self.scores))

    @property
    def order(self) -> list[str]:
        """The circuits' names, the best first."""
        return [row["circuit"] for row in self.ranking]

    @property
    def baseline_names(self) -> list[str]:
        return list(dict.fromkeys(name for table in self.scores for name in table.baselines))

    @cached_property
    def tests(self) -> Rows:
        """An entry for each pair of circuits, with the better ranked one as `circuit`."""
        return pairs.tested(self.scores, combinations(self.order, 2), TableScores.of_circuit)

    @cached_property
    def baseline_tests(self) -> Rows:
        """An entry for each circuit and classical model."""
        each_pair = product(self.order, self.baseline_names)
        return pairs.tested(self.scores, each_pair, lambda table, name: table.baselines.get(name))

    @cached_property
    def friedman_p_value(self) -> float | None:
        return statistics.friedman_test(self._family_merits)

    @cached_property
    def critical_difference(self) -> float | None:
        return statistics.critical_difference(len(self.circuits), self.families) if self.tests else None

    @property
    def cliques(self) -> list[tuple[int, int]]:
        """The first and last places in `ranking` of each run of circuits that `tests` can't tell apart."""
        differ = np.zeros((len(self.circuits),) * 2, bool)
        differ[np.triu_indices(len(differ), 1)] = [test["verdict"] != "undecided" for test in self.tests]
        return statistics.cliques(differ | differ.T)

    @property
    def verdicts(self) -> list[str]:
        return verdicts(self)

    @cached_property
    def lines(self) -> list[Line]:
        results = {(each["dataset"], each["circuit"]): each for each in self.results}
        classical = {(each["dataset"], each["baseline"]): each for each in self.baselines}
        lines = []
        for table in self.scores:
            baselines = {name: classical[table.name, name] for name in table.baselines}
            best = max(baselines, key=lambda name: table.merit(table.baselines[name]))
            circuits = [results[table.name, name] for name in self.order]
            lines.append(Line(table.facts, circuits, baselines, baselines[best]))
        return lines

    @property
    def table(self) -> pd.DataFrame:
        """`results` and then `baselines`, a row each. A baseline's `family` is "classical"."""
        classical = [{"circuit": each["baseline"], "family": "classical"} | each for each in self.baselines]
        columns = [key for key in self.results[0] if key not in _NESTED]
        return pd.DataFrame([*self.results, *classical], columns=columns).astype({"settings_tried": "Int64"})

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it."""
        keys = (
            *("verdicts", "ranking", "results", "baselines", "tests", "baseline_tests", "friedman_p_value"),
            *("critical_difference", "max_gates", "datasets", "skipped", "computed", "reused"),
        )
        return {key: getattr(self, key) for key in keys}

    def save(self, path: PathLike) -> None:
        """By its suffix: a table, LaTeX, the critical-difference figure or the report."""
        self._page().export(path)

    def __repr__(self) -> str:
        return "\n".join(self.verdicts)


def _scored(table: TableScores, scores: np.ndarray) -> dict[str, Any]:
    ran = bool(len(scores))
    return {
        "metric": table.facts["metric"],
        "accuracy": float(scores.mean()) if ran else None,
        "accuracy_error": statistics.corrected_error(scores, table.test_ratio) if ran else None,
        "fold_scores": scores.tolist(),
    }
