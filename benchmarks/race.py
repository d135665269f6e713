"""The race's time against a full sweep's. Exits with 1 if the target is missed.

    python benchmarks/race.py FOLDER

`qarp kb evaluate` compares their accuracy. The race's time includes measuring and ranking.
"""

import sys
import timeit
from functools import partial

import numpy as np
from corpus import cases

import qarp
from qarp.backends.native import NativeBackend
from qarp.models.fitting import Destination
from qarp.search.request import Request
from qarp.search.search import Search

TARGET, TABLES = 10, 20


def main(folder: str) -> int:
    seconds = []
    for case in cases(folder, TABLES, most_rows=1500):
        data = case.training.data
        race = Search(case.training, Request(kb=case.knowledge), Destination(NativeBackend())).recommend
        sweep = partial(qarp.sweep, data.values, data.y)
        if not seconds:
            race()  # loads the kernels
        seconds.append([timeit.timeit(work, number=1) for work in (race, sweep)])
    raced, swept = np.array(seconds).T
    ratios = swept / raced
    print(
        f"{len(raced)} tables: race {raced.sum():.1f} s, sweep {swept.sum():.1f} s, {swept.sum() / raced.sum():.1f}x"
    )
    print(f"By table: least {ratios.min():.1f}x, median {np.median(ratios):.1f}x, most {ratios.max():.1f}x")
    return int(swept.sum() / raced.sum() < TARGET)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
