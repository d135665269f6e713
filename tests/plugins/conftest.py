import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

import qarp
from qarp import registry

EXAMPLES = Path(__file__).parents[2] / "plugins"
# Into a folder of the test's own, and from no index.
PIP_OPTIONS = ("--no-deps", "--no-build-isolation", "--no-index", "--quiet", "--target")

# Starting Python, PennyLane and the simulators for each command would take most of these tests' time.
_SERVE_COMMANDS = """
import contextlib, io, json, sys
from qarp.cli import run
for line in sys.stdin:
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = run(json.loads(line))
    print(json.dumps({"status": status, "out": out.getvalue(), "err": err.getvalue()}), flush=True)
"""


class Site:
    """A folder that packages are installed into, and that only the processes started here can see."""

    pip_options = PIP_OPTIONS

    def __init__(self, folder):
        self.folder = folder

    @property
    def environment(self):
        path = os.pathsep.join([str(self.folder), os.environ["PYTHONPATH"]])
        return os.environ | {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": "1"}

    def install(self, *packages):
        subprocess.run(
            [sys.executable, "-m", "pip", "install", *PIP_OPTIONS, self.folder, *packages], check=True
        )

    def write(self, name, source):
        """What pip would leave for a package of one module."""
        (self.folder / f"{name}.py").write_text(source)
        metadata = self.folder / f"{name}-1.0.dist-info"
        metadata.mkdir(exist_ok=True)
        (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (metadata / "entry_points.txt").write_text(f"[qarp]\n{name} = {name}\n")

    def python(self, *arguments):
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, env=self.environment, cwd=self.folder, capture_output=True, text=True)

    @contextmanager
    def commands(self):
        """Yields a function that runs a qarp command with --json, each in the same child process."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [sys.executable, "-c", _SERVE_COMMANDS]
        with subprocess.Popen(command, env=self.environment, cwd=self.folder, **pipes) as child:

            def run(*arguments):
                print(json.dumps([*map(str, arguments), "--json"]), file=child.stdin, flush=True)
                outcome = SimpleNamespace(**json.loads(child.stdout.readline()))
                assert outcome.status == 0, outcome.err + outcome.out
                return json.loads(outcome.out)

            yield run


@pytest.fixture
def site(tmp_path):
    (tmp_path / "site").mkdir()
    return Site(tmp_path / "site")


@pytest.fixture(scope="session")
def examples():
    return EXAMPLES


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """A site with the packages in plugins/."""
    site = Site(tmp_path_factory.mktemp("site"))
    site.install(*sorted(EXAMPLES.glob("qarp-plugin-*")))
    return site


@pytest.fixture
def plugin():
    """`with plugin(component, ...)` registers them in this process."""

    def register(*components, name="my-plugin"):
        hooks = {
            catalogue.hook: qarp.hookimpl(lambda *, own=own: own)
            for catalogue in registry.CATALOGUES
            if (own := [each for each in components if isinstance(each, catalogue.kind)])
        }
        return registry.registered(SimpleNamespace(**hooks), name)

    return register
