import socket

import numpy as np
import pandas as pd
import pytest
from sklearn.utils import Bunch

from qarp import InputError
from qarp.paper import datasets


def haberman_like():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(30, 70, (306, 3)), columns=["age", "year", "nodes"])
    return table.assign(target=rng.choice(["1", "2"], 306))


def test_bundled_datasets_have_the_shapes_of_table_1():
    shapes = [(*data.X.shape, len(set(data.y))) for data in datasets.bundled().values()]
    blobs = [(1000, features, classes) for features in (2, 4) for classes in (2, 3, 4)]
    assert shapes == [*blobs, *[(100, 2, 2)] * 3, (2000, 2, 2), (150, 4, 3)]


def test_xor_pairs_opposite_corners():
    xor = datasets.bundled()["XOR-2F-2C"]
    assert np.array_equal(xor.y, xor.X.prod(axis=1) < 0)


def test_offline_the_other_eleven_load_and_the_rest_are_explained(caplog):
    loaded, missing = datasets.load()
    assert len(loaded) == 11
    assert list(missing) == ["pima", "haberman", "banknote"]
    assert "--data-dir" in caplog.text
    assert "banknote.csv (OpenML dataset 1462)" in caplog.text
    assert socket.getdefaulttimeout() is None


def test_openml_categories_are_read_as_their_values(openml):
    table = haberman_like()
    features = table.drop(columns="target").astype({"year": str}).astype({"year": "category"})
    openml[43] = Bunch(data=features, target=table["target"].astype("category"))
    loaded, missing = datasets.load()
    assert list(missing) == ["pima", "banknote"]
    assert np.array_equal(loaded["haberman"].X, table.iloc[:, :3])
    assert np.array_equal(loaded["haberman"].y, table["target"] == "2")


def test_a_folder_replaces_openml(tmp_path):
    haberman_like().to_csv(tmp_path / "haberman.csv", index=False)
    loaded, missing = datasets.load(tmp_path)
    assert loaded["haberman"].X.shape == (306, 3)
    assert missing["pima"] == f"there is no {tmp_path / 'pima.csv'}"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda table: table.drop(columns="age"), "3 features"),
        (lambda table: table.assign(age="old"), "could not convert"),
        (lambda table: table.assign(age=np.nan), "without gaps"),
        (lambda table: table.assign(target=np.arange(306) % 3), "2 classes"),
        (lambda table: table.iloc[:0, :0], "No columns"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, damage, cause):
    damage(haberman_like()).to_csv(tmp_path / "haberman.csv", index=False)
    with pytest.raises(InputError, match=f"haberman.csv.*{cause}"):
        datasets.load(tmp_path)
