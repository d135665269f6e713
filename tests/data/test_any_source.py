"""For generated tables, every way of saving or passing the same rows gives the same predictions."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import qarp

ROWS = 90
GERMAN = str.maketrans(",.", ".,")


def generated(rng):
    """A few columns of assorted kinds, with gaps, and labels that depend on all of them."""
    kinds = {
        "size": rng.uniform(1, 9, ROWS).round(3),
        "price": rng.uniform(1000, 9000, ROWS).round(2),
        "count": rng.integers(0, 5000, ROWS).astype(float),
        "insured": rng.random(ROWS) < 0.5,
        "colour": rng.choice(["grün", "red, dark", "blue", None], ROWS),
        "town": rng.choice([f"town {n}" for n in range(12)], ROWS),
        "zip": rng.choice(["02139", "10001", "94110"], ROWS),
        "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(10**8, size=ROWS), unit="s"),
        "wait": pd.to_timedelta(rng.integers(10**6, size=ROWS), unit="s"),
    }
    table = pd.DataFrame(kinds)[["price", *rng.permutation([name for name in kinds if name != "price"])[:5]]]
    for name in {"size", "count", "seen"} & set(table):
        table.loc[rng.random(ROWS) < 0.1, name] = None
    score = table.astype(str).rank(pct=True).sum(axis=1)
    return table, np.where(score > score.median(), "high", "low")


def respelled(table, spell_number, spell_truth):
    spellers = {"f": spell_number, "b": spell_truth}
    return table.apply(
        lambda cells: (
            cells.map(spellers[cells.dtype.kind], na_action="ignore")
            if cells.dtype.kind in spellers
            else cells
        )
    )


def workbook(table):
    output = io.BytesIO()
    as_text(table, "m").to_excel(
        output, index=False
    )  # pandas would write a duration as a bare number of days
    return output.getvalue()


def as_text(table, kinds):
    return table.astype({name: "string" for name in table if table[name].dtype.kind in kinds})


FILES = {
    "csv": lambda table: table.to_csv(index=False),
    "grouped": lambda table: respelled(table, "{:,}".format, lambda flag: str(flag).lower()).to_csv(
        index=False
    ),
    "german": lambda table: respelled(table, lambda n: f"{n:,}".translate(GERMAN), int).to_csv(
        index=False, sep=";"
    ),
    "json": lambda table: as_text(table, "mM").to_json(orient="records"),
    "parquet": lambda table: table.to_parquet(),
    "xlsx": workbook,
}
FRAMES = {
    "pandas": lambda table: table,
    "nullable": lambda table: table.convert_dtypes(),
    "arrow-backed": lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
    "read back": lambda table: pd.read_csv(io.StringIO(table.to_csv(index=False))),
    "polars": pl.from_pandas,
    "arrow": lambda table: pa.Table.from_pandas(table, preserve_index=False),
}


@pytest.mark.parametrize("seed, origin", list(enumerate([*FILES, *FRAMES])))
def test_predictions_dont_depend_on_the_source(seed, origin, cli, saved, tmp_path):
    rng, model = np.random.default_rng(seed), tmp_path / "model"
    table, labels = generated(rng)
    if origin in FILES:
        known = qarp.load_table(
            saved(FILES[origin](table.assign(label=labels))), keep=list({"seen"} & set(table))
        )
        X, labels = known.X, known.y
    else:
        X = FRAMES[origin](table)
    qarp.CircuitClassifier(layers=2, reduction="pca", columns=4).fit(X, labels).save(model)
    clf = qarp.load(model)
    assert clf.feature_names_in_.tolist() == list(table)
    everything = clf.predict_proba(X)
    assert len(np.unique(everything[:, 0])) > ROWS / 2

    for size in (1, 2, 25):
        rows = rng.choice(ROWS, size, replace=False)
        new, expected = table.iloc[rows], everything[rows]
        shuffled = new[rng.permutation(table.columns)]
        found = {name: clf.predict_proba(make(shuffled)) for name, make in FRAMES.items()}
        found["array"], found["lists"] = (
            clf.predict_proba(new.to_numpy()),
            clf.predict_proba(new.to_numpy().tolist()),
        )
        contents = {name: write(shuffled) for name, write in FILES.items()}
        contents["no header"] = new.to_csv(index=False, header=False)
        for name, content in contents.items():
            found[name] = cli("predict", model, saved(content), "--proba", "--json").json["probabilities"]
        for name, probabilities in found.items():
            np.testing.assert_allclose(probabilities, expected, atol=1e-9, err_msg=name)
