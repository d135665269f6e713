"""The command as a process: Ctrl-C, and output that can't be written."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and a shell")

# Each of these would go on for an hour, so the test's patience needn't be tight.
PROGRAM = """
import hashlib, os, sys, time
import qarp.cli
from qarp.support.files import write_atomically

def library_call(*_):
    os.write(2, b"busy\\n")
    hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)

def writing():
    os.fsync = library_call
    write_atomically("result", "half")

def sleeping():
    os.write(2, b"busy\\n")
    time.sleep(3600)

def disguising():
    try:
        sleeping()
    except KeyboardInterrupt:
        raise ImportError("initialisation failed") from None

def swallowing():
    while True:
        try:
            sleeping()
        except KeyboardInterrupt:
            time.sleep(3600)

qarp.cli.watch._QUIET_SECONDS = float(sys.argv.pop())
qarp.cli.qarp.command(sys.argv[1])(globals()[sys.argv[1]])
qarp.cli.main()
"""


@pytest.fixture
def busy(tmp_path):
    """Starts one of the program's commands, and gives its process once it is at work."""
    started = []

    def start(command, quiet_seconds=3600):
        process = subprocess.Popen(
            [sys.executable, "-c", PROGRAM, command, str(quiet_seconds)],
            cwd=tmp_path,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        started.append(process)
        assert "busy\n" in process.stderr
        return process

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.mark.parametrize("command", ["library_call", "writing", "sleeping", "disguising", "swallowing"])
def test_ctrl_c_ends_a_command_and_leaves_no_file(command, busy, tmp_path):
    process = busy(command)
    assert len(list(tmp_path.iterdir())) == (command == "writing")
    time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=60) == 130
    assert process.stderr.read().strip() == "error: interrupted"
    assert not list(tmp_path.iterdir())


def test_silent_work_shows_signs_of_life(busy):
    assert busy("sleeping", quiet_seconds=0.1).stderr.readline().startswith("Still working")


def shell(line, **options):
    return subprocess.run(["sh", "-c", f'"$0" -m qarp {line}', sys.executable], text=True, **options)


@pytest.mark.parametrize("line, cause", [("--help >/dev/full", "No space"), ("plugins --json >&-", "closed")])
def test_output_that_cant_be_written_is_one_error(line, cause):
    if not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")
    done = shell(line, stderr=subprocess.PIPE)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and cause in done.stderr


def test_a_model_is_saved_though_nobody_reads_the_output(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = shell("fit moons -o model --layers 1 --no-verify", cwd=tmp_path, stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == 1 and (tmp_path / "model").exists()
