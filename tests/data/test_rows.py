import numpy as np
import pandas as pd
import pytest

from qarp.data.schema import Schema
from qarp.data.table import load_rows, load_table
from qarp.support.errors import InputError


@pytest.fixture
def reader(saved):
    """Given a training file's content, a function that reads new rows as its model would."""

    def trained_on(content, target=None):
        table = load_table(saved(content, "train.csv"), target)
        schema = table.schema
        return lambda new: load_rows(saved(new), schema, target=table.target, layout=table.layout)

    return trained_on


def assert_same(rows, frame):
    assert list(rows) == ["größe", "count", "city"]
    np.testing.assert_array_equal(rows.iloc[:, :2], frame[["größe", "count"]])
    assert rows["city"].tolist() == frame["city"].tolist()


@pytest.mark.parametrize("rows", [1, 2, 40])
def test_named_columns_in_any_order_among_others(rows, frame, reader):
    new = frame[:rows]
    assert_same(reader(frame)(new.assign(extra="x")[["city", "extra", "count", "größe"]]), new)


@pytest.mark.parametrize("rows", [1, 40])
@pytest.mark.parametrize("absent", [[], ["kind"], ["kind", "id"]])
def test_no_header(rows, absent, frame, reader):
    frame = frame.assign(id=range(40))[["id", "größe", "kind", "count", "city"]]
    new = frame[:rows].drop(columns=absent).to_csv(index=False, header=False)
    assert_same(reader(frame, "kind")(new), frame[:rows])


def test_a_model_trained_without_names_takes_columns_by_position(frame, reader):
    rows = reader(frame.to_csv(index=False, header=False))(frame)
    assert list(rows) == ["x0", "x1", "x2"]
    assert rows["x1"].tolist() == frame["count"].tolist()


@pytest.mark.parametrize("header", ["größe,count,city\n", ""])
def test_every_row_is_kept_and_text_stays_text(header, frame, reader):
    rows = reader(frame)(header + ",,\n1.5,2,007\n?,NA,\n3,4,12\n,,\n")
    np.testing.assert_array_equal(rows["count"], [np.nan, 2, np.nan, 4, np.nan])
    assert rows["city"].dropna().to_dict() == {1: "007", 3: "12"}


def test_a_first_row_of_unseen_words_is_no_header(reader):
    train = pd.DataFrame(
        {"a": list("yn" * 9), "b": list("ynn" * 6), "c": list("yyn" * 6), "d": list("pq" * 9)}
    )
    assert len(reader(train.to_csv(index=False, header=False))("new,odd,y\n" + "n,n,y\n" * 5)) == 6


def test_categories_take_their_spelling_in_training(frame, reader):
    rows = reader(frame)("größe,count,city\n1,2,KÖLN\n3,4,Köln\n5,6,Bonn\n")
    assert rows["city"].tolist() == ["Köln", "Köln", "Bonn"]


def test_one_feature(reader):
    read = reader("sepal length,label\n1.5,a\n2.5,b\n")
    np.testing.assert_array_equal(read('sepal length\n3.5\n""\n4\n')["sepal length"], [3.5, np.nan, 4])
    assert read("7\n")["sepal length"].tolist() == [7]


def test_a_stray_word_is_named(frame, reader, caplog):
    assert reader(frame)("größe,count,city\n1,oops,Köln\n2,3,Köln\n")["count"].isna().tolist() == [
        True,
        False,
    ]
    assert "'oops'" in caplog.text


@pytest.mark.parametrize(
    "new, cause",
    [
        ("größe,other\n1,2\n", "missing columns: 'count', 'city'"),
        ("a,b,c\n1,2,Köln\n", "missing columns: 'größe', 'count', 'city'"),
        ("1,2\n", "3 are needed, or 4 with the target"),
        ("größe,count,city\n", "no rows"),
        ("größe,count,city\ninf,2,Köln\n", "infinity"),
        ("größe,count,city\n1,many,Köln\n2,few,Köln\n", "should hold numbers"),
    ],
)
def test_refusals(new, cause, frame, reader):
    with pytest.raises(InputError, match=cause):
        reader(frame)(new)


def test_a_model_fitted_on_an_array_reads_a_built_in_set():
    values = load_table("iris").X.to_numpy()
    np.testing.assert_array_equal(load_rows("iris", Schema.read(values)[0], target=None), values)


@pytest.mark.parametrize("header", ["city,count\n", ""])
@pytest.mark.parametrize("first", ["Köln,-", "Bonn,", "Bonn,?", ",", "Köln,oops"])
def test_a_sparse_first_row_is_a_row(header, first, frame, reader):
    rows = reader(frame[["city", "count", "kind"]])(f"{header}{first}\n" + "São Paulo,7\n" * 12)
    np.testing.assert_array_equal(rows["count"], [np.nan] + [7] * 12)


@pytest.mark.parametrize("units", ["cm,-,", "ells,pieces,"])
def test_a_line_of_units_is_no_row(units, frame, reader):
    read = reader(frame.to_csv(index=False).replace("\n", "\nells,pieces,,\n", 1))
    assert read(f"größe,count,city\n{units}\n1,2,Köln\n3,4,Köln\n")["count"].tolist() == [2, 4]


@pytest.mark.parametrize("header", ["size\n", ""])
def test_in_one_column_a_blank_line_is_a_row(header, reader):
    rows = reader("size,label\n1.5,a\n2.5,b\n")(header + "\n2.5\n\n7.5\n\n")
    np.testing.assert_array_equal(rows["size"], [np.nan, 2.5, np.nan, 7.5, np.nan])


def test_a_first_row_that_counts_up_is_a_row(saved):
    schema = Schema.read(np.arange(20.0).reshape(10, 2))[0]
    assert len(load_rows(saved("0,1\n" + "2,3\n" * 12), schema, target=None)) == 13
    assert len(load_rows(saved("0,1\n" + "2.5,3.5\n" * 2), schema, target=None)) == 2


@pytest.mark.parametrize("header", ["it\n", ""])
@pytest.mark.parametrize("spell", ["{},5".format, "{} kg".format, lambda n: f"New York {n % 2}"])
def test_commas_and_spaces_are_part_of_a_lone_column(header, spell, saved):
    cells = list(map(spell, range(20)))
    table = load_table(saved(pd.DataFrame({"it": cells, "label": list("ab" * 10)})))
    rows = load_rows(saved(header + "\n".join(cells)), table.schema, target="label", layout=table.layout)
    np.testing.assert_array_equal(table.schema.values(rows), table.values)
