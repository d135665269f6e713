"""IBM Quantum's HTTP interface on loopback, with Aer behind it."""

import json
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import parse_qs

import jwt
from qiskit.primitives import StatevectorEstimator
from qiskit_aer.primitives import SamplerV2
from qiskit_ibm_runtime import RuntimeDecoder, RuntimeEncoder, fake_provider

from qarp.support.files import state_folder
from tests.backends.remote.loopback import Reply, StandIn

TOKEN = "ibm-stand-in-token-5f1c9a7e"
INSTANCE = "my-instance"
CRN = "crn:v1:bluemix:public:quantum-computing:us-east:a/0:1::"
SNAPSHOTS = {"ibm_manila": fake_provider.FakeManilaV2, "ibm_lima": fake_provider.FakeLimaV2}


def point_client_at(url, patch):
    """`patch` is a `pytest.MonkeyPatch`. Release 0.45 has its hosts built in; later ones read these variables."""
    from qiskit_ibm_runtime.accounts import account, management
    from qiskit_ibm_runtime.api import auth, client_parameters

    patch.setenv("QISKIT_IBM_TOKEN", TOKEN)
    patch.setenv("QISKIT_IBM_URL", url)
    patch.setenv("USAGE_DATA_OPT_OUT", "True")
    for name in ("IAM_URL", "GLOBAL_SEARCH_URL", "GLOBAL_CATALOG_URL"):
        patch.setenv(name, url)
    for name in ("iam", "global_search", "global_catalog"):
        patch.setattr(account, f"get_{name}_api_url", lambda _: url, raising=False)
    patch.setattr(client_parameters, "default_runtime_url_resolver", lambda *_: url)
    manager = auth.IAMTokenManager
    patch.setattr(auth, "IAMTokenManager", lambda key, **options: manager(key, **options | {"url": url}))
    accounts = state_folder().with_name("qiskit-ibm.json")
    patch.setattr(management, "_DEFAULT_ACCOUNT_CONFIG_JSON_FILE", str(accounts))


@cache
def _snapshot(device, part):
    source = SNAPSHOTS[device]
    name = source.conf_filename if part == "configuration" else source.props_filename
    return json.loads((Path(source.dirname) / name).read_text()) | {"backend_name": device}


@dataclass
class RemoteJob:
    id: str
    payload: dict
    status: str = "Queued"
    reason: str = ""
    reason_code: int = 0
    seconds: float = 0
    result: str = ""

    @property
    def pubs(self):
        return json.loads(json.dumps(self.payload["params"]), cls=RuntimeDecoder)["pubs"]


