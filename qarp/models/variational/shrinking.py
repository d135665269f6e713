"""Prunes a trained model step by step, retraining from the weights at hand after each cut."""

import json
import os
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from qarp.backends.native import NativeBackend
from qarp.circuits.design import Design
from qarp.circuits.gates import NONE, decompose
from qarp.circuits.program import Program
from qarp.circuits.pruning import reading_only, without_weights
from qarp.models.model import Head, Training
from qarp.models.variational.lesson import Lesson
from qarp.models.variational.model import VariationalModel
from qarp.models.variational.protocols import Protocol
from qarp.models.variational.trainer import Trainer, after

T = {"share": 0.3, "rate": 0.5, "fade": 1.0, "rows": 96, "whole": 0.1, "ref": 0, "decay": 1.0} | json.loads(
    os.environ.get("T", "{}")
)


def sizes_below(gates: int, least: int) -> list[int]:
    """..., 16, 12, 8, 6, 4, 3, 2, 1: the same for every fold, and about a third apart. It ends at `least`."""
    ladder = sorted(
        {size for power in range(gates.bit_length()) for size in (2**power, 3 * 2**power)}, reverse=True
    )
    return [size for size in (*(size for size in ladder if size > least), least) if size < gates]


class _Cuts(NamedTuple):
    """A row for each set of weights whose gates go when it is all zero, and the gates that no cut removes."""

    weights: np.ndarray
    gates: np.ndarray
    fixed_gates: int

    def left(self, kept: np.ndarray) -> np.ndarray:
        """Which are still in each circuit, shape (circuits, cuts)."""
        return kept @ self.weights.T


@lru_cache(maxsize=64)
def _cuts(program: Program) -> _Cuts:
    gates: dict[frozenset[int], int] = {}
    for gate in program.gates:
        weights = frozenset(term.weight for term in gate.terms if term.coefficient)
        if weights and NONE not in weights:
            gates[weights] = gates.get(weights, 0) + len(decompose(gate))
    members = np.zeros((len(gates), program.weights), bool)
    for row, weights in zip(members, gates, strict=True):
        row[list(weights)] = True
    return _Cuts(
        members, np.array(list(gates.values()), int), program.elementary.counts.gates - sum(gates.values())
    )


def _kept(model: VariationalModel) -> np.ndarray:
    return np.ones(model.weights.shape, bool) if model.kept is None else model.kept


def _count(cuts: _Cuts, kept: np.ndarray) -> int:
    """A circuit that has lost all its weights doesn't run."""
    left = cuts.left(kept)
    return int((left @ cuts.gates + cuts.fixed_gates * (left.any(axis=1) | (not len(cuts.gates)))).sum())


def gates_at_most(model: VariationalModel) -> int:
    """A bound on the gates a row that is quick to take. The real circuits may lose more, as gates merge."""
    assert isinstance(model.template, Program)
    return _count(_cuts(model.template), _kept(model))


