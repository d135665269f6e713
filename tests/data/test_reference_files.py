import pandas as pd

from qarp.data.table import load_table


def index(folder):
    return pd.read_csv(folder / "index.csv", dtype={"non_feature_index0": str}).fillna("").itertuples()


def shape(table):
    return (*table.X.shape, table.classes)


def test_raw_files_read_as_their_index_says(shared):
    folder = shared / "datasets" / "raw"
    for entry in index(folder):
        table = load_table(folder / entry.file, entry.target_index0, entry.non_feature_index0.split())
        assert shape(table) == (entry.rows, entry.features, entry.classes), entry.file
        assert len(table.layout) == entry.columns, entry.file


def test_ids_dates_and_remarks_in_raw_files_are_left_out_unasked(shared):
    folder = shared / "datasets" / "raw"
    assert load_table(folder / "penguins-raw.csv").left_out == {
        "Sample Number": "ID",
        "Region": "constant",
        "Stage": "constant",
        "Individual ID": "ID",
        "Date Egg": "date",
        "Comments": "free text",
    }
    assert load_table(folder / "breast-cancer-wisconsin.data").left_out == {"x0": "ID"}
    assert load_table(folder / "ecoli.data").left_out == {"x0": "ID"}
    assert load_table(folder / "wdbc.data", 1).left_out == {"x0": "ID"}
    assert load_table(folder / "horse-colic.data", 23).left_out == {"x2": "ID"}


def test_corpus_reads_as_its_index_says(shared):
    folder = shared / "datasets" / "corpus"
    read, expected = {}, {}
    for entry in index(folder):
        table = load_table(folder / f"{entry.name}.csv.gz")
        text_columns = sum(dtype == "category" for dtype in table.X.dtypes)
        read[entry.name] = (*shape(table), text_columns)
        expected[entry.name] = (entry.rows, entry.features, entry.classes, entry.n_categorical)
    assert read == expected
