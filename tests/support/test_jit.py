"""The kernel cache, on a package of two small kernels."""

import os
import subprocess
import sys

import pytest

FILES = {
    "shapes.py": "from typing import NamedTuple\nclass Pair(NamedTuple):\n    a: int\n    b: int\nSTEP = 1\n",
    "inner.py": "from qarp.support.jit import kernel\n@kernel\ndef double(x):\n    return 2 * x\n",
    "other.py": "from qarp.support.jit import kernel\n",
    "outer.py": (
        "import other\nfrom inner import double\nfrom shapes import STEP, Pair\n"
        "from qarp.support.jit import kernel\n@kernel\ndef run(pair):\n    return double(pair.a) + STEP\n"
    ),
}
SCRIPT = "from outer import *; print(run(Pair(10, 20)), len(run.stats.cache_misses))"


@pytest.fixture
def run(tmp_path):
    """Gives the kernel's result in a fresh process, and whether it was compiled."""
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)

    def call():
        environment = os.environ | {"QARP_CACHE_DIR": str(tmp_path / "cache")}
        printed = subprocess.check_output([sys.executable, "-Bc", SCRIPT], cwd=tmp_path, env=environment)
        return tuple(map(int, printed.split()))

    return call


def test_the_key_covers_what_a_kernel_depends_on_and_nothing_else(run, tmp_path):
    assert run() == (21, 1)
    for name, old, new, expected in [
        ("other.py", "kernel", "kernel  # jit", (21, 0)),
        ("inner.py", "2 * x", "3 * x", (31, 1)),
        ("shapes.py", "STEP = 1", "STEP = 2", (32, 1)),
        ("shapes.py", "a: int\n    b: int", "b: int\n    a: int", (62, 1)),
    ]:
        (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))
        assert run() == expected


def test_a_damaged_cache_costs_one_compilation(run, tmp_path):
    run()
    for damage in (lambda code: code[:20], lambda code: code[:2000] + bytes(100) + code[2100:]):
        for path in (tmp_path / "cache" / "kernels").iterdir():
            path.write_bytes(damage(path.read_bytes()))
        assert run() == (21, 1)
    assert run() == (21, 0)


def test_a_cache_that_cannot_be_written_is_done_without(run, tmp_path):
    (tmp_path / "cache").touch()
    assert run() == (21, 1)
