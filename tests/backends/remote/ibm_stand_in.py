"""IBM Quantum's HTTP interface on loopback, with a simulated chip behind it.

It takes jobs for the `executor` program, and for the `sampler` and `estimator` programs of older clients.
"""

import json
import math
import time
from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qs

import jwt
import numpy as np
from qiskit.circuit import Parameter
from qiskit.primitives import BitArray, DataBin, PrimitiveResult, SamplerPubResult, StatevectorEstimator
from qiskit_ibm_runtime import RuntimeDecoder, RuntimeEncoder, fake_provider

from qarp.support.files import state_folder
from tests.backends.remote.chip import Chip, Gate
from tests.backends.remote.loopback import Reply, StandIn

TOKEN = "ibm-stand-in-token-5f1c9a7e"
INSTANCE = "my-instance"
CRN = "crn:v1:bluemix:public:quantum-computing:us-east:a/0:1::"
INSTRUCTIONS = {"rz": 1, "sx": 2, "x": 2, "cx": 5, "cz": 5, "ecr": 5, "measure": 10}
JOBS_PER_MINUTE = 5


def error(status, message):
    return Reply(status, {"errors": [{"message": message, "code": 1}]})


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
    folder = Path(fake_provider.__file__).parent / "backends" / device.removeprefix("ibm_")
    (path,) = folder.glob("conf_*.json" if part == "configuration" else "props_*.json")
    return json.loads(path.read_text()) | {"backend_name": device}


class Pub(NamedTuple):
    circuit: object
    values: np.ndarray
    shots: int

    @property
    def frames(self):
        return len(np.atleast_2d(self.values))

    def qubits(self, instruction):
        return tuple(self.circuit.find_bit(qubit).index for qubit in instruction.qubits)

    @property
    def measured(self):
        measures = (each for each in self.circuit.data if each.name == "measure")
        return [
            self.qubits(each)[0]
            for each in sorted(measures, key=lambda m: self.circuit.find_bit(m.clbits[0]).index)
        ]

    def gates(self):
        columns = dict(zip(self.circuit.parameters, np.atleast_2d(self.values).T, strict=True))
        for each in (each for each in self.circuit.data if each.name not in ("measure", "barrier")):
            if each.name == "rz":
                angles = _evaluated(each.params[0], columns)
                matrix = np.exp(np.multiply.outer(angles, [-0.5j, 0.5j]))[..., None] * np.eye(2)
            else:
                matrix = each.operation.to_matrix()
            # In Qiskit's matrices the last qubit is the most significant.
            order = [0, 2, 1, 3]
            yield Gate(
                each.name,
                self.qubits(each),
                matrix[np.ix_(order, order)] if len(each.qubits) == 2 else matrix,
            )


def _evaluated(angle, columns):
    if isinstance(angle, Parameter):
        return columns[angle]
    if not getattr(angle, "parameters", None):
        return float(angle)
    rows = zip(*(columns[each] for each in angle.parameters), strict=True)
    return np.array([float(angle.bind(dict(zip(angle.parameters, row, strict=True)))) for row in rows])


@dataclass
class RemoteJob:
    id: str
    payload: dict
    status: str = "Queued"
    reason: str = ""
    reason_code: int = 0
    seconds: float = 0
    result: str = ""
    usage_reads: int = 0

    @cached_property
    def pubs(self):
        if self.payload["program_id"] != "executor":
            pubs = json.loads(json.dumps(self.payload["params"]), cls=RuntimeDecoder)["pubs"]
            return [Pub(*pub) if self.payload["program_id"] == "sampler" else tuple(pub) for pub in pubs]
        from qiskit_ibm_runtime.quantum_program.params_converters import QUANTUM_PROGRAM_PARAMS_CONVERTERS

        converter = QUANTUM_PROGRAM_PARAMS_CONVERTERS[self.payload["params"]["schema_version"]]
        program, _ = converter.decoder(converter.model.model_validate(self.payload["params"]))
        return [Pub(item.circuit, item.circuit_arguments, program.shots) for item in program.items]

    @property
    def executions(self):
        return sum(pub.frames * pub.shots for pub in self.pubs if isinstance(pub, Pub))

    @property
    def instructions(self):
        """On the busiest qubit."""
        counts = Counter()
        for pub in (pub for pub in self.pubs if isinstance(pub, Pub)):
            counts.update(dict.fromkeys(range(pub.circuit.num_qubits), 50 * pub.frames))
            for each in pub.circuit.data:
                counts.update(dict.fromkeys(pub.qubits(each), INSTRUCTIONS.get(each.name, 0) * pub.frames))
        return max(counts.values(), default=0)


