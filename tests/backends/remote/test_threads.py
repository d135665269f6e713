"""Threads that share a paid backend. Each call is a run of its own, and qarp's workers belong to their caller's."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from sklearn.datasets import load_iris

import qarp
from qarp.backends.base import Workload
from qarp.backends.native import NativeBackend
from qarp.backends.spending import DirectBackend, Outcome, QueuedBackend
from qarp.backends.spending.journal import Journal
from qarp.support.errors import InputError
from qarp.support.threads import thread_map
from tests.backends.remote.samples import CIRCUIT, agrees, angles

PATIENCE = 60  # Seconds, reached only if a test fails.


class Direct(DirectBackend):
    def __init__(self, **budget):
        super().__init__("shop", "counter", 100, budget)
        self.sold = []

    def execute(self, circuit, angles):
        self.sold.append(len(angles))
        return NativeBackend(100).run(circuit, angles)


class Queued(QueuedBackend):
    def __init__(self, **budget):
        super().__init__("shop", "counter", 100, budget)
        self.sold, self.results = [], {}

    def submit(self, job, circuit, angles, ceiling):
        self.sold.append(len(angles))
        self.results[job.id] = NativeBackend(100).run(circuit, angles)
        return job.id

    def find(self, job):
        return [job.id] if job.id in self.results else []

    def poll(self, job, remote_id):
        return Outcome("done", self.results[remote_id])

    def withdraw(self, remote_id):
        raise NotImplementedError


pytestmark = pytest.mark.usefixtures("two_workers")
kinds = pytest.mark.parametrize("kind", [Direct, Queued])
copies = pytest.mark.parametrize(
    "copy",
    [lambda shop: shop, lambda shop: shop.seeded(1), lambda shop: shop.with_shots(50)],
    ids=["itself", "seeded", "with_shots"],
)


@pytest.fixture
def two_workers(monkeypatch):
    monkeypatch.setenv("QARP_THREADS", "2")


def run_calls(backend, seeds, between=lambda: None):
    with backend.reserve([Workload(CIRCUIT, 4, len(seeds))]):
        for seed in seeds:
            backend.run(CIRCUIT, angles(seed=seed))
            between()


@contextmanager
def run_in_another_thread(shop):
    """Yields, in the middle of a run of four circuits, a function that lets that run end."""
    begun, may_end = threading.Event(), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run_calls, shop, [99], lambda: (begun.set(), may_end.wait(PATIENCE)))
        try:
            assert begun.wait(PATIENCE)
            yield lambda: (may_end.set(), running.result())
        finally:
            may_end.set()
        running.result()


@kinds
@copies
def test_a_run_over_its_budget_is_refused_beside_another(kind, copy):
    shop = kind(circuits=10)
    with run_in_another_thread(shop) as end, pytest.raises(InputError, match="nothing was sent"):
        run_calls(copy(shop), range(5), end)
    assert shop.sold == [4]


@kinds
@copies
def test_runs_side_by_side_each_have_the_whole_budget(kind, copy):
    shop = kind(circuits=8)
    with run_in_another_thread(shop):
        run_calls(copy(shop), [0, 1])
    assert shop.sold == [4, 4, 4] and all(job.delivered for job in Journal().jobs())


@kinds
@copies
def test_workers_share_the_budget_of_their_callers_run(kind, copy):
    shop, together = kind(circuits=12), threading.Barrier(2)
    copied = copy(shop)

    def work(worker):
        together.wait(PATIENCE)
        for call in range(3):
            copied.run(CIRCUIT, angles(seed=10 * worker + call))

    with pytest.raises(InputError, match="stopped before passing"), shop.reserve([Workload(CIRCUIT, 4, 3)]):
        thread_map(work, range(2))
    assert shop.sold == [4, 4, 4]


def test_the_workers_of_a_search_buy_nothing_from_a_direct_backend():
    X, y = load_iris(return_X_y=True)
    shop = Direct(circuits=10_000)
    assert qarp.recommend(X[::5], y[::5], family="kernel", backend=shop).best and not shop.sold


def test_a_copy_with_more_shots_pays_for_its_own_within_a_run():
    shop = Direct(shots=400)
    with shop.reserve([Workload(CIRCUIT, 4)]), pytest.raises(InputError, match="needs about 4,000 shots"):
        shop.with_shots(1000).run(CIRCUIT, angles())
    assert not shop.sold


def test_a_failed_run_leaves_the_calls_of_another_thread_counted():
    shop = Direct(circuits=100)
    with pytest.raises(KeyboardInterrupt), shop.reserve([Workload(CIRCUIT, 4)]):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(shop.run, CIRCUIT, angles()).result()
        raise KeyboardInterrupt
    shop.run(CIRCUIT, angles())
    assert [job.call.repeat for job in Journal().jobs()] == [0, 1]


def test_each_ibm_job_has_its_own_tag_and_cap(ibm, monkeypatch):
    from qarp.backends.ibm import programs

    backend, together, pubs = ibm.backend(), threading.Barrier(2), programs.pubs
    # Both threads have set their job's options before either submits.
    monkeypatch.setattr(programs, "pubs", lambda *arguments: (together.wait(PATIENCE), pubs(*arguments))[1])
    rows = [angles(3), angles(5)]
    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(lambda own: backend.seeded(0).run(CIRCUIT, own), rows))
    assert all(agrees(*pair, 500) for pair in zip(found, rows, strict=True))
    tags = {name: job.payload["tags"][-1] for name, job in ibm.server.jobs.items()}
    assert tags == {job.remote_id: f"qarp-{job.id}" for job in Journal().jobs()}
