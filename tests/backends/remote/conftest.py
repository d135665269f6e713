import time
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from qarp.backends.config.profiles import get_backend
from qarp.backends.spending import queued, run
from tests.backends.remote.loopback import Reply


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """A monotonic clock that qarp's pauses move on at once."""
    skipped = []

    def sleep(seconds):
        skipped.append(seconds)
        time.sleep(min(seconds, 0.005))

    fast = SimpleNamespace(sleep=sleep, monotonic=lambda: time.monotonic() + sum(skipped))
    for module in (queued, run):
        monkeypatch.setattr(module, "time", fast, raising=False)
    monkeypatch.setattr("urllib3.Retry.get_backoff_time", lambda self: 0)
    return fast.monotonic


@dataclass
class Provider:
    """A stand-in, the profile `paid` that reaches it, and its own words for things."""

    server: object
    keys: dict
    config: Path
    submit: str
    poll: str
    throttle: Reply
    secret_variable: str
    queued: str
    done: str
    cancelled: str

    def configure(self, **keys):
        self.config.write_text(yaml.safe_dump({"backends": {"paid": self.keys | keys}}))

    def backend(self, seed=0, **keys):
        self.configure(**keys)
        return get_backend("paid", seed)


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("QARP_CONFIG", str(tmp_path / "profiles.yaml"))
    (tmp_path / "profiles.yaml").touch()
    return tmp_path / "profiles.yaml"


@pytest.fixture
def ibm(config, monkeypatch, clock):
    pytest.importorskip("qiskit_ibm_runtime")
    from tests.backends.remote.ibm_stand_in import INSTANCE, IbmStandIn, point_client_at

    with IbmStandIn() as server:
        point_client_at(server.url, monkeypatch)
        server.clock = clock
        keys = {"kind": "ibm", "instance": INSTANCE, "shots": 500, "budget": {"seconds": 600}}
        words = "POST /jobs", r"GET /jobs/\w+", Reply(429), "QISKIT_IBM_TOKEN"
        yield Provider(server, keys, config, *words, "Queued", "Completed", "Cancelled")


@pytest.fixture
def braket(config, monkeypatch):
    pytest.importorskip("braket.aws")
    from tests.backends.remote.braket_stand_in import GARNET, BraketStandIn, error, point_client_at

    with BraketStandIn() as server:
        point_client_at(server.url, monkeypatch)
        monkeypatch.setattr("botocore.retryhandler.delay_exponential", lambda *_, **__: 0)
        keys = {"kind": "braket", "device": GARNET, "shots": 500, "budget": {"dollars": 5000}}
        words = (
            "POST /quantum-task",
            "GET /quantum-task/.+",
            error(429, "ThrottlingException"),
            "AWS_ACCESS_KEY_ID",
        )
        yield Provider(server, keys, config, *words, "QUEUED", "COMPLETED", "CANCELLED")


@pytest.fixture(params=["ibm", "braket"])
def provider(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def fez(ibm):
    ibm.server.queues, ibm.keys["device"] = {"ibm_fez": 0}, "ibm_fez"
    return ibm


@pytest.fixture
def garnet(braket):
    from tests.backends.remote.braket_stand_in import GARNET, whole_garnet

    braket.server.devices[GARNET] = whole_garnet()
    return braket


@pytest.fixture(params=["fez", "garnet"])
def wide(request):
    """A provider whose device has room for many copies."""
    return request.getfixturevalue(request.param)
