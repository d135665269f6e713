"""Amazon Braket, S3 and STS on loopback, with Braket's own OpenQASM simulator behind them.

A verbatim box runs on a simulated chip instead, on the very qubits that it names.
"""

import json
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np
from braket.circuits import gates
from braket.default_simulator import StateVectorSimulator
from braket.ir.openqasm import Program
from braket.schema_common import BraketSchemaBase

from tests.backends.remote.chip import Chip, Gate
from tests.backends.remote.loopback import Reply, StandIn

KEY, SECRET = "AKIASTANDIN000000001", "aws-stand-in-secret-83d1b6"
GARNET = "arn:aws:braket:eu-north-1::device/qpu/iqm/Garnet"
FORTE = "arn:aws:braket:us-east-1::device/qpu/ionq/Forte-1"
SV1 = "arn:aws:braket:::device/quantum-simulator/amazon/sv1"
NATIVE = {"prx": gates.PRx, "rx": gates.Rx, "rz": gates.Rz, "cz": gates.CZ}
GARNET_PAIRS = (
    "1-2 1-4 2-5 3-4 3-8 4-5 4-9 5-6 5-10 6-7 6-11 7-12 8-9 8-13 9-10 9-14 10-11 10-15 11-12 11-16 12-17 13-14 "
    "14-15 14-18 15-16 15-19 16-17 16-20 18-19 19-20"
)
TASKS_PER_PAGE = 100
SETS = "braket.ir.openqasm.program_set"


def point_client_at(url, patch):
    """`patch` is a `pytest.MonkeyPatch`. One variable redirects Braket, S3 and STS alike."""
    for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_REGION", "AWS_DEFAULT_REGION", "BRAKET_ENDPOINT"):
        patch.delenv(name, raising=False)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        patch.setenv(name, "no-such-file")
    patch.setenv("AWS_ENDPOINT_URL", url)
    patch.setenv("AWS_ACCESS_KEY_ID", KEY)
    patch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    patch.setenv("AWS_MAX_ATTEMPTS", "2")


def error(status, code, message="try later"):
    return Reply(status, {"message": message}, (("x-amzn-ErrorType", code),))


def _header(name, version="1"):
    return {"braketSchemaHeader": {"name": f"braket.{name}", "version": version}}


def _capabilities(schema, price, unit, shots, paradigm, **more):
    program = {"actionType": "braket.ir.openqasm.program", "version": ["1"], "supportedOperations": []}
    service = {"executionWindows": [], "shotsRange": shots, "deviceCost": {"price": price, "unit": unit}}
    return _header(f"device_schema.{schema}_device_capabilities") | {
        "service": service,
        "action": {program["actionType"]: program},
        "paradigm": paradigm,
        "deviceParameters": {},
        **more,
    }


def _qpu(qubits, graph):
    wiring = {"fullyConnected": not graph, "connectivityGraph": graph}
    return {"qubitCount": qubits, "nativeGateSet": [], "connectivity": wiring}


def superconducting(pairs, native=(), one=0.999, two=0.985, readout=0.95):
    """A QPU at Garnet's prices and limits. With `native` gates it takes verbatim boxes. Fidelities broadcast."""

    def fidelity(name, value):
        return {"fidelityType": {"name": name}, "fidelity": float(value)}

    pairs, graph, lifetime = pairs.split(), {}, {"value": 4e-5, "unit": "S"}
    for first, second in (pair.split("-") for pair in pairs):
        graph.setdefault(first, []).append(second)
    qubits = sorted({qubit for pair in pairs for qubit in pair.split("-")}, key=int)
    by_qubit = {
        qubit: [fidelity("SIMULTANEOUS_RANDOMIZED_BENCHMARKING", gate), fidelity("READOUT", read)]
        for qubit, gate, read in np.broadcast(qubits, one, readout)
    }
    by_pair = {
        pair: [fidelity("INTERLEAVED_RANDOMIZED_BENCHMARKING", gate) | {"gateName": "CZ"}]
        for pair, gate in np.broadcast(pairs, two)
    }
    calibration = {
        "oneQubitProperties": {
            q: {"T1": lifetime, "T2": lifetime, "oneQubitFidelity": own} for q, own in by_qubit.items()
        },
        "twoQubitProperties": {pair: {"twoQubitGateFidelity": own} for pair, own in by_pair.items()},
    }
    paradigm = _qpu(len(qubits), graph) | {"nativeGateSet": list(native)}
    device = _capabilities("iqm.iqm", 0.00145, "shot", [1, 20_000], paradigm, standardized=calibration)
    device["action"]["braket.ir.openqasm.program"]["supportedPragmas"] = ["verbatim"] if native else []
    device["action"][SETS] = {
        "actionType": SETS,
        "version": ["1"],
        "maximumExecutables": 100,
        "maximumTotalShots": 200_000,
    }
    return device


