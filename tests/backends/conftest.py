import re
from importlib.util import find_spec

import numpy as np
import pytest
import yaml

from qarp.backends.config.profiles import get_backend


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that names one of pennylane-qiskit's devices needs that plugin."""
    for item in items:
        if re.search(r"qiskit[._](aer|remote)", item.name):
            item.add_marker(pytest.mark.pennylane_qiskit)
            item.add_marker(
                pytest.mark.skipif(not find_spec("pennylane_qiskit"), reason="it isn't installed")
            )


@pytest.fixture
def configure(tmp_path, monkeypatch):
    """Writes ./backends.yaml in an empty folder, from text or from profiles as keywords."""
    monkeypatch.chdir(tmp_path)

    def write(text=None, **profiles):
        (tmp_path / "backends.yaml").write_text(text or yaml.safe_dump({"backends": profiles}))

    return write


@pytest.fixture
def backend_of(configure):
    """The backend of a profile with these keys."""

    def create(seed=0, **keys):
        configure(mine=keys)
        return get_backend("mine", seed)

    return create


@pytest.fixture
def random_inputs():
    """Weights and rows for a circuit, with no symmetry between wires."""

    def draw(circuit, rows=3, sets=2):
        rng = np.random.default_rng(5)
        return rng.normal(size=(sets, circuit.weights)), rng.normal(size=(rows, circuit.columns))

    return draw
