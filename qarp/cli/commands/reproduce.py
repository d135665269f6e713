"""`qarp reproduce`."""

from pathlib import Path

import click

from qarp.cli import options, terminal


@click.command("reproduce")
@click.option(
    "--table",
    "tables",
    type=click.IntRange(3, 10),
    multiple=True,
    metavar="N",
    help="Only this table; repeatable.",
)
@click.option(
    "--data-dir",
    metavar="D",
    help="A folder with pima.csv, haberman.csv and banknote.csv, in place of OpenML.",
)
@click.option(
    "--labels",
    type=click.Choice(["recomputed", "published"]),
    default="recomputed",
    show_default=True,
    help="Which Tables 3 and 4 the meta-learners learn from.",
)
@click.option("--measures", metavar="SET", default="default", show_default=True, help="The measure set.")
@click.option(
    "--meta-learner",
    "learners",
    metavar="NAME",
    multiple=True,
    callback=options.comma_separated,
    help="Only these meta-learners; repeat or use commas.",
)
@click.option("--each-measure", is_flag=True, help="Also try every measure alone. Slow.")
@click.option(
    "--figure",
    type=options.OutputPath(),
    metavar="F.png",
    help="Draw Figure 12, and compute only the tables that --table names.",
)
@options.seed
@options.as_json
def command(
    tables: tuple[int, ...],
    data_dir: str | None,
    labels: str,
    measures: str,
    learners: list[str],
    each_measure: bool,
    figure: Path | None,
    seed: int,
    as_json: bool,
) -> None:
    """Compute the paper's Tables 3 to 10, beside the published figures."""
    from qarp.paper.reproduce import reproduce
    from qarp.paper.summary import sections

    document = reproduce(
        tables if tables or figure else None,
        data_dir,
        labels=labels,
        measures=measures,
        learners=learners,
        each_measure=each_measure,
        figure=figure,
        random_state=seed,
    )
    if as_json:
        terminal.emit_json(document)
        return
    for section in sections(document):
        terminal.table(section.headers, section.rows, section.title)
        if section.remark:
            terminal.say(section.remark)
    if figure:
        terminal.say(f"Wrote Figure 12 to {figure}")
