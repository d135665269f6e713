"""What packing and automatic shots save on IBM and Garnet, and lose in accuracy. Exits with 1 if a target is missed.

    python benchmarks/hardware_cost.py FOLDER [TABLES]

Each table's recommended model predicts 1,000 held-out rows, which repeat where there are fewer, through the real
clients and the tests' loopback stand-ins, with every other host blocked. IBM's has the noise of the Fez snapshot.
The other side runs one circuit a row at 1,024 shots on the best qubits. It is calibrated first, at no charge; on
Garnet its bill is computed and not run.
"""

import os
import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from corpus import Case, cases

from qarp.backends import braket, ibm
from qarp.backends.base import Backend
from qarp.backends.fake_devices import snapshot
from qarp.backends.native import NativeBackend
from qarp.models import running
from qarp.models.calibration import calibrate
from qarp.models.fitting import Destination
from qarp.models.model import Model
from qarp.search.request import Request
from qarp.search.search import Search
from qarp.support.progress import log

ROOT = Path(__file__).parents[1]
ROWS, TABLES = 1000, 20
PLAIN = {"pack": False, "shots": 1024}
LEAST_SAVINGS = {"IBM executions": 100, "IBM seconds": 100, "Garnet dollars": 25}
MOST_LOSS = 0.005


class Trial:
    def __init__(self, case: Case) -> None:
        search = Search(case.training, Request(kb=case.knowledge), Destination(NativeBackend()))
        self.model, self.training = search.recommend().model, case.training.data.values
        self.rows = case.test.take(np.resize(np.arange(len(case.test)), ROWS))

    def accuracy(self, backend: Backend, model: Model | None = None) -> float:
        answers = running.predict(model or self.model, self.rows.values, backend).answers
        return float(np.mean(answers == self.rows.y))

    def on_ibm(self) -> dict[str, float]:
        from tests.backends.remote.ibm_stand_in import INSTANCE, IbmStandIn, point_client_at

        with IbmStandIn() as server, pytest.MonkeyPatch.context() as patch:
            point_client_at(server.url, patch)
            server.queues, server.chip.device = {"ibm_fez": 0}, snapshot("fake_fez")
            # Made-up sub-jobs would add to the unpacked bill, and so flatter the saving.
            server.sub_job_executions, server.pending_reads = np.inf, 0
            keys = {"device": "ibm_fez", "instance": INSTANCE, "budget": {"seconds": 50_000}}
            plain, packed = ibm.create("plain", keys | PLAIN), ibm.create("packed", keys)

            def bill() -> tuple[float, float]:
                jobs, server.jobs = list(server.jobs.values()), {}
                return sum(job.executions for job in jobs), sum(job.seconds for job in jobs)

            calibrated = calibrate(self.model, self.training, plain, 0)
            bill()
            found = {"plain accuracy": self.accuracy(plain, calibrated)}
            found["plain IBM executions"], found["plain IBM seconds"] = bill()
            found["accuracy"] = self.accuracy(packed)
            found["IBM executions"], found["IBM seconds"] = bill()
            calibrate(self.model, self.training, packed, 0)
            found["fit's IBM executions"], found["fit's IBM seconds"] = bill()
        return found

    def on_garnet(self) -> dict[str, float]:
        from tests.backends.remote import braket_stand_in as stand_in

        with stand_in.BraketStandIn() as server, pytest.MonkeyPatch.context() as patch:
            stand_in.point_client_at(server.url, patch)
            server.devices[stand_in.GARNET] = stand_in.whole_garnet()
            keys = {"device": stand_in.GARNET, "budget": {"dollars": 50_000}}
            plain, packed = braket.create("plain", keys | PLAIN), braket.create("packed", keys)
            server.chip.device = packed.noise_model()

            def bill() -> float:
                tasks, server.jobs = list(server.jobs.values()), {}
                return sum(0.30 + 0.00145 * task.payload["shots"] for task in tasks)

            found = {"plain Garnet dollars": plain.quote(running.workloads(self.model, ROWS)).cost}
            found["Garnet accuracy"] = self.accuracy(packed)
            found["Garnet dollars"] = bill()
            calibrate(self.model, self.training, packed, 0)
            return found | {"fit's Garnet dollars": bill()}


def keep_offline() -> None:
    sys.path.insert(0, str(ROOT))
    runpy.run_path(str(ROOT / "tests" / "offline" / "sitecustomize.py"))
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]


def main(folder: str, tables: str = str(TABLES)) -> int:
    keep_offline()
    log.disabled, results = True, []
    print(f"| Table | Circuits | Qubits | {' | '.join(LEAST_SAVINGS)} | Exact | One circuit a row | Packed |")
    for case in cases(folder, int(tables), most_rows=3400):
        with tempfile.TemporaryDirectory() as state:
            os.environ["QARP_STATE_DIR"] = str(Path(state) / "state")
            trial = Trial(case)
            found = {"exact": trial.accuracy(NativeBackend())} | trial.on_ibm() | trial.on_garnet()
        results.append(found)
        cells = [case.name, len(trial.model.circuits), trial.model.qubits]
        cells += [f"{found[name]:,.1f} of {found[f'plain {name}']:,.0f}" for name in LEAST_SAVINGS]
        cells += [f"{found[name]:.3f}" for name in ("exact", "plain accuracy", "accuracy")]
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
    return int(not summarise({name: np.array([each[name] for each in results]) for name in results[0]}))


def summarise(columns: dict[str, np.ndarray]) -> bool:
    print("\n| Times fewer | In total | Median | Least | With a calibration in `fit` too | Target |")
    met = []
    for name, target in LEAST_SAVINGS.items():
        plain, packed, fitting = columns[f"plain {name}"], columns[name], columns[f"fit's {name}"]
        each, total = plain / packed, plain.sum() / packed.sum()
        figures = (total, np.median(each), each.min(), plain.sum() / (packed + fitting).sum(), target)
        print(f"| {name} | {' | '.join(f'{figure:,.0f}' for figure in figures)} |")
        met.append(total >= target)
    print()
    for label, ours, theirs in (
        ("on Fez, against one circuit a row", "accuracy", "plain accuracy"),
        ("on Fez, against exact values", "accuracy", "exact"),
        ("on Garnet, against exact values", "Garnet accuracy", "exact"),
    ):
        lost = columns[theirs] - columns[ours]
        print(f"Accuracy lost {label}: {lost.mean():.4f} ± {lost.std(ddof=1) / np.sqrt(len(lost)):.4f}")
    return all(met) and (columns["plain accuracy"] - columns["accuracy"]).mean() <= MOST_LOSS


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