class IbmStandIn(StandIn):
    """The job at the front runs once it is polled twice running. The next `unlisted` listings lag, and show nothing."""

    ROUTES = (
        ("POST /identity/token", "_token"),
        ("POST /v3/resources/search", "_instances"),
        ("GET /plan", "_plan"),
        ("GET /instances/usage", "_usage"),
        ("GET /backends", "_devices"),
        (r"GET /backends/(\w+)/(\w+)", "_device"),
        ("POST /jobs", "_create"),
        ("GET /jobs", "_list"),
        (r"GET /jobs/(\w+)", "_get"),
        (r"GET /jobs/(\w+)/results", "_results"),
        (r"GET /jobs/(\w+)/metrics", "_metrics"),
        (r"POST /jobs/(\w+)/cancel", "_cancel"),
        ("POST /sessions", "_open"),
        (r"PATCH /sessions/(\w+)", "_close"),
    )

    def __init__(self):
        super().__init__()
        self.jobs, self.sessions = {}, []
        self.queues = {"ibm_manila": 1, "ibm_lima": 5}
        self.quota = {"usage_consumed_seconds": 0, "usage_limit_seconds": 100_000}
        self.failures, self.slowness, self.noise = 0, 1.0, None
        self.unlisted, self._last_polled = 0, None

    @property
    def states(self):
        return [job.status for job in self.jobs.values()]

    def refusal(self, request):
        if request.path == "/identity/token":
            key = parse_qs(request.body)["apikey"][0]
            return None if key == TOKEN else Reply(400, {"errorMessage": f"API key {key} could not be found"})
        return None if request.headers["Authorization"].startswith("Bearer ") else Reply(401)

    def _token(self, request):
        now = int(time.time())
        token = jwt.encode({"iat": now, "exp": now + 3600}, "k" * 32)
        return {"access_token": token, "refresh_token": "", "expires_in": 3600, "expiration": now + 3600}

    def _instances(self, request):
        item = {"crn": CRN, "name": INSTANCE, "service_plan_unique_id": "plan", "tags": []}
        return {"items": [item | {"doc": {"extensions": {"instance_limit_seconds": 600}}}]}

    def _plan(self, request):
        return {"overview_ui": {"en": {"display_name": "Open"}}, "metadata": {"pricing": {"type": "free"}}}

    def _usage(self, request):
        return self.quota

    def _devices(self, request):
        online = {"status": {"name": "online"}, "qubits": 5}
        return {"devices": [{"name": name, "queue_length": n, **online} for name, n in self.queues.items()]}

    def _device(self, request, name, part):
        if part == "status":
            return {"state": True, "status": "active", "length_queue": self.queues[name]}
        return _snapshot(name, part)

    def _create(self, request):
        job = RemoteJob(f"remote{len(self.jobs)}", request.json)
        self.jobs[job.id] = job
        return {"id": job.id, "backend": job.payload["backend"]}

    def _list(self, request):
        wanted = set(request.query.get("tags", ()))
        jobs = [self._describe(job) for job in self.jobs.values() if wanted <= set(job.payload["tags"])]
        if self.unlisted:
            jobs, self.unlisted = [], self.unlisted - 1
        return {"jobs": jobs if request.query.get("sort") == ["ASC"] else jobs[::-1], "count": len(jobs)}

    def _get(self, request, name):
        job = self.jobs[name]
        ahead = next((each for each in self.jobs.values() if each.status == "Queued"), None)
        if job is ahead and not self.held and self._last_polled is job:
            self.execute(job)
        self._last_polled = job
        self.polled.set()
        return self._describe(job)

    def _describe(self, job):
        return {
            "id": job.id,
            "backend": job.payload["backend"],
            "program": {"id": job.payload["program_id"]},
            "tags": job.payload.get("tags"),
            "state": {"status": job.status, "reason": job.reason, "reason_code": job.reason_code},
        }

    def execute(self, job):
        sampling = job.payload["program_id"] == "sampler"
        executions = sum(max(1, len(values)) * shots for _, values, shots in job.pubs) if sampling else 0
        job.seconds = (2 + 0.00035 * executions) * self.slowness
        if executions > 10_000_000 or self.failures:
            self.failures = max(0, self.failures - 1)
            job.status, job.reason, job.reason_code, job.seconds = "Failed", "hardware fault", 1517, 0
        elif job.seconds > (cap := job.payload.get("cost", 10_800)):
            job.status, job.reason, job.reason_code, job.seconds = "Cancelled", "ran too long", 1305, cap
        else:
            job.status, job.result = "Completed", json.dumps(self._simulate(job), cls=RuntimeEncoder)

    def _simulate(self, job):
        seed, pubs = 1000 * int(job.id.removeprefix("remote")) + 1, list(map(tuple, job.pubs))
        if job.payload["program_id"] == "estimator":
            primitive = StatevectorEstimator(seed=seed)
            pubs = [(circuit.remove_final_measurements(inplace=False), *rest) for circuit, *rest in pubs]
        else:
            primitive = SamplerV2(seed=seed, options={"backend_options": {"noise_model": self.noise}})
        result = primitive.run(pubs).result()
        for each in result:
            each.metadata.pop("simulator_metadata", None)
        return result

    def _results(self, request, name):
        return self.jobs[name].result

    def _metrics(self, request, name):
        return {"usage": {"quantum_seconds": self.jobs[name].seconds}}

    def _cancel(self, request, name):
        if self.jobs[name].status != "Queued":
            return Reply(409, {"message": "the job has ended"})
        self.jobs[name].status = "Cancelled"
        return Reply(204)

    def _open(self, request):
        self.sessions.append(request.json | {"accepting_jobs": True})
        return {"id": f"{len(self.sessions) - 1}"}

    def _close(self, request, number):
        self.sessions[int(number)] |= request.json
        return Reply(204)
