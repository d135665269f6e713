import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def pip(*arguments):
    offline = ("--no-deps", "--no-build-isolation", "--no-index", "--quiet")
    subprocess.run([sys.executable, "-m", "pip", *map(str, arguments), *offline], check=True)


def as_wheel(folder):
    pip("wheel", ROOT, "--wheel-dir", folder)
    return next(folder.glob("qarp-*.whl"))


def as_git_url(folder):
    shutil.copytree(ROOT / "qarp", folder / "qarp")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    for step in ("init -q", "add .", "-c user.name=test -c user.email=test@localhost commit -qm copy"):
        subprocess.run(["git", *step.split()], cwd=folder, check=True)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("packaged", [as_wheel, as_git_url])
def test_the_main_job_runs_outside_the_checkout_without_extras(packaged, tmp_path):
    site = tmp_path / "site"
    pip("install", packaged(tmp_path / "source"), "--target", site)
    for extra in ("torch", "qiskit", "braket", "dask", "problexity"):
        (site / f"{extra}.py").write_text(f"raise ModuleNotFoundError('hidden', name={extra!r})")
    code = f"import qarp.cli; assert qarp.__file__.startswith({str(site)!r}); qarp.cli.main()"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(site), os.environ["PYTHONPATH"]])}

    def qarp(*arguments):
        return subprocess.run(
            [sys.executable, "-c", code, *arguments],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
        )

    done = qarp("recommend", "iris", "--report", "r.html", "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["recommendation"]["accuracy"] > 0.9 and (tmp_path / "r.html").exists()
    refused = qarp("recommend", "iris", "--backend", "aer-manila")
    assert refused.returncode == 2 and "[qiskit]" in refused.stderr and "Traceback" not in refused.stderr
