"""The 14 datasets' measures, shipped so that the recommender needs no download.

To write measures.json again: python -m qarp.paper.stored [DATA_DIR]
"""

import json
import sys
from pathlib import Path

from qarp.measures.sets import DEFAULT, PROBLEXITY
from qarp.paper.profiles import Profiles, measure_datasets
from qarp.support.errors import InputError
from qarp.support.files import write_atomically
from qarp.support.progress import note

PATH = Path(__file__).with_name("measures.json")
SEED = 0


def known_profiles(measures: str) -> Profiles:
    """The measures of the paper's datasets. A plugin's set is computed on those that are bundled."""
    stored = json.loads(PATH.read_text(encoding="utf-8"))
    if measures in stored:
        return stored[measures]
    from qarp.paper.datasets import bundled

    note(f"No figures are stored for the measure set {measures!r}; measuring the 11 bundled datasets.")
    return measure_datasets(bundled(), measures, SEED)


def regenerate(data_dir: str | None = None) -> None:
    from qarp.paper.datasets import load

    datasets, missing = load(data_dir)
    if missing:
        raise InputError(f"all 14 datasets are needed; missing: {', '.join(missing)}")
    profiles = {measures: measure_datasets(datasets, measures, SEED) for measures in (DEFAULT, PROBLEXITY)}
    write_atomically(PATH, json.dumps(profiles, indent=1) + "\n")


if __name__ == "__main__":
    regenerate(*sys.argv[1:])
