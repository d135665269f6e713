"""Paired tests between two models: on each table, and across the tables."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from qarp.studies.compare import statistics
from qarp.studies.compare.scores import TableScores

Rows = list[dict[str, Any]]


def by_family(tables: Sequence[TableScores], values: Sequence[Any]) -> np.ndarray:
    """The mean of each family's values. Its tables are alike, so together they are one piece of evidence."""
    families: dict[str, list[Any]] = {}
    for table, value in zip(tables, values, strict=True):
        families.setdefault(table.facts["family"], []).append(value)
    return np.array([np.mean(own, axis=0) for own in families.values()])


def tested(
    tables: Sequence[TableScores],
    pairs: Iterable[tuple[str, str]],
    scores_of_rival: Callable[[TableScores, str], np.ndarray | None],
) -> Rows:
    """For each circuit and rival, on the tables that the rival has scores for. A lone table's test stands for all.

    Holm's correction covers all the tests across tables, and apart from those all the tests on single tables.
    """
    rows: Rows = []
    for circuit, rival in pairs:
        paired = [(each, each.of_circuit(circuit), scores_of_rival(each, rival)) for each in tables]
        shared = [(table, own, other) for table, own, other in paired if other is not None]
        leads = [table.merit(own) - table.merit(other) for table, own, other in shared]
        evidence = by_family([table for table, _, _ in shared], leads)
        singly = [_on_table(table, table.sign * (own - other)) for table, own, other in shared]
        rows.append(
            {
                "circuit": circuit,
                "rival": rival,
                "lead": float(evidence.mean()),
                "p_value": statistics.signed_rank_test(evidence) if len(tables) > 1 else singly[0]["p_value"],
                "direction": _direction(evidence),
                "tables": singly,
            }
        )
    _judge(rows)
    _judge([each for row in rows for each in row["tables"]])
    for row in rows:
        verdicts = [each["verdict"] for each in row["tables"]]
        row |= {"clear_wins": verdicts.count("ahead"), "clear_losses": verdicts.count("behind")}
    return rows


def _on_table(table: TableScores, differences: np.ndarray) -> dict[str, Any]:
    return {
        "dataset": table.name,
        "lead": float(differences.mean()),
        "lead_error": statistics.corrected_error(differences, table.test_ratio),
        "p_value": statistics.corrected_t_test(differences, table.test_ratio),
        "direction": differences.mean(),
    }


def _direction(leads: np.ndarray) -> float:
    """As the signed-rank test sees it, which one large loss among many wins doesn't turn."""
    return float(np.sign(leads) @ statistics.ranks(-abs(leads)))


def _judge(tests: Rows) -> None:
    for test, adjusted in zip(tests, statistics.holm([test["p_value"] for test in tests]), strict=True):
        side = "ahead" if test.pop("direction") > 0 else "behind"
        test |= {
            "adjusted_p_value": adjusted,
            "verdict": side if adjusted < statistics.LEVEL else "undecided",
        }
