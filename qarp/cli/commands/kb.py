from pathlib import Path

import click

from qarp.cli import circuit_options, options, table_options, terminal
from qarp.support.words import counted, in_words, with_error


@click.group("kb")
def command() -> None:
    """Build and judge a knowledge base."""


@command.command()
@click.argument("folder")
@click.option(
    "-o", "--output", type=options.OutputPath(), required=True, metavar="KB", help="Extended if it exists."
)
@click.option("--kb", metavar="FILE", help="Start from this knowledge base; 'shipped' is qarp's own.")
@options.target
@options.drop
@table_options.task
@table_options.splitting
@click.option(
    "--measures", multiple=True, callback=options.comma_separated, metavar="SET", help="More measure sets."
)
@click.option("--generated", is_flag=True, help="Add qarp's generated datasets.")
@options.scheduler
@options.seed
@options.as_json
def build(
    folder: str,
    output: Path,
    kb: str | None,
    target: str | None,
    drop: tuple[str, ...],
    measures: list[str],
    generated: bool,
    scheduler: str | None,
    seed: int,
    as_json: bool,
    **terms: str | None,
) -> None:
    """Score every candidate on every table in FOLDER.

    Only what is missing is computed, so the same command resumes a stopped build and adds new plugins.
    """
    from qarp.data.terms import Terms
    from qarp.knowledge.building import build_knowledge

    done = build_knowledge(
        folder,
        output,
        base=kb,
        target=target,
        drop=drop,
        terms=Terms.among(terms),
        measures=measures,
        generated=generated,
        scheduler=scheduler,
        seed=seed,
    )
    sizes = {"datasets": len(done.knowledge.records), "candidates": len(done.knowledge.candidates)}
    if as_json:
        progress = {name: getattr(done, name) for name in ("computed", "reused", "skipped", "new_scores")}
        terminal.emit_json({"knowledge_base": str(output)} | sizes | progress)
        return
    terminal.say(
        f"{output} holds {counted(sizes['datasets'], 'dataset')} and {sizes['candidates']} candidates."
    )
    terminal.say(f"Computed {len(done.computed)}, reused {len(done.reused)} and skipped {len(done.skipped)}.")


@command.command()
@click.argument("folder", required=False)
@circuit_options.knowledge
@click.option(
    "--meta-learner",
    multiple=True,
    callback=options.comma_separated,
    metavar="NAME",
    help="Learners to compare.",
)
@circuit_options.use_measures
@table_options.task
@table_options.splitting
@options.seed
@options.as_json
def evaluate(
    folder: str | None,
    kb: str | None,
    meta_learner: list[str],
    use_measures: list[str],
    seed: int,
    as_json: bool,
    **terms: str | None,
) -> None:
    """Score recommendations on held-out rows, with each dataset's family left out.

    It replays the stored scores. With FOLDER it runs the recommender afresh on those tables, which also
    measures time, the bias of the reported accuracy, and what is claimed for shuffled labels.
    """
    from qarp.data.terms import Terms
    from qarp.knowledge.store import open_knowledge
    from qarp.studies.evaluation import live, replay

    knowledge = open_knowledge(kb, terms["task"])
    board = (
        live.evaluate(knowledge, folder, meta_learner, seed, use_measures, Terms.among(terms))
        if folder
        else replay.evaluate(knowledge, meta_learner, seed, use_measures)
    )
    if as_json:
        terminal.emit_json(board.to_dict())
        return
    rows = [
        (
            line.method.replace("_", " "),
            with_error(line.accuracy, line.accuracy_error, 4),
            with_error(line.lead_over_svm, line.lead_error, 4),
            with_error(line.two_qubit_gates, line.two_qubit_gates_error, 1),
            with_error(line.gates, line.gates_error, 1),
        )
        for line in board.lines
    ]
    tables = f"{counted(board.datasets, 'dataset')} in {counted(board.families, 'family', 'families')}"
    metric = in_words(table_options.METRICS[knowledge.tasks[0]][0])
    title = f"Test {metric} on {tables}, with standard errors"
    terminal.table(["method", metric, "lead over the RBF SVM", "CNOTs a row", "gates a row"], rows, title)
    if board.checks:
        terminal.table(
            ["check", "value"],
            [
                (name.replace("_", " "), with_error(value, error, 4))
                for name, (value, error) in board.checks.items()
            ],
            "Checks",
        )
