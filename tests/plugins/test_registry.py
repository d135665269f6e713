"""A broken plugin can't break qarp."""

import json
from types import SimpleNamespace

import pytest

import qarp
from qarp import registry
from qarp.circuits.ansatze import c2


def offering(name, before="", inside="pass"):
    return f"""
import os, sys
import qarp
from qarp import registry
from qarp.circuits.ansatze import c2
{before}

@qarp.hookimpl
def qarp_ansatze():
    {inside}
    return [qarp.Ansatz({name!r}, c2, lambda qubits: (qubits,))]
"""


BROKEN = {
    "raises": ("raise RuntimeError('no\\nlicence')", "RuntimeError: no licence"),
    "exits": ("import sys; sys.exit(7)", "SystemExit: 7"),
    "unparsable": ("def (", "SyntaxError"),
    "unmarked": ("def qarp_ansatze(): return []", "no function marked"),
    "misspelt": (offering("typo").replace("def qarp_ansatze", "def qarp_ansatz"), "unknown hook"),
    "argument": (offering("extra").replace("qarp_ansatze()", "qarp_ansatze(qubits)"), "qubits"),
    "hookfails": (offering("never", inside="1 / 0"), "ZeroDivisionError"),
    "rival": (offering("contested"), "neither is used"),
    "usurper": (offering("c3"), "the built-in one stays in use"),
}
SOUND = {
    "chatty": offering("chatty", "print('hello'); os.write(1, b'from C')", "print('asked')"),
    "eager": offering("eager", "registry.ansatze['c1']; qarp.measure([[0], [1], [2], [3]], [0, 0, 1, 1])"),
    "wrapping": offering("wrapping", inside="registry.ansatze['c2']"),
    "another": offering("contested"),
}


def test_broken_plugins_are_named_and_the_rest_work(site):
    for name, source in ({name: source for name, (source, _) in BROKEN.items()} | SOUND).items():
        site.write(name, source)
    done = site.python("-m", "qarp", "plugins", "--json")
    assert done.returncode == 0, done.stderr
    listing = json.loads(done.stdout)
    origins = {each["name"]: each["origin"] for each in listing["ansatze"]}
    added = {name: origin for name, origin in origins.items() if origin != "built-in"}
    assert added == {name: f"{name} 1.0" for name in ("chatty", "eager", "wrapping")}
    assert origins["c3"] == "built-in" and len(listing["problems"]) == len(BROKEN)
    for name, (_, cause) in BROKEN.items():
        (problem,) = [each for each in listing["problems"] if f"{name} 1.0" in each]
        assert cause in problem and done.stderr.count(problem) == 1
    assert {each["name"]: each["loaded"] for each in listing["plugins"]}.items() >= {
        ("raises", False),
        ("chatty", True),
    }
    assert all(text in done.stderr for text in ("hello", "from C", "asked"))


def test_a_plugin_that_uses_qarp_can_be_imported_before_qarp_looks_for_it(site):
    site.write("eager", SOUND["eager"])
    done = site.python(
        "-c", "import eager; from qarp import registry; print(registry.ansatze.origin('eager'))"
    )
    assert (done.stdout, done.stderr) == ("eager 1.0\n", "")


def test_a_contested_name_is_refused_until_one_claim_goes(plugin):
    ansatz = qarp.Ansatz("contested", c2, lambda qubits: (qubits,))
    with plugin(ansatz, name="first"):
        with (
            plugin(ansatz, name="second"),
            pytest.raises(qarp.InputError, match="claimed by first and second"),
        ):
            registry.ansatze["contested"]
        assert registry.ansatze.origin("contested") == "first"


@pytest.mark.parametrize(
    ("component", "cause"),
    [
        (qarp.Ansatz("a,b", c2, abs), "a name takes"),
        (qarp.Ansatz("bad", c2, (3,)), "shape must be a function"),
        (qarp.Ansatz("bad", c2, abs, readout="middle"), "unknown readout"),
        (qarp.Ansatz("bad", c2, abs, min_qubits="2"), "min_qubits"),
        (qarp.Embedding("bad", c2, lambda qubits: qubits / 2), "columns(1)"),
        (qarp.Embedding("bad", c2, lambda qubits: [1, 2][qubits]), "IndexError"),
        (qarp.MetaLearner("bad", abs, "ranker"), "unknown task"),
    ],
)
def test_an_invalid_component_costs_only_itself(plugin, cli, component, cause):
    with plugin(component, qarp.Ansatz("fine", c2, abs)):
        listing = cli("plugins", "--json").json
        assert "fine" in registry.ansatze.names()
        assert not any(component.name in catalogue.names() for catalogue in registry.CATALOGUES)
        (problem,) = listing["problems"]
        assert cause in problem and "my-plugin" in problem and problem in cli("plugins").out


@pytest.mark.parametrize("returned", [["c2"], qarp.Ansatz("bare", c2, abs)])
def test_a_hook_must_return_a_list_of_its_kind(returned):
    with registry.registered(SimpleNamespace(qarp_ansatze=qarp.hookimpl(lambda: returned))):
        assert "bare" not in registry.ansatze.names()
        assert "must return a list of qarp.Ansatz" in registry.plugins().problems[-1]
