"""Time `load_table` against Arrow's own CSV reader, on the same files in the same run.

python benchmarks/reading.py [--shape 1000000x64 ...] [--repeats 3]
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


def run(reader: str, path: Path, repeats: int) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    setup, call = READERS[reader]
    program = PROGRAM.format(setup=setup, call=call, repeats=repeats)
    seconds, megabytes = json.loads(subprocess.check_output([sys.executable, "-c", program, path]))
    return seconds, megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description="Time load_table against Arrow's CSV reader (Linux).")
    parser.add_argument("--shape", nargs="+", default=SHAPES, metavar="ROWSxCOLUMNS")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print("| Shape | qarp, s | Arrow to pandas, s | Ratio | qarp, MB | Arrow to pandas, MB |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for shape in arguments.shape:
            write_csv(path, *map(int, shape.split("x")))
            (ours, our_peak), (peer, peer_peak) = (run(reader, path, arguments.repeats) for reader in READERS)
            times = f"{ours:.3f} | {peer:.3f} | {ours / peer:.2f}"
            print(f"| {shape} | {times} | {our_peak:.0f} | {peer_peak:.0f} |")


if __name__ == "__main__":
    main()
