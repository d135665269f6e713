"""Splits a circuit into factors: sets of wires that no gate joins, whose states are independent."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from qarp.circuits.elementary import Elementary, Step


class Factor(NamedTuple):
    """The part of a circuit on `wires`, as a circuit of its own. `slots` are the whole one's that it takes."""

    wires: tuple[int, ...]
    slots: list[int]
    circuit: Elementary


def joined_wires(circuit: Elementary) -> list[tuple[int, ...]]:
    """The wires of each factor. A wire that no gate touches is in none."""
    groups: list[set[int]] = []
    for wires in dict.fromkeys(step.wires for step in circuit.steps):
        met = [group for group in groups if not group.isdisjoint(wires)]
        groups = [group for group in groups if group not in met] + [set(wires).union(*met)]
    return sorted(tuple(sorted(group)) for group in groups)


@lru_cache(maxsize=256)
def factor_on(circuit: Elementary, wires: tuple[int, ...], layers: int) -> Factor:
    """With its gates repeated `layers` times."""
    steps = [step for step in circuit.steps if step.wires[0] in wires] * layers
    slots = [step.slot for step in steps if step.slot is not None]
    return Factor(wires, slots, Elementary(len(wires), tuple(_renumbered(steps, wires)), len(slots), (0,)))


def _renumbered(steps: Iterable[Step], wires: tuple[int, ...]) -> Iterator[Step]:
    slots = count()
    for name, on, slot, angle in steps:
        yield Step(name, tuple(map(wires.index, on)), None if slot is None else next(slots), angle)
