import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine

import qarp
from qarp.support import limits
from qarp.support.documents import write_document

STORED = Path(__file__).parents[1] / "stored" / "v1"
X, Y = load_wine(return_X_y=True, as_frame=True)


@pytest.fixture
def saved(tmp_path):
    qarp.CircuitClassifier(layers=1, columns=3).fit(X, Y).save(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"protocol": "paper"},
        {"embedding": "lifted", "reduction": "pca", "qubits": 2},
        {"embedding": "zz"},
    ],
)
def test_a_model_comes_back_whole(tmp_path, settings):
    clf = qarp.CircuitClassifier(**settings).fit(X, Y).calibrate(X, "native-shots")
    clf.save(tmp_path / "model")
    loaded = qarp.load(tmp_path / "model")
    assert loaded.circuit_ == clf.circuit_
    for backend in ("native", "native-shots"):
        np.testing.assert_array_equal(
            loaded.predict_proba(X.iloc[:, ::-1], backend), clf.predict_proba(X, backend)
        )


@pytest.mark.parametrize(
    "labels", [["-1", "+", "007"], [-1, 5, 2**40], [1.0, 2.0, 3.0], [True, False, True], ["é", "猫", ""]]
)
def test_labels_keep_their_values_and_type(tmp_path, labels):
    clf = qarp.CircuitClassifier(layers=1).fit(X, np.array(labels)[Y])
    clf.save(tmp_path / "model")
    np.testing.assert_array_equal(qarp.load(tmp_path / "model").predict(X), clf.predict(X), strict=True)


@pytest.mark.parametrize("name", ["reupload", "lifted"])
def test_files_of_format_version_1_still_predict_the_same(name):
    expected = json.loads((STORED / "python-predictions.json").read_text())
    clf, rows = qarp.load(STORED / f"{name}.json"), pd.DataFrame(expected["rows"])
    assert clf.classes_.tolist() == ["high", "low", "middle"]
    np.testing.assert_allclose(clf.predict_proba(rows), expected[name], atol=1e-9)
    assert [place.split()[0] for place in clf.fitted_.model.calibrations] == ["native-shots"]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: "", "damaged"),
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace('"weights":[[', '"weights":[[0.5,'), "checksum"),
        (lambda text: text.replace('"version": 3', '"version": 4'), "newer qarp"),
        (lambda text: "[]", "isn't a qarp model"),
        (lambda text: "[" * 100_000, "damaged"),
    ],
)
def test_a_damaged_file_is_named(saved, damage, cause):
    saved.write_text(damage(saved.read_text()))
    with pytest.raises(qarp.InputError, match=cause):
        qarp.load(saved)


def test_a_file_that_an_editor_saved_again_still_loads(saved):
    expected = qarp.load(saved).predict_proba(X)
    saved.write_text(
        json.dumps(json.loads(saved.read_text()), indent=2), encoding="utf-8-sig", newline="\r\n"
    )
    np.testing.assert_array_equal(qarp.load(saved).predict_proba(X), expected)


@pytest.mark.parametrize("key", ["weights", "head", "program", "features", "schema", "task", "circuit"])
@pytest.mark.parametrize("value", [[], [[1.0]], {}, "text"])
def test_wrong_content_under_a_valid_checksum_is_refused(saved, key, value):
    write_document(
        saved, "model", 1, json.loads(saved.read_text())["content"] | {key: value}, limits.MODEL_BYTES
    )
    with pytest.raises(qarp.InputError, match="damaged"):
        qarp.load(saved)


def test_a_file_past_the_limit_is_refused_unread(saved):
    with saved.open("ab") as file:
        file.truncate(limits.MODEL_BYTES + 1)
    with pytest.raises(qarp.InputError, match="too many bytes"):
        qarp.load(saved)
