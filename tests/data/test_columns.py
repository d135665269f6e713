"""A column means in new rows what it meant in training, or the refusal names it."""

import datetime
import json
import unicodedata
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from qarp.data.bulk import read_amounts
from qarp.data.frames import split_off
from qarp.data.order import as_order
from qarp.data.rules.amounts import Amounts
from qarp.data.schema import Schema
from qarp.data.storage import schema_from_data, schema_to_data
from qarp.data.table import load_rows, load_table
from qarp.support.errors import InputError

NAN = np.nan
PRICES = [f"{1000 + 211 * i:,}.50" for i in range(40)]
GERMAN_PRICES = [price.translate(str.maketrans(",.", ".,")) for price in PRICES]
PERCENTAGES = [f"{i % 20 + 1}%" for i in range(40)]
MASSES = [f"{1 + i / 5:.1f} kg" for i in range(40)]
DATES = [f"{i % 28 + 1}/03/2024" for i in range(40)]
MARCH_4 = datetime.datetime(2024, 3, 4, tzinfo=datetime.UTC).timestamp()


def as_csv(**columns):
    return pd.DataFrame(columns, dtype=object).to_csv(index=False, sep=";")


@pytest.fixture(params=["file", "frame"])
def learn(request, saved):
    """Gives the schema of one column, named `it`, as a model file brings it back."""

    def learn(cells):
        if request.param == "frame":
            schema = Schema.read(pd.DataFrame({"it": cells}))[0]
        else:
            schema = load_table(saved(as_csv(it=cells, label=["a", "b"] * 20)), keep=["it"]).schema
        assert schema_from_data(json.loads(json.dumps(schema_to_data(schema)))) == schema
        return schema

    return learn


@pytest.fixture(params=["file", "frame"])
def read(request, saved):
    def read(schema, cells):
        if request.param == "frame":
            return schema.values(pd.DataFrame({"it": cells}))[:, 0]
        return schema.values(load_rows(saved(as_csv(it=cells)), schema, target="label"))[:, 0]

    return read


@pytest.mark.parametrize(
    "training, new, meant",
    [
        (GERMAN_PRICES, ["8.200", "2.100"], [8200, 2100]),
        (GERMAN_PRICES, ["8200.5", "2,100.25"], [8200.5, 2100.25]),
        (GERMAN_PRICES, [8200.5], [8200.5]),
        (PRICES, ["8,200"], [8200]),
        (PRICES, ["$8,200", "(1 500)", "1,23,456"], [8200, -1500, 123456]),
        (PRICES, ["8200,5", "#DIV/0!", None], [8200.5, NAN, NAN]),
        (PERCENTAGES, [0.15, 0.03, 0], [15, 3, 0]),
        (PERCENTAGES, [15, 30], [15, 30]),
        (PERCENTAGES, ["0.15%", "7 %"], [0.15, 7]),
        (np.linspace(0.01, 0.2, 40), ["12%"], [0.12]),
        (np.linspace(1, 20, 40), ["12%"], [12]),
        (MASSES, ["2000 g", "8kg", "3", "10 lb"], [2, 8, 3, 4.5359237]),
        ([*MASSES[1:], "500 g"], ["500 g"], [0.5]),
        ([*MASSES[2:], "lost", "5 sacks"], ["lost", "lost", "5 sacks"], [NAN, NAN, NAN]),
        ([0, 1] * 20, ["TRUE", "no"], [1, 0]),
        (["false", "true"] * 20, [True, False], [1, 0]),
        (["no", "yes"] * 20, [1.0, 0.0, None], [1, 0, NAN]),
        (["f", "m"] * 20, ["M", "0"], [1, -1]),
        (["AS", "EU", "NA", None] * 10, ["NA", None], [2, NAN]),
        (["café", "tea"] * 20, [unicodedata.normalize("NFD", "café")], [0]),
        (DATES, ["04/03/2024", "2024-03-04T01:00:00+01:00", "Mon, 4 March 2024"], [MARCH_4] * 3),
        (DATES, ["03/14/2024 1:30 PM"], [MARCH_4 + 10 * 86400 + 13.5 * 3600]),
        (pd.to_timedelta(np.arange(40), unit="h"), ["1 day, 0:00:30", "90 min", "PT2H"], [86430, 5400, 7200]),
        ([None] * 40, ["late", 3], [NAN, NAN]),
    ],
)
def test_cells_mean_what_they_did(training, new, meant, learn, read):
    np.testing.assert_allclose(read(learn(training), new), meant, rtol=1e-12)


