import json
import os
import runpy
from dataclasses import dataclass
from pathlib import Path

import pytest

OFFLINE = Path(__file__).parent / "offline"
SHARED = Path(__file__).parents[2] / "shared"

runpy.run_path(str(OFFLINE / "sitecustomize.py"))
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(OFFLINE), os.environ.get("PYTHONPATH")]))
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
# A proxy on loopback would carry requests past the guard.
for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
    del os.environ[name]


@pytest.fixture(autouse=True)
def isolated_settings(tmp_path_factory, monkeypatch):
    """No test sees the developer's profiles or journal, or another test's."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("QARP_STATE_DIR", str(home / "state"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    for name in ("QARP_CONFIG", "QARP_BACKEND"):
        monkeypatch.setenv(name, "")  # so that the variable is restored even if a command sets it
        monkeypatch.delenv(name)


@pytest.fixture(scope="module", autouse=True)
def small_baselines(request):
    """Full-sized ensembles would add minutes to the suite. A module that needs them sets FULL_BASELINES."""
    from qarp.models.tasks import classifiers, regressors

    with pytest.MonkeyPatch.context() as patch:
        if not getattr(request.module, "FULL_BASELINES", False):
            for module in (classifiers, regressors):
                patch.setattr(module, "TREES", 15)
                patch.setattr(module, "EARLY_ROUNDS", 10)
            patch.setattr(classifiers, "ROUNDS", 20)
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of reference data beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("the reference data isn't beside the checkout")
    return SHARED


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def refused(self, cause):
        """Whether the run ended as bad input, with one error line that names `cause`."""
        errors = [line for line in self.err.splitlines() if line.startswith("error: ")]
        return self.status == 2 and not self.out and len(errors) == 1 and cause in errors[0]


@pytest.fixture
def cli(capsys):
    """Runs a command in this process: `cli("measure", "iris", "--json").json`."""
    from qarp.cli import run

    def invoke(*arguments):
        capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return invoke
