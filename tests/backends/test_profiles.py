import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import qarp
from qarp import InputError, registry
from qarp.backends.config.profiles import configuration, get_backend
from qarp.backends.config.sources import SHIPPED
from qarp.backends.native import NativeBackend
from qarp.circuits.assembly import assemble
from qarp.support.errors import MissingExtraError
from qarp.support.files import config_folder


def test_name_and_seed_are_set_on_a_fresh_backend():
    backend = get_backend("native-shots", seed=9)
    assert (backend.name, backend.seed, backend.shots) == ("native-shots", 9, 1024)
    assert get_backend("native-shots") is not backend and get_backend(backend) is backend
    assert type(get_backend()) is NativeBackend


def test_later_files_win(configure, tmp_path, monkeypatch):
    config_folder().mkdir(parents=True)
    (config_folder() / "backends.yaml").write_text("default: a\nbackends: {a: {kind: native, shots: 1}}")
    assert get_backend().shots == 1
    configure(a={"kind": "native", "shots": 2})
    assert get_backend().shots == 2
    (tmp_path / "other.yaml").write_text("backends: {a: {kind: native}}")
    monkeypatch.setenv("QARP_CONFIG", "other.yaml")
    assert get_backend().shots is None
    monkeypatch.setenv("QARP_BACKEND", "aer-ideal")
    assert get_backend().name == "aer-ideal" and get_backend("native").name == "native"


def test_a_profile_without_a_kind_adds_to_the_earlier_one(configure):
    configure(**{"aer-manila": {"shots": 77}})
    backend = get_backend("aer-manila")
    assert backend.shots == 77 and backend.noisy


def test_an_edit_is_seen_even_with_the_same_size_and_time(configure):
    for shots in (11, 22):
        configure(a={"kind": "native", "shots": shots})
        os.utime("backends.yaml", (0, 0))
        assert get_backend("a").shots == shots


def test_anchors_merges_and_exponents(configure):
    configure(
        "backends:\n  a: &a {kind: aer, shots: 5, noise: {readout: 1e-3}}\n  b: &b {<<: *a, shots: 6}\n  c: *b"
    )
    assert [get_backend(name).shots for name in "abc"] == [5, 6, 6] and get_backend("c").noisy


@pytest.mark.parametrize(
    ("profile", "words"),
    [
        ("{kind: ear}", ["'ear'", "aer", "braket"]),
        ("{shots: 5}", ["'kind' is missing", "pennylane"]),
        ("aer", ["should be a mapping"]),
        ("{kind: [aer]}", ["backend kind"]),
        ("{kind: aer, shot: 5}", ["'shot'", "did you mean 'shots'", "coupling"]),
        ("{kind: aer, 5: 5}", ["5", "coupling"]),
        ("{kind: native, shots: 0}", ["'shots'", "1"]),
        ("{kind: native, shots: yes}", ["'shots'", "integer"]),
        ("{kind: aer, shots: 10000001}", ["'shots'", "10000000"]),
        ("{kind: aer, shots: 1, shots: 2}", ["'shots' is repeated on line 2"]),
        ("{kind: aer, noise: fake_manila}", ["'noise'", "mapping", "two_qubit"]),
        ("{kind: aer, noise: {redout: 0.1}}", ["under 'noise'", "'redout'", "readout"]),
        ("{kind: aer, noise: {readout: 2}}", ["'noise.readout'"]),
        ("{kind: aer, noise: {one_qubit: .nan}}", ["'noise.one_qubit'"]),
        ("{kind: aer, noise: {t1: 1, t2: 3}}", ["twice t1"]),
        ("{kind: aer, noise: {device: manila}}", ["'noise.device'", "fake_manila"]),
        ("{kind: aer, noise: {device: fake_manila, readout: 0.1}}", ["'readout' would be ignored"]),
        ("{kind: aer, coupling: [[0, 0]]}", ["'coupling'"]),
        ("{kind: aer, coupling: [[0, 3]], qubits: 2}", ["'coupling'"]),
        ("{kind: aer, mitigation: [zen]}", ["'zen'", "readout, zne"]),
        ("{kind: aer, mitigation: true}", ["'mitigation'", "readout, zne"]),
        ("{kind: pennylane}", ["'device' is missing"]),
        ("{kind: pennylane, device: default.qubit, options: {seed: 1}}", ["options.seed"]),
        ("{kind: pennylane, device: default.qubit, budget: {shots: 1}}", ["'budget'"]),
        ("{kind: pennylane, device: qiskit.remote}", ["options.backend"]),
        ("{kind: pennylane, device: qiskit.remote, options: {backend: ibm_fez}}", ["options.instance"]),
        ("{kind: native, shots: !!python/object/apply:os.getpid []}", ["line 2"]),
        ("{kind: native, shots: 2020-13-45}", ["YAML"]),
    ],
)
def test_a_mistake_names_its_profile_and_key_and_spares_the_others(profile, words, configure):
    configure(f"backends:\n  bad: {profile}\n  good: {{kind: native}}")
    with pytest.raises(InputError) as caught:
        get_backend("bad")
    assert all(word in str(caught.value) for word in ["'bad'", *words]) and "\n" not in str(caught.value)
    assert get_backend("good").exact