@dataclass
class Shrinker:
    """`model` and `lesson` follow each step. The lesson's inputs narrow as the model drops columns."""

    model: VariationalModel
    lesson: Lesson
    design: Design
    protocol: Protocol
    training: Training
    rng: np.random.Generator

    def shrink_to(self, size: int) -> bool:
        """Whether the model could be brought down to `size` gates a row."""
        if gates_at_most(self.model) <= size:
            return True
        kept = self._survivors(size)
        if kept is None:
            return False
        self._retrain(kept)
        self._drop_constant_circuits()
        self._compact()
        return True

    def _probe(self) -> np.ndarray:
        return self.lesson.inputs[self.lesson.draw(T["rows"], self.rng)]

    def _harms(self, cuts: _Cuts) -> np.ndarray:
        """About how much each cut from each circuit would add to the loss, shape (circuits, cuts)."""
        model, rows = self.model, self._probe()
        readouts = model.exact_readouts(rows)
        sensitivity = self.lesson.task.sensitivity(model.head.outputs(readouts))[:, model.head.output]
        sensitivity = sensitivity + T.get("floor", 0.0)
        circuit, cut = np.nonzero(cuts.left(_kept(model)))

        def harm(zeroed: np.ndarray) -> np.ndarray:
            changed = (
                NativeBackend().expectations(model.template, model.weights[circuit] * ~zeroed, rows).values
            )
            change, weights = (
                (changed - readouts[:, circuit]) * model.head.scale[circuit],
                sensitivity[:, circuit] + 1e-9,
            )
            change -= (weights * change).sum(axis=0) / weights.sum(
                axis=0
            )  # the bias will make up for this much
            return (weights * change**2).mean(axis=0)

        whole, gains = cuts.weights[cut], cuts.weights[cut] & model.template.input_weights
        harms = np.full((len(model.weights), len(cuts.gates)), np.inf)
        harms[circuit, cut] = (harm(gains) + T["whole"] * harm(whole)) / cuts.gates[cut]
        return harms

    def _survivors(self, size: int) -> np.ndarray | None:
        """The weights to keep: the least harmful cuts go until the model is small enough."""
        assert isinstance(self.model.template, Program)
        cuts, kept = _cuts(self.model.template), _kept(self.model).copy()
        if not len(cuts.gates):
            return None
        harms = self._harms(cuts)
        order = np.argsort(harms, axis=None, kind="stable")[: np.isfinite(harms).sum() - 1]
        circuits, chosen = np.unravel_index(order, harms.shape)

        def after_cutting(count: int) -> np.ndarray:
            gone = np.zeros(harms.shape, bool)
            gone[circuits[:count], chosen[:count]] = True
            return kept & ~(gone @ cuts.weights)

        from bisect import bisect_left

        count = bisect_left(
            range(len(order) + 1), True, key=lambda count: _count(cuts, after_cutting(count)) <= size
        )
        survivors = after_cutting(count)
        return survivors if count <= len(order) and survivors.any() else None

    def _retrain(self, kept: np.ndarray) -> None:
        """The weights that go are faded out by a penalty, so that the others can take over their work."""
        model, lesson = self.model, self.lesson
        steps = max(round(T["share"] * self.protocol.steps(self.design, lesson)), 1)
        run = self.protocol.begin(self.design, model.template, lesson, self.rng, steps)
        model.resume(run)
        run.rates[:] *= T["rate"]
        run.l1[:] *= T["decay"]
        run.l2[:] *= T["decay"]
        circuit, weight = np.nonzero(_kept(model) & ~kept)
        going = model.head.output[circuit], weight
        if T["fade"]:
            run.l1[going] = 1e3
            run.pace[going] = np.abs(run.parameters[going]) / (T["fade"] * 0.5 * run.rates.sum())
        else:
            run.pace[going] = run.parameters[going] = 0
        Trainer(model, lesson.inputs, self.training).descend(run)
        run.parameters[going] = 0.0
        self.model = replace(after(run, model), kept=kept, losses=model.losses)

    def _drop_constant_circuits(self) -> None:
        """A class whose readout no longer depends on the row needs only its bias."""
        model = self.model
        readouts = model.exact_readouts(self._probe())
        live = (np.ptp(readouts, axis=0) > 1e-9) & _kept(model).any(axis=1)
        if not live.any():
            live[_kept(model).any(axis=1).argmax()] = True
        if not live.all():
            bias = model.head.outputs(readouts.mean(axis=0, keepdims=True) * ~live)[0]
            head = Head(model.head.scale[live], bias, model.head.output[live])
            self.model = replace(model, head=head, weights=model.weights[live], kept=_kept(model)[live])

    def _compact(self) -> None:
        """What no circuit uses leaves the template and the features, so that the next steps are quicker."""
        model = self.model
        assert isinstance(model.template, Program)
        program, weights, columns = without_weights(model.template, _kept(model).max(axis=0))
        if len(columns):
            self.model = replace(
                model,
                template=reading_only(program, columns),
                weights=model.weights[:, weights],
                kept=_kept(model)[:, weights],
                features=model.features.subset(columns),
            )
            self.lesson = replace(self.lesson, inputs=self.lesson.inputs[:, columns])
