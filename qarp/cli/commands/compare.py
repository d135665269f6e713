"""`qarp compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from qarp.cli import circuit_options, options, table_options, terminal
from qarp.support.text import shortened
from qarp.support.words import counted, in_words, p_value, with_error

if TYPE_CHECKING:
    from qarp.studies.compare.result import Comparison

# A terminal has room for this many circuits' scores side by side, and their pairs.
_MOST_SHOWN = 6


@click.command("compare")
@click.argument("data", nargs=-1)
@options.many("--ansatz", "ansatz", click.STRING, "Ansätze to compare.")
@options.many("--embedding", "embedding", click.STRING, "Embeddings to compare.")
@options.many("--layers", "layers", click.INT, "Depths to compare; by default each circuit's is tuned.")
@options.many("--qubits", "qubits", click.INT, "Widths to compare.")
@options.many("--family", "family", click.STRING, "Any of variational and kernel.")
@click.option("--circuit", multiple=True, metavar="TEXT", help="One more circuit, such as angle+c1,layers=2.")
@options.many("--backend", "backend", click.STRING, "Profiles to compare on; nothing is submitted.")
@options.shots
@circuit_options.noise_aware
@click.option("--max-gates", type=int, metavar="N", help="Shrink every model to this many gates for a row.")
@click.option("--steps", type=int, metavar="N", help="The steps of each training.")
@click.option(
    "--tune/--no-tune", default=True, help="Give each circuit the same few settings to choose from."
)
@click.option("--baselines/--no-baselines", default=True, help="Also tune the classical models.")
@click.option("--cv", type=int, metavar="N", help="Folds; by default 5, or 3 on many rows.")
@click.option("--repeats", type=int, metavar="N", help="How often the folds are drawn; by default twice.")
@options.target
@options.drop
@table_options.terms
@click.option(
    "-o",
    "--output",
    type=options.OutputPath(),
    multiple=True,
    help="Write a table (.csv, .xlsx), LaTeX (.tex), the figure (.pdf, .svg, .png) or a page (.html). Repeatable.",
)
@options.report
@click.option(
    "--checkpoint", type=options.OutputPath(), help="Keep finished work here, and reuse what it holds."
)
@options.scheduler
@options.config
@options.seed
@options.as_json
def command(
    data: tuple[str, ...],
    output: tuple[Path, ...],
    report: Path | None,
    checkpoint: Path | None,
    seed: int,
    as_json: bool,
    **choices: Any,
) -> None:
    """Compare circuits with each other and with classical models, across tables.

    DATA are files, folders or built-in names; with none, a built-in suite is used. A circuit that would be alone
    gets built-in rivals. A stopped run that writes a file resumes with the same command.
    """
    from qarp.api.compare import compare

    written = [*output, *filter(None, [report])]
    _refuse_clashes([*written, *filter(None, [checkpoint])], data)
    passing = None if checkpoint else _beside(written)
    given = {name: value for name, value in choices.items() if value is not None}
    comparison = compare(*data, checkpoint=checkpoint or passing, random_state=seed, **given)
    if written:
        from qarp.report.comparison import page
        from qarp.report.provenance import command_words

        shown, words = page(comparison), command_words(click.get_current_context())
        for path in output:
            shown.export(path, words)
        if report:
            shown.save(report, command=words)
    if passing:
        passing.unlink(missing_ok=True)
    if as_json:
        terminal.emit_json(comparison.to_dict())
    else:
        _show(comparison)


def _refuse_clashes(written: list[Path], data: tuple[str, ...]) -> None:
    from qarp.knowledge.corpus import is_table

    if len({path.resolve() for path in written}) < len(written):
        raise click.UsageError("each output, the report and the checkpoint need a file of their own")
    for path in written:
        options.refuse_overwriting(path, *data)
        for folder in (each for each in data if Path(each).is_dir()):
            if is_table(path) and path.resolve().is_relative_to(Path(folder).resolve()):
                raise click.UsageError(f"{path} would be one of the tables in {folder}; write it elsewhere")


def _beside(written: list[Path]) -> Path | None:
    """A checkpoint that lasts only until the results are written. A pipe has no folder to keep one in."""
    files = [path.resolve() for path in written if path.is_file() or not path.exists()]
    return files[0].with_name(f"{files[0].name}.checkpoint") if files else None


def _show(comparison: "Comparison") -> None:
    for verdict in comparison.verdicts:
        terminal.say(verdict)
    metric = in_words(comparison.metrics[0]) if len(comparison.metrics) == 1 else "score"
    ranking = [
        (
            f"#{place}",
            row["circuit"],
            f"{row['mean_rank']:.2f}",
            with_error(row["accuracy"]),
            *(with_error(row[key], digits=1) for key in ("gates_per_row", "two_qubit_gates_per_row")),
        )
        for place, row in enumerate(comparison.ranking, 1)
    ]
    budget = f", within {counted(comparison.max_gates, 'gate')} a row" if comparison.max_gates else ""
    headers = ("", "Circuit", "Mean rank", f"Mean {metric}", "Gates a row", "2-qubit gates")
    terminal.table(headers, ranking, f"Ranking on {counted(len(comparison.scores), 'table')}{budget}")
    places = {name: f"#{place}" for place, name in enumerate(comparison.order[:_MOST_SHOWN], 1)}
    _show_scores(comparison, list(places.values()), metric)
    pairs = [
        (
            f"{places[test['circuit']]} against {places[test['rival']]}",
            test["verdict"],
            f"{test['lead']:+.3f}",
            p_value(test["adjusted_p_value"]),
            test["clear_wins"],
            test["clear_losses"],
        )
        for test in comparison.tests
        if test["rival"] in places
    ]
    if pairs:
        headers = ("Pair", "Across tables", "Mean lead", "p", "Clear wins", "Clear losses")
        terminal.table(headers, pairs, "Paired tests, corrected for repeated folds and for many comparisons")
    if len(comparison.order) > _MOST_SHOWN:
        terminal.say(f"Those are the first {_MOST_SHOWN} circuits; --report and --json have all.")


def _show_scores(comparison: "Comparison", places: list[str], metric: str) -> None:
    rows = [
        (
            shortened(dataset["name"], 30),
            f"{dataset['task']}{'' if dataset['target'] is None else ' of ' + shortened(dataset['target'], 20)}"
            + (f", {in_words(dataset['metric'])}" if len(comparison.metrics) > 1 else ""),
            *(with_error(each["accuracy"]) for each in circuits[:_MOST_SHOWN]),
            f"{with_error(best['accuracy'])} {in_words(best['baseline'])}",
        )
        for dataset, circuits, _, best in comparison.lines
    ]
    terminal.table(("Table", "Task", *places, "Best baseline"), rows, f"Mean {metric} over the same folds")
