"""Classical models, with the circuits' folds, weights and column selection, and a little tuning."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from qarp.data.dataset import Dataset
from qarp.data.features import Features
from qarp.models.tasks.task import Adjustment, Baseline, Prediction, Task
from qarp.support.progress import track
from qarp.support.threads import one_blas_thread, thread_map
from qarp.validation.cross_validation import MOST_ROWS, CrossValidation
from qarp.validation.problem import Problem

# Baselines get every column, up to this many of the best. More would only add noise and time.
_MOST_COLUMNS = 128
# The first setting is the usual one, and stays unless another is this much better. Less would follow the noise.
_HEAD_START = 0.005


@dataclass(frozen=True)
class Tuned:
    """One baseline's honest `prediction` for the tested rows, and the choices that all those rows make for it."""

    baseline: Baseline
    prediction: Prediction
    columns: int
    setting: int
    adjustment: Adjustment | None

    def predict(self, task: Task, training: Dataset, values: np.ndarray, seed: int) -> Prediction:
        """For new rows, once trained on all of `training`."""
        features = _selected(self.baseline, training, self.columns)
        settings = _outputs(self.baseline, task, training, features, values, seed)
        return task.predict(settings[min(self.setting, len(settings) - 1)], self.adjustment)


def _selected(baseline: Baseline, training: Dataset, columns: int) -> Features:
    features = training.fitter.fit("standard", "select", min(columns, training.fitter.available))
    return replace(features, bounds=None) if baseline.linear else features


def _outputs(
    baseline: Baseline, task: Task, training: Dataset, features: Features, values: np.ndarray, seed: int
) -> list[np.ndarray]:
    import sklearn

    known, weights = training.training_inputs(features), task.training_weights(training)
    # The features are known to be finite, and on a small table the checks would take longer than the fits.
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        return baseline.learn(known, training.y, weights / weights.mean(), features.transform(values), seed)


def tune_baselines(
    validation: CrossValidation, selected: int | None, label: str | None = None
) -> dict[str, Tuned]:
    """Each of the task's baselines, tried on all columns and on the best `selected`, as a circuit was given."""
    available = max(training.fitter.available for training, _ in validation.parts)

    def widths(baseline: Baseline) -> list[int]:
        widest = min(available, _MOST_COLUMNS)
        narrow = selected and selected < widest and (available > _MOST_COLUMNS or not baseline.slow)
        return [widest, selected] if selected and narrow else [widest]

    tried = [(baseline, columns) for baseline in validation.task.baselines for columns in widths(baseline)]
    inputs = [
        (baseline, [_selected(baseline, training, columns) for training, _ in validation.parts])
        for baseline, columns in tried
    ]
    rivals: dict[Baseline, dict[tuple[int, int], np.ndarray]] = {}
    for (baseline, columns), settings in zip(tried, _held_out(validation, inputs, label), strict=True):
        rivals.setdefault(baseline, {}).update(
            {(columns, setting): outputs for setting, outputs in enumerate(settings)}
        )
    tuned = {}
    for baseline, own in rivals.items():
        prediction, best, adjustment = _race(validation, list(own.values()))
        tuned[baseline.name] = Tuned(baseline, prediction, *list(own)[best], adjustment)
    return tuned


def linear_model(validation: CrossValidation, features: Sequence[Features]) -> Prediction:
    """The task's linear baseline on just these inputs, which are given for each split."""
    linear = validation.task.linear_baseline
    return _race(validation, _held_out(validation, [(linear, features)], None)[0])[0]


def _held_out(
    validation: CrossValidation, inputs: Sequence[tuple[Baseline, Sequence[Features]]], label: str | None
) -> list[list[np.ndarray]]:
    """For each baseline with its features, and each of its settings, the outputs for all the tested rows."""
    parts = validation.parts
    jobs = [(baseline, *each) for baseline, features in inputs for each in zip(parts, features, strict=True)]
    with _quietly(), track(label, len(jobs)) as advance:

        def run(job: tuple[Baseline, tuple[Dataset, Dataset], Features]) -> list[np.ndarray]:
            baseline, (training, test), features = job
            outputs = _outputs(
                baseline, validation.task, training, features, test.values, validation.destination.seed
            )
            advance(1)
            return outputs

        results = thread_map(run, jobs)
    by_input = [results[start : start + len(parts)] for start in range(0, len(results), len(parts))]
    return [
        [
            np.vstack([own[min(setting, len(own) - 1)] for own in by_part])
            for setting in range(max(map(len, by_part)))
        ]
        for by_part in by_input
    ]


def _race(validation: CrossValidation, rivals: list[np.ndarray]) -> tuple[Prediction, int, Adjustment | None]:
    """A baseline's settings are chosen as circuits are: each split gets the one that the other splits favour.

    So does its threshold. Also gives the setting and the adjustment that all the splits favour.
    """
    task, scorer = validation.task, validation.scorer

    def adjustment(outputs: np.ndarray, among: np.ndarray) -> Adjustment | None:
        rows = np.flatnonzero(among)
        return (
            task.adjustment(outputs[rows], scorer.data.take(rows), held_out=True)
            if task.needs_adjusting
            else None
        )

    def predicted(outputs: np.ndarray) -> Prediction:
        by_part = enumerate(validation.others)
        return Prediction.joined(
            [task.predict(outputs[validation.part == k], adjustment(outputs, rows)) for k, rows in by_part]
        )

    predictions = [predicted(outputs) for outputs in rivals]

    def choose(among: np.ndarray) -> np.ndarray:
        merits = np.nan_to_num([scorer.merits(each, among) for each in predictions])
        merits[0] += _HEAD_START
        return merits.argmax(axis=0)

    everything = np.ones((1, len(validation.rows)), bool)
    best = int(choose(everything)[0])
    return (
        validation.spliced(predictions, choose(validation.others)),
        best,
        adjustment(rivals[best], everything[0]),
    )


def baseline_predictions(
    tuned: dict[str, Tuned], problem: Problem, test: Dataset, seed: int
) -> dict[str, Prediction]:
    """For new rows: the constant guess, and each baseline once it is trained on the problem's rows."""
    task, training = problem.task, problem.for_scoring(MOST_ROWS, np.random.default_rng(seed)).data
    with _quietly():
        predictions = thread_map(lambda each: each.predict(task, training, test.values, seed), tuned.values())
    guess = task.guesses(training)[0].take(np.zeros(len(test), int))
    return {task.guess_name: guess} | dict(zip(tuned, predictions, strict=True))


@contextmanager
def _quietly() -> Iterator[None]:
    """scikit-learn warns of slow convergence and of classes with few rows, neither of which a user can act on."""
    import sklearn  # noqa: F401  # so that the BLAS which it loads is limited too

    with warnings.catch_warnings(), one_blas_thread():
        warnings.simplefilter("ignore")
        yield