def whole_garnet(native=("prx", "cz")):
    """Garnet's wiring, with uneven fidelities that are made up."""
    rng = np.random.default_rng(0)
    errors = (
        typical * rng.lognormal(0, 0.4, parts) for typical, parts in ((0.001, 20), (0.007, 30), (0.025, 20))
    )
    return superconducting(GARNET_PAIRS, native, *(1 - each for each in errors))


def _devices():
    ionq = {"fidelity": {"1Q": {"mean": 0.9995}, "2Q": {"mean": 0.994}, "spam": {"mean": 0.99}}, "timing": {}}
    return {
        GARNET: superconducting("1-2 2-3 3-4"),
        FORTE: _capabilities("ionq.ionq", 0.08, "shot", [100, 5000], _qpu(36, {}), provider=ionq),
        SV1: _capabilities(
            "simulators.gate_model_simulator", 0.075, "minute", [0, 100_000], {"qubitCount": 34}
        ),
    }


@dataclass
class Task:
    arn: str
    payload: dict
    status: str = "QUEUED"
    created: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def folder(self):
        return f"{self.payload['outputS3KeyPrefix']}/{self.arn.rpartition('/')[2]}"

    @property
    def action(self):
        return BraketSchemaBase.parse_raw_schema(self.payload["action"])

    @property
    def circuits(self):
        return getattr(self.action, "num_executables", 1)


