import unicodedata

import numpy as np
import pytest

from qarp.data.labels import encode_labels, match_labels
from qarp.data.table import load_labelled, load_table
from qarp.support.errors import InputError

DECOMPOSED = unicodedata.normalize("NFD", "café")


@pytest.mark.parametrize(
    "classes, labels, codes",
    [
        (["+1", "-1"], [-1, 1, 2], [1, 0, -1]),
        ([0, 1], ["1", "0.0", "TRUE"], [1, 0, 1]),
        ([False, True], ["true", 0, "no"], [1, 0, 0]),
        (["no", "yes"], np.array([True, False]), [1, 0]),
        (["007", "12"], [7.0, 12.0], [0, 1]),
        (["1.1", "1.2"], ["1.1", "1.10"], [0, -1]),
        (["1.1", "1.10"], ["1.10", "1.1"], [1, 0]),
        (["café", "Tea"], [DECOMPOSED, " tea"], [0, 1]),
        (["f", "m"], ["m", "n"], [1, -1]),
        ([2**60, 2**60 + 1], [str(2**60 + 1)], [1]),
    ],
)
def test_labels_match_as_they_were_meant(classes, labels, codes):
    assert match_labels(np.array(classes), labels).tolist() == codes


@pytest.mark.parametrize(
    "classes, labels, cause",
    [
        (["a", "b"], [0, 1], "none of the labels"),
        (["1.1", "1.10"], [1.1], "could be"),
        ([0, 1], [0, None], "missing"),
    ],
)
def test_labels_that_cant_be_matched_are_refused(classes, labels, cause):
    with pytest.raises(InputError, match=cause):
        match_labels(np.array(classes), labels)


def test_unicode_forms_are_one_class(frame, saved):
    labels = ["café", DECOMPOSED, "tea", "tea"] * 10
    assert encode_labels(labels, 40)[1].tolist() == [0, 0, 1, 1] * 10
    assert load_table(saved(frame.assign(kind=labels))).y.tolist() == ["café", "café", "tea", "tea"] * 10


@pytest.mark.parametrize(
    "labels, options", [(["1.1", "1.10"], {}), (["1.1", "1.2"], {"categorical": ["kind"]})]
)
def test_class_codes_with_points_stay_as_written(labels, options, frame, saved):
    assert load_table(saved(frame.assign(kind=labels * 20)), **options).y.tolist() == labels * 20


@pytest.mark.parametrize("header", [True, False])
def test_labelled_rows_come_with_their_labels_and_extra_columns(header, frame, saved):
    frame = frame.assign(weight=np.arange(40) / 4)
    table = load_table(saved(frame), "kind", aside=["weight"])
    path = saved(frame.assign(kind=["", *frame["kind"][1:]]).to_csv(index=False, header=header))
    rows, labels, extra = load_labelled(
        path, table.schema, target="kind", layout=table.layout, extra=["weight"]
    )
    np.testing.assert_array_equal(table.schema.values(rows), table.values[1:])
    assert (
        labels.tolist() == table.y[1:].tolist() and extra["weight"].tolist() == frame["weight"][1:].tolist()
    )
    with pytest.raises(InputError, match="no column of labels"):
        load_labelled(saved(table.X), table.schema, target="kind", layout=table.layout)
