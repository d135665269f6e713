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
from qarp.backends.orders import Economy, Lines, Order
from qarp.backends.spending.modes import DryRun

# A position that holds one copy of many needs fewer rows, as it also draws on what the others show.
_SAMPLES_PER_CIRCUIT, _LEAST_PROBES = 96, 8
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
    """Where circuits are packed, each runs a few of its cells at every place that it has."""
    economy = backend.economy([batch.circuit for batch in question.batches])
    if not economy or max(economy.copies) == 1:
        return _lines(backend, question, None, economy)
    probes = question.probes(max(_SAMPLES_PER_CIRCUIT // max(economy.copies), _LEAST_PROBES))
    found = _lines(backend, probes, probes.by_cell(np.array(economy.copies)), economy)
    first = question.first_of_batch.tolist()
    return {place: {first[batch]: line for batch, line in own.items()} for place, own in found.items()}


def _lines(
    backend: Backend, question: Question, repeats: np.ndarray | None, economy: Economy | None
) -> Lines:
    order = Order(question.batches, backend.shots, repeats)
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
        raise OverBudget(refusal.complaint, what_would_fit(plan)) from None