@pytest.mark.parametrize(
    "training, new, cause",
    [
        (PRICES, ["8.200", "2.100"], "decimals or for thousands"),
        (PRICES, ["2000 g"], "without a unit"),
        ([f"${price}" for price in PRICES], ["2000 €"], "trained on numbers in '\\$'"),
        (MASSES, ["2 kg", "3 kg", "2 m"], "numbers in 'm'"),
        ([f"{0.1 * 1.19**i:.2f}%" for i in range(40)], [0.5], "0.5 or 50%"),
        (DATES, [1709510400, 1709510401], "should hold dates"),
        ([f"2024-03-{i % 28 + 1:02}" for i in range(40)], ["04/03/2024"], "day or with the month"),
        (["red", "blue"] * 20, ["rot", "blau"] * 10, "shares no category"),
    ],
)
def test_what_cant_be_told_is_refused(training, new, cause, learn, read):
    with pytest.raises(InputError, match=f"'it'.*{cause}"):
        read(learn(training), new)


def test_a_long_column_is_read_as_its_cells_are_one_by_one():
    rng = np.random.default_rng(0)
    pieces = [*"0123456789" * 2, *",.,. -+$%()e'", "000", " kg", "m2", "€", "\uff11", "\u2212", "inf", "USD"]
    texts = ["".join(rng.choice(pieces, rng.integers(1, 9))) for _ in range(20_000)]
    texts += [f"{number:,.{digits % 12}f}" for digits, number in enumerate(rng.lognormal(5, 6, 2000))]
    together, apart = read_amounts(pa.array(texts)), Amounts.of(texts)
    assert apart.doubtful.sum() > 100
    for found, expected in zip(together, apart, strict=True):
        np.testing.assert_array_equal(found, expected)


def test_rows_unlike_training_are_counted_by_column(caplog):
    table = pd.DataFrame({"a": [1.0, 5.0], "b": [0.1, 0.7], "c": ["x", "y"]})
    schema = Schema.read(table)[0]
    schema.values(table.astype({"b": "float32"}))
    assert not caplog.messages
    new = pd.DataFrame({"a": [0, 3, 9], "b": [0.2, None, 0.8], "c": ["z", None, "x"]})
    schema.values(new)
    assert caplog.messages == [
        "Outside the training range: 'a' in 2 rows, 'b' in 1 row.",
        "Categories unseen in training: 'c' in 1 row.",
        "Missing, unlike in any training row: 'b' in 1 row, 'c' in 1 row.",
    ]
    caplog.clear()
    values = schema.ignoring(["a", "c"]).values(new[["b"]][:1])
    np.testing.assert_array_equal(values, [[NAN, 0.2, NAN]])
    assert not caplog.messages


def test_a_column_of_names_may_bring_only_new_ones():
    names = pd.DataFrame({"name": [f"n{i}" for i in range(80)]})
    assert (Schema.read(names[:40])[0].values(names[40:]) == -1).all()


@pytest.mark.parametrize(
    "cells",
    [
        pd.Series([MARCH_4]).astype("int64").astype("datetime64[s]"),
        pd.Series(["2024-03-04"], dtype="datetime64[ns]").dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        pd.Series([datetime.date(2024, 3, 4)]),
    ],
)
def test_an_instant_is_the_same_in_any_type(cells, learn):
    assert learn(DATES).values(cells.to_frame("it")).item() == MARCH_4


def test_typed_cells_of_every_sort_are_read():
    table = pd.DataFrame(
        {
            "decimal": [Decimal("1.234"), Decimal("2.5")],
            "mixed": [1.234, "2.5"],
            "nullable": pd.array([1, None], dtype="Int8"),
            "flag": [True, None],
            "half": np.array([1.5, 2], np.float16),
            "band": pd.cut([1, 9], [0, 5, 10]),
            "huge": [10**30, 1],
        }
    )
    expected = [[1.234, 1.234, 1, 1, 1.5, 0, 1e30], [2.5, 2.5, NAN, NAN, 2, 1, 1]]
    np.testing.assert_array_equal(Schema.read(table)[1], expected)


