"""A comparison's findings in sentences."""

from typing import TYPE_CHECKING, Any

from qarp.models.kernel.design import KernelDesign
from qarp.studies.compare.statistics import tables_needed
from qarp.support.words import counted, in_words

if TYPE_CHECKING:
    from qarp.studies.compare.result import Comparison

_SIDES = {"ahead": "ahead of", "behind": "behind", "undecided": "not clearly different from"}
_MOST_NAMED = 3


def verdicts(comparison: "Comparison") -> list[str]:
    """On the best circuit and on each plugin's, then on what weakens those findings."""
    sentences = []
    for place, row in enumerate(comparison.ranking):
        if place == 0 or row["plugin"]:
            sentences.append(
                " ".join([*_among_circuits(comparison, row), _against_baselines(comparison, row)])
            )
    if comparison.tests and comparison.families < (needed := tables_needed(len(comparison.tests))):
        sentences.append(
            f"A test across tables needs at least {needed} unrelated ones for {len(comparison.circuits)} circuits, "
            f"and there {'is' if comparison.families == 1 else 'are'} {comparison.families}; "
            "only the tests on single tables can find a difference."
        )
    for row in comparison.ranking:
        if failed := [
            each for each in comparison.results if each["circuit"] == row["circuit"] and each["problem"]
        ]:
            sentences.append(
                f"{row['circuit']} can't run on {counted(len(failed), 'table')}, and counts there as a constant "
                f"guess. On {failed[0]['dataset']}: {failed[0]['problem']}."
            )
    if any(row["family"] == "kernel" for row in comparison.ranking):
        sentences.append(KernelDesign.machinery)
    return sentences


def _among_circuits(comparison: "Comparison", row: dict[str, Any]) -> list[str]:
    name, ranking = row["circuit"], comparison.ranking
    if len(ranking) == 1:
        return [f"{name} is the only circuit that can run."]
    place = 1 + sum(other["mean_rank"] < row["mean_rank"] - 1e-9 for other in ranking)
    shared = sum(abs(other["mean_rank"] - row["mean_rank"]) <= 1e-9 for other in ranking) > 1
    verb = "shares" if shared else "takes"
    rank = f"{name} {verb} place {place} of {len(ranking)}, with a mean rank of {row['mean_rank']:.2f}."
    own = [
        test if test["circuit"] == name else _reversed(test)
        for test in comparison.tests
        if name in (test["circuit"], test["rival"])
    ]
    sides = [
        f"{words} {_listed(rivals, len(own))}"
        for side, words in _SIDES.items()
        if (rivals := [test["rival"] for test in own if test["verdict"] == side])
    ]
    return [rank, f"Across tables it is {', and '.join(sides)}{_on_single_tables(own)}."]


def _reversed(test: dict[str, Any]) -> dict[str, Any]:
    return {
        "rival": test["circuit"],
        "verdict": {"ahead": "behind", "behind": "ahead"}.get(test["verdict"], test["verdict"]),
        "clear_wins": test["clear_losses"],
        "clear_losses": test["clear_wins"],
        "tables": test["tables"],
    }


def _against_baselines(comparison: "Comparison", row: dict[str, Any]) -> str:
    own = (test for test in comparison.baseline_tests if test["circuit"] == row["circuit"])
    hardest = min(own, key=lambda test: (-len(test["tables"]), test["lead"]))
    return (
        f"It is {_SIDES[hardest['verdict']]} the best baseline, {in_words(hardest['rival'])}, "
        f"with a mean lead of {hardest['lead']:+.3f}{_on_single_tables([hardest])}."
    )


def _on_single_tables(tests: list[dict[str, Any]]) -> str:
    wins, losses = (sum(test[key] for test in tests) for key in ("clear_wins", "clear_losses"))
    if not wins and not losses:
        return ""
    made = counted(sum(len(test["tables"]) for test in tests), "test")
    return f"; on single tables it clearly wins {wins} and loses {losses} of {made}"


def _listed(names: list[str], others: int) -> str:
    """Names may hold commas."""
    if len(names) == others > 1:
        return "the others"
    return counted(len(names), "circuit") if len(names) > _MOST_NAMED else " and ".join(names)
