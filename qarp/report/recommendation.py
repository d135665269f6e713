"""The page of a recommendation."""

from functools import partial

import numpy as np

from qarp.circuits.drawing import columns_of
from qarp.models.drawing import captioned, undrawn
from qarp.report.canvas import WIDTH, Chart
from qarp.report.charts import accuracy, training
from qarp.report.charts.complexity import complexity, standings
from qarp.report.charts.residuals import error_charts
from qarp.report.diagram import diagram
from qarp.report.page import Page
from qarp.search.result import Recommendation
from qarp.support.words import in_words

_MOST_MISTAKES = 5


def page(result: Recommendation) -> Page:
    best, measures = result.best, standings(result.measures, result.known_measures, result.task)
    profile, errors = complexity(measures), _error_charts(result)
    confusion = errors["confusion"]
    charts = {
        "frontier": accuracy.frontier(result),
        "comparison": accuracy.comparison(result),
        "learning": training.learning_curve(result.losses),
        **errors,
        "on_device": accuracy.on_device(result),
    }
    rivals = [name for name in result.baselines if name != result.model.task.guess_name]
    facts = {
        "result": result,
        "best": best,
        "measure": accuracy.measure_of(result),
        "rival": max(rivals, key=result.baselines.__getitem__, default=None),
        "known_metric": in_words(result.model.task.predicted_metrics[0]),
        "measures": measures,
        "profile": profile,
        "wide_confusion": confusion and confusion.width > WIDTH,
        "mistakes": _commonest_mistakes(result),
        "drawings": [
            (
                caption,
                partial(
                    diagram,
                    columns_of(circuit, weights if result.trained else None, result.inputs),
                    circuit.qubits,
                ),
            )
            for caption, (circuit, weights) in captioned(result.model, result.trained)
        ],
        "undrawn": undrawn(result.model, result.trained),
    }
    plotted = [*profile, *filter(None, charts.values())]
    return Page("Circuit recommendation", "recommendation.html", plotted, facts | charts)


def _error_charts(result: Recommendation) -> dict[str, Chart | None]:
    """How the held-out predictions went wrong, in the charts that suit the task."""
    charts: dict[str, Chart | None] = dict.fromkeys(["confusion", "reliability", "against_real", "residuals"])
    if result.held_out is None:
        return charts
    if result.classes is None:
        return charts | error_charts(result.held_out, result.model.task)
    return charts | {
        "confusion": training.confusion_matrix(result.confusion, result.classes),
        "reliability": training.reliability(result.held_out),
    }


def _commonest_mistakes(result: Recommendation) -> list[tuple[object, object, int]]:
    """The true class, the predicted class, and how many rows."""
    if result.confusion is None or result.classes is None:
        return []
    wrong = result.confusion - np.diag(result.confusion.diagonal())
    cells = (divmod(i, len(wrong)) for i in np.argsort(-wrong, axis=None, kind="stable")[:_MOST_MISTAKES])
    return [(result.classes[i], result.classes[j], int(wrong[i, j])) for i, j in cells if wrong[i, j]]
