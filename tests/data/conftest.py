import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def frame():
    """A small table with fractions, whole numbers, text and a gap."""
    rng = np.random.default_rng(0)
    rows = 40
    table = pd.DataFrame(
        {
            "größe": rng.normal(0, 3, rows).round(2),
            "count": rng.integers(1, 5000, rows),
            "city": rng.choice(["Köln", "São Paulo", "Paris, TX"], rows),
            "kind": rng.choice(["low", "high"], rows),
        }
    )
    table.loc[3, "größe"] = np.nan
    return table


@pytest.fixture
def saved(tmp_path):
    """Writes text, bytes or a DataFrame to a file, and gives its path."""

    def save(content, name="table.csv"):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
