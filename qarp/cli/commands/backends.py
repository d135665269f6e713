"""`qarp backends`."""

import click

from qarp.cli import options, terminal


@click.command("backends")
@options.config
@options.as_json
def command(as_json: bool) -> None:
    """List the backend profiles, and whether each is ready. Nothing is contacted."""
    from qarp.backends.config.profiles import configuration
    from qarp.backends.config.readiness import readiness
    from qarp.support.errors import unknown
    from qarp.support.progress import note

    known = configuration()
    if known.default not in known.profiles:
        note(str(unknown("default backend", known.default, known.profiles)))
    found = [readiness(known, name) for name in known.profiles]
    if as_json:
        terminal.emit_json({"default": known.default, "backends": found})
        return
    rows = [
        (
            f"{each['name']}{' (default)' if each['name'] == known.default else ''}",
            each["kind"],
            each["shots"],
            {True: "remote", False: "local", None: None}[each["remote"]],
            "yes" if each["ready"] else "no",
            each["description"] or f"from {each['source']}",
        )
        for each in found
    ]
    terminal.table(("Profile", "Kind", "Shots", "Runs", "Ready", "About"), rows)
    if problems := [each for each in found if not each["ready"]]:
        terminal.say()
        for each in problems:
            terminal.say(f"{each['name']}: {each['problem']}")
