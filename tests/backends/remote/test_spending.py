"""Budgets and the journal, on a remote backend of the simplest sort."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from qarp.backends import braket, ibm
from qarp.backends.base import Estimates, Workload
from qarp.backends.native import NativeBackend
from qarp.backends.spending import DirectBackend, DryRun, dry_run, old_results
from qarp.backends.spending.journal import Journal
from qarp.support.errors import BackendError, InputError
from qarp.support.files import state_folder
from tests.backends.remote.samples import CIRCUIT, age_journal, agrees, angles

ROWS = angles()


class Shop(DirectBackend):
    def __init__(self, circuits=1000, trouble=None):
        super().__init__("shop", "counter", 100, {"circuits": circuits})
        self.sold, self.trouble, self._engine = 0, trouble, NativeBackend(100)

    def execute(self, circuit, angles):
        assert "sending" in [job.state for job in Journal().jobs()]
        if self.trouble:
            raise self.trouble
        self.sold += len(angles)
        return self._engine.run(circuit, angles)


def run_calls(backend, seeds):
    with backend.reserve([Workload(CIRCUIT, 4, len(seeds))]):
        return [backend.run(CIRCUIT, angles(seed=seed)).values for seed in seeds]


@pytest.mark.parametrize(
    "budget",
    [
        *({"seconds": amount} for amount in (0, -1, float("nan"), float("inf"), True, "60", None, 10**400)),
        *({"dollars": 5}, {"seconds": 5, "shots": 5}, {}, 60, 0, "unlimited", ["seconds"]),
    ],
)
def test_a_bad_budget_is_an_error(budget):
    with pytest.raises(InputError, match=r"backends\.paid\.budget"):
        ibm.create("paid", {"budget": budget})


def test_braket_budgets_are_in_dollars():
    with pytest.raises(InputError, match=r"\{dollars: N\}"):
        braket.create("paid", {"device": "arn:aws:braket:::device/qpu/a/b", "budget": {"seconds": 60}})


def test_the_budget_must_cover_the_whole_run_not_just_its_first_call(caplog):
    shop = Shop(11)
    with pytest.raises(InputError, match="needs about 12 circuits"):
        run_calls(shop, [0, 1, 2])
    assert shop.sold == 0 and "12 circuits, 1,200 shots" in caplog.text
    assert len(run_calls(Shop(12), [0, 1, 2])) == 3


def test_nested_reservations_share_one_budget_and_one_announcement(caplog):
    shop = Shop(8)
    with shop.reserve([Workload(CIRCUIT, 4, 2)]):
        run_calls(shop, [0])
        run_calls(shop, [1])
        with pytest.raises(InputError, match="stopped before passing"):
            run_calls(shop, [2])
    assert shop.sold == 8 and caplog.text.count("budget:") == 1


def test_a_resumed_run_needs_a_budget_only_for_what_is_left():
    first = run_calls(Shop(), [0, 1])
    poor, enough = Shop(7), Shop(8)
    with pytest.raises(InputError, match="needs about 8 circuits"):
        run_calls(poor, [0, 1, 2, 3])
    np.testing.assert_array_equal(run_calls(enough, [0, 1, 2, 3])[:2], first)
    assert (poor.sold, enough.sold) == (0, 8)


def test_other_rows_of_the_same_shape_earn_no_discount():
    run_calls(Shop(), [0, 1])
    shop = Shop(4)
    with pytest.raises(InputError, match="nothing was sent"):
        run_calls(shop, [2, 3])
    assert shop.sold == 0


def test_identical_calls_get_their_own_shots_and_replay_in_order():
    shop, again = Shop(), Shop()
    first = run_calls(shop, [0, 0])
    assert not np.array_equal(*first)
    np.testing.assert_array_equal(run_calls(again, [0, 0]), first)
    assert (shop.sold, again.sold) == (8, 0)


def test_trying_again_on_one_instance_buys_only_the_rest():
    shop = Shop()
    with pytest.raises(KeyboardInterrupt), shop.reserve([Workload(CIRCUIT, 4, 2)]):
        shop.run(CIRCUIT, ROWS)
        raise KeyboardInterrupt
    run_calls(shop, [0, 1])
    assert shop.sold == 8


@pytest.mark.parametrize(
    ("change", "sold"),
    [
        (lambda rows: np.nextafter(rows, 9), 0),
        (lambda rows: rows + 1e-12, 0),
        (lambda rows: rows + 1e-6 * np.eye(4)[0] * np.eye(4)[:, :1], 4),
        (lambda rows: rows[::-1], 4),
    ],
)
def test_rounding_noise_in_angles_is_the_same_call_and_a_real_change_is_not(change, sold):
    Shop().run(CIRCUIT, ROWS)
    shop = Shop()
    shop.run(CIRCUIT, change(ROWS))
    assert shop.sold == sold


def test_a_failure_is_never_bought_again_within_its_run():
    shop = Shop(trouble=OSError("link down; Bearer abcdefghijklmnop"))
    with shop.reserve([Workload(CIRCUIT, 4)]):
        for _ in range(2):
            with pytest.raises(BackendError, match=r"link down; Bearer \*\*\*"):
                shop.run(CIRCUIT, ROWS)
            shop.trouble = None
    assert shop.sold == 0 and agrees(shop.run(CIRCUIT, ROWS), ROWS, 100)


def test_an_interrupted_job_without_an_id_is_reported_before_it_is_bought_again():
    with pytest.raises(KeyboardInterrupt):
        Shop(trouble=KeyboardInterrupt()).run(CIRCUIT, ROWS)
    with pytest.raises(BackendError, match="may have been charged"):
        Shop().run(CIRCUIT, ROWS)
    assert agrees(Shop().run(CIRCUIT, ROWS), ROWS, 100)


@pytest.mark.parametrize("values", [[0.0, np.nan, 0.0, 0.0], [0.0]])
def test_an_incomplete_answer_is_an_error(values):
    shop = Shop()
    shop.execute = lambda circuit, angles: Estimates.exact(np.array(values))
    with pytest.raises(BackendError, match="of 4 circuits gave no result"):
        shop.run(CIRCUIT, ROWS)


def test_racing_runs_buy_once():
    shops = [Shop() for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda shop: tuple(shop.run(CIRCUIT, ROWS).values), shops))
    assert sum(shop.sold for shop in shops) == 4 and len(set(answers)) == 1


def test_a_dry_run_holds_in_other_threads_and_then_ends():
    shop = Shop()
    with dry_run(), ThreadPoolExecutor(1) as pool, pytest.raises(DryRun):
        pool.submit(shop.run, CIRCUIT, ROWS).result()
    assert shop.sold == 0 and agrees(shop.run(CIRCUIT, ROWS), ROWS, 100)


def test_nothing_is_sent_if_the_journal_cannot_be_written():
    state_folder().write_text("not a folder")
    shop = Shop()
    with pytest.raises(InputError, match="can't write the job journal"):
        shop.run(CIRCUIT, ROWS)
    assert shop.sold == 0


def test_a_damaged_record_is_not_bought_over_and_does_not_break_the_listing(cli):
    Shop().run(CIRCUIT, ROWS)
    (path,) = state_folder().rglob("*.json")
    path.write_text(path.read_text()[:-20])
    with pytest.raises(InputError, match=f"{path.name} is damaged"):
        Shop().run(CIRCUIT, ROWS)
    listing = cli("jobs", "--json")
    assert listing.json == {"jobs": []} and path.name in listing.err


def test_a_version_1_journal_opens_and_still_saves_its_purchase(cli):
    shutil.copytree(Path(__file__).with_name("journal_v1"), state_folder() / "jobs")
    (stored,) = (json.loads(path.read_text())["content"] for path in state_folder().rglob("*.json"))
    assert [job["state"] for job in cli("jobs", "--json").json["jobs"]] == ["done"]
    shop = Shop()
    with old_results("reuse"):
        assert shop.run(CIRCUIT, np.arange(8).reshape(2, 4) / 4).values.tolist() == stored["values"]
    assert shop.sold == 0


def test_reuse_says_when_the_values_were_measured(caplog):
    Shop().run(CIRCUIT, ROWS)
    age_journal(hours=23)
    Shop().run(CIRCUIT, ROWS)
    assert f"measured on {Journal().jobs()[0].measured:%Y-%m-%d at %H:%M} UTC" in caplog.text


def test_after_a_day_the_user_chooses_between_old_values_and_new_spending():
    first, shop = Shop().run(CIRCUIT, ROWS).values, Shop()
    age_journal(hours=25)
    with pytest.raises(InputError, match=r"over a day ago.*--old-results reuse.*--old-results buy"):
        shop.run(CIRCUIT, ROWS)
    with old_results("buy"), pytest.raises(InputError, match="nothing was sent"):
        Shop(3).run(CIRCUIT, ROWS)
    with old_results("reuse"):
        assert np.array_equal(shop.seeded(0).run(CIRCUIT, ROWS).values, first) and shop.sold == 0
    shop._engine.seed = 1
    with old_results("buy"):
        new, again = (shop.seeded(0).run(CIRCUIT, ROWS).values for _ in range(2))
    assert shop.sold == 4 and np.array_equal(new, again) and not np.array_equal(new, first)
    assert np.array_equal(Shop().run(CIRCUIT, ROWS).values, new) and len(Journal().jobs()) == 2


def test_an_unfinished_run_resumes_at_any_age():
    shop = Shop()
    with pytest.raises(KeyboardInterrupt), shop.reserve([Workload(CIRCUIT, 4, 2)]):
        shop.run(CIRCUIT, ROWS)
        raise KeyboardInterrupt
    age_journal(days=30)
    run_calls(shop, [0, 1])
    assert shop.sold == 8


def test_the_jobs_command_refuses_bad_input(cli):
    assert "No jobs" in cli("jobs").out
    assert cli("jobs", "--json", "cancel", "--all").json == {"jobs": []}
    assert cli("jobs", "cancel").refused("--all")
    assert cli("jobs", "cancel", "x", "--all").refused("--all")
    assert cli("jobs", "cancel", "nothing").refused("no job 'nothing'")


def test_making_a_backend_imports_no_client():
    code = (
        "import sys; from qarp.backends import braket, ibm; ibm.create('ibm', {});"
        "print({'qiskit', 'braket', 'boto3', 'pennylane', 'numba', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
