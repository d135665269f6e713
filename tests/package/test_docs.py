import doctest
import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import click
import pytest

import qarp
from qarp.cli import qarp as command_line
from qarp.support import limits

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """Blocks marked `python` or `bash`. Those marked `console` need a checkout, an account or the user's files."""
    return re.findall(r"^```(python|bash)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


# The plugin tutorial installs a package, and has a test of its own.
@pytest.mark.parametrize(
    "page", [p for p in PAGES if examples(p) and p.name != "plugins.md"], ids=lambda p: p.name
)
def test_the_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    names = {"__name__": "example"}
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
        else:
            done = subprocess.run(
                ["bash", "-e", "-o", "pipefail", "-c", code], capture_output=True, text=True
            )
            assert done.returncode == 0, code + done.stderr


@pytest.mark.parametrize(
    "path", [p for p in (ROOT / "qarp").rglob("*.py") if ">>> " in p.read_text()], ids=lambda p: p.name
)
def test_docstring_examples_hold(path):
    result = doctest.testmod(import_module(".".join(path.relative_to(ROOT).with_suffix("").parts)))
    assert result.attempted and not result.failed


def test_links_lead_somewhere():
    for page in PAGES:
        prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            linked = page.parent / target if target else page
            assert linked.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.MULTILINE)
                assert anchor in {re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings}, (
                    page.name,
                    anchor,
                )


def test_every_option_and_public_name_is_documented():
    manual = "".join(page.read_text() for page in PAGES)

    def options(command):
        yield from (max(p.opts, key=len) for p in command.params if isinstance(p, click.Option))
        for subcommand in getattr(command, "commands", {}).values():
            yield from options(subcommand)

    assert not {option for option in options(command_line) if not re.search(f"{option}(?![\\w-])", manual)}
    assert not [name for name in qarp.__all__ if f"`{name}" not in (ROOT / "docs" / "api.md").read_text()]


def test_the_stated_limits_are_the_real_ones():
    page = (ROOT / "docs" / "limits.md").read_text()
    assert not [
        name for name, value in vars(limits).items() if name.isupper() and f"| {value:,} |" not in page
    ]
