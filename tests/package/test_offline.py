"""The guard is asked through its audit events, so these tests open no socket."""

import os
import subprocess
import sys

import pytest


def test_only_loopback_is_allowed():
    sys.audit("socket.connect", None, ("127.0.0.1", 80))
    with pytest.raises(PermissionError):
        sys.audit("socket.connect", None, ("192.0.2.1", 80))
    with pytest.raises(PermissionError):
        sys.audit("socket.getaddrinfo", "host.invalid", 80, 0, 0, 0)
    assert os.environ["AWS_EC2_METADATA_DISABLED"] == "true"


def test_child_processes_are_guarded_too():
    code = "import sys; sys.audit('socket.connect', None, ('192.0.2.1', 80))"
    assert (
        "only loopback" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )
