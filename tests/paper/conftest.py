from urllib.error import URLError

import pytest
import sklearn.datasets


@pytest.fixture(autouse=True)
def openml(monkeypatch):
    """Stands in for OpenML: it serves what a test puts in it by id, and is unreachable otherwise."""
    served = {}

    def fetch(*, data_id, **options):
        if data_id not in served:
            raise URLError("no route to host")
        return served[data_id]

    monkeypatch.setattr(sklearn.datasets, "fetch_openml", fetch)
    return served
