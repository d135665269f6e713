import json

import numpy as np
import pandas as pd
import pytest

from qarp.data.table import load_table


def said(table):
    return "\n".join(table.describe())


def test_target_by_name_position_or_guess(frame, saved):
    path = saved(frame)
    assert [load_table(path, target).target for target in ("city", "CITY", 2, "2", -2)] == ["city"] * 5
    assert "'kind' because it is the last column" in said(load_table(path))
    assert load_table(path, drop=["kind"]).target == "city"
    assert load_table(saved(frame.rename(columns={"city": "Class"}))).target == "Class"
    assert load_table(saved(frame.set_axis(["x", "y", "city", "kind"], axis=1))).target == "kind"


@pytest.mark.parametrize("drop", [["a, b", 0], ["a, b,0"], ["größe, a, b"], ["0,1"]])
def test_drop_takes_lists_and_names_with_commas(drop, frame, saved):
    table = load_table(saved(frame.rename(columns={"count": "a, b"})), drop=drop)
    assert table.left_out == {"größe": "dropped", "a, b": "dropped"}


@pytest.mark.parametrize(
    "labels",
    [[-1, 1], ["+1", "-1"], ["007", "7"], ["+", "-"], ["NA", "EU"], ["None", "Mild"], ["true", "false"]],
)
def test_labels_come_back_unchanged(labels, frame, saved):
    assert load_table(saved(frame.assign(kind=labels * 20))).y.tolist() == labels * 20


@pytest.mark.parametrize("classes", [["male", "female"], [0, 1]])
def test_rows_without_a_label_are_counted_and_left_out(classes, frame, saved):
    labels = ["", "?", "NA", f" {classes[1]} ", *classes * 18]
    table = load_table(saved(frame.assign(kind=labels, row=range(40))), "kind")
    assert (table.unlabelled, table.classes, table.y[0]) == (3, 2, classes[1])
    assert table.X["count"].tolist() == frame["count"][3:].tolist()
    assert "3 rows without a label" in said(table)


def test_a_stray_word_is_named_and_read_as_missing(frame, saved):
    table = load_table(saved(frame.assign(count=["12", "oops", *frame["count"][2:]])))
    np.testing.assert_array_equal(table.X["count"], [12, np.nan, *frame["count"][2:]])
    assert "'oops' (row 2)" in said(table)


def test_values_that_differ_only_in_case_are_pointed_out(frame, saved):
    account = said(
        load_table(saved(frame.assign(city=["Bonn", "BONN"] * 20, kind=["a", "b", "B", "a"] * 10)))
    )
    assert "'Bonn' and 'BONN' are separate categories" in account
    assert "'b' and 'B' are separate classes" in account


def test_a_common_word_among_few_numbers_is_a_category(frame, saved):
    table = load_table(saved(frame.assign(count=["2", "3", "4", "5more"] * 10)))
    assert set(table.X["count"]) == {"2", "3", "4", "5more"}


@pytest.mark.parametrize(
    "spell",
    [
        "{:,.1f}".format,
        "{:+}".format,
        "${:,.2f}".format,
        "{}%".format,
        "{} kg".format,
        lambda n: f"{n:,.1f}".translate(str.maketrans(",.", ".,")),
        lambda n: f"{n:,.1f}".translate(str.maketrans(",.-", " ,\u2212")),
        lambda n: f"({-n})" if n < 0 else n,
        lambda n: f"{-n}-" if n < 0 else n,
    ],
)
def test_numbers_as_spreadsheets_show_them(spell, frame, saved):
    numbers = frame["count"] - 2500.5
    np.testing.assert_array_equal(
        load_table(saved(frame.assign(count=numbers.map(spell)))).X["count"], numbers
    )


def test_other_columns_settle_what_a_comma_means(frame, saved):
    frame["count"] = ["1,250", "2,500"] * 20
    assert load_table(saved(frame)).X["count"][0] == 1250
    assert load_table(saved(frame.to_csv(index=False, sep=";", decimal=","))).X["count"][0] == 1.25


def test_what_is_left_out_and_what_is_kept(frame, saved):
    shuffled = np.random.default_rng(1).permutation(40)
    useless = {
        "n": (range(1, 41), "row number"),
        "PatientID": (shuffled * 7 + 1000, "ID"),
        "code": ([f"AB{i}" for i in shuffled], "ID"),
        "story": ([f"seen on the ward {i} times" for i in shuffled], "free text"),
        "seen": ([f"{i % 9 + 1}/3/2024" for i in shuffled], "date"),
        "visit date": (shuffled + 45000, "date"),
        "site": ("north", "constant"),
        "version": (3, "constant"),
        "nothing": (np.nan, "empty"),
    }
    honest = {
        "age": range(20, 60),
        "dose": np.arange(40) * 5,
        "price": shuffled * 9001 + 200_000,
        "store_id": shuffled % 4,
        "acid": shuffled + 3,
        "flag": ["yes", None] * 20,
    }
    frame = frame.assign(**{name: values for name, (values, _) in useless.items()}, **honest)
    table = load_table(saved(frame), "kind")
    assert table.left_out == {name: reason for name, (_, reason) in useless.items()}
    assert list(table.X) == ["größe", "count", "city", *honest]
    assert table.layout == tuple(frame)


@pytest.mark.parametrize("low, high", [("cheap", "dear"), (0, 1)])
def test_a_column_that_gives_away_the_target_is_pointed_out_and_kept(low, high, frame, saved):
    assert "gives away" not in said(load_table(saved(frame.sort_values("kind"))))
    table = load_table(saved(frame.assign(copy=np.where(frame["kind"] == "low", low, high))), "kind")
    assert "'copy' gives away the target" in said(table)
    assert "copy" in table.X


def test_summary_is_json(frame, saved):
    assert json.loads(json.dumps(load_table(saved(frame), "kind", ["count"]).summary())) == {
        "name": "table.csv",
        "rows": 40,
        "features": 2,
        "task": "classification",
        "classes": 2,
        "target": "kind",
        "columns": ["größe", "city"],
        "left_out": {"count": "dropped"},
        "unlabelled_rows": 0,
        "notes": [],
    }


def test_the_account_of_a_wide_table_is_short(saved):
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2000)).round(2)).astype(object)
    wide.iloc[:, :500] = 1
    wide.iloc[25, 500:600] = "oops"
    table = load_table(saved(wide.add_prefix("f").assign(label=[0, 1] * 15)))
    assert table.X.shape == (30, 1500)
    assert len(said(table)) < 900
