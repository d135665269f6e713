"""Trains a short list on the user's table, and shrinks the most promising of it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from qarp.backends.native import NativeBackend
from qarp.models import running
from qarp.models.model import Candidate, Model
from qarp.models.summary import CircuitSummary, Size
from qarp.models.tasks.task import Prediction
from qarp.search.clock import Clock
from qarp.search.prospects import Prospect
from qarp.support.progress import track
from qarp.validation.cross_validation import CrossValidation, Trial, for_each_part
from qarp.validation.problem import Problem
from qarp.validation.scorer import Score

# Of a time budget, what the race may use, so that some is left for shrinking.
_RACING_SHARE = 0.65
# Shrinking a circuit takes about this many times as long as racing it did.
_RACES_TO_SHRINK = 3.0
# About a row in two hundred.
_SOUND_WITHIN = 0.005
# A few trainings in a hundred end in a poor local minimum, so three more starts nearly always find a good one.
_RESTARTS = 3


@dataclass(frozen=True, eq=False)
class Entry:
    """A raced candidate, which is `prospect` or was shrunk from it. `model` is trained on all rows, if it has been.

    An entry isn't `sound` if that model's shrinking went worse than the splits' did, so that their score isn't its.
    """

    prospect: Prospect
    trial: Trial
    summary: CircuitSummary
    model: Model | None = None
    sound: bool = True


def race(prospects: list[Prospect], validation: CrossValidation, clock: Clock) -> list[Entry]:
    """An entry for each prospect, or for those that there is time for."""

    def entries(racing: list[Prospect], label: str | None) -> list[Entry]:
        trials = validation.trials((prospect.candidate for prospect in racing), label)
        return [
            Entry(prospect, trial, _summary(prospect, trial, validation))
            for prospect, trial in zip(racing, trials, strict=True)
        ]

    if clock.budget is None:
        return entries(prospects, "Racing the short list")
    raced = []
    with track("Racing for the time given", len(prospects)) as advance:
        for prospect in prospects:
            if clock.has_time_for(prospect, share=_RACING_SHARE):
                with clock.timing(prospect):
                    raced += entries([prospect], None)
            advance(1)
    return raced


def _summary(prospect: Prospect, trial: Trial, validation: CrossValidation) -> CircuitSummary:
    summary = validation.summary(trial)
    return replace(summary, size=prospect.size or summary.size)


def shrink(parents: list[Entry], problem: Problem, validation: CrossValidation, clock: Clock) -> list[Entry]:
    """Entries for ever smaller versions of each parent.

    Each split's model is shrunk on its own training rows, so the scores cover the shrinking too. So is a model of
    all of `problem`'s rows, which gives each entry its size, and is what `fit` gives for that entry.
    """
    chosen = {
        each.trial.candidate: each
        for each in parents
        if clock.has_time_for(each.prospect, _RACES_TO_SHRINK * len(parents))
    }
    everything = validation.destination.locally(problem.task)

    def path(candidate: Candidate, job: int) -> dict[Candidate, Model]:
        if job:
            return validation.shrunk(chosen[candidate].trial, job - 1)
        return dict(candidate.shrunk(candidate.fit(problem.data, everything), problem.data, everything))

    entries = []
    paths = for_each_part(path, list(chosen), 1 + len(validation.parts), "Shrinking the best")
    for parent, (finals, *by_part) in zip(chosen.values(), paths, strict=True):
        # Where gates merge, several steps end at one size. The last is the one whose splits are no larger.
        by_size = {
            Size.of(final).gates_per_row: smaller
            for smaller, final in finals.items()
            if all(smaller in models for models in by_part) and final.qubits == parent.trial.models[0].qubits
        }
        by_size.pop(0, None)
        for trial in validation.tested(
            {each: [models[each] for models in by_part] for each in by_size.values()}
        ):
            final = finals[trial.candidate]
            entries.append(
                Entry(
                    parent.prospect,
                    trial,
                    validation.summary(trial, final),
                    final,
                    _is_sound(final, trial, validation),
                )
            )
    return entries


def _is_sound(model: Model, trial: Trial, validation: CrossValidation) -> bool:
    """On rows that it has seen, a model should do at least as well as the splits' models did without them."""
    seen, held_out = _seen_and_held_out(model, trial, validation)
    return bool(validation.scorer.merits(seen)[0] >= validation.scorer.merits(held_out)[0] - _SOUND_WITHIN)


def _seen_and_held_out(
    model: Model, trial: Trial, validation: CrossValidation
) -> tuple[Prediction, Prediction]:
    """The tested rows as predicted without noise, by a model of all rows and by the splits' models."""
    seen = running.predict(model, validation.scorer.data.values, NativeBackend())
    return seen, trial.noiseless or trial.prediction


def restarts(
    model: Model, trial: Trial, problem: Problem, validation: CrossValidation
) -> Iterator[tuple[Model, int]]:
    """Ever better models of all rows, each with its seed, while the best so far is clearly behind the splits' models.

    Training can end in a poor local minimum, and the trial's score is then not that model's.
    """
    scorer, training = validation.scorer, validation.destination.locally(problem.task)

    def lead_of(model: Model) -> Score:
        return scorer.lead(*_seen_and_held_out(model, trial, validation), scorer.task.yardstick)

    best = lead_of(model)
    for seed in range(training.seed + 1, training.seed + 1 + _RESTARTS):
        if best.verdict != "behind" or best.value >= -_SOUND_WITHIN:
            return
        other = trial.candidate.fit(problem.data, replace(training, seed=seed))
        if (lead := lead_of(other)).value > best.value:
            best = lead
            yield other, seed
