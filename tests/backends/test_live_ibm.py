"""The local kinds' ways to an IBM device, through the real client and a stand-in for the service."""

import pickle

import numpy as np
import pytest

from qarp import InputError
from qarp.backends.native import NativeBackend
from qarp.backends.spending.journal import Journal
from qarp.circuits.elementary import Elementary, Step
from tests.backends.remote.ibm_stand_in import INSTANCE, TOKEN, IbmStandIn, point_client_at

PAIR = Elementary(2, (Step("RY", (0,), 0), Step("CNOT", (0, 1))), 1, (1,))
ANGLES = np.array([[0.5], [2.4]])
REMOTE = {
    "kind": "pennylane",
    "device": "qiskit.remote",
    "options": {"backend": "ibm_manila", "instance": INSTANCE},
}


@pytest.fixture
def server(monkeypatch):
    with IbmStandIn() as stand_in:
        point_client_at(stand_in.url, monkeypatch)
        yield stand_in


def test_aer_takes_a_live_calibration_and_submits_nothing(server, backend_of):
    live = backend_of(kind="aer", shots=None, noise={"device": "ibm_manila", "instance": INSTANCE})
    stored = backend_of(kind="aer", shots=None, noise={"device": "fake_manila"})
    assert live.run(PAIR, ANGLES).values == pytest.approx(stored.run(PAIR, ANGLES).values)
    assert not live.remote and not server.jobs


@pytest.mark.parametrize("through", ["pennylane", "aer"])
def test_every_way_to_ibm_needs_a_current_runtime(server, backend_of, monkeypatch, through):
    monkeypatch.setattr("qarp.backends.ibm_cloud.account.version", lambda package: "0.45.1", raising=False)
    monkeypatch.setattr("qarp.backends.qnodes.devices.Device.check", lambda self: None)
    calibrated = {"kind": "aer", "noise": {"device": "ibm_manila", "instance": INSTANCE}}
    backend = backend_of(**calibrated if through == "aer" else REMOTE | {"budget": {"circuits": 2}})
    for attempt in (backend.check, lambda: backend.run(PAIR, ANGLES)):
        with pytest.raises(ImportError, match=r"0\.48 or later, and this is 0\.45\.1.*kind: ibm"):
            attempt()
    assert not server.requests and not Journal().jobs()


def test_qiskit_remote_is_held_to_its_budget_and_journalled(server, backend_of, monkeypatch):
    # As it will be once the plugin allows a current runtime.
    monkeypatch.setattr("qarp.backends.ibm_cloud.account.version", lambda package: "0.48.0")
    for budget in (None, {"circuits": 1}):
        with pytest.raises(InputError, match="nothing was sent"):
            backend_of(**REMOTE, budget=budget).run(PAIR, ANGLES)
    assert backend_of(**REMOTE).rehearsal().noisy and not server.jobs
    backend = backend_of(**REMOTE, budget={"circuits": 2})
    values = backend.run(PAIR, ANGLES).values
    assert values == pytest.approx(NativeBackend().run(PAIR, ANGLES).values, abs=0.15)
    assert np.array_equal(backend_of(**REMOTE, budget={"circuits": 2}).run(PAIR, ANGLES).values, values)
    assert len(server.jobs) == 2 and TOKEN.encode() not in pickle.dumps(backend)


def test_a_noise_study_of_a_paid_device_submits_nothing(server, configure, cli):
    configure(paid={"kind": "ibm", "device": "ibm_manila", "instance": INSTANCE, "budget": {"seconds": 60}})
    results = cli("noise", "iris", "--backend", "paid", "--studies", "strength", "--rows", 9, "--json").json[
        "results"
    ]
    assert {each["backend"] for each in results} == {"paid"} and not server.jobs
