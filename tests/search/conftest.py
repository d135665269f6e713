import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification


@pytest.fixture(scope="session")
def tables(tmp_path_factory):
    """A folder of eight small tables in four families."""
    folder = tmp_path_factory.mktemp("tables")
    for i in range(8):
        X, y = make_classification(
            90 + 10 * i, 4 + i, n_informative=3, n_redundant=0, n_classes=2 + i % 2, random_state=i
        )
        pd.DataFrame(np.round(X, 3)).add_prefix("x").assign(label=y).to_csv(
            folder / f"set{i}.csv", index=False
        )
    (folder / "index.csv").write_text("name,family\n" + "".join(f"set{i},kind{i // 2}\n" for i in range(8)))
    return folder
