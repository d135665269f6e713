"""A calibration of format 1 is a head of its own, under a profile's name."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import qarp
from qarp.backends.native import NativeBackend

STORED = Path(__file__).parent / "v1"


def test_it_still_gives_that_heads_scores_on_that_profile():
    (scale,), (bias,) = json.loads((STORED / "calibrated.qarp").read_text())["content"]["calibrations"][
        "aer-manila"
    ]
    model, rows, backend = (
        qarp.load(STORED / "calibrated.qarp"),
        pd.read_csv(STORED / "rows.csv"),
        NativeBackend(100),
    )
    backend.name = "aer-manila"
    expected = scale * model.expectations(rows, backend)[:, 0] + bias
    np.testing.assert_allclose(model.decision_function(rows, backend), expected, atol=1e-12)
