"""`--prefer accurate` on the tables of Bowles, Ahmed and Schuld (arXiv:2403.07059), beside their published results.

    python benchmarks/qml_benchmarks.py FOLDER [EVERY]

FOLDER's index.csv gives each table's family, its count of training rows, which come first, and each published
model's test accuracy. EVERY takes only each so-manyth table. No knowledge base may hold these tables.
Exits with 1 if a target is missed.
"""

import sys
from pathlib import Path

import pandas as pd

import qarp

TARGET, MOST_BEHIND = 0.890, 0.01
CLASSICAL = ["SVC", "MLPClassifier"]
NOT_MODELS = ["family", "train_rows", "features"]


def tested(path: Path, training_rows: int) -> dict[str, float]:
    rows = pd.read_csv(path)
    labels, known, new = rows.pop("target"), slice(training_rows), slice(training_rows, None)
    model = qarp.AutoCircuitClassifier("native", prefer="accurate").fit(rows[known], labels[known])
    return {"qarp": model.score(rows[new], labels[new]), "kernels": model.circuit_.family == "kernel"}


def main(folder: str, every: str = "1") -> int:
    index = pd.read_csv(Path(folder, "index.csv"), index_col="name")[:: int(every)]
    results = [tested(Path(folder, f"{name}.csv.gz"), rows) for name, rows in index.train_rows.items()]
    ours, published = pd.DataFrame(results, index.index), index.drop(columns=NOT_MODELS)
    print("| Family | Tables | Kernel picked | qarp | Best published quantum model | Published SVC |")
    print("|---|---|---|---|---|---|")
    met = ours.qarp.mean() >= TARGET
    for family, names in [*index.groupby("family").groups.items(), ("all", index.index)]:
        # A model's mean is over the tables that it was published for. Over all of them, it must have nearly all.
        rivals = published.loc[names].drop(columns=CLASSICAL)
        means = rivals.dropna(axis=1, thresh=round(0.9 * len(names)) if family == "all" else 1).mean()
        accuracy = ours.qarp[names].mean()
        met &= accuracy >= means.max() - MOST_BEHIND
        print(
            f"| {family} | {len(names)} | {ours.kernels[names].sum()} | {accuracy:.3f} "
            f"| {means.max():.3f}, {means.idxmax()} | {published.SVC[names].mean():.3f} |"
        )
    return int(not met)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
