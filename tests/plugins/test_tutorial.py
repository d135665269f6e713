import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "plugins.md"


def test_the_tutorial_runs_as_written(site, tmp_path):
    tutorial = PAGE.read_text().split("\n## Tutorial\n")[1].split("\n## ")[0]
    python, pip_options = shlex.quote(sys.executable), shlex.join([*site.pip_options, str(site.folder)])
    script = [
        "set -e",
        f'pip() {{ {python} -m pip "$@" {pip_options}; }}',
        *(f'{tool}() {{ {python} -m {tool} "$@"; }}' for tool in ("qarp", "pytest")),
    ]
    for language, code in re.findall(r"```(\w+)\n(.*?)```", tutorial, re.DOTALL):
        script.append(code if language == "sh" else f"cat > qarp_plugin_myansatz.py <<'END'\n{code}END")
    environment = site.environment | {"PATH": os.defpath}
    done = subprocess.run(
        ["bash", "-c", "\n".join(script)], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "1 passed" in done.stdout and "qarp-plugin-myansatz 0.1.0" in done.stdout
    assert "slower" not in done.stderr and "skipped" not in done.stderr
    package = tmp_path / "qarp-plugin-myansatz"
    assert '"CRY"' in (package / "model.json").read_text()
    assert len((package / "predictions.csv").read_text().splitlines()) == 151
