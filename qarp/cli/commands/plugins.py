"""`qarp plugins`, and its `new` and `check`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from qarp.cli import options, terminal

_FACTS = {
    "qubits": "Qubits",
    "weights": "Weights",
    "two_qubit_gates": "Two-qubit gates",
    "gates": "Gates",
    "expressibility": "Expressibility",
    "entangling_capability": "Entangling capability",
}


def _wants_json(as_json: bool) -> bool:
    """`--json` may also come before the subcommand."""
    parent = click.get_current_context().parent
    return as_json or bool(parent and parent.params.get("as_json"))


@click.group("plugins", invoke_without_command=True)
@options.as_json
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """List the circuits, measures, meta-learners and backend kinds, and where each came from."""
    if context.invoked_subcommand:
        return
    from qarp import registry

    components = {
        each: [{"name": name, "origin": each.origin(name)} for name in each.names()]
        for each in registry.CATALOGUES
    }
    found = registry.plugins()
    installed: list[dict[str, Any]] = [
        {
            "name": point.dist.name if point.dist else point.name,
            "version": point.dist.version if point.dist else None,
            "module": point.value,
            "location": str(Path(str(point.dist.locate_file(""))).absolute()) if point.dist else None,
            "loaded": found.is_loaded(point),
        }
        for point in found.entry_points
    ]
    if as_json:
        by_hook = {each.hook.removeprefix("qarp_"): entries for each, entries in components.items()}
        terminal.emit_json({"plugins": installed, **by_hook, "problems": found.problems})
        return
    names: dict[tuple[str, str], list[str]] = {}
    for catalogue, entries in components.items():
        for entry in entries:
            names.setdefault((catalogue.what, entry["origin"]), []).append(entry["name"])
    terminal.table(("Kind", "From", "Names"), [(*key, ", ".join(each)) for key, each in names.items()])
    if installed:
        headers = ("Name", "Version", "Loaded", "Module", "Location")
        terminal.table(headers, [[*package.values()] for package in installed], "Plugins")
    else:
        terminal.say()
        terminal.say("No plugin is installed. `qarp plugins new NAME` starts one.")
    for problem in found.problems:
        terminal.say(f"problem: {problem}")


@command.command("new")
@click.argument("name")
@click.option(
    "--directory",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="Where to put the package.  [default: here]",
)
@options.as_json
def new(name: str, directory: Path, as_json: bool) -> None:
    """Write a package, qarp-plugin-NAME, that adds an ansatz and has a passing test."""
    from qarp.scaffold import new_plugin

    folder, files = new_plugin(name, directory)
    if _wants_json(as_json):
        terminal.emit_json({"folder": str(folder), "files": files})
        return
    terminal.say(f"Wrote {', '.join(files)} in {folder}.")
    terminal.say("In that folder, `pytest` tests it and `pip install .` adds it to qarp.")


@command.command("check")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@options.config
@options.as_json
def check(names: tuple[str, ...], as_json: bool) -> None:
    """Run the contract suite on these components or packages, or else on every plugin.

    The exit status is 1 if a check fails. So it is if a plugin is skipped or a name clashes.
    """
    from qarp import registry
    from qarp.testing import examine

    reports = examine(names)
    origins = {report.origin for report in reports if report.origin.split()[0] in names}
    problems = [each for each in registry.plugins().problems if not names or any(o in each for o in origins)]
    failures = len(problems) + sum(len(report.failures) for report in reports)
    if _wants_json(as_json):
        results = [asdict(report) | {"passed": not report.failures} for report in reports]
        terminal.emit_json({"passed": not failures, "results": results, "problems": problems})
    else:
        for report in reports:
            rows = [(each.check, each.status, each.detail or "") for each in report.findings]
            terminal.table(
                ("Check", "Result", "Detail"), rows, f"{report.kind} {report.name} ({report.origin})"
            )
        sizes = [(r.name, *(r.facts.get(key) for key in _FACTS)) for r in reports if "gates" in r.facts]
        if sizes:
            terminal.table(("Circuit", *_FACTS.values()), sizes, "One layer, or one upload")
        terminal.say()
        for problem in problems:
            terminal.say(f"failed: {problem}")
        if reports or problems:
            terminal.say(f"{len(reports)} checked, {failures or 'no'} failure{'s' * (failures != 1)}.")
        else:
            terminal.say("No plugin is installed. To check a built-in, name it.")
    click.get_current_context().exit(int(bool(failures)))
