import numpy as np
import pytest
import yaml

from qarp.backends.config.profiles import get_backend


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
