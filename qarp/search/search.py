"""The main job: measure a table, rank the circuits, race a short list, shrink the best, and pick."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from qarp import registry
from qarp.backends.native import is_native
from qarp.backends.reach import is_trainable
from qarp.circuits.design import note_partial_state
from qarp.data.dataset import Dataset
from qarp.knowledge.prediction import explanation
from qarp.knowledge.prediction.level import predict_level
from qarp.models import running
from qarp.models.fitting import Destination
from qarp.models.kernel.candidate import KernelCandidate
from qarp.models.model import Candidate, Model
from qarp.models.summary import CircuitSummary, Size
from qarp.search import choice, evidence
from qarp.search.clock import Clock
from qarp.search.forecast import Forecast
from qarp.search.kernel_list import kernel_prospects
from qarp.search.prospects import Prospect, costs_of, gaps_of, which_linear
from qarp.search.race import Entry, race, restarts, shrink
from qarp.search.request import Request
from qarp.search.result import Recommendation
from qarp.search.short_list import ShortList, short_list
from qarp.search.standings import Standings
from qarp.support.errors import InputError
from qarp.support.progress import note
from qarp.support.threads import one_blas_thread
from qarp.validation.cross_validation import LEAST_TESTED_ROWS, CrossValidation, Trial
from qarp.validation.intervals import Intervals
from qarp.validation.problem import Problem
from qarp.validation.scorer import Scorer, scores_of

_FEW_SUPPORT_VECTORS = 16


@dataclass(frozen=True)
class Search:
    """Circuits for one problem, judged on a local likeness of the destination. `test` has no say in any choice."""

    problem: Problem
    request: Request
    destination: Destination
    baselines: bool = False
    test: Dataset | None = None

    @cached_property
    def _local(self) -> Destination:
        return self.destination.rehearsed()

    @cached_property
    def _validation(self) -> CrossValidation:
        costly = self.request.family == KernelCandidate.family and not is_native(self._local.backend)
        return CrossValidation.of(self.problem, self._local, LEAST_TESTED_ROWS if costly else None)

    @cached_property
    def _why_no_score(self) -> str | None:
        return self._validation.why_no_score if self.request.verify else None

    @property
    def _verifies(self) -> bool:
        return self.request.verify and not self._why_no_score

    @one_blas_thread()
    def recommend(self) -> Recommendation:
        clock, request = Clock(self.request.time_budget), replace(self.request, verify=self._verifies)
        forecast = Forecast(self.problem, request, self.destination.seed)
        kernels = kernel_prospects(self.problem, request, self._local.backend)
        listed = short_list(forecast, request, self._local.backend, self._predicted_tolerance, kernels)
        winner, result = self._race(listed, clock) if request.verify else self._predict(listed, forecast)
        note_partial_state(result.candidate.design, forecast.available)
        experience = forecast.experience
        return replace(
            result,
            measures=forecast.measures,
            known_measures={
                name: known[np.isfinite(known)]
                for name, known in zip(experience.fact_names, experience.facts.T, strict=True)
            },
            influences=[]
            if winner.listing is None
            else explanation.influences(forecast.ranker, forecast.facts, winner.listing),
            neighbours=explanation.neighbours(forecast.ranker.experience, forecast.facts),
        )

    @one_blas_thread()
    def assess(self, candidate: Candidate) -> Recommendation:
        """A circuit that the user has named, checked against the limits and, if the request says so, scored."""
        model = candidate.untrained(self.problem.data, self.problem.task)
        running.check_fits(model, self._local.backend)
        if candidate.design.ansatz and not all(is_trainable(circuit) for circuit, _ in model.parts):
            note(
                f"The readout of {candidate.design.label} ignores its weights or the data, "
                "so only its scale and bias train."
            )
        trained = self._trained(candidate) if candidate.design.shrink_to else None
        summary = self._unscored(candidate, trained or model)
        if not self._allows(summary):
            two_qubit_gates, gates = summary.size.per_row
            size = f"{summary.qubits} qubits, and {gates} gates a row, {two_qubit_gates} of them two-qubit"
            raise InputError(f"{summary.label} has {size}, which is past the limits given")
        if not self._verifies:
            return self._result(candidate, summary, trained)
        (trial,) = self._validation.trials([candidate], "Cross-validating")
        final, seed = self._restarted(trained or self._trained(candidate), trial)
        result = self._result(
            candidate, self._validation.summary(trial, final if trained else model), final, seed
        )
        result = evidence.with_held_out(
            replace(result, frontier=[result.best]), trial.prediction, trial, self._validation
        )
        return self._compared(result, trial)

    @property
    def _predicted_tolerance(self) -> float:
        if self.request.prefer == "accurate":
            return 0.0
        return choice.PREDICTED_TOLERANCE if self.request.tolerance is None else self.request.tolerance

    def _allows(self, summary: CircuitSummary) -> bool:
        return self.request.wants(summary.design, summary.size.per_row) and self.request.affords(
            summary.size.per_row
        )

    def _trained(self, candidate: Candidate) -> Model:
        return candidate.fit(self.problem.data, self._local.locally(self.problem.task))

    def _restarted(self, model: Model, trial: Trial) -> tuple[Model, int]:
        """The model of all rows that the trial's score stands for, and the seed that trained it."""
        best = model, self.destination.seed
        for other, seed in restarts(model, trial, self.problem, self._validation):
            if self._allows(self._unscored(trial.candidate, other)):  # Pruning may leave it other gates.
                best = other, seed
        return best

    def _unscored(self, candidate: Candidate, model: Model) -> CircuitSummary:
        return CircuitSummary(
            candidate.design, Size.of(model, self._local.backend), candidate.family, self.problem.task.metric
        )

    def _result(
        self, candidate: Candidate, best: CircuitSummary, model: Model | None, seed: int | None = None
    ) -> Recommendation:
        problem, shown = self.problem, model or candidate.untrained(self.problem.data, self.problem.task)
        return Recommendation(
            best=best,
            candidate=candidate,
            model=shown,
            trained=model is not None,
            seed=self.destination.seed if seed is None else seed,
            backend=self.destination.backend.name,
            inputs=shown.features.names(problem.data.schema),
            tested_on=problem.splitter.scheme,
            notes=list(problem.notes),
            why_no_score=self._why_no_score,
        )

    def _race(self, listed: ShortList, clock: Clock) -> tuple[Prospect, Recommendation]:
        validation, request = self._validation, self.request
        entrants = [*listed.known, *listed.unknown, *listed.to_shrink, *listed.contrasts, *listed.reserves]
        entries = race(entrants, validation, clock)
        entries += self._shrunk(entries, clock)
        allowed = [entry for entry in entries if self._allows(entry.summary)]
        if not allowed:
            raise InputError(f"no circuit fits these limits on {self.destination.backend.name}; raise them")
        allowed = [entry for entry in allowed if entry.sound] or allowed
        standings = Standings(allowed, validation, ignoring_size=True)
        if not evidence.shows_signal(standings.fair, validation.scorer):
            standings = Standings(allowed, validation, np.inf)
        elif request.prefer == "small":
            standings = Standings(allowed, validation, request.tolerance)
        winner = standings.winner
        if winner.model:  # It was shrunk, and its size is that model's.
            model, seed = winner.model, self.destination.seed
        else:
            model, seed = self._restarted(self._trained(winner.trial.candidate), winner.trial)
        result = self._result(winner.trial.candidate, standings.corrected(), model, seed)
        result = _with_list(
            result,
            [entry.summary for entry in allowed],
            standings.scores,
            allowed.index(winner),
            standings.tolerance,
        )
        result = evidence.with_held_out(result, standings.fair, winner.trial, validation)
        result = evidence.with_entanglement(result, entries, validation)
        return winner.prospect, self._compared(result, winner.trial)

    def _shrunk(self, entries: list[Entry], clock: Clock) -> list[Entry]:
        """Smaller versions of the most promising, and then of the others if none has come within the limits."""
        wanted = [
            entry for entry in entries if self.request.wants(entry.summary.design, entry.summary.size.per_row)
        ]
        promising = self._worth_shrinking(wanted)
        smaller = shrink(promising, self.problem, self._validation, clock)
        for entry in sorted(wanted, key=lambda entry: entry.summary.cost):
            if entry not in promising and not any(self._allows(each.summary) for each in wanted + smaller):
                smaller += shrink([entry], self.problem, self._validation, clock)
        return smaller

    def _worth_shrinking(self, wanted: list[Entry]) -> list[Entry]:
        if not wanted:
            return []
        standings = Standings(wanted, self._validation)
        costs, linear = standings.costs, which_linear([entry.prospect for entry in wanted])
        if self.request.family == KernelCandidate.family:
            # They are compared as they will be once most of their support vectors are gone.
            costs = costs * _FEW_SUPPORT_VECTORS / [entry.summary.support_vectors for entry in wanted]
        two_qubit_gates = np.array([entry.summary.two_qubit_gates_per_row for entry in wanted])
        return [wanted[i] for i in choice.worth_shrinking(standings.merits, costs, two_qubit_gates, linear)]

    def _compared(self, result: Recommendation, trial: Trial) -> Recommendation:
        result = evidence.with_second_score(result, self.problem, self._local)
        if self.baselines:
            result = evidence.with_baselines(result, trial, self._validation, self.problem, self.test)
        return result

    def tested(self, result: Recommendation) -> Recommendation:
        """With the scores on the test rows, if there are any."""
        if self.test is None:
            return result
        model = self._local.calibrated(
            result.model if result.trained else self._trained(result.candidate), self.problem.data
        )
        return replace(result, test=scores_of(model, self.test, self._local.backend))

    def intervals(self, result: Recommendation) -> Intervals:
        """For a regression that was scored, from its held-out errors."""
        assert result.held_out
        scorer, held_out = self._validation.scorer, result.held_out
        return Intervals.of(
            result.model, scorer.data, held_out.prediction.answers, scorer.units, held_out.noise
        )

    def priced(self, result: Recommendation) -> Recommendation:
        """With what predicting would cost, if the destination charges."""
        if not self.destination.backend.remote:
            return result
        from qarp.models.pricing import price_of_rows

        model, seed = (
            result.model if result.trained else self._trained(result.candidate),
            self.destination.seed,
        )
        return replace(
            result, spend=price_of_rows(model, self.problem.data.values, self.destination.backend, seed)
        )

    def _predict(self, listed: ShortList, forecast: Forecast) -> tuple[Prospect, Recommendation]:
        if not listed.known:  # No knowledge base scores kernel machines, so the best guess stands unscored.
            return listed.unknown[0], self.assess(listed.unknown[0].candidate)
        data, task = self.problem.data, self.problem.task
        gaps, scorer = gaps_of(listed.known) * forecast.signal, Scorer(task, data)
        summaries = [
            self._unscored(each.candidate, each.candidate.untrained(data, task)) for each in listed.known
        ]
        baselines = {}
        if task.metric in task.predicted_metrics and not self._why_no_score:
            guessed = float(scorer.values(task.guesses(data)[0])[0])
            level = predict_level(forecast.ranker.experience, forecast.facts, guessed, forecast.signal)
            baselines = level.baselines
            # Lowered together, since clipping at 1 would hide the differences that the pick is made by.
            accuracies = gaps + min(level.accuracy, 1 - gaps.max())
            summaries = [
                replace(
                    each,
                    accuracy=float(np.clip(accuracy, 0, 1)),
                    accuracy_error=level.error,
                    accuracy_source="prediction",
                )
                for each, accuracy in zip(summaries, accuracies, strict=True)
            ]
        tolerance = self._predicted_tolerance if forecast.signal else np.inf
        winner = choice.smallest_within(gaps, costs_of(listed.known), tolerance)
        result = self._result(listed.known[winner].candidate, summaries[winner], None)
        return listed.known[winner], replace(
            _with_list(result, summaries, gaps, winner, tolerance),
            baselines=baselines,
            beats_majority=None if forecast.signal else False,
            not_considered=sorted({name for prospect in listed.unknown for name in _plugin_parts(prospect)}),
            noise_ignored=not self._local.backend.exact,
        )


def _with_list(
    result: Recommendation,
    summaries: list[CircuitSummary],
    scores: np.ndarray,
    winner: int,
    tolerance: float | None,
) -> Recommendation:
    costs = np.array([summary.cost for summary in summaries])
    return replace(
        result,
        listed_as=summaries[winner],
        alternatives=[summaries[i] for i in np.lexsort((costs, -scores)) if i != winner],
        frontier=[summaries[i] for i in choice.frontier(scores, costs)],
        tolerance=tolerance,
    )


def _plugin_parts(prospect: Prospect) -> list[str]:
    design = prospect.candidate.design
    parts = ((registry.embeddings, design.embedding), (registry.ansatze, design.ansatz))
    return [name for catalogue, name in parts if catalogue.origin(name) != registry.BUILT_IN]
