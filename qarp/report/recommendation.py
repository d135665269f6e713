"""The page of a recommendation."""

from functools import partial

import numpy as np

from qarp.circuits.drawing import columns_of
from qarp.models.drawing import captioned, undrawn
from qarp.report.canvas import WIDTH
from qarp.report.charts import accuracy, training
from qarp.report.charts.complexity import complexity, standings
from qarp.report.diagram import diagram
from qarp.report.page import Page
from qarp.search.result import Recommendation

_MOST_MISTAKES = 5


def page(result: Recommendation) -> Page:
    best, measures = result.best, standings(result.measures, result.known_measures)
    profile, confusion = complexity(measures), training.confusion_matrix(result.confusion, result.classes)
    charts = {
        "frontier": accuracy.frontier(result),
        "comparison": accuracy.comparison(result),
        "learning": training.learning_curve(result.losses),
        "confusion": confusion,
        "reliability": training.reliability(result.held_out),
        "on_device": accuracy.on_device(result),
    }
    rivals = [name for name in result.baselines if name != result.model.task.guess_name]
    facts = {
        "result": result,
        "best": best,
        "measure": accuracy.measure_of(result),
        "rival": max(rivals, key=result.baselines.__getitem__, default=None),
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


def _commonest_mistakes(result: Recommendation) -> list[tuple[object, object, int]]:
    """The true class, the predicted class, and how many rows."""
    if result.confusion is None:
        return []
    wrong = result.confusion - np.diag(result.confusion.diagonal())
    cells = (divmod(i, len(wrong)) for i in np.argsort(-wrong, axis=None, kind="stable")[:_MOST_MISTAKES])
    return [(result.classes[i], result.classes[j], int(wrong[i, j])) for i, j in cells if wrong[i, j]]
