"""Time `load_table` against Arrow's own CSV reader, on the same files in the same run.

python benchmarks/reading.py [--shape 1000000x64 ...] [--repeats 3]

With --text, it times the whole of `qarp fit` on tables of text columns, beside as many columns of numbers.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

SHAPES = ["150x4", "10000x64", "10000x2000", "1000000x64"]
READERS = {
    "qarp": ("from qarp.data.table import load_table", "load_table(path)"),
    "arrow": ("import pandas; from pyarrow import csv", "csv.read_csv(path).to_pandas()"),
}
FIT = ("from qarp.cli import run", "run(['fit', path, '-o', path + '.qarp', '--json'])")
# Each reader runs in a process of its own, so that the peak memory is its alone.
PROGRAM = """
import json, re, sys, timeit
{setup}
path = sys.argv[1]
seconds = min(timeit.repeat(lambda: {call}, number=1, repeat={repeats}))
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(json.dumps([seconds, peak / 1024]))
"""


def write_csv(path: Path, rows: int, columns: int) -> None:
    rng = np.random.default_rng(0)
    cells = {f"f{i}": rng.normal(size=rows).round(6) for i in range(columns)}
    csv.write_csv(pa.table(cells | {"label": rng.choice(["yes", "no"], rows)}), path)


def write_categories(path: Path, rows: int, columns: int, as_text: bool) -> None:
    """Columns of 40 values, two of which decide the label."""
    codes = np.random.default_rng(0).integers(40, size=(columns, rows))
    words = np.array([f"kind{code}" for code in range(40)])
    cells = {f"f{i}": words[column] if as_text else column for i, column in enumerate(codes)}
    csv.write_csv(pa.table(cells | {"label": np.where(codes[3] + codes[7] < 40, "yes", "no")}), path)


def run(reader: tuple[str, str], path: Path, repeats: int) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    setup, call = reader
    program = PROGRAM.format(setup=setup, call=call, repeats=repeats)
    seconds, megabytes = json.loads(
        subprocess.check_output([sys.executable, "-c", program, path]).splitlines()[-1]
    )
    return seconds, megabytes


def compare_reading(path: Path, shapes: list[str], repeats: int) -> None:
    print("| Shape | qarp, s | Arrow to pandas, s | Ratio | qarp, MB | Arrow to pandas, MB |")
    print("|---|---|---|---|---|---|")
    for shape in shapes:
        write_csv(path, *map(int, shape.split("x")))
        (ours, our_peak), (peer, peer_peak) = (run(reader, path, repeats) for reader in READERS.values())
        print(f"| {shape} | {ours:.3f} | {peer:.3f} | {ours / peer:.2f} | {our_peak:.0f} | {peer_peak:.0f} |")


def compare_fitting(path: Path, shapes: list[str]) -> None:
    print("| Shape | Text, s | Text, MB | Numbers, s | Numbers, MB |")
    print("|---|---|---|---|---|")
    for shape in shapes:
        figures = []
        for as_text in (True, False):
            write_categories(path, *map(int, shape.split("x")), as_text)
            figures.append("{:.1f} | {:.0f}".format(*run(FIT, path, repeats=1)))
        print(f"| {shape} | {' | '.join(figures)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description="Time load_table against Arrow's CSV reader (Linux).")
    parser.add_argument("--shape", nargs="+", metavar="ROWSxCOLUMNS")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--text", action="store_true", help="time qarp fit on text columns")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        if arguments.text:
            compare_fitting(path, arguments.shape or ["5000x1000"])
        else:
            compare_reading(path, arguments.shape or SHAPES, arguments.repeats)


if __name__ == "__main__":
    main()
