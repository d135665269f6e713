"""Journals that earlier releases wrote through both clients, with finished jobs and queued ones.

Version 1 is from release 0.1.0. Version 2 has packed jobs and a plan.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from qarp.backends.orders import Batch, Order
from qarp.backends.spending import old_results
from qarp.support.files import state_folder
from tests.backends.remote.samples import CIRCUIT, age_journal, agrees, angles

STORED = Path(__file__).parents[2] / "stored" / "v1"
RECORD = json.loads((STORED / "journal-values.json").read_text())
PREDICT = ("predict", STORED / "balanced.qarp", STORED / "rows.csv", "--backend", "paid", "--proba", "--json")


@pytest.fixture
def then(provider):
    """What the old release saw. Its queued jobs are still at the provider."""
    shutil.copytree(STORED / "journal", state_folder() / "jobs")
    record = RECORD[provider.keys["kind"]]
    for name, payload in record["queued"].items():
        provider.server.enqueue(name, payload)
    del provider.keys["shots"]
    return record


def test_every_job_is_listed_as_it_was(then, cli):
    listed = cli("jobs", "--json").json["jobs"]
    assert [
        {key: now[key] for key in old} for now, old in zip(listed, RECORD["jobs"], strict=True)
    ] == RECORD["jobs"]


def test_finished_jobs_give_their_values_and_contact_nobody(provider, then):
    with old_results("reuse"):
        assert provider.backend(shots=50).run(CIRCUIT, angles()).values.tolist() == then["values"]
    assert not provider.server.requests


def test_a_finished_prediction_is_the_same_under_the_new_defaults(provider, then, cli):
    provider.configure()
    with old_results("reuse"):
        np.testing.assert_allclose(cli(*PREDICT).json["probabilities"], then["predicted"]["probabilities"])
    assert not provider.server.count(provider.submit)


def test_queued_jobs_are_picked_up_and_not_bought_again(provider, then, cli):
    age_journal(days=3)
    assert agrees(provider.backend(seed=1, shots=50).run(CIRCUIT, angles()), angles(), 50)
    provider.configure()
    labels = cli(*PREDICT, "--seed", 1).json["predictions"]
    assert np.mean(np.equal(labels, then["predicted"]["predictions"])) > 0.85
    assert provider.server.states == [provider.done] * 2 and not provider.server.count(provider.submit)


def test_an_old_prediction_that_is_bought_anew_is_bought_once(provider, then, cli):
    provider.server.jobs.clear()
    provider.configure()
    age_journal(days=3)
    assert cli(*PREDICT).refused("--old-results")
    with old_results("buy"):
        first = cli(*PREDICT).json
    bought = provider.server.count(provider.submit)
    assert cli(*PREDICT).json == first and provider.server.count(provider.submit) == bought > 0


def test_a_version_2_journal_is_listed_replayed_and_resumed(wide, cli):
    stored = STORED.with_name("v2")
    record = json.loads((stored / "journal-values.json").read_text())
    shutil.copytree(stored / "journal", state_folder() / "jobs")
    assert cli("jobs", "--json").json["jobs"] == record["jobs"]

    then = record[wide.keys["kind"]]
    with old_results("reuse"):
        # The stored plan, with its repeats, takes the place of this one.
        samples = wide.backend().sample(Order((Batch(CIRCUIT, angles()),), 500, np.ones(4, int)))
    assert samples.values.tolist() == then["values"] and not wide.server.requests

    for name, payload in then["queued"].items():
        wide.server.enqueue(name, payload)
    assert agrees(wide.backend(seed=1).run(CIRCUIT, angles()), angles(), 500)
    assert wide.server.states == [wide.done] and not wide.server.count(wide.submit)