class BraketStandIn(StandIn):
    """A task runs when it is first polled. `broken_circuits` fail within the next program set."""

    ROUTES = (
        ("GET /device/(.+)", "_device"),
        ("POST /quantum-task", "_create"),
        ("POST /quantum-tasks", "_search"),
        ("PUT /quantum-task/(.+)/cancel", "_cancel"),
        ("GET /quantum-task/(.+)", "_get"),
        ("POST /", "_caller"),
        ("PUT /([^/]+)", "_make_bucket"),
        ("GET /([^/]+/.+)", "_object"),
    )

    def __init__(self):
        super().__init__()
        self.devices, self.jobs, self.objects, self.buckets = _devices(), {}, {}, []
        self.failures, self.broken_circuits, self.milliseconds = 0, (), 20
        self._rng, self.chip = np.random.default_rng(0), Chip()

    @property
    def states(self):
        return [task.status for task in self.jobs.values()]

    def refusal(self, request):
        signed = request.headers["Authorization"]
        return None if KEY in signed else error(403, "UnrecognizedClientException", f"bad key in {signed}")

    def _device(self, request, arn):
        if arn not in self.devices:
            return error(404, "ResourceNotFoundException")
        return {
            "deviceArn": arn,
            "deviceName": arn.rpartition("/")[2],
            "providerName": arn.split("/")[-2],
            "deviceType": "QPU" if "/qpu/" in arn else "SIMULATOR",
            "deviceStatus": "ONLINE",
            "deviceCapabilities": json.dumps(self.devices[arn]),
        }

    def _create(self, request):
        payload, region = request.json, request.headers["Authorization"].split("/")[2]
        for task in self.jobs.values():
            if task.payload["clientToken"] == payload["clientToken"]:
                return Reply(201, {"quantumTaskArn": task.arn})
        task = Task(f"arn:aws:braket:{region}:123456789012:quantum-task/remote{len(self.jobs)}", payload)
        device = self.devices[payload["deviceArn"]]
        least, most = device["service"]["shotsRange"]
        sets = device["action"].get(SETS)
        fits = least <= payload["shots"] / task.circuits <= most
        if not isinstance(task.action, Program):
            fits &= bool(sets) and task.circuits <= sets["maximumExecutables"]
            fits &= bool(sets) and payload["shots"] <= sets["maximumTotalShots"]
        if "/ionq/" in payload["deviceArn"] and isinstance(task.action, Program):
            fits &= len(re.findall(r"^(?:r[xyz]|h|cnot)\b", task.action.source, re.MULTILINE)) <= 2000
        if not fits:
            return error(400, "ValidationException", "outside the device's limits")
        self.jobs[task.arn] = task
        return Reply(201, {"quantumTaskArn": task.arn})

    def enqueue(self, arn, payload):
        self.jobs[arn] = Task(arn, payload)

    def _describe(self, task):
        return {
            "quantumTaskArn": task.arn,
            "status": task.status,
            "deviceArn": task.payload["deviceArn"],
            "shots": task.payload["shots"],
            "outputS3Bucket": task.payload["outputS3Bucket"],
            "outputS3Directory": task.folder,
            "createdAt": task.created.isoformat(),
            "endedAt": self.ended and self.ended.isoformat(),
        } | ({"failureReason": "hardware fault"} if task.status == "FAILED" else {})

    def _search(self, request):
        def passes(task, name, operator, values):
            if name == "createdAt":
                assert operator in ("GT", "GTE")
                return task.created >= datetime.fromisoformat(*values)
            return task.payload[name] in values

        filters, start = request.json["filters"], int(request.json.get("nextToken", 0))
        tasks = [task for task in self.jobs.values() if all(passes(task, **each) for each in filters)]
        end = start + TASKS_PER_PAGE
        more = {"nextToken": str(end)} if end < len(tasks) else {}
        return {"quantumTasks": list(map(self._describe, tasks[start:end])), **more}

    def _get(self, request, arn):
        if self.jobs[arn].status == "QUEUED" and not self.held:
            self.execute(self.jobs[arn])
        self.polled.set()
        return self._describe(self.jobs[arn])

    def _cancel(self, request, arn):
        if self.jobs[arn].status != "QUEUED":
            return error(409, "ConflictException", "the task has ended")
        self.jobs[arn].status = "CANCELLED"
        return {"quantumTaskArn": arn, "cancellationStatus": "CANCELLED"}

    def _measure_all(self, device, source, rows, shots):
        if "#pragma braket verbatim" not in source:
            return [self._measure(source, row, shots) for row in rows]
        paradigm, box = self.devices[device]["paradigm"], []
        for name, angles, operands in re.findall(r"^(\w+)(?:\((.*)\))? (\$.*);", source, re.MULTILINE):
            qubits, angles = (
                tuple(map(int, re.findall(r"\d+", operands))),
                angles.split(", ") if angles else [],
            )
            assert name in paradigm["nativeGateSet"]
            assert (
                len(qubits) == 1
                or str(qubits[1]) in paradigm["connectivity"]["connectivityGraph"][str(qubits[0])]
            )
            assert name != "rx" or abs(float(angles[0])) == np.pi / 2
            matrices = [
                NATIVE[name](*(float(row.get(each, each)) for each in angles)).to_matrix()
                for row in (rows if angles else rows[:1])
            ]
            box.append(Gate(name, qubits, np.array(matrices)))
        measured = [int(qubit) for qubit in re.findall(r"measure \$(\d+)", source)][::-1]
        bits = self.chip.run(box, measured, len(rows), shots).astype(int)
        return [{"measurements": frame.tolist(), "measuredQubits": measured} for frame in bits]

    def _measure(self, source, inputs, shots):
        """Seeded shots from the simulator's probabilities. Qubits come last first, as a device may order them."""
        body = "\n".join(line for line in source.splitlines() if "measure" not in line)
        program = Program(source=f"{body}\n#pragma braket result probability all", inputs=inputs)
        chances = StateVectorSimulator().run(program, shots=0).resultTypes[0].value
        qubits = len(chances).bit_length() - 1
        states = self._rng.choice(len(chances), shots, p=chances / np.sum(chances))
        bits = states[:, None] >> np.arange(qubits) & 1
        return {"measurements": bits.tolist(), "measuredQubits": list(range(qubits))[::-1]}

    def execute(self, task):
        if self.failures:
            task.status, self.failures = "FAILED", self.failures - 1
            return
        action, shots, device = task.action, task.payload["shots"], task.payload["deviceArn"]
        timing = {"simulatorMetadata": {"executionDuration": self.milliseconds}} if device == SV1 else {}
        if isinstance(action, Program):
            result = _header("task_result.gate_model_task_result") | {
                **self._measure_all(device, action.source, [action.inputs or {}], shots)[0],
                "taskMetadata": {"id": task.arn, "shots": shots, "deviceId": device},
                "additionalMetadata": timing | {"action": action.dict()},
            }
            files = {"results.json": result}
        else:
            files = self._program_set_files(task, timing)
        task.status, self.broken_circuits = "FAILED" if self.broken_circuits else "COMPLETED", ()
        self.objects |= {f"{task.payload['outputS3Bucket']}/{task.folder}/{k}": v for k, v in files.items()}

    def _program_set_files(self, task, timing):
        """The service spreads a program set's results over many objects."""
        files, sizes, shots = {}, [], task.payload["shots"]
        for number, program in enumerate(task.action.programs):
            inputs, folder = program.inputs or {}, f"programs/{number}"
            rows = [dict(zip(inputs, row, strict=True)) for row in zip(*inputs.values(), strict=True)] or [{}]
            results = self._measure_all(
                task.payload["deviceArn"], program.source, rows, shots // task.circuits
            )
            for index, measured in enumerate(results):
                if index in self.broken_circuits:
                    why = {"failureReason": "lost", "retryable": True, "category": "DEVICE"}
                    entry = _header("task_result.program_set_executable_failure") | {"failureMetadata": why}
                else:
                    entry = _header("task_result.program_set_executable_result") | measured
                files[f"{folder}/executables/{index}.json"] = entry | {"inputsIndex": index}
            files[f"{folder}/source.json"] = program.json()
            files[f"{folder}/results.json"] = _header("task_result.program_result") | {
                "executableResults": [f"executables/{index}.json" for index in range(len(rows))],
                "source": "source.json",
                "additionalMetadata": timing,
            }
            sizes.append(len(rows))
        files["metadata.json"] = _header("task_result.program_set_task_metadata") | {
            "id": task.arn,
            "deviceId": task.payload["deviceArn"],
            "requestedShots": shots,
            "successfulShots": shots - len(self.broken_circuits) * shots // task.circuits,
            "programMetadata": [{"executables": [{}] * size} for size in sizes],
            "totalFailedExecutables": len(self.broken_circuits),
        }
        files["results.json"] = _header("task_result.program_set_task_result") | {
            "programResults": [f"programs/{number}/results.json" for number in range(len(sizes))],
            "taskMetadata": "metadata.json",
            "s3Location": [task.payload["outputS3Bucket"], task.folder],
        }
        return files

    def _caller(self, request):
        result = "<GetCallerIdentityResult><Account>123456789012</Account></GetCallerIdentityResult>"
        return f"<GetCallerIdentityResponse>{result}</GetCallerIdentityResponse>"

    def _make_bucket(self, request, name):
        self.buckets.append(name)
        return ""

    def _object(self, request, key):
        return self.objects.get(key) or Reply(404, "<Error><Code>NoSuchKey</Code></Error>")
