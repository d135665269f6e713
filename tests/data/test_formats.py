import bz2
import gzip
import io
import lzma
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from qarp.data import builtin
from qarp.data.table import load_table


def csv(frame, **options):
    return frame.to_csv(index=False, **options)


def workbook(frame, cover=False, **options):
    output = io.BytesIO()
    with pd.ExcelWriter(output) as writer:
        if cover:
            pd.DataFrame({"About": ["Made up"]}).to_excel(writer, sheet_name="cover", index=False)
        frame.to_excel(writer, sheet_name="data", index=False, **options)
    return output.getvalue()


def arff(frame):
    rows = "\n".join(f"{a}, {b}, '{c}', {d}" for a, b, c, d in frame.to_numpy()).replace("nan", "?")
    attributes = ["'größe' real", "count integer [1, 5000]", "city string", "kind {low, high}"]
    return "% made up\n@RELATION r\n" + "".join(f"@attribute {a}\n" for a in attributes) + f"@data\n{rows}"


FORMS = {
    "plain": csv,
    "tabs": lambda f: csv(f, sep="\t"),
    "bars": lambda f: csv(f, sep="|"),
    "decimal commas": lambda f: csv(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: csv(f, decimal=","),
    "spaces": lambda f: csv(f, sep=" ", na_rep="?").replace("\n", "  \n "),
    "space before quotes": lambda f: csv(f, quoting=1).replace('","', '", "'),
    "crlf": lambda f: csv(f, lineterminator="\r\n"),
    "cr": lambda f: csv(f, lineterminator="\r"),
    "bom": lambda f: csv(f).encode("utf-8-sig"),
    "utf-16": lambda f: csv(f).encode("utf-16"),
    "cp1252": lambda f: csv(f).encode("cp1252"),
    "title": lambda f: "Survey of towns, 2024\n\n" + csv(f),
    "padded title": lambda f: "Survey,,,\nMade:,today,,\n,,,\n" + csv(f),
    "commented header": lambda f: "# made up\n# " + csv(f),
    "units": lambda f: csv(f).replace("\n", "\ncm,-,,-\n", 1),
    "footer": lambda f: csv(f) + "\nSource: made up\n",
    "blank rows": lambda f: csv(f).replace("\n", "\n\n,,,\n  \n", 3),
    "trailing separators": lambda f: csv(f).replace("\n", ",\n"),
    "pandas index": lambda f: f.to_csv(),
    "R row names": lambda f: f.to_csv(index_label=False, na_rep="NA"),
    "gzip": lambda f: gzip.compress(csv(f).encode()),
    "bzip2": lambda f: bz2.compress(csv(f).encode()),
    "xz": lambda f: lzma.compress(csv(f).encode()),
    "arff": arff,
    "xlsx": workbook,
    "xlsx with a cover and margins": lambda f: workbook(f, cover=True, startrow=2, startcol=1),
    "parquet": lambda f: f.set_axis(f.index[::-1].to_numpy() * 3).to_parquet(),
    "json": lambda f: f.to_json(orient="records"),
    "json lines": lambda f: f.to_json(orient="records", lines=True),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(form, frame, saved):
    table = load_table(saved(FORMS[form](frame), "no-suffix"))
    assert list(table.X) == ["größe", "count", "city"]
    np.testing.assert_array_equal(table.X[["größe", "count"]], frame[["größe", "count"]])
    assert table.X["city"].dtype == "category"
    assert table.X["city"].tolist() == frame["city"].tolist()
    assert (table.target, table.y.tolist(), table.unlabelled) == ("kind", frame["kind"].tolist(), 0)


def test_standard_input(frame, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(csv(frame).encode())))
    table = load_table("-")
    assert (table.name, table.X.shape) == ("stdin", (40, 3))


@pytest.mark.parametrize("columns", [["größe", "count", "kind"], ["city", "kind"]])
def test_a_header_is_told_from_a_first_row(columns, frame, saved):
    named = load_table(saved(frame[columns]))
    bare = load_table(saved(csv(frame[columns], header=False)))
    assert named.layout == tuple(columns)
    assert bare.layout == tuple(f"x{i}" for i in range(len(columns)))
    assert len(named.y) == len(bare.y) == 40


@pytest.mark.parametrize("header", ["0,1,2,3", "400,410,420,variety", "0.5,1.7,9,label"])
def test_numbers_as_column_names(header, saved):
    rows = "".join(f"{i % 7}.5,{i % 5}.1,{i % 3}.2,{i % 2}\n" for i in range(30))
    table = load_table(saved(f"{header}\n{rows}"))
    assert (table.layout, len(table.y)) == (tuple(header.split(",")), 30)


def test_keel_declares_its_target_and_its_categories(saved):
    text = "@relation r\n@attribute c{a,b}\n@attribute n {1,2}\n@attribute v real[0,9]\n@outputs c\n@data\n"
    table = load_table(saved(text + "a, 1, 0.5\nb, 2, <null>\nb, 1, 7\n"))
    assert table.y.tolist() == ["a", "b", "b"]
    assert table.X["n"].tolist() == ["1", "2", "1"]
    np.testing.assert_array_equal(table.X["v"], [0.5, np.nan, 7])


def test_surprises_far_below_the_first_rows(saved):
    rows = [f"{i % 97},{i % 89}.5,{'ab'[i % 2]}" for i in range(150_000)]
    rows[-2] = "0.25,oops,é"
    table = load_table(saved("\n".join(["u,v,label", *rows]).encode("cp1252")))
    assert (len(table.y), table.y[-2], table.X["u"].iloc[-2]) == (150_000, "é", 0.25)
    assert np.flatnonzero(table.X["v"].isna()).tolist() == [149_998]


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits"])
def test_bundled_sets_are_scikit_learns_whatever_is_in_the_cache(name, tmp_path, monkeypatch):
    from sklearn import datasets

    monkeypatch.setenv("QARP_CACHE_DIR", str(tmp_path))
    fresh, cached = load_table(name), load_table(name)
    (copy,) = tmp_path.rglob("*.gz")
    copy.write_bytes(copy.read_bytes()[:-20])
    table, reference = load_table(name), getattr(datasets, f"load_{name}")()
    assert fresh.X.equals(cached.X) and fresh.X.equals(table.X) and (fresh.y == cached.y).all()
    np.testing.assert_array_equal(table.X, reference.data)
    assert list(table.X) == list(reference.feature_names)
    assert table.y.tolist() == reference.target_names[reference.target].tolist()


@pytest.mark.parametrize("name", ["moons", "circles", "xor", "blobs"])
def test_drawn_sets_follow_the_seed_and_can_be_learnt(name):
    table = load_table(name, seed=1)
    assert table.X.equals(load_table(name, seed=1).X)
    assert not table.X.equals(load_table(name, seed=2).X)
    points = table.X.to_numpy()
    nearest = np.linalg.norm(points[:, None] - points, axis=2).argsort()[:, 1]
    assert len(points) == builtin.ROWS
    assert (table.y[nearest] == table.y).mean() > 0.9


def test_a_file_wins_over_a_built_in_name(frame, saved, monkeypatch):
    monkeypatch.chdir(saved(frame, "iris").parent)
    assert load_table("iris").target == "kind"


def test_reading_is_silent_and_leaves_scikit_learn_unimported(frame, saved):
    load_table("iris")
    program = (
        "import sys; from qarp.data.table import load_table;"
        "[load_table(source) for source in ('iris', 'moons', sys.argv[1])]; print('sklearn' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program, saved(frame)], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("False\n", "")
