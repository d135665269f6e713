"""`qarp jobs`."""

from typing import TYPE_CHECKING

import click

from qarp.cli import options, terminal

if TYPE_CHECKING:
    from qarp.backends.spending import Job


@click.group("jobs", invoke_without_command=True)
@options.as_json
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """List the jobs sent to remote devices, as last seen. Listing contacts nothing."""
    if context.invoked_subcommand is None:
        from qarp.backends.spending.journal import Journal

        _show(Journal().jobs(), as_json, "No jobs have been sent.")


@command.command("cancel")
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Cancel every job that hasn't finished.")
@options.as_json
@click.pass_context
def cancel(context: click.Context, ids: tuple[str, ...], everything: bool, as_json: bool) -> None:
    """Cancel jobs by qarp's id or the provider's. A job that has finished keeps its result."""
    from qarp.backends.spending.cancelling import cancel_jobs

    if bool(ids) == everything:
        raise click.UsageError("give either the ids of jobs or --all")
    as_json |= bool(context.parent and context.parent.params["as_json"])
    _show(cancel_jobs(None if everything else ids), as_json, "No job is waiting or running.")


def _show(jobs: "list[Job]", as_json: bool, if_none: str) -> None:
    from qarp.backends.costs import spell

    def cost(job: "Job") -> str:
        return f"about {spell(job.estimate, job.unit)}" if job.used is None else spell(job.used, job.unit)

    if as_json:
        terminal.emit_json({"jobs": [job.summary() for job in jobs]})
    elif not jobs:
        terminal.say(if_none)
    else:
        headers = (
            "Job",
            "Sent (UTC)",
            "Backend",
            "Device",
            "Circuits",
            "Shots each",
            "Cost",
            "State",
            "Provider's id",
        )
        rows = (
            (
                job.id,
                job.created[:16].replace("T", " "),
                job.profile,
                job.device.rpartition("/")[2],
                job.summary()["circuits"],
                job.shots,
                cost(job),
                f"{job.state}: {job.reason}" if job.reason else job.state,
                job.remote_id and job.remote_id.rpartition("/")[2],
            )
            for job in jobs
        )
        terminal.table(headers, rows)