def test_postal_codes_are_categories_however_they_are_typed(saved):
    codes = [f"{code:05}" for code in [94110] * 25 + [2139, 10001, 2139] * 5]
    for name in ("zip", "area"):
        path = saved(as_csv(**{name: codes}, label=["a", "b"] * 20))
        schema = load_table(path).schema
        assert schema.levels == (("02139", "10001", "94110"),)
        assert schema.values(pd.DataFrame({name: [2139.0, 94110.0]})).tolist() == [[0], [2]]
        assert load_table(path, keep=[name]).values[-1] == 2139
    assert Schema.read(pd.DataFrame({"ZipCode": list(map(int, codes))}))[0].categorical.all()


def test_keep_and_categorical_overrule(frame, saved):
    path = saved(frame.assign(row=range(40), dose=range(1, 41), seen=DATES, ward=["1.1", "1.10"] * 20))
    table = load_table(path, "kind")
    assert table.left_out == {"row": "row number", "seen": "date", "ward": "constant"}
    assert "--keep" in table.describe()[2] and "'dose' counts up" in table.notes[0]
    table = load_table(path, "kind", keep=["row,seen"], categorical=["ward"])
    assert not table.left_out and table.X["seen"][3] == pd.Timestamp("2024-03-04")
    assert table.schema.levels[-1] == ("1.1", "1.10")
    assert Schema.read(np.eye(3), categorical=[1])[0].categorical.tolist() == [False, True, False]


def test_columns_set_aside_line_up_with_the_rows(frame, saved):
    subjects = [*map(str, range(39)), "extra"]
    table = frame.assign(who=subjects, seen=DATES, kind=["", *frame["kind"][1:]])
    table = load_table(saved(table), "kind", aside=["WHO"])
    assert {name: column.tolist() for name, column in table.aside.items()} == {
        table.column_name("WHO"): subjects[1:],
        "seen": DATES[1:],
    }
    assert "who" not in table.X


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_columns_are_split_off_any_frame(make):
    rest, columns = split_off(make({"a": [1, 2], "who": ["x", "y"]}), ["who"])
    assert Schema.read(rest)[0].names == ("a",) and columns["who"].tolist() == ["x", "y"]
    with pytest.raises(InputError, match="unknown column 'when'"):
        split_off(rest, ["when"])
    with pytest.raises(InputError, match="no column names"):
        split_off(np.eye(2), ["who"])


@pytest.mark.parametrize(
    "column",
    [
        [9, 10, 1],
        ["9", "10", "1"],
        ["02/03/2024", "01/04/2024", "13/01/2024"],
        ["Mar 2, 2024", "Apr 1, 2024", "Dec 9, 2023"],
        ["9:00:00", "10:00:00", "01:30:00"],
        ["9:00", "10:00", "1:30"],
        ["2024-Q2", "2025-Q1", "2024-Q1"],
        np.array(["2024-03", "2024-04", "2023-12"], "datetime64[M]"),
        pd.Series(pd.period_range("2024-01", periods=3, freq="M")[[1, 2, 0]]),
        pd.Series(pd.Categorical(["mid", "late", "early"], ["early", "mid", "late"], ordered=True)),
        pl.Series([datetime.date(2024, month, 1) for month in (2, 3, 1)]),
    ],
)
def test_times_sort_as_they_are_meant(column):
    assert as_order(column).argsort().tolist() == [2, 0, 1]


@pytest.mark.parametrize("column", [["01/02/2024", "03/04/2024"], [1, None], ["spring", "autumn"]])
def test_what_cant_order_the_rows_is_refused(column):
    with pytest.raises(InputError, match="'visit'"):
        as_order(column, "visit")


@pytest.mark.parametrize("early", [30, 300, 150_000])
@pytest.mark.parametrize(("separator", "fraction"), [(";", "2,5"), (",", '"2,5"')])
def test_marks_that_first_appear_late_are_read_as_early_ones_are(saved, early, separator, fraction):
    rows = [("price", "weight", "kind")]
    rows += [(str(100 + i % 800), str(i % 7), "ab"[i % 2]) for i in range(early)]
    rows += [("1.250", "3", "a"), ("2.000", "4", "b"), ("900", fraction, "a")]
    table = load_table(saved("\n".join(map(separator.join, rows))), target="kind")
    assert table.values[-3:].tolist() == [[1250, 3], [2000, 4], [900, 2.5]]


def test_points_are_not_guessed_to_be_decimal_beside_whole_hundreds(learn):
    marked = [f"{1 + i / 8:.3f}" for i in range(38)]
    with pytest.raises(InputError, match="decimals or for thousands"):
        learn([*marked, "523", "870"])
    assert learn([*marked, "0", "999"]).values(pd.DataFrame({"it": ["1.250"]})).item() == 1.25
