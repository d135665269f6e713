"""Runs a question on a backend."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from qarp.backends.base import Backend
from qarp.backends.costs import OverBudget
from qarp.backends.measuring.choices import choices, what_would_fit
from qarp.backends.measuring.plan import Plan
from qarp.backends.measuring.pooling import Measurement, lines_of_positions, pooled
from qarp.backends.measuring.question import Question
from qarp.backends.orders import Lines, Order
from qarp.backends.spending.modes import DryRun

# A position that holds one copy of many needs fewer rows, as it also draws on what the others show.
_SAMPLES_PER_READOUT, _LEAST_ROWS = 96, 8
_CALIBRATION_SHOTS = 128


def measure(backend: Backend, question: Question) -> Measurement:
    plan = Plan(backend, question)
    with _showing_choices(plan), backend.reserve(plan.workloads):
        samples = backend.sample(plan.first)
        result = pooled(question, samples, plan.automatic)
        # Even an empty round is asked for, since the journal may hold one that an earlier run chose.
        if plan.automatic and len((more := backend.sample(plan.second(result))).cells):
            result = pooled(question, samples.joined(more), plan.automatic)
    return result


def calibrate_positions(backend: Backend, question: Question) -> Lines:
    """Runs the question's first rows once at each place that their circuit has."""
    economy = backend.economy([batch.circuit for batch in question.batches])
    order = Order(question.batches, backend.shots)
    if economy and max(economy.copies) > 1:
        question = question.first_rows(max(_SAMPLES_PER_READOUT // max(economy.copies), _LEAST_ROWS))
        order = Order(
            question.batches,
            backend.shots,
            question.by_cell(np.array(economy.copies)[question.batch_of_readout]),
        )
    if economy and backend.auto_shots:
        order = replace(
            order, shots=max(_CALIBRATION_SHOTS, economy.least_shots), repeats=np.bincount(order.cells)
        )
    with backend.reserve(backend.workloads(order)):
        return lines_of_positions(question, backend.sample(order))


@contextmanager
def _showing_choices(plan: Plan) -> Iterator[None]:
    try:
        yield
    except DryRun as stop:
        stop.estimate |= {"agreement": plan.agreement(), "choices": choices(plan)}
        raise
    except OverBudget as refusal:
        raise OverBudget(f"{refusal}. {what_would_fit(plan)}") from None
