"""Files that release 0.1.0 wrote, with what it predicted from them."""

import json
from pathlib import Path

import numpy as np
import pytest

STORED = Path(__file__).parent / "v1"
PREDICTED = json.loads((STORED / "predictions.json").read_text())


@pytest.mark.parametrize("name", PREDICTED)
def test_a_model_predicts_what_it_did(cli, name):
    result = cli("predict", STORED / f"{name}.qarp", STORED / "rows.csv", "--proba", "--json").json
    assert result["predictions"] == PREDICTED[name]["predictions"]
    np.testing.assert_allclose(result["probabilities"], PREDICTED[name]["probabilities"], atol=1e-9)
