"""A recommendation in the terminal."""

import shutil
from typing import TYPE_CHECKING

from qarp.cli import terminal
from qarp.cli.circuit_tables import show_circuits
from qarp.support.words import with_error

if TYPE_CHECKING:
    from qarp.search.result import Recommendation

_MOST_INPUTS = 12


def show_recommendation(result: "Recommendation") -> None:
    _show_profile(result)
    if result.alternatives:
        _show_short_list(result)
    _show_reasons(result)
    _show_circuit(result)
    if result.baselines:
        _show_baselines(result)
    for remark in result.warnings:
        terminal.say()
        terminal.say(remark)


def _show_baselines(result: "Recommendation") -> None:
    metric = result.best.metric.replace("_", " ")
    rows = [("this circuit", with_error(result.best.accuracy, result.best.accuracy_error))]
    rows += [
        (name.replace("_", " "), with_error(value, result.baseline_errors.get(name)))
        for name, value in result.baselines.items()
    ]
    title = (
        f"Measured by {result.best.accuracy_source}, all on the same folds"
        if result.verified
        else "Predicted, not measured"
    )
    terminal.table(["model", metric], rows, title)


def _show_profile(result: "Recommendation") -> None:
    cells = [f"{name} {value:.2f}" for name, value in result.measures.items()]
    if cells:
        terminal.heading("Complexity profile (`qarp measure` explains it)")
        terminal.say_wrapped(cells)


def _show_short_list(result: "Recommendation") -> None:
    marks = dict.fromkeys(result.frontier, "+") | {result.listed_as: "*"}
    how = "raced" if result.verified else "predicted"
    show_circuits(
        result.short_list, f"Short list, {how} (* recommended, + on the accuracy/gates frontier)", marks
    )
    if result.verified and result.listed_as not in result.frontier:
        terminal.say(
            "A cheaper circuit scored as well, but accuracy on few rows is noisy. The choice also weighs"
        )
        terminal.say("how sure each circuit was, and how it did on similar tables; --max-gates overrules it.")


def _show_reasons(result: "Recommendation") -> None:
    if result.influences:
        rows = [
            (i.measure, f"{i.value:.3g}", f"{i.percentile:.0%}", f"{i.effect:+.4f}", i.meaning)
            for i in result.influences
        ]
        terminal.table(
            ["measure", "value", "percentile", "effect", "meaning"], rows, "What the prediction rested on"
        )
    if result.neighbours:
        terminal.say(
            f"Nearest known datasets: {', '.join(neighbour.name for neighbour in result.neighbours)}"
        )


def _show_circuit(result: "Recommendation") -> None:
    from qarp.circuits.drawing import LEGEND

    best = result.best
    terminal.heading(f"Recommended: {best.label}")
    circuits = "One circuit" if best.circuits == 1 else f"{best.circuits} circuits, one a class, each"
    terminal.say(
        f"{circuits} of {best.gates} gates, {best.two_qubit_gates} of them CNOTs; fed {best.inputs}."
    )
    if best.routed_gates is not None:
        terminal.say(
            f"On {result.backend}: {best.routed_gates} gates, {best.routed_two_qubit_gates} of them two-qubit."
        )
    if best.noiseless_accuracy is not None:
        terminal.say(f"Without noise it scores {best.noiseless_accuracy:.3f}.")
    terminal.say()
    terminal.say_block(result.draw(min(shutil.get_terminal_size((100, 24)).columns, 120)))
    terminal.say()
    terminal.say(LEGEND)
    names = [f"x{i} = {name}" for i, name in enumerate(result.inputs[:_MOST_INPUTS])]
    terminal.say_wrapped(names + ["..."] * (len(result.inputs) > _MOST_INPUTS))
