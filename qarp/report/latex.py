"""A comparison as LaTeX tables, which need no package."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import Any

import numpy as np

from qarp.studies.compare.result import Comparison, Line
from qarp.support.text import shortened
from qarp.support.words import counted, in_words, p_value, with_error

# What fits on a page of the article class.
_MOST_SCORES, _MOST_ROWS, _MOST_LETTERS, _MOST_LETTERS_OF_A_TABLE = 4, 36, 56, 24
_ESCAPES = str.maketrans(
    {each: f"\\{each}" for each in "&%$#_{}"}
    # Braces keep these from forming ligatures, and from being read as options of the \\ before them.
    | {each: f"{{{each}}}" for each in "[]*-`'"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "…": r"\dots{}",
        "²": r"\textsuperscript{2}",
    }
)
_SIGNS = {"ahead": "$>$", "behind": "$<$", "undecided": "vs"}


def escaped(text: object, most: int = _MOST_LETTERS) -> str:
    return shortened(text, most).translate(_ESCAPES)


def as_latex(comparison: Comparison) -> str:
    return "\n".join([*_ranking(comparison), *_scores(comparison), *_tests(comparison)])


def _ranking(comparison: Comparison) -> Iterator[str]:
    rows = [
        (f"\\#{place}", escaped(row["circuit"]), f"{row['mean_rank']:.2f}", f"{row['gates_per_row']:.1f}")
        for place, row in enumerate(comparison.ranking, 1)
    ]
    caption = (
        f"Mean ranks on {counted(len(comparison.scores), 'table')}, and the mean gates that run for a row."
    )
    if comparison.critical_difference:
        caption += f" Nemenyi's critical difference is {comparison.critical_difference:.2f}."
    return _tables("llrr", ("", "Circuit", "Rank", "Gates"), rows, caption)


def _scores(comparison: Comparison) -> Iterator[str]:
    lines, mixed = comparison.lines, len(comparison.metrics) > 1
    names = [
        escaped(line.dataset["name"], _MOST_LETTERS_OF_A_TABLE)
        + mixed * f" ({escaped(in_words(line.dataset['metric']))})"
        for line in lines
    ]
    circuits = {
        f"\\#{place + 1}": [_score(line.circuits[place], _is_best(line, place)) for line in lines]
        for place in range(len(comparison.ranking))
    }
    baselines = {
        escaped(in_words(name)): [_score(line.baselines.get(name), False) for line in lines]
        for name in comparison.baseline_names
    }
    metrics = " or ".join(escaped(in_words(metric)) for metric in comparison.metrics)
    for columns, whose in ((circuits, "circuits, with the best in bold"), (baselines, "classical baselines")):
        caption = f"Mean {metrics} and its corrected standard error, for the {whose}."
        for headers in np.array_split(list(columns), ceil(len(columns) / _MOST_SCORES)):
            rows = list(zip(names, *(columns[header] for header in headers), strict=True))
            yield from _tables("l" + "r" * len(headers), ("Table", *headers), rows, caption)


def _is_best(line: Line, place: int) -> bool:
    return line.circuits[place]["rank"] == min(each["rank"] for each in line.circuits)


def _score(entry: dict[str, Any] | None, bold: bool) -> str:
    if not entry or entry["accuracy"] is None:
        return "--"
    value, error = with_error(entry["accuracy"], entry["accuracy_error"]).replace("-", "$-$").split(" ± ")
    return f"\\textbf{{{value}}} $\\pm$ {error}" if bold else f"{value} $\\pm$ {error}"


def _tests(comparison: Comparison) -> Iterator[str]:
    places = {name: f"\\#{place}" for place, name in enumerate(comparison.order, 1)}
    rows = [
        (
            f"{places[test['circuit']]} {_SIGNS[test['verdict']]} {places[test['rival']]}",
            f"${test['lead']:+.3f}$",
            f"${p_value(test['adjusted_p_value'])}$",
            str(test["clear_wins"]),
            str(test["clear_losses"]),
        )
        for test in comparison.tests
    ]
    caption = (
        f"{'Wilcoxon signed-rank tests across tables' if len(comparison.scores) > 1 else 'Paired tests'}. "
        "Wins and losses are single tables on which the corrected "
        "repeated-fold $t$-test finds a difference. Both have Holm's correction, at the 5\\% level."
    )
    return _tables("lrrrr", ("Pair", "Mean lead", "$p$", "Wins", "Losses"), rows, caption)


def _tables(
    columns: str, headers: Sequence[str], rows: Sequence[Sequence[str]], caption: str
) -> Iterator[str]:
    """As many as the rows need. Every text given is LaTeX already."""
    for start in range(0, len(rows), _MOST_ROWS):
        head, *body = (" & ".join(row) + r" \\" for row in (headers, *rows[start : start + _MOST_ROWS]))
        opening = (
            r"\begin{table}[htbp]",
            r"\centering\footnotesize",
            f"\\caption{{{caption}}}",
            f"\\begin{{tabular}}{{{columns}}}",
        )
        yield "\n".join(
            [*opening, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}", r"\end{table}", ""]
        )
