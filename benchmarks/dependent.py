"""The reported score against the real one, where rows depend on each other. Exits with 1 if a target is missed.

    python benchmarks/dependent.py DEPENDENT_FOLDER CORPUS_FOLDER [PART...]

The parts are dependent, ordinary and random. Each folder has an index.csv, and tables whose label is `target`;
the index of the dependent ones names each one's group_column or time_column.
"""

import logging
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split

import qarp
from qarp.knowledge.store import open_knowledge

# One seed's tables share their subjects and labels, so a lucky draw counts several times. Many seeds even that out.
ORDINARY_TABLES, RANDOM_SEEDS = 40, 20
IN_TIME_ORDER = ("eeg-eye-state", "wall-following-robot", "seismic-bumps", "sp500-weekly")
WITH_SUBJECTS = ("parkinsons", "schizo", "biomed")
# Subjects that overlap so much, with neither number nor order, form no clumps. docs/scores.md states this limit.
UNDETECTED = "patients, noise 1.0, shuffled"
# Each series is cut at these shares of its rows, and the real score is that on the next 30%.
CUTS = (0.5, 0.6, 0.7)


def read(folder: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(next(folder.glob(f"{name}.csv*")))


def scores(training: pd.DataFrame, test: pd.DataFrame, family: str, **terms: str) -> tuple[float, float]:
    """Reported and real accuracy, with a knowledge base that has never seen the table's family."""
    model = qarp.AutoCircuitClassifier(kb=open_knowledge(None).without({family}))
    model.fit(training.drop(columns="target"), training["target"], **terms)
    return model.circuit_.accuracy, model.score(test.drop(columns="target"), test["target"])


def honest_splits(table: pd.DataFrame, group: str | None) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    if group is None:
        for cut in CUTS:
            yield table[: int(cut * len(table))], table[int(cut * len(table)) : int((cut + 0.3) * len(table))]
        return
    codes = pd.factorize(table[group])[0]
    third = np.random.default_rng(0).permutation(codes.max() + 1)[codes] % 3
    for tested in range(3):
        yield table[third != tested], table[third == tested]


def dependent(folder: Path, corpus: Path) -> bool:
    listed = pd.read_csv(folder / "index.csv").replace({np.nan: None, "row order": None})
    cases = [(folder, row.name, row.family, row.group_column, row.time_column) for row in listed.itertuples()]
    families = pd.read_csv(corpus / "index.csv", index_col="name")["family"]
    cases += [(corpus, name, families[name], None, None) for name in IN_TIME_ORDER]
    results = []
    for source, name, family, group, time in cases:
        column, declared = group or time, {"groups": group} if group else {"time": time or "rows"}
        for split in honest_splits(read(source, name), group):
            bare = [side.drop(columns=column or []) for side in split]
            results.append((name, "declared", *scores(*split, family, **declared)))
            results.append((name, "column removed", *scores(*bare, family)))
            if column:
                results.append((name, "group column" if group else "date column", *scores(*split, family)))
    table = pd.DataFrame(results, columns=["table", "way", "reported", "real"])
    by_table = table.assign(gap=table.reported - table.real).groupby(["way", "table"]).mean()
    means = by_table.groupby("way").mean()
    print(by_table.gap.unstack("way").round(3).to_string(), means.round(3).to_string(), sep="\n\n")
    return abs(means.gap["declared"]) <= 0.03 and means.gap.max() <= 0.04


def ordinary(corpus: Path) -> bool:
    """Random test rows, with the training rows left in the order of the file."""
    listed = pd.read_csv(corpus / "index.csv")
    listed = listed[~listed.name.isin(IN_TIME_ORDER + WITH_SUBJECTS)]
    results = {}
    for row in listed.iloc[np.linspace(0, len(listed) - 1, ORDINARY_TABLES).astype(int)].itertuples():
        table = read(corpus, row.name)
        strata = table["target"] if row.min_class_rows > 1 else None
        sides = train_test_split(table, test_size=0.3, random_state=0, stratify=strata)
        split = [side.sort_index() for side in sides]
        results[row.name] = (*scores(*split, row.family), *scores(*split, row.family, groups="none"))
    table = pd.DataFrame(results, ["reported", "real", "reported, groups=none", "real, groups=none"]).T
    print(
        table[table.iloc[:, 0] != table.iloc[:, 2]].round(3).to_string(),
        table.mean().round(4).to_string(),
        sep="\n",
    )
    gaps = table.reported - table.real
    print(f"{len(table)} ordinary tables: reported minus real {gaps.mean():+.4f} ± {gaps.sem():.4f}")
    return abs(gaps.mean()) <= 0.01 and table.real.mean() >= table["real, groups=none"].mean() - 0.002


def with_random_labels(rng: np.random.Generator) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each has a label by lot for every subject or original."""
    for name, originals in (
        ("copied iris", load_iris().data),
        ("copied survey", rng.integers(1, 6, (150, 6))),
    ):
        yield name, np.tile(originals, (4, 1)), np.tile(rng.permutation(150) % 2, 4)
    patient, shuffled = np.repeat(np.arange(40), 10), rng.permutation(400)
    for noise in (0.01, 0.2, 1.0):
        readings = rng.normal(size=(40, 5))[patient] + rng.normal(0, noise, (400, 5))
        numbered, y = np.column_stack([1001 + patient, readings]), (rng.permutation(40) % 2)[patient]
        yield f"patients, noise {noise}, numbered", numbered, y
        yield f"patients, noise {noise}, numbered, shuffled", numbered[shuffled], y[shuffled]
        yield f"patients, noise {noise}", readings, y
        yield f"patients, noise {noise}, shuffled", readings[shuffled], y[shuffled]


def random() -> bool:
    results = []
    for seed in range(RANDOM_SEEDS):
        for name, X, y in with_random_labels(np.random.default_rng(seed)):
            result = qarp.AutoCircuitClassifier().fit(X, y).recommendation_
            results.append((name, result.best.accuracy, bool(result.beats_majority)))
    table = pd.DataFrame(results, columns=["table", "reported", "claims"]).groupby("table", sort=False)
    summary = table.agg({"reported": "mean", "claims": "sum"})
    print(
        f"Of {RANDOM_SEEDS} runs each, those that claim to beat the majority class:",
        summary.round(3),
        sep="\n",
    )
    # A test at two standard errors is wrong about once in 40 by design.
    print(f"Not detected, and so left out of the verdict: {UNDETECTED}")
    return summary.claims.drop(UNDETECTED).sum() <= len(results) / 40


def main(folder: str, corpus: str, *parts: str) -> int:
    logging.disable(logging.WARNING)
    checks = {
        "dependent": lambda: dependent(Path(folder), Path(corpus)),
        "ordinary": lambda: ordinary(Path(corpus)),
        "random": random,
    }
    met = [checks[part]() for part in parts or checks]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
