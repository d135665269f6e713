import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import qarp
from qarp.circuits.design import Design
from qarp.knowledge.building import build_knowledge
from qarp.knowledge.store import KnowledgeBase, Listing, Score

DESIGNS = [
    Design("reupload", "rx", 1, 1, 4),
    Design("lifted", "tree", 2, 2),
    Design("reupload", "tree", 3, 2, 8, steps=9000),
]
FULL_BASELINES = True  # results are compared with those of other processes
BUILD = f"""
import sys
from qarp.circuits.design import Design
from qarp.knowledge.building import build_knowledge
build_knowledge(sys.argv[1], sys.argv[2], designs={DESIGNS!r}, scheduler=sys.argv[3] or None)
"""


@pytest.fixture(scope="module")
def whole(tables, tmp_path_factory):
    path = tmp_path_factory.mktemp("whole") / "kb.json"
    build_knowledge(tables, path, designs=DESIGNS)
    return path


@contextmanager
def under_way(tables, output, scheduler=""):
    """A build in another process, from the moment that it has stored something."""
    with subprocess.Popen(
        [sys.executable, "-c", BUILD, tables, output, scheduler], stderr=subprocess.DEVNULL
    ) as child:
        while not output.exists():
            assert child.poll() is None
            time.sleep(0.005)
        yield child


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_build_resumes_to_the_same_file(tables, whole, tmp_path, stop):
    output = tmp_path / "kb.json"
    with under_way(tables, output) as child:
        child.send_signal(stop)
    stored = len(KnowledgeBase.load(output).records)
    resumed = build_knowledge(tables, output, designs=DESIGNS)
    assert 0 < stored < 8 and (len(resumed.reused), len(resumed.computed)) == (stored, 8 - stored)
    assert output.read_bytes() == whole.read_bytes()


def test_dask_gives_the_same_file_though_a_worker_is_killed(tables, whole, tmp_path):
    from distributed import Client, LocalCluster

    output = tmp_path / "kb.json"
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster, set_as_default=False) as client:
        with under_way(tables, output, cluster.scheduler_address) as child:
            busy = next(address for address, tasks in client.processing().items() if tasks)
            next(
                w for w in cluster.workers.values() if w.worker_address == busy
            ).process.process._process.kill()
            assert len(KnowledgeBase.load(output).records) < 8
        assert child.returncode == 0
    assert output.read_bytes() == whole.read_bytes()


def test_only_new_circuits_and_changed_tables_are_computed(tables, whole, tmp_path):
    folder, output = shutil.copytree(tables, tmp_path / "tables"), tmp_path / "kb.json"
    assert (
        build_knowledge(
            folder, output, base=whole, designs=[*DESIGNS, Design("angle", "c2", 1, 2)]
        ).new_scores
        == 8
    )
    lines = (folder / "set3.csv").read_text().splitlines()
    (folder / "set3.csv").write_text("\n".join(lines[:-5]))
    (folder / "empty.csv").touch()
    again = build_knowledge(folder, output, designs=DESIGNS)
    assert again.computed == ["set3"] and list(again.skipped) == ["empty"]


def test_a_users_knowledge_base_drives_a_recommendation(cli, whole):
    result = cli("recommend", "iris", "--kb", whole, "--json").json
    assert {neighbour["name"][:3] for neighbour in result["neighbours"]} == {"set"}
    assert {c["embedding"] for c in [result["recommendation"], *result["alternatives"]]} == {
        "reupload",
        "lifted",
    }


def test_the_command_builds_every_candidate(cli, tmp_path):
    (tmp_path / "one.csv").write_text(
        "a,label\n" + "".join(f"{i * 7 % 30}.5,{i * 7 % 30 // 15}\n" for i in range(30))
    )
    done = cli("kb", "build", tmp_path, "-o", tmp_path / "kb.json", "--json").json
    assert done["computed"] == ["one"] and done["candidates"] == done["new_scores"] > 100


def test_another_kind_of_file_is_not_overwritten(cli, tables, tmp_path):
    (tmp_path / "notes").write_text("mine")
    assert cli("kb", "build", tables, "-o", tmp_path / "notes").refused("isn't a qarp knowledge base")
    assert (tmp_path / "notes").read_text() == "mine"


def test_a_file_of_format_version_1_opens_whole(tmp_path):
    stored = Path(__file__).parent / "knowledge_v1.json"
    knowledge = KnowledgeBase.load(stored)
    knowledge.save(tmp_path / "again.json")
    assert KnowledgeBase.load(tmp_path / "again.json").records == knowledge.records
    assert [len(record.scores) for record in knowledge.records] == [2] * len(knowledge.records)
    first = knowledge.records[0]
    assert (first.name, first.family, len(first.measures["default"])) == ("set0", "kind0", 22)
    assert first.scores[Listing.of(DESIGNS[0])] == Score(0.7143, 0.1523, 0.7778, 0, 5)
    assert (
        qarp.recommend([[i] for i in range(20)], [0] * 10 + [1] * 10, verify=False, kb=stored).best.gates > 0
    )