BOMB = "backends:\n  a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"  a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]\n" for i in range(1, 12)
)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("backends: [a", "line 1"),
        ("- a", "should be a mapping"),
        ("backend: {}", "did you mean 'backends'"),
        ("backends: [a]", "'backends' should map"),
        ("default: [a]", "'default'"),
        ("default: a\ndefault: b", "'default' is repeated on line 2"),
        ("default: nativ", "did you mean 'native'"),
        ("backends:\n  native: {kind: native}\n  native: {kind: aer}", "defined again on line 3"),
        ("backends: &a {b: *a}", "nested too deeply"),
        ("\x00", "YAML"),
        pytest.param("[" * 2000, "nested too deeply", id="deep"),
        pytest.param(BOMB, "aliases", id="aliases"),
        pytest.param("#" * 1_000_001, "too many bytes", id="large"),
    ],
)
def test_a_broken_file_is_one_error(text, cause, configure):
    configure(text)
    with pytest.raises(InputError, match=cause):
        get_backend()


@pytest.mark.parametrize(
    "text",
    [
        "backends: {a: {kind: ibm, token: hunter2}}",
        "backends: {a: {kind: pennylane, device: default.qubit, options: {api_key: hunter2}}}",
        "backends: {a: {kind: braket, AWS_SECRET_ACCESS_KEY: hunter2}}",
        "password: hunter2",
        "backends: {a: {kind: ibm, token: 'hunter2",
        "backends: {a: {kind: aer, shots: hunter2}}",
    ],
)
def test_a_credential_is_refused_and_never_repeated(text, configure, cli):
    configure(text)
    with pytest.raises(InputError) as caught:
        get_backend("a")
    listing = cli("backends", "--json")
    assert "hunter2" not in f"{caught.value}{listing.out}{listing.err}"


def test_qarp_backends_lists_every_profile(configure, cli):
    configure(
        odd={"kind": "aer", "noise": {"device": "fake_manilla"}},
        gone={"kind": "pennylane", "device": "default.qbit"},
    )
    listing = cli("backends", "--json").json
    found = {each["name"]: each for each in listing["backends"]}
    assert listing["default"] == "native" and found["odd"]["source"] == "backends.yaml"
    assert {name for name in found if not found[name]["ready"]} == {"odd", "gone", "ibm", "braket-sv1"}
    assert "'fake_manila'" in found["odd"]["problem"] and "'default.qubit'" in found["gone"]["problem"]
    assert "budget" in found["ibm"]["problem"] and found["ibm"]["remote"]
    assert "native (default)" in cli("backends").out
    assert cli("backends", "--config", "missing.yaml").refused("missing.yaml")
    assert cli("backends", "--config", ".").refused("regular file")


def test_no_profile_in_the_repository_has_a_budget(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    profiles = configuration().profiles.values()
    assert {profile.source for profile in profiles} == {SHIPPED, "backends.yaml"}
    for profile in profiles:
        assert "budget" not in profile.keys and profile.create().name == profile.name


def test_a_missing_extra_is_named(monkeypatch, backend_of):
    monkeypatch.setitem(sys.modules, "qiskit_aer", None)
    circuit = assemble("angle", "c1", 1, 1, 1).elementary
    for use in (lambda b: b.check(), lambda b: b.run(circuit, np.zeros((1, circuit.slots)))):
        with pytest.raises(MissingExtraError, match=r"qarp\[qiskit\]"):
            use(backend_of(kind="aer", simulator="aer"))


def test_looking_up_and_listing_import_nothing_heavy(tmp_path):
    code = """
import sys
from qarp.backends.config.profiles import get_backend
from qarp.cli import run
get_backend("native")
assert "pydantic" not in sys.modules
assert run(["backends"]) == 0
assert not {"qiskit", "pennylane", "boto3", "torch", "sklearn"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


class Failing(qarp.Backend):
    def run(self, circuit, angles):
        raise KeyError("late")


class Plugin:
    @qarp.hookimpl
    def qarp_backends(self):
        return [
            qarp.BackendKind("works", lambda name, options: NativeBackend(options["shots"])),
            qarp.BackendKind("raises", lambda name, options: 1 / 0),
            qarp.BackendKind("nothing", lambda name, options: None),
            qarp.BackendKind("late", lambda name, options: Failing()),
        ]


def test_a_plugins_kind_works_or_is_named(backend_of):
    with registry.registered(Plugin(), "my-plugin"):
        assert backend_of(kind="works", shots=3, mitigation=["zne"]).inner.shots == 3
        for kind, cause in (("raises", "ZeroDivisionError"), ("nothing", "NoneType"), ("late", "KeyError")):
            with pytest.raises(qarp.BackendError, match=f"'{kind}' of plugin my-plugin.*{cause}"):
                backend_of(kind=kind).run(None, None)
