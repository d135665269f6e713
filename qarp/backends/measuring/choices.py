"""What other shots would cost and give, for a dry run and for a run that is over its budget."""

from contextlib import suppress
from typing import Any

from qarp.backends.base import AUTO, USUAL_SHOTS, Backend, ShotsChoice
from qarp.backends.costs import Estimate, largest, spell
from qarp.backends.measuring.plan import Plan
from qarp.backends.measuring.question import Question
from qarp.support.errors import InputError

_COMPARED_SHOTS = (32, 128, USUAL_SHOTS)


def quote(plan: Plan) -> Estimate | None:
    """None if the device is free, or doesn't take these shots."""
    with suppress(InputError):
        return plan.backend.quote(plan.workloads)
    return None


def price(backend: Backend, question: Question) -> dict[str, Any] | None:
    """The estimate for the backend's own shots, as one of `choices`."""
    # Asked first, this reads the device even where there is no budget, so that the plan is made for it.
    backend.quote([])
    return _choice(Plan(backend, question))


def _choice(plan: Plan) -> dict[str, Any] | None:
    estimate, shots = quote(plan), AUTO if plan.automatic else plan.backend.shots
    return {"shots_each": shots, "agreement": plan.agreement()} | estimate.to_dict() if estimate else None


def choices(plan: Plan) -> list[dict[str, Any]]:
    """Plain data. `shots_each` is the value for `--shots`, and the rest is as in an estimate."""
    backend, found = plan.backend, []
    own: ShotsChoice | None = AUTO if plan.automatic else backend.shots
    compared: list[ShotsChoice] = [AUTO, *sorted({*_COMPARED_SHOTS, backend.shots})] if backend.shots else []
    for shots in compared:
        other = plan if shots == own else Plan(backend.with_shots(shots), plan.question)
        if (shots != AUTO or other.automatic) and (choice := _choice(other)):
            found.append(choice | {"chosen": shots == own})
    return found


def what_would_fit(plan: Plan) -> list[str]:
    """The shots, and the count of rows, that the budget covers."""
    backend, question = plan.backend, plan.question

    def with_shots(shots: ShotsChoice) -> Plan:
        return Plan(backend.with_shots(shots), question)

    offers = []
    if (
        backend.shots
        and not backend.auto_shots
        and (automatic := with_shots(AUTO)).automatic
        and _fits(automatic)
    ):
        offers.append(_offer(AUTO, automatic))
    fewer = range(plan.economy.least_shots if plan.economy else 1, backend.shots or 0)
    if shots := largest(fewer, lambda count: _fits(with_shots(count))):
        offers.append(_offer(shots, with_shots(shots)))
    if rows := largest(
        range(1, len(question.exact)), lambda count: _fits(Plan(backend, question.first_rows(count)))
    ):
        offers.append(f"the first {spell(rows, 'rows')}")
    return offers


def _offer(shots: ShotsChoice, plan: Plan) -> str:
    estimate = quote(plan)
    assert estimate and estimate.cost is not None
    cost = spell(estimate.cost, estimate.unit)
    return f"--shots {shots} ({cost}, and {plan.agreement():.1%} of the answers as with exact values)"


def _fits(plan: Plan) -> bool:
    return bool((estimate := quote(plan)) and estimate.within_budget)
