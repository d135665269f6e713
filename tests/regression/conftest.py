import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def houses():
    """Prices in large units, from a size, an age, a district and a column of noise."""
    rng = np.random.default_rng(0)
    rows = 1200
    X = pd.DataFrame(
        {
            "size": rng.uniform(40, 200, rows).round(1),
            "age": rng.integers(0, 80, rows),
            "district": rng.choice(["north", "south", "centre"], rows),
            "noise": rng.normal(size=rows).round(3),
        }
    )
    value = 2000 * X["size"] - 1500 * X["age"] + 80_000 * (X["district"] == "centre") + 200_000
    return X, (value * (1 + 0.06 * rng.normal(size=rows))).round(2).to_numpy()


@pytest.fixture
def files(houses, tmp_path, monkeypatch):
    """train.csv has the first 300 houses, and test.csv the rest."""
    monkeypatch.chdir(tmp_path)
    table = houses[0].assign(price=houses[1])
    table[:300].to_csv("train.csv", index=False)
    table[300:].to_csv("test.csv", index=False)
    return table[300:]
