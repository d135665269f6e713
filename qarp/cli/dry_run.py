"""--dry-run, for the commands that can reach a remote device."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from qarp.cli import terminal

if TYPE_CHECKING:
    from qarp.backends.base import Backend


@contextmanager
def stopping_if(dry_run: bool, backend: "Backend", as_json: bool) -> Iterator[None]:
    """With `dry_run`, end the command where it would first send something, or now if it never would."""
    if not dry_run:
        yield
        return
    from qarp.backends import spending

    estimate = None
    if backend.remote:
        try:
            with spending.dry_run():
                yield
        except spending.DryRun as stop:
            estimate = stop.estimate
    if as_json:
        terminal.emit_json({"dry_run": True, "backend": backend.name, "estimate": estimate})
    else:
        if estimate and estimate.get("choices"):
            _show_choices(estimate["choices"])
        terminal.say(
            "Dry run: nothing was sent." if estimate else f"Dry run: {backend.name} is local, and free."
        )
    raise click.exceptions.Exit(0)


def price_in_words(estimate: dict[str, Any]) -> str:
    return (
        f"{estimate['rows']:,} rows take up to {estimate['shots']:,} executions with --shots {estimate['shots_each']} "
        f"({_cost(estimate)}), and {estimate['agreement']:.1%} should get the answer that exact values give."
    )


def _show_choices(choices: list[dict[str, Any]]) -> None:
    rows = [
        (
            f"{each['shots_each']}{' *' * each['chosen']}",
            f"{each['shots']:,}",
            each["jobs"],
            _cost(each),
            f"{each['agreement']:.1%}",
            "yes" if each["within_budget"] else "no",
        )
        for each in choices
    ]
    headers = ("--shots", "Executions", "Jobs", "Cost", "Answers as exact", "In budget")
    terminal.table(headers, rows, "The most that each choice of shots would cost (* this one)")


def _cost(estimate: dict[str, Any]) -> str:
    from qarp.backends.costs import spell

    return "price unknown" if estimate["cost"] is None else spell(estimate["cost"], estimate["unit"])
