"""A comparison's findings in sentences."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from qarp.models.kernel.design import KernelDesign
from qarp.studies.compare.pairs import Rows
from qarp.studies.compare.statistics import tables_needed
from qarp.support.words import counted, in_words

if TYPE_CHECKING:
    from qarp.studies.compare.result import Comparison

_SIDES = {"ahead": "clearly ahead of", "behind": "clearly behind", "undecided": "not clearly different from"}
_MOST_NAMED = 3


def verdicts(comparison: "Comparison") -> list[str]:
    """On the best circuit and on each plugin's, then on what limits those findings."""
    findings = [
        " ".join([*_among_circuits(comparison, row), _against_baselines(comparison, row["circuit"])])
        for place, row in enumerate(comparison.ranking)
        if place == 0 or row["plugin"]
    ]
    return [*findings, *_caveats(comparison)]


def _caveats(comparison: "Comparison") -> Iterator[str]:
    if _too_few_tables(comparison, comparison.tests):
        yield (
            f"A test across tables needs at least {tables_needed(len(comparison.tests))} unrelated ones for "
            f"{len(comparison.circuits)} circuits, and has {comparison.families}."
        )
    for name in comparison.order:
        if failed := [each for each in comparison.results if each["circuit"] == name and each["problem"]]:
            yield (
                f"{name} can't run on {counted(len(failed), 'table')}, and counts there as a constant guess. "
                f"On {failed[0]['dataset']}: {failed[0]['problem']}."
            )
    if any(row["family"] == "kernel" for row in comparison.ranking):
        yield KernelDesign.machinery


def _too_few_tables(comparison: "Comparison", tests: Rows) -> bool:
    """Whether these tests could find no difference, however large. A lone table has its own test."""
    return bool(tests) and len(comparison.scores) > 1 and comparison.families < tables_needed(len(tests))


def _among_circuits(comparison: "Comparison", row: dict[str, Any]) -> Iterator[str]:
    name, ranks = row["circuit"], [each["mean_rank"] for each in comparison.ranking]
    if len(ranks) == 1:
        yield f"{name} is the only circuit that can run."
        return
    verb = "shares" if ranks.count(row["mean_rank"]) > 1 else "takes"
    place = ranks.index(row["mean_rank"]) + 1
    yield f"{name} {verb} place {place} of {len(ranks)}, with a mean rank of {row['mean_rank']:.2f}."
    own = [test for test in comparison.tests if test["circuit"] == name]
    own += [_reversed(test) for test in comparison.tests if test["rival"] == name]
    if not _too_few_tables(comparison, comparison.tests):
        sides = (
            f"{words} {_listed(rivals, len(own))}"
            for side, words in _SIDES.items()
            if (rivals := [test["rival"] for test in own if test["verdict"] == side])
        )
        yield f"It is {', and '.join(sides)}."
    if len(comparison.scores) > 1:
        yield f"On single tables {_singly(own)}."


def _singly(tests: Rows) -> str:
    wins, losses = (sum(test[key] for test in tests) for key in ("clear_wins", "clear_losses"))
    if not wins and not losses:
        return "no difference is clear"
    return f"it has {counted(wins, 'clear win')} and {counted(losses, 'clear loss', 'clear losses')}"


def _reversed(test: dict[str, Any]) -> dict[str, Any]:
    return {
        "rival": test["circuit"],
        "verdict": {"ahead": "behind", "behind": "ahead"}.get(test["verdict"], test["verdict"]),
        "clear_wins": test["clear_losses"],
        "clear_losses": test["clear_wins"],
    }


def _against_baselines(comparison: "Comparison", name: str) -> str:
    """The hardest of the baselines that have scores on the most tables."""
    own = (test for test in comparison.baseline_tests if test["circuit"] == name)
    test = min(own, key=lambda each: (-len(each["tables"]), each["lead"]))
    side = "trails" if test["lead"] < 0 else "leads"
    gap = f"It {side} the best baseline, {in_words(test['rival'])}, by {abs(test['lead']):.3f} on average"
    if test["verdict"] != "undecided":
        return f"{gap}, and is {_SIDES[test['verdict']]} it."
    if _too_few_tables(comparison, comparison.baseline_tests) or test["clear_wins"] or test["clear_losses"]:
        return f"{gap}; on single tables {_singly([test])}."
    return f"{gap}, which may be chance."


def _listed(names: list[str], others: int) -> str:
    """Names may hold commas."""
    if len(names) == others > 1:
        return "the others"
    return counted(len(names), "circuit") if len(names) > _MOST_NAMED else " and ".join(names)
