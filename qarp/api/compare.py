"""`qarp.compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from qarp.backends.base import Backend
from qarp.data.terms import Terms
from qarp.studies.compare import checkpoint as checkpoints
from qarp.studies.compare.circuits import as_list, named_circuits
from qarp.studies.compare.jobs import Contender
from qarp.studies.compare.result import Comparison
from qarp.studies.compare.scores import TableScores
from qarp.studies.compare.study import Study
from qarp.studies.compare.tables import Reader
from qarp.studies.compare.venues import Venue
from qarp.support import limits
from qarp.support.documents import PathLike
from qarp.support.errors import InputError
from qarp.support.progress import note
from qarp.support.seeds import RandomState, as_seed

_Circuit = str | Mapping[str, Any]


def compare(
    *data: Any,
    circuit: _Circuit | Sequence[_Circuit] | None = None,
    family: str | Sequence[str] | None = None,
    embedding: str | Sequence[str] | None = None,
    ansatz: str | Sequence[str] | None = None,
    layers: int | Sequence[int] | None = None,
    qubits: int | Sequence[int] | None = None,
    backend: str | Backend | Sequence[str | Backend] | None = None,
    shots: int | str | None = None,
    noise_aware: bool = True,
    max_gates: int | None = None,
    steps: int | None = None,
    tune: bool = True,
    baselines: bool = True,
    cv: Any = None,
    repeats: int = 2,
    target: str | None = None,
    drop: Sequence[str] = (),
    task: str | None = None,
    metric: str | None = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    class_weight: Any = None,
    keep: Sequence[str] = (),
    categorical: Sequence[str] = (),
    checkpoint: PathLike | None = None,
    scheduler: str | None = None,
    random_state: RandomState = 0,
) -> Comparison:
    """Circuits against each other and against classical models, on the same repeated folds of each table.

    Parameters
    ----------
    data : files, folders, built-in names, results of `qarp.load_table` and pairs (X, y), or lists of those, or a
        mapping of them by name. With none, a built-in suite.
    family, embedding, ansatz, layers, qubits, backend : each combination is a circuit. One that would be alone
        gets built-in rivals. A paid device is imitated from its calibration, and nothing is submitted.
    circuit : single circuits, each as an estimator's keywords or as text such as "angle+c1,layers=2".
    max_gates : shrink every model to at most this many gates for a row, routed where there is a device.
    steps, tune : the steps of each training, and whether each circuit gets the same few settings to choose from.
    baselines : also tune the classical models.
    cv, repeats : the folds, as in `qarp.recommend`, and how often they are drawn.
    checkpoint : a file that keeps finished work. What it already holds isn't computed again.
    scheduler : the address of a Dask scheduler, in place of this machine's cores.

    The other keywords are as in `qarp.load_table` and `qarp.recommend`, and hold for every table.
    """
    options, seed = dict(locals()), as_seed(random_state)
    repeats = limits.whole_number("repeats", repeats, limits.SPLITS)
    if max_gates is not None:
        max_gates = limits.whole_number("max_gates", max_gates, limits.GATES * limits.CLASSES)
    contenders = _contenders(options, max_gates)
    terms = replace(
        Terms.among(options), amplitudes=any(each.circuit.takes_amplitudes for each in contenders)
    )
    entries = Reader(terms, target, tuple(as_list(drop)), seed).entries(data)
    with checkpoints.opened(checkpoint) as finished:
        study = Study(contenders, repeats, bool(baselines), seed, finished)
        scores = study.run(entries, scheduler)
    circuits = {each.name: each.described for each in _that_ran(contenders, scores)}
    return Comparison(scores, circuits, max_gates, study.skipped, study.computed, study.reused)


def _contenders(options: Mapping[str, Any], max_gates: int | None) -> list[Contender]:
    venues: dict[str, Venue] = {}
    for choice in dict.fromkeys(as_list(options["backend"]) or [None]):
        venue = Venue.of(choice, options["shots"], options["noise_aware"])
        # Instances of one class share its name.
        name = f"{venue.name} {len(venues) + 1}" if venue.name in venues else venue.name
        venues[name] = replace(venue, name=name)
    circuits = named_circuits(options, len(venues))
    limits.check("circuits to compare", len(circuits) * len(venues), limits.COMPARED)
    return [
        Contender(f"{circuit.name} on {name}" if len(venues) > 1 else circuit.name, circuit, venue, max_gates)
        for circuit in circuits
        for name, venue in venues.items()
    ]


def _that_ran(contenders: list[Contender], scores: list[TableScores]) -> list[Contender]:
    problems = {
        each.name: scores[0].circuits[each.name].problem
        for each in contenders
        if all(table.circuits[each.name].problem for table in scores)
    }
    if len(problems) == len(contenders):
        raise InputError(f"no circuit can run: {next(iter(problems.values()))}")
    for name, problem in problems.items():
        note(f"Left out {name}, which can run on no table: {problem}")
    return [each for each in contenders if each.name not in problems]
