"""What held-out predictions say of a circuit, beside guessing, classical models and other circuits."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from qarp.data.dataset import Dataset
from qarp.models.fitting import Destination
from qarp.models.tasks.task import Prediction
from qarp.search.race import Entry
from qarp.search.result import Comparison, Entanglement, HeldOut, Recommendation, SecondScore
from qarp.search.standings import Standings
from qarp.support.errors import InputError
from qarp.validation.baselines import baseline_predictions, linear_model, tune_baselines
from qarp.validation.cross_validation import CrossValidation, Trial
from qarp.validation.problem import Problem
from qarp.validation.scorer import Scorer

# Standard errors by which a circuit must lead the best guess before qarp says that it does.
_CLEAR_LEAD = 2.5
# Less will do to keep a circuit that may have learned something. Noise seldom passes, as fitting it adds error.
_HINT_OF_A_LEAD = 1.0


def beats_guessing(prediction: Prediction, scorer: Scorer) -> bool:
    guess = max(scorer.task.guesses(scorer.data), key=lambda each: scorer.merits(each)[0])
    lead, error = scorer.pooled.lead(prediction, guess, scorer.task.yardstick)
    return lead > max(_CLEAR_LEAD * error, 1e-9)


def shows_signal(prediction: Prediction, scorer: Scorer) -> bool:
    lead, error = scorer.pooled.lead(prediction, scorer.task.guesses(scorer.data)[0], scorer.task.error)
    return lead > _HINT_OF_A_LEAD * error or beats_guessing(prediction, scorer)


def _without_outliers(prediction: Prediction, scorer: Scorer) -> float | None:
    if not (far := scorer.task.outliers(scorer.data.y)).any():
        return None
    value = float(scorer.values(prediction, ~far[None, :])[0])
    return value if np.isfinite(value) else None


def with_held_out(
    result: Recommendation, prediction: Prediction, trial: Trial, validation: CrossValidation
) -> Recommendation:
    scorer, exact = validation.scorer, trial.noiseless or trial.prediction
    noise = float(np.sqrt(np.mean((trial.prediction.answers - exact.answers) ** 2)))
    return replace(
        result,
        verified=True,
        without_outliers=_without_outliers(prediction, scorer),
        beats_majority=beats_guessing(prediction, scorer),
        held_out=HeldOut(scorer.data.y, scorer.data.weights, prediction, noise),
        losses=trial.models[0].losses,
    )


def with_second_score(result: Recommendation, problem: Problem, destination: Destination) -> Recommendation:
    """The same circuit's score under a dependence that the table leaves open, if there is one."""
    if (possibility := problem.possibility) is None:
        return result
    score = None
    # Other splits may leave nothing to train on, or a circuit that can't be pruned as far.
    with suppress(InputError):
        validation = CrossValidation.of(problem.assuming(possibility), destination)
        if not validation.why_no_score:
            (trial,) = validation.trials([result.candidate], f"Scoring on {possibility.tested_on}")
            score = validation.scorer.score(trial.prediction)
    return replace(result, second_score=SecondScore(possibility.tested_on, possibility.option, score))


def with_entanglement(
    result: Recommendation, entries: list[Entry], validation: CrossValidation
) -> Recommendation:
    """Each kind's best, corrected for its being the best as the recommendation is. Both are of one family."""
    entries = [entry for entry in entries if entry.summary.family == entries[0].summary.family]
    kinds = [[entry for entry in entries if entry.summary.entangled == kind] for kind in (True, False)]
    if not all(kinds):
        return result
    entangled, unentangled = (Standings(kind, validation, ignoring_size=True) for kind in kinds)
    lead = validation.scorer.lead(entangled.fair, unentangled.fair)
    return replace(result, entanglement=Entanglement(entangled.corrected(), unentangled.corrected(), lead))


def with_baselines(
    result: Recommendation, trial: Trial, validation: CrossValidation, problem: Problem, test: Dataset | None
) -> Recommendation:
    """`trial` is the recommended circuit's, whose columns the baselines are offered."""
    assert result.held_out
    scorer, own = validation.scorer, result.held_out.prediction
    tuned = tune_baselines(validation, len(result.inputs), "Training the baselines")
    predictions = {problem.task.guess_name: problem.task.guesses(scorer.data)[0]}
    predictions |= {name: each.prediction for name, each in tuned.items()}
    scores = {name: scorer.score(prediction) for name, prediction in predictions.items()}
    rival = max(tuned, key=lambda name: scorer.merits(predictions[name])[0])
    linear = linear_model(
        validation, [replace(each.features, factor=1.0, offset=0.0) for each in trial.models]
    )
    on_test = {}
    if test is not None:
        tested = baseline_predictions(tuned, problem, test, validation.destination.seed)
        on_test = {
            name: Scorer(problem.task.unweighted(), test).every_metric(prediction)
            for name, prediction in tested.items()
        }
    return replace(
        result,
        baselines={name: score.value for name, score in scores.items()},
        baseline_errors={name: score.error for name, score in scores.items()},
        comparison=Comparison(rival, scores[rival], scorer.lead(own, predictions[rival])),
        linear=Comparison(problem.task.linear_baseline.name, scorer.score(linear), scorer.lead(own, linear)),
        test_baselines=on_test,
    )
