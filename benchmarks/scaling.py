"""Time and peak memory of every command and public function, as tables grow. Exits with 1 on a slow corner.

    python benchmarks/scaling.py [--only recommend,fit] [--shape 10000x64x2 ...]

Each figure is a process of its own. A command's time includes starting Python and reading its CSV file; a
function's is that of the call alone. The check is against the same task on each table that is smaller in one size.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

Shape = tuple[int, ...]

# Rows, columns and classes. A million rows of 2,000 columns are past the limit on cells.
SHAPES = [
    shape
    for shape in product((100, 10_000, 1_000_000), (2, 64, 2000), (2, 26))
    if shape[:2] != (1_000_000, 2000)
]
COMMANDS = {
    "measure": "measure t.csv",
    "recommend": "recommend t.csv",
    "--no-verify": "recommend t.csv --no-verify",
    "--report": "recommend t.csv --report r.html",
    "sweep": "sweep t.csv --ansatz rx,tree --layers 2",
    "fit": "fit t.csv -o model",
    "predict": "predict model t.csv -o out.csv",
    "export": "export model",
    "noise": "noise t.csv --backend aer-rates --studies device",
}
FUNCTIONS = {
    "load_table()": "qarp.load_table('t.csv')",
    "measure()": "qarp.measure(X, y)",
    "recommend()": "qarp.recommend(X, y)",
    "sweep(paper)": "qarp.sweep(X, y, ['c3'], [2], protocol='paper', splits=2)",
    "Circuit.fit()": "qarp.CircuitClassifier().fit(X, y).save('own')",
    "Auto.fit()": "qarp.AutoCircuitClassifier().fit(X, y)",
    "predict()": "qarp.load('own').predict_proba(X)",
}
MAKE_TABLE = """
import sys, numpy as np, pyarrow as pa, pyarrow.csv
rows, columns, classes = map(int, sys.argv[1:])
rng = np.random.default_rng(0)
y = rng.permutation(rows) % classes
X = (rng.normal(size=(rows, columns)) + rng.normal(size=(classes, columns))[y] / columns**0.3).round(4)
np.savez("t.npz", X=X, y=y)
pa.csv.write_csv(pa.table([*X.T, y], [*(f"c{i}" for i in range(columns)), "label"]), "t.csv")
"""
CALL = """
import time, numpy as np, qarp
if "X" in {call!r}:
    X, y = np.load("t.npz").values()
for name in ("CircuitClassifier", "AutoCircuitClassifier", "measure", "recommend", "sweep", "load_table"):
    getattr(qarp, name)
started = time.perf_counter()
{call}
print(time.perf_counter() - started)
"""
ALLOWANCE = 1.2


def run(task: str, folder: str) -> tuple[float, float]:
    """Seconds and peak gigabytes."""
    words = (
        ["-m", "qarp", *COMMANDS[task].split()]
        if task in COMMANDS
        else ["-c", CALL.format(call=FUNCTIONS[task])]
    )
    with Path(folder, "log").open("w+") as log:
        started = time.perf_counter()
        child = subprocess.Popen([sys.executable, *words], cwd=folder, stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        log.seek(0)
        last = log.read().splitlines()[-1]
    if status:
        raise SystemExit(f"{task} failed: {last}")
    return seconds if task in COMMANDS else float(last), usage.ru_maxrss / 1e6


def slow_corners(results: dict[Shape, dict[str, tuple[float, float]]]) -> list[str]:
    found = []
    for small, large in product(results, repeat=2):
        growth = [b / a for a, b in zip(small, large, strict=True) if a != b]
        if len(growth) == 1 and growth[0] > 1:
            found += [
                f"{task} from {small} to {large}: {after[0] / results[small][task][0]:.0f}x the time"
                for task, after in results[large].items()
                if any(
                    b > ALLOWANCE * growth[0] * a for a, b in zip(results[small][task], after, strict=True)
                )
            ]
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", type=lambda text: text.split(","), default=[*COMMANDS, *FUNCTIONS])
    parser.add_argument(
        "--shape", type=lambda text: tuple(map(int, text.split("x"))), nargs="+", default=SHAPES
    )
    options, results = parser.parse_args(), {}
    print(f"| Rows x columns x classes | {' | '.join(options.only)} |\n|---|{'---|' * len(options.only)}")
    for shape in options.shape:
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([sys.executable, "-c", MAKE_TABLE, *map(str, shape)], cwd=folder, check=True)
            results[shape] = {task: run(task, folder) for task in options.only}
        cells = (f"{seconds:.1f} / {memory:.1f}" for seconds, memory in results[shape].values())
        print(f"| {' x '.join(f'{size:,}' for size in shape)} | {' | '.join(cells)} |", flush=True)
    corners = slow_corners(results)
    print("\n".join(corners))
    return int(bool(corners))


if __name__ == "__main__":
    sys.exit(main())
