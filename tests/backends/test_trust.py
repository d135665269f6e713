"""What a backends.yaml in the current folder can and can't do."""

import pytest

from qarp import InputError
from qarp.backends.config.profiles import get_backend
from qarp.support.files import config_folder

PAID = "{kind: braket, device: 'arn:aws:braket:::device/qpu/a/b', budget: {dollars: 5}}"
SV1 = "braket-sv1: {budget: {dollars: 5}}"

pytest.importorskip("braket")


def own(text):
    config_folder().mkdir(parents=True, exist_ok=True)
    (config_folder() / "backends.yaml").write_text(text)


@pytest.mark.parametrize(
    ("users", "folders", "choice"),
    [
        ("", f"default: braket-sv1\nbackends: {{{SV1}}}", None),
        ("", f"default: fast\nbackends: {{fast: {PAID}}}", None),
        ("", f"backends: {{native: {PAID}}}", None),
        ("", f"backends: {{native: {PAID}}}", "native"),
        ("", f"backends: {{aer-manila: {PAID}}}", "aer-manila"),
        ("", f"backends: {{braket-local: {PAID.replace('kind: braket, ', '')}}}", "braket-local"),
        (f"backends: {{{SV1}}}", "default: braket-sv1", None),
        ("default: braket-sv1", f"backends: {{{SV1}}}", None),
        ("default: mine\nbackends: {mine: {kind: native}}", f"backends: {{mine: {PAID}}}", None),
        (f"backends: {{mine: {PAID}}}", "backends: {mine: {budget: {dollars: 5000}}}", "mine"),
        (f"backends: {{mine: {PAID}}}", "backends: {mine: {task_price: 0}}", "mine"),
    ],
)
def test_a_folder_cannot_decide_to_spend(users, folders, choice, configure, cli):
    own(users)
    configure(folders)
    with pytest.raises(InputError, match=r"\./backends\.yaml .* --config backends\.yaml"):
        get_backend(choice)
    listing = cli("backends", "--json").json
    (entry,) = (each for each in listing["backends"] if each["name"] == (choice or listing["default"]))
    assert entry["remote"] and not entry["ready"] and "./backends.yaml" in entry["problem"]


@pytest.mark.parametrize(
    ("users", "folders", "variables", "choice"),
    [
        ("", f"backends: {{{SV1}}}", {}, "braket-sv1"),
        ("", f"default: mine\nbackends: {{mine: {PAID}}}", {}, "mine"),
        ("", f"backends: {{mine: {PAID}}}", {"QARP_BACKEND": "mine"}, None),
        ("", f"default: mine\nbackends: {{mine: {PAID}}}", {"QARP_CONFIG": "backends.yaml"}, None),
        ("", f"backends: {{native: {PAID}}}", {"QARP_CONFIG": "backends.yaml"}, None),
        (f"default: mine\nbackends: {{mine: {PAID}}}", "backends: {mine: {shots: 7}}", {}, None),
    ],
)
def test_the_users_own_switch_is_one_step(users, folders, variables, choice, configure, monkeypatch):
    own(users)
    configure(folders)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert get_backend(choice).budget.amount == 5


def test_a_folder_may_choose_a_free_default(configure):
    configure("default: mine\nbackends: {mine: {kind: native, shots: 9}}")
    assert get_backend().shots == 9