class IbmStandIn(StandIn):
    """The job at the front runs once it is polled twice running. The next `unlisted` listings lag, and show nothing.

    A job takes `slowness` times as long as IBM's formula says, with an overhead for each sub-job, and with
    `whole_seconds` that is rounded up. Its usage is pending for the first `pending_reads` requests. Without
    `time_fields`, usage and quota come only in resource units, at `units_per_second`. `clock` times the rate limit.
    A `quota` is reported in place of the instance's true usage.
    """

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
        self.limit_seconds, self.consumed_seconds, self.quota = 100_000, 0, None
        self.time_fields, self.units_per_second, self.usage_details = True, 1 / 60, True
        self.pending_reads, self.whole_seconds = 2, False
        self.sub_job_executions = 500_000  # Made up: IBM doesn't say where it splits a job.
        self.clock, self._submitted_at = time.monotonic, []
        self.failures, self.slowness, self.chip = 0, 1.0, Chip()
        self.most_instructions, self.readout_errors = 26_800_000, {}
        self.unlisted, self._last_polled = 0, None

    @property
    def states(self):
        return [job.status for job in self.jobs.values()]

    @property
    def billed(self):
        return sum(job.seconds for job in self.jobs.values())

    @property
    def _quota_left(self):
        return max(self.limit_seconds - self.consumed_seconds - self.billed, 0)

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
        seconds = {"consumed": self.consumed_seconds + self.billed, "limit": self.limit_seconds}
        usage = {f"usage_{name}_ru": each * self.units_per_second for name, each in seconds.items()}
        if self.time_fields:
            usage |= {f"usage_{name}_seconds": each for name, each in seconds.items()}
        return self.quota or usage | {"usage_limit_reached": not self._quota_left}

    def _devices(self, request):
        devices = (
            {"name": name, "queue_length": length, "qubits": _snapshot(name, "configuration")["n_qubits"]}
            for name, length in self.queues.items()
        )
        return {"devices": [device | {"status": {"name": "online"}} for device in devices]}

    def _device(self, request, name, part):
        if part == "status":
            return {"state": True, "status": "active", "length_queue": self.queues[name]}
        published = _snapshot(name, part)
        if part == "configuration":
            return published
        qubits = [
            [
                each | {"value": self.readout_errors.get(qubit, each["value"])}
                if each["name"] == "readout_error"
                else each
                for each in own
            ]
            for qubit, own in enumerate(published["qubits"])
        ]
        return published | {"qubits": qubits}

    def _create(self, request):
        if sum(self.clock() - then < 60 for then in self._submitted_at) >= JOBS_PER_MINUTE:
            return error(429, "too many requests")
        if request.json["backend"] not in self.queues:
            return error(404, "no such backend")
        if not self._quota_left:
            return error(409, "the instance is over its limit")
        self._submitted_at.append(self.clock())
        job = RemoteJob(f"remote{len(self.jobs)}", request.json)
        self.jobs[job.id] = job
        return {"id": job.id, "backend": job.payload["backend"]}

    def enqueue(self, name, payload):
        self.jobs[name] = RemoteJob(name, payload)

    def _list(self, request):
        wanted = set(request.query.get("tags", ()))
        jobs = [job for job in self.jobs.values() if wanted <= set(job.payload.get("tags", ()))]
        if request.query.get("pending") == ["false"]:
            jobs = [job for job in jobs if job.status != "Queued"]
        jobs = list(map(self._describe, jobs))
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
        # 0.1 ms for the circuit is what IBM's rule of thumb leaves after the usual delay.
        delay = _snapshot(job.payload["backend"], "configuration")["default_rep_delay"] * 1e-6
        sub_jobs = max(math.ceil(job.executions / self.sub_job_executions), 1)
        job_seconds = (2 * sub_jobs + (delay + 0.0001) * job.executions) * self.slowness
        cap = min(job.payload.get("cost", 10_800), self._quota_left)
        job.seconds = math.ceil(job_seconds) if self.whole_seconds else job_seconds
        if job.executions > 10_000_000 or job.instructions > self.most_instructions or self.failures:
            self.failures = max(0, self.failures - 1)
            job.status, job.reason, job.reason_code, job.seconds = "Failed", "hardware fault", 1517, 0
        elif job.seconds > cap:
            job.status, job.reason, job.reason_code, job.seconds = "Cancelled", "ran too long", 1305, cap
        else:
            job.status, job.result = "Completed", getattr(self, f"_as_{job.payload['program_id']}")(job)

    def _bits(self, job, pub):
        offered = {
            (gate["name"], tuple(qubits))
            for gate in _snapshot(job.payload["backend"], "configuration")["gates"]
            for qubits in gate.get("coupling_map", ())
        }
        gates = list(pub.gates())
        assert {gate[:2] for gate in gates} <= offered
        bits = self.chip.run(gates, pub.measured, pub.frames, pub.shots)
        return {pub.circuit.cregs[0].name: bits.reshape(*np.shape(pub.values)[:-1], *bits.shape[1:])}

    def _as_executor(self, job):
        from ibm_quantum_schemas.common import CompressedTensorModel

        def item(pub):
            bits = self._bits(job, pub).items()
            return {
                "results": {
                    name: CompressedTensorModel.from_numpy(each).model_dump(mode="json")
                    for name, each in bits
                },
                "metadata": {},
            }

        params = job.payload["params"]
        echoed = {key: params["quantum_program"][key] for key in ("passthrough_data", "semantic_role")}
        data = {"data": list(map(item, job.pubs)), "metadata": {"chunk_timing": []}}
        return json.dumps({"schema_version": params["schema_version"], **data, **echoed})

    def _as_sampler(self, job):
        results = []
        for pub in job.pubs:
            ((name, bits),) = self._bits(job, pub).items()
            array = BitArray.from_bool_array(bits, "little")
            results.append(SamplerPubResult(DataBin(**{name: array}, shape=array.shape)))
        return json.dumps(PrimitiveResult(results), cls=RuntimeEncoder)

    def _as_estimator(self, job):
        pubs = [(circuit.remove_final_measurements(inplace=False), *rest) for circuit, *rest in job.pubs]
        return json.dumps(StatevectorEstimator(seed=len(self.jobs)).run(pubs).result(), cls=RuntimeEncoder)

    def _results(self, request, name):
        return self.jobs[name].result

    def _metrics(self, request, name):
        job = self.jobs[name]
        job.usage_reads += job.status != "Queued"
        final = job.status != "Queued" and job.usage_reads > self.pending_reads
        seconds = job.seconds if final else job.seconds / 4
        units = {"value": seconds * self.units_per_second, "unit": "resource_units"}
        usage = units | {"status": "complete" if final else "pending"}
        if self.usage_details:
            usage["details"] = [units | {"metric": {"id": "qpu", "value": seconds}}]
        if self.time_fields:
            usage |= {"qpu_charge_time_seconds": seconds, "quantum_seconds": seconds}
        return {"usage": usage, "timestamps": {"finished": self.ended and self.ended.isoformat()}}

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
