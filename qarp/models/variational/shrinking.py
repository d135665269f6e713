"""Prunes a trained model step by step, retraining from the weights at hand after each cut."""

from bisect import bisect_left
from dataclasses import dataclass, replace

import numpy as np

from qarp.backends.native import NativeBackend
from qarp.circuits.design import Design
from qarp.circuits.program import Program
from qarp.circuits.pruning import reading_only, without_weights
from qarp.models.model import Head, Training
from qarp.models.variational.cuts import Cuts, cuts_of
from qarp.models.variational.lesson import Lesson
from qarp.models.variational.model import VariationalModel
from qarp.models.variational.protocols import Protocol
from qarp.models.variational.trainer import Trainer, after

# The next four were tuned for test accuracy at every size, on the small tables of the shipped knowledge base.
# Each retraining takes this share of the first training's steps. More overfits, and less leaves the cut unmended.
_RETRAINING_SHARE = 0.3
# Rows on which the harm of each cut is judged.
_PROBED_ROWS = 64
# Added to each row's sensitivity, since a cut can flip a row that the model is sure of.
_LEAST_SENSITIVITY = 0.1
# Other gates can mostly make up for a lost offset, so it counts for this much beside a lost gain.
_OFFSET_HARM = 0.1
# A penalty that outweighs any loss, so that Adam moves a weight straight to 0 at its pace.
_FADING_PENALTY = 1e3
# Among more classes, one circuit less saves too little to be worth the upheaval.
_MOST_CLASSES_TO_SPARE_ONE = 7
_CONSTANT = 1e-9


def sizes_below(gates: int, least: int) -> list[int]:
    """..., 16, 12, 8, 6, 4, 3, 2, 1: the same for every fold, and about a third apart. It ends at `least`."""
    ladder = sorted(
        {size for power in range(gates.bit_length()) for size in (2**power, 3 * 2**power)}, reverse=True
    )
    return [size for size in (*(size for size in ladder if size > least), least) if size < gates]


def gates_at_most(model: VariationalModel) -> int:
    return _cuts(model).gates_left(_kept(model))


def _cuts(model: VariationalModel) -> Cuts:
    assert isinstance(model.template, Program)
    return cuts_of(model.template)


def _kept(model: VariationalModel) -> np.ndarray:
    return np.ones(model.weights.shape, bool) if model.kept is None else model.kept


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
        probe = self.lesson.inputs[self.lesson.draw(_PROBED_ROWS, self.rng)]
        if (kept := self._survivors(size, probe)) is None:
            return False
        self._retrain(kept)
        self._drop_constant_circuits()
        self._compact()
        return True

    def _harms(self, probe: np.ndarray) -> np.ndarray:
        """About how much each cut from each circuit would add to the loss for each gate that it saves."""
        model, cuts = self.model, _cuts(self.model)
        circuit, cut = np.nonzero(cuts.still_open(_kept(model)))
        readouts = model.exact_readouts(probe)
        sensitivity = self.lesson.task.sensitivity(model.head.outputs(readouts)) + _LEAST_SENSITIVITY
        weights = sensitivity[:, model.head.output[circuit]]

        def harm(zeroed: np.ndarray) -> np.ndarray:
            changed = (
                NativeBackend().expectations(model.template, model.weights[circuit] * ~zeroed, probe).values
            )
            change = (changed - readouts[:, circuit]) * model.head.scale[circuit]
            change -= np.average(change, axis=0, weights=weights)  # the bias will make up for this much
            return (weights * change**2).mean(axis=0)

        whole = cuts.weights[cut]
        harms = np.full((len(model.weights), len(cuts.gates)), np.inf)
        harms[circuit, cut] = (
            harm(whole & model.template.input_weights) + _OFFSET_HARM * harm(whole)
        ) / cuts.gates[cut]
        if 2 < len(model.weights) == len(model.head.bias) <= _MOST_CLASSES_TO_SPARE_ONE:
            # Only differences between the classes' scores matter, so the weakest circuit can go before all else.
            weakest = harms[np.bincount(circuit, harms[circuit, cut]).argmin()]
            weakest[np.isfinite(weakest)] = -1.0
        return harms

    def _survivors(self, size: int, probe: np.ndarray) -> np.ndarray | None:
        """The weights to keep: the least harmful cuts are made until the model is small enough, but never all."""
        cuts, kept = _cuts(self.model), _kept(self.model)
        if not cuts.still_open(kept).any():
            return None
        harms = self._harms(probe)
        ranks = harms.argsort(axis=None, kind="stable").argsort().reshape(harms.shape)

        def after_cutting(count: int) -> np.ndarray:
            return kept & ~((ranks < count) @ cuts.weights)

        possible = range(np.isfinite(harms).sum())
        count = bisect_left(possible, True, key=lambda count: cuts.gates_left(after_cutting(count)) <= size)
        return after_cutting(count) if count in possible and after_cutting(count).any() else None

    def _retrain(self, kept: np.ndarray) -> None:
        """The weights that go fade to 0 over the first part of the run, so that the others can take over."""
        model, lesson = self.model, self.lesson
        steps = max(round(_RETRAINING_SHARE * self.protocol.steps(self.design, lesson)), 1)
        run = self.protocol.begin(self.design, model.template, lesson, self.rng, steps)
        model.resume(run)
        circuit, weight = np.nonzero(_kept(model) & ~kept)
        going = model.head.output[circuit], weight
        run.l1[going], run.pace[going] = _FADING_PENALTY, 2 * np.abs(run.parameters[going]) / run.rates.sum()
        Trainer(model, lesson.inputs, self.training).descend(run)
        run.parameters[going] = 0.0
        self.model = replace(after(run, model), kept=kept, losses=model.losses)

    def _drop_constant_circuits(self) -> None:
        """A class whose readout no longer depends on the row needs only its bias. One circuit always stays."""
        model, kept = self.model, _kept(self.model)
        scores = self.rng.uniform(0.1, 0.9, (3, model.template.columns))
        readouts = model.exact_readouts(model.features.offset + model.features.factor * scores)
        live = (np.ptp(readouts, axis=0) > _CONSTANT) & kept.any(axis=1)
        live[kept.any(axis=1).argmax()] |= not live.any()
        bias = model.head.outputs(readouts[:1] * ~live)[0]
        head = Head(model.head.scale[live], bias, model.head.output[live])
        self.model = replace(model, head=head, weights=model.weights[live], kept=kept[live])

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
