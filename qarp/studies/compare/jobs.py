"""The pieces of work in a comparison. Each can be sent to another process, and gives the same anywhere."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from qarp import __version__
from qarp.backends.fingerprints import fingerprint
from qarp.circuits.program import Program
from qarp.models.families import candidate_named
from qarp.models.model import Candidate, Model
from qarp.models.running import check_fits
from qarp.models.summary import Size
from qarp.models.variational.candidate import VariationalCandidate
from qarp.studies.compare.checkpoint import Outcome
from qarp.studies.compare.circuits import Circuit
from qarp.studies.compare.folds import Folds, fold_scores
from qarp.studies.compare.tables import identity
from qarp.studies.compare.venues import Venue
from qarp.support.errors import InputError
from qarp.support.threads import one_blas_thread
from qarp.support.words import counted
from qarp.validation.baselines import tune_baselines
from qarp.validation.cross_validation import CrossValidation, Trial

# Baselines are tried on all columns and on this many of the best, whichever circuits they stand beside.
_SELECTED_COLUMNS = 8


def table_key(folds: Folds) -> str:
    return fingerprint((__version__, identity(folds.problem), folds.seeds, folds.most_tested))


@dataclass(frozen=True)
class BaselinesJob:
    """`key` stands for everything that the outcome depends on."""

    key: str
    folds: Folds

    def __call__(self) -> tuple[str, Outcome]:
        scores: dict[str, list[float]] = {}
        for validation in self.folds.repeats():
            for name, tuned in tune_baselines(validation, _SELECTED_COLUMNS).items():
                scores.setdefault(name, []).extend(fold_scores(validation, tuned.prediction))
        return self.key, Outcome(baselines={name: _defined(own, self.folds) for name, own in scores.items()})


@dataclass(frozen=True)
class Contender:
    """A circuit on a backend, with at most `max_gates` for a row."""

    name: str
    circuit: Circuit
    venue: Venue
    max_gates: int | None

    @property
    def described(self) -> dict[str, Any]:
        named = {key: self.circuit.keywords.get(key) for key in ("family", "embedding", "ansatz")}
        return named | {"backend": self.venue.name, "plugin": self.circuit.from_plugin}

    def identity(self, folds: Folds) -> str:
        """It follows a plugin's gates, and a profile's settings."""
        problem, gates = folds.problem, []
        for setting in self.circuit.settings:
            try:
                model = self.candidate(setting, folds).untrained(problem.data, problem.task)
                gates.append(sorted({part.circuit.fingerprint for part in model.parts}))
            except InputError as error:
                gates.append([str(error)])
        return fingerprint(
            (self.circuit.keywords, self.circuit.settings, gates, self.venue.identity, self.max_gates)
        )

    def candidate(self, setting: dict[str, Any], folds: Folds) -> Candidate:
        candidate = candidate_named(self.circuit.keywords | setting, folds.problem.data)
        check_fits(candidate.untrained(folds.problem.data, folds.problem.task), self.venue.backend)
        if self.max_gates and isinstance(candidate, VariationalCandidate):
            design = candidate.design
            if isinstance(design.circuit(), Program):
                return replace(
                    candidate,
                    design=replace(design, shrink_to=min(self.max_gates, design.shrink_to or self.max_gates)),
                )
        return candidate


@dataclass(frozen=True)
class CircuitJob:
    """One contender on one table. `identity` is the contender's, as the process that asked sees it."""

    table_key: str
    identity: str
    folds: Folds
    contender: Contender

    @property
    def key(self) -> str:
        return self.table_key + self.identity

    @one_blas_thread()
    def __call__(self) -> tuple[str, Outcome]:
        if self.contender.identity(self.folds) != self.identity:
            raise InputError(
                f"{self.contender.name} differs on a worker, which needs the same plugins and profiles"
            )
        try:
            return self.key, self._outcome()
        except InputError as error:
            return self.key, Outcome(problem=str(error))

    def _outcome(self) -> Outcome:
        scores, chosen = [], []
        for validation in self.folds.repeats(self.contender.venue):
            trials = self._trials(validation)
            predictions = [trial.prediction for trial in trials]
            # As for the baselines, each fold gets the setting that the other folds favour.
            merits = [validation.scorer.merits(each, validation.others) for each in predictions]
            winners = np.nan_to_num(merits, nan=-np.inf).argmax(axis=0)
            scores += fold_scores(validation, validation.spliced(predictions, winners))
            chosen += [
                (trials[winner].candidate, trials[winner].models[part]) for part, winner in enumerate(winners)
            ]
        sizes = [self._size(model) for _, model in chosen]
        return Outcome(
            scores=_defined(scores, self.folds),
            design=vars(Counter(candidate.design for candidate, _ in chosen).most_common(1)[0][0]),
            settings_tried=len(trials),
            gates_per_row=float(np.mean([size.per_row.gates for size in sizes])),
            two_qubit_gates_per_row=float(np.mean([size.per_row.two_qubit_gates for size in sizes])),
            parameters=float(np.mean([size.parameters for size in sizes])),
        )

    def _trials(self, validation: CrossValidation) -> list[Trial]:
        """Of the settings that can run. If none can, the smallest says why."""
        trials, problems = [], []
        for setting in self.contender.circuit.settings:
            try:
                [trial] = validation.trials([self.contender.candidate(setting, self.folds)])
                trials.append(self._within_budget(validation, trial))
            except InputError as error:
                problems.append(error)
        if not trials:
            raise problems[0]
        return trials

    def _within_budget(self, validation: CrossValidation, trial: Trial) -> Trial:
        """Routing adds gates, and a kernel machine shrinks only by halves, so a model may have further to go."""
        budget = self.contender.max_gates

        def fits(model: Model) -> bool:
            return budget is None or self._size(model).per_row.gates <= budget

        if all(map(fits, trial.models)):
            return trial
        models = []
        for part, model in enumerate(trial.models):
            smaller = (
                model if fits(model) else next(filter(fits, validation.shrunk(trial, part).values()), None)
            )
            if smaller is None:
                raise InputError(
                    f"{trial.candidate.design.name} can't be shrunk to {counted(budget or 0, 'gate')} a row"
                )
            models.append(smaller)
        return validation.tested({trial.candidate: models})[0]

    def _size(self, model: Model) -> Size:
        return Size.of(model, self.contender.venue.backend)


def _defined(scores: list[float], folds: Folds) -> list[float]:
    if not np.isfinite(scores).all():
        raise InputError(f"its {folds.problem.task.metric} isn't defined on every fold")
    return scores
