"""A target is read as a feature is, from a file or from Python, and a model remembers its spelling."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import qarp
from qarp.data.table import load_table
from qarp.validation.problem import Problem

RNG = np.random.default_rng(0)
ROWS = 600
X = pd.DataFrame(RNG.normal(size=(ROWS, 2)).round(4), columns=["length", "width"])
MASS = (10 + 2 * X.length + 0.2 * RNG.normal(size=ROWS)).round(1).to_numpy()
COUNTS = RNG.poisson(np.exp(3.3 + 0.4 * X.length))
QUICK = {"layers": 1, "steps": 60, "verify": False}


def spelled(pattern, values=MASS):
    return [pattern.format(value) for value in values]


def with_cells(cells, *words):
    return [*words, *cells[len(words) :]]


@pytest.fixture
def file(tmp_path):
    def write(cells, features=X):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        features.assign(mass=cells).to_csv(path, index=False)
        return path

    return write


@pytest.fixture(params=["file", "list", "array", "pandas", "polars"])
def problem(request, file):
    """The problem of these target cells, from each source in turn."""

    def read(cells, features=X):
        if request.param == "file":
            return Problem.of(load_table(file(cells, features)), detect=False)
        kind = {"list": list, "array": np.array, "pandas": pd.Series, "polars": pl.Series}[request.param]
        return Problem.of(features, kind(cells), detect=False)

    return read


def numbers_of(problem):
    assert problem.task.name == "regression"
    return problem.task.decode(problem.data.y)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (spelled("{} kg"), MASS),
        (spelled("{:.0f} kg"), MASS.round()),
        (spelled("${}"), MASS),
        (spelled("{}%"), MASS),
        ([cell.replace(".", ",") for cell in spelled("{}")], MASS),
        (spelled("0:{:02.0f}:30"), 60 * MASS.round() + 30),
        (with_cells(spelled("{}"), "<0.1", "see note", "?"), MASS[3:]),
        (with_cells(spelled("{}"), f"{MASS[0]}0"), MASS),
        (with_cells(spelled("{}", COUNTS), "closed"), COUNTS[1:]),
    ],
)
def test_a_measurement_is_regressed_however_it_is_spelled(problem, cells, expected):
    np.testing.assert_allclose(numbers_of(problem(cells)), expected)


@pytest.mark.parametrize(
    "counts",
    [
        COUNTS,
        RNG.poisson(40, ROWS),
        COUNTS * (X.width > 0),
        X.length.rank().astype(int) // 15,
    ],
    ids=["bell", "unexplained", "many zeros", "evenly filled"],
)
def test_dozens_of_ordered_values_are_a_quantity(problem, counts):
    np.testing.assert_allclose(numbers_of(problem(counts.tolist())), counts, atol=1e-9)


@pytest.mark.parametrize(
    "codes",
    [
        RNG.integers(1, 27, ROWS),
        np.arange(ROWS) // 6,
        RNG.choice(30, ROWS, p=(shares := 1 / np.arange(2, 32)) / shares.sum()),
        RNG.choice(RNG.choice(900, 30, replace=False), ROWS),
    ],
    ids=["letters", "species", "common first", "scattered"],
)
def test_dozens_of_class_codes_stay_classes(problem, codes):
    centres = np.random.default_rng(1).normal(0, 2, (900, 2))
    read = problem(codes.tolist(), (X + centres[codes]).assign(id=np.arange(ROWS)))
    assert read.task.classes.tolist() == sorted(set(codes.tolist()))


def test_what_is_declared_as_classes_stays_classes():
    assert Problem.of(X, pd.Series(COUNTS, dtype="category"), detect=False).task.name == "classification"
    assert qarp.CircuitClassifier("stacked", "rx", 1, qubits=1, steps=1).fit(
        X, COUNTS
    ).classes_.tolist() == sorted(set(COUNTS))


def test_the_reference_tables_get_their_tasks(shared):
    def tasks(folder):
        return {path.name: load_table(path).task for path in (shared / "datasets" / folder).glob("*.gz")}

    assert set(tasks("corpus").values()) == {"classification"}
    classified = [name for name, task in tasks("regression").items() if task != "regression"]
    assert classified == ["wine-quality-red.csv.gz"]  # six grades


def test_a_rare_word_among_codes_is_missing_and_a_common_one_is_a_class(file):
    codes = spelled("{}", np.arange(ROWS) % 3)
    slip, top = (load_table(file(with_cells(codes, *words))) for words in (["l"], ["3+"] * 12))
    assert set(slip.y) == {0, 1, 2} and slip.unlabelled == 1 and "'l'" in " ".join(slip.notes)
    assert set(top.y) == {"0", "1", "2", "3+"} and "'3+'" in " ".join(top.notes)


def test_a_class_that_is_rare_in_new_rows_is_still_scored(file):
    codes = spelled("{}", (X.length > 0).astype(int))
    model = qarp.fit(load_table(file(with_cells(codes, *["more"] * 12))), **QUICK)
    answers = model.predict(X).tolist()
    wrong = with_cells(answers, "more")
    assert answers[0] != "more"
    assert qarp.score(model, file(wrong))["accuracy"] == model.score(X, wrong) == pytest.approx(1 - 1 / ROWS)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ([0, "1", 1, "0", 1.0, " 0"], [0, 1]),
        (["0", "1", "1 "], ["0", "1"]),
        ([1, "a", "1"], [1, "a"]),
        ([True, "True", False], [False, True]),
    ],
)
def test_labels_from_python_are_merged_as_in_a_file_and_keep_their_type(labels, classes):
    y = pd.Series(labels * (ROWS // len(labels)), dtype=object)
    assert qarp.CircuitClassifier(layers=1, steps=1).fit(X, y).classes_.tolist() == classes


@pytest.fixture(params=["file", "frame of a file", "text"])
def in_kg(request, file, tmp_path):
    """A saved model of masses in kg, of which one was too small to weigh."""
    cells = with_cells(spelled("{} kg"), "trace")
    table = load_table(file(cells))
    given = {
        "file": (table,),
        "frame of a file": (table.X, table.y),
        "text": (X, pd.Series(cells, name="mass")),
    }
    qarp.fit(*given[request.param], **QUICK).save(tmp_path / "model.qarp")
    return qarp.load(tmp_path / "model.qarp")


def test_new_labels_are_converted_to_the_trained_unit(in_kg, file):
    expected, grams = in_kg.score(X[1:], MASS[1:]), with_cells(spelled("{:.0f} g", 1000 * MASS), "trace")
    table = load_table(file(grams))
    scores = [qarp.score(in_kg, file(grams))["r2"], in_kg.score(X, grams), in_kg.score(table.X, table.y)]
    assert expected > 0.8 and scores == pytest.approx([expected] * 3)
    assert in_kg.set_params(warm_start=True).fit(X, grams).score(X, MASS) > 0.8


@pytest.mark.parametrize("cells", [spelled("{} cm"), spelled("${}"), ["heavy"] * ROWS])
def test_new_labels_that_cant_be_converted_are_refused_by_name(in_kg, file, cells):
    for given in ((file(cells),), (X, cells)):
        with pytest.raises(qarp.InputError, match="column 'mass'"):
            qarp.score(in_kg, *given)


@pytest.mark.parametrize(
    ("training", "new"),
    [
        (spelled("{}%"), spelled("{:.3f}", MASS / 100)),
        (spelled("{:,.2f}", 1000 * MASS), spelled("{:,.0f}", 1000 * MASS)),
        (spelled("0:{:02.0f}:00"), spelled("{:.0f} min")),
    ],
)
def test_a_test_file_is_read_by_the_training_files_spelling(cli, file, tmp_path, training, new):
    options = ("-o", tmp_path / "model.qarp", "--layers", 1, "--steps", 60, "--no-verify", "--json")
    tested = cli("fit", file(training), "--test", file(new), *options).json["test"]
    assert tested["r2"] > 0.8
    assert tested["r2"] == pytest.approx(qarp.score(tmp_path / "model.qarp", file(training))["r2"])


def test_timedeltas_are_seconds():
    y = pd.to_timedelta(pd.Series(MASS), unit="min")
    model = qarp.fit(X, y, **QUICK)
    assert model.score(X, y) == pytest.approx(model.score(X, 60 * MASS)) and model.score(X, y) > 0.8
