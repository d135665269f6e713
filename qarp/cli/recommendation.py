"""A recommendation in the terminal: the answer on one screen, and the evidence on request."""

import shlex
import shutil
import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from qarp.cli import terminal
from qarp.cli.circuit_tables import show_circuits
from qarp.cli.dry_run import price_in_words
from qarp.support.text import shortened
from qarp.support.words import counted, in_words, with_error

if TYPE_CHECKING:
    from qarp.models.summary import CircuitSummary
    from qarp.search.result import Recommendation

_MOST_INPUTS = 8
# A drawing longer than this waits for --verbose, so that the answer stays on one screen.
_MOST_DRAWN_LINES = 9


def _width() -> int:
    return min(shutil.get_terminal_size((100, 24)).columns, 120)


def _say(label: str, text: str) -> None:
    for line in textwrap.wrap(
        terminal.plain(text), _width(), initial_indent=f"{label:9}", subsequent_indent=" " * 9
    ):
        terminal.say(line)


def show_answer(result: "Recommendation") -> None:
    best = result.best
    _say("Score", " ".join(filter(None, [_score(result), result.verdict or _predicted_rival(result)])))
    if result.test is not None:
        _say("Test", _test(result))
    _say("Cost", _cost(best, result.backend))
    if result.spend:
        _say("Price", price_in_words(result.spend))
    more = f" and {len(result.inputs) - _MOST_INPUTS:,} more" * (len(result.inputs) > _MOST_INPUTS)
    _say("Inputs", ", ".join(shortened(name, 30) for name in result.inputs[:_MOST_INPUTS]) + more)
    _say("Quantum", result.account)
    if best.design.machinery:
        _say("Kernel", best.design.machinery)
    if result.rule:
        _say("Pick", result.rule)


def show_recommendation(result: "Recommendation", next_command: str, verbose: bool) -> None:
    terminal.heading(f"Recommended: {result.best.label}")
    show_answer(result)
    for remark in result.warnings:
        _say("Warning", remark)
    terminal.say(f"{'Next':9}{next_command}")
    drawing = result.draw(_width())
    if verbose or drawing.count("\n") < _MOST_DRAWN_LINES:
        terminal.say()
        terminal.say_block(drawing)
    if verbose:
        _show_evidence(result)
    else:
        terminal.say()
        terminal.say("--verbose shows the other circuits, the baselines and the measures.")


def fit_command(data: str, circuit: "CircuitSummary", shared: Mapping[str, Any]) -> str:
    """The command that trains this very circuit. `shared` are the options that were given and `fit` takes too."""
    named = {name: value for name, value in vars(circuit.design).items() if value is not None}
    if named["reduction"] == "select":
        del named["reduction"]
    words = ["qarp", "fit", f"./{data}" if data.startswith("-") and data != "-" else data, "-o", "model.qarp"]
    for name, given in (dict(shared) | named).items():
        for value in given if isinstance(given, tuple) else (given,):
            words += [f"--{name.replace('_', '-')}", str(value)]
    return shlex.join(words)


def _score(result: "Recommendation") -> str:
    best = result.best
    if best.accuracy is None:
        return "Not measured."
    how = f"by {best.accuracy_source} on {result.tested_on}" if result.verified else "predicted, not measured"
    noiseless = (
        ""
        if best.noiseless_accuracy is None
        else f" Without noise it scores {with_error(best.noiseless_accuracy)}."
    )
    return f"{in_words(best.metric)} {with_error(best.accuracy, best.accuracy_error)}, {how}.{noiseless}"


def _predicted_rival(result: "Recommendation") -> str | None:
    rivals = {name: value for name, value in result.baselines.items() if name != result.model.task.guess_name}
    if not rivals:
        return None
    name = max(rivals, key=rivals.__getitem__)
    return f"The best classical baseline should be {in_words(name)}, at {rivals[name]:.3f}."


def _test(result: "Recommendation") -> str:
    assert result.test is not None
    metric, rival = result.best.metric, result.comparison and result.comparison.model
    own = f"{in_words(metric)} {with_error(result.test.get(metric))}"
    return (
        f"{own}; {in_words(rival)} gets {with_error(result.test_baselines[rival].get(metric))}."
        if rival
        else f"{own}."
    )


def _cost(best: "CircuitSummary", backend: str) -> str:
    logical = (
        f"{counted(best.gates_per_row, 'gate')} a row in {counted(best.circuits, 'circuit')}, "
        f"{best.two_qubit_gates_per_row:,} of them CNOTs."
    )
    if best.routed_gates is None:
        return logical
    return f"{logical} On {backend}: {best.cost:,} gates, {best.size.per_row.two_qubit_gates:,} of them two-qubit."


def _show_evidence(result: "Recommendation") -> None:
    from qarp.circuits.drawing import LEGEND

    terminal.say(LEGEND)
    if result.alternatives:
        marks = dict.fromkeys(result.frontier, "+") | {result.listed_as: "*"}
        how = "raced" if result.verified else "predicted"
        show_circuits(result.short_list, f"Short list, {how} (* recommended, + on the frontier)", marks)
    if pair := result.entanglement:
        title = f"The best with and without entanglement (paired lead {with_error(*pair.lead)})"
        show_circuits([pair.entangled, pair.unentangled], title)
    if result.baselines:
        _show_baselines(result)
    counts = result.model.parameters._asdict()
    terminal.table(
        list(counts), [list(counts.values())], "Trained numbers; all but the angles are applied classically"
    )
    if cells := [f"{name} {value:.2f}" for name, value in result.measures.items()]:
        terminal.heading("Complexity profile (`qarp measure` explains it)")
        terminal.say_wrapped(cells)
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


def _show_baselines(result: "Recommendation") -> None:
    rows = [("this circuit", with_error(result.best.accuracy, result.best.accuracy_error))]
    rows += [
        (in_words(name), with_error(value, result.baseline_errors.get(name) or None))
        for name, value in result.baselines.items()
    ]
    if result.linear:
        rows.append(
            (f"{in_words(result.linear.model)} on the circuit's inputs", with_error(*result.linear.score))
        )
    title = (
        f"Measured by {result.best.accuracy_source}, all on the same folds"
        if result.verified
        else "Predicted, not measured"
    )
    terminal.table(["model", in_words(result.best.metric)], rows, title)
