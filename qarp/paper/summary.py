"""A reproduction's document as tables for people to read."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from qarp.paper.published import ANSATZE
from qarp.paper.tasks import TABLES

_QUESTIONS = {
    "1-A": "accuracy in naming the simplest best ansatz",
    "1-B": "accuracy in naming any best ansatz",
    "2": "mean absolute error of the depth",
}


@dataclass(frozen=True)
class Section:
    title: str
    headers: tuple[str, ...]
    rows: list[tuple[object, ...]]
    remark: str | None = None


def sections(document: Mapping[str, Any]) -> Iterator[Section]:
    if "table3" in document:
        remark = (
            "The {cells} cells of real data differ from the paper's by {mean_difference:.3f} on average, "
            "and by {largest_difference:.3f} at most."
        ).format(**document["agreement"])
        yield _circuits(document, "table3", "Table 3: best accuracy (the paper's in brackets)", ".3f", remark)
    if "table4" in document:
        yield _circuits(document, "table4", "Table 4: best depth (the paper's in brackets)", "d", None)
    for number in TABLES:
        if f"table{number}" in document:
            yield _learners(document, number)
    for task, grid in document.get("each_measure", {}).items():
        yield _single_measures(task, grid)


def _circuits(document: Mapping[str, Any], key: str, title: str, style: str, remark: str | None) -> Section:
    paper = document["published"][key]
    rows = [
        (name, *(f"{row[a]:{style}} ({paper[name][a]:{style}})" if a in row else None for a in ANSATZE))
        for name, row in document[key].items()
    ]
    return Section(title, ("Dataset", *ANSATZE), rows, remark)


def _spread(score: Mapping[str, float] | None) -> str | None:
    return None if score is None else f"{score['mean']:.2f} ± {score['std']:.2f}"


def _loss(task: str, score: float) -> float:
    """Lower is better. Rounded, so that noise in the last bits wins no comparison."""
    return round(score if task == "2" else -score, 9)


def _learners(document: Mapping[str, Any], number: int) -> Section:
    key, (task, measure) = f"table{number}", TABLES[number]
    paper, floor = document["published"][key], document["most_common"][key]
    left_out = document["leave_dataset_out"][key]

    def row(name: str, score: Mapping[str, float], unseen: float) -> tuple[object, ...]:
        extremes = f"{score['min']:.2f}-{score['max']:.2f}"
        return name, _spread(paper.get(name)), _spread(score), extremes, f"{unseen:.2f}"

    rows = [row(name, score, left_out[name]) for name, score in document[key].items()]
    rows.append(row("most common answer", floor, floor["leave_dataset_out"]))
    better = sum(_loss(task, score) < _loss(task, floor["leave_dataset_out"]) for score in left_out.values())
    return Section(
        f"Table {number}: Task {task}, {_QUESTIONS[task]}, from {measure or 'all measures'}",
        ("Learner", "Paper", "Here", "Min-max", "Dataset left out"),
        rows,
        f"On datasets left out, {better} of {len(left_out)} learners beat the most common answer "
        f"({document['labels']} Tables 3 and 4, {document['measure_set']} measures).",
    )


def _single_measures(task: str, grid: Mapping[str, Mapping[str, Mapping[str, float]]]) -> Section:
    rows: list[tuple[object, ...]] = []
    for measure, scores in grid.items():
        name, best = min(scores.items(), key=lambda item: _loss(task, item[1]["mean"]))
        rows.append((measure, name, _spread(best), f"{best['leave_dataset_out']:.2f}"))
    return Section(
        f"Each measure alone: Task {task}, {_QUESTIONS[task]}",
        ("Measure", "Best learner", "Here", "Dataset left out"),
        rows,
        "The best of many tries on so few datasets flatters the winner; --json has every learner.",
    )
