import signal
import threading

import pytest

from qarp.support.threads import checkpoint, idle_cores, thread_map


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setenv("QARP_THREADS", "2")


def test_results_keep_their_order_and_nested_work_stays_in_its_thread():
    def nested(item):
        return (
            item,
            idle_cores(),
            set(thread_map(lambda _: threading.get_ident(), "ab")) - {threading.get_ident()},
        )

    assert thread_map(nested, range(50)) == [(item, 1, set()) for item in range(50)]
    assert idle_cores() == 2


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_ctrl_c_or_a_failure_stops_the_other_workers(error):
    running, stopped, begun = threading.Event(), threading.Event(), []

    def work(item):
        begun.append(item)
        if item == 1:
            running.wait()
            if error is not KeyboardInterrupt:
                raise error
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        try:
            while True:
                running.set()
                checkpoint()
        finally:
            stopped.set()

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(error):
            thread_map(work, range(10))
    finally:
        signal.signal(signal.SIGINT, before)
    assert stopped.wait(30) and sorted(begun) == [0, 1]
