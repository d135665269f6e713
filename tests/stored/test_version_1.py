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


def test_a_knowledge_base_predicts_what_it_did(cli):
    """The short list is drawn differently today, so the circuits on both are compared."""
    then = json.loads((STORED / "knowledge-predictions.json").read_text())
    now = cli("recommend", "iris", "--no-verify", "--kb", STORED / "knowledge.json", "--json").json

    def by_design(circuits):
        fields = ("embedding", "ansatz", "layers", "qubits", "columns", "scaling", "weight_decay")
        return {tuple(circuit[field] for field in fields): circuit["accuracy"] for circuit in circuits}

    old, new = by_design(then["circuits"]), by_design([now["recommendation"], *now["alternatives"]])
    both = sorted(old.keys() & new.keys(), key=str)
    assert len(both) >= 3 and [new[key] for key in both] == pytest.approx([old[key] for key in both])
    assert now["baselines"] == pytest.approx(then["baselines"])
    assert [each["name"] for each in now["neighbours"]] == [each["name"] for each in then["neighbours"]]
