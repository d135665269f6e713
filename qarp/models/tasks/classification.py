"""Classification: a score a class, or one score in favour of the second of two."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from qarp.data.dataset import Dataset
from qarp.data.labels import encode_labels, match_labels
from qarp.models.tasks import class_metrics, classifiers
from qarp.models.tasks.task import Adjustment, Baseline, Metric, Prediction, Task
from qarp.support.errors import InputError

# These care about rare classes, so training counts each class equally.
_BALANCED = ("balanced_accuracy", "f1", "mcc", "roc_auc", "average_precision")
# No rule gives these their best threshold, so it is tuned.
_TUNED = ("f1", "mcc")
_THRESHOLDS = 25
# How far to favour rare classes, where 1 counts each class equally.
_MOST_FAVOUR = 1.2
_SHARE_ROUNDS = 20
_AFFIRMATIVE = ("1", "+1", "true", "yes", "y", "t", "positive", "pos", "+")


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def class_scores(outputs: np.ndarray) -> np.ndarray:
    """With one output, the first class's score is 0."""
    return np.hstack([np.zeros_like(outputs), outputs]) if outputs.shape[1] == 1 else outputs


@dataclass(frozen=True, eq=False, kw_only=True)
class Classification(Task):
    """`y` holds positions in `classes`. Of two classes, `positive` is the one that F1 and precision are about."""

    name = "classification"
    loss = "CROSS_ENTROPY"
    guess_name = "majority"
    predicted_metrics = ("accuracy", "balanced_accuracy")
    metrics: ClassVar[Mapping[str, Metric]] = {
        "accuracy": Metric(class_metrics.accuracy),
        "balanced_accuracy": Metric(class_metrics.balanced_accuracy),
        "roc_auc": Metric(class_metrics.roc_auc),
        "average_precision": Metric(class_metrics.average_precision),
        "f1": Metric(class_metrics.f1),
        "mcc": Metric(class_metrics.mcc),
        "log_loss": Metric(class_metrics.log_loss, higher_is_better=False),
    }

    classes: np.ndarray
    positive: int = 1
    class_weights: np.ndarray | None = None

    @classmethod
    def of(
        cls, labels: Any, rows: int, metric: str | None = None, class_weight: Any = None
    ) -> tuple["Classification", np.ndarray]:
        classes, y = encode_labels(labels, rows)
        counts = np.bincount(y)
        task = cls(
            metric=metric or "accuracy",
            classes=classes,
            positive=_positive(classes, counts),
            class_weights=_class_weights(class_weight, classes, counts),
        )
        return task, y

    @property
    def outputs(self) -> int:
        return 1 if len(self.classes) == 2 else len(self.classes)

    @property
    def sought(self) -> list[int]:
        """The classes that F1 and the ranking metrics are averaged over."""
        return [self.positive] if len(self.classes) == 2 else list(range(len(self.classes)))

    @property
    def balanced(self) -> bool:
        return self.metric in _BALANCED

    @property
    def error(self) -> Metric:
        return Metric(class_metrics.brier, higher_is_better=False)

    @property
    def baselines(self) -> Sequence[Baseline]:
        def baseline(name: str, **traits: bool) -> Baseline:
            return Baseline(name, partial(classifiers.learn, name, len(self.classes)), **traits)

        return [
            baseline("logistic_regression", linear=True),
            baseline("rbf_svm"),
            baseline("random_forest", slow=True),
            baseline("gradient_boosting", slow=True),
        ]

    def unweighted(self) -> "Classification":
        return replace(self, class_weights=None)

    def continued(self, labels: Any, metric: str | None, class_weight: Any) -> tuple[Task, np.ndarray]:
        y = self.encode(labels)
        if y.max() == len(self.classes):
            raise InputError(
                f"warm_start can't add the class {str(np.asarray(labels)[y.argmax()])!r}; fit afresh"
            )
        weights = _class_weights(
            class_weight, self.classes, np.bincount(y, minlength=len(self.classes)).clip(1)
        )
        return replace(self, metric=metric or self.metric, class_weights=weights), y

    def output_names(self, outputs: int) -> list[str]:
        return [str(label) for label in self.classes[-outputs:]]

    def encode(self, labels: Any) -> np.ndarray:
        """Labels that aren't classes get the position after the last class."""
        codes = match_labels(self.classes, labels)
        return np.where(codes < 0, len(self.classes), codes)

    def decode(self, answers: np.ndarray) -> np.ndarray:
        return self.classes[answers]

    def scoring_weights(self, data: Dataset) -> np.ndarray:
        return data.weights if self.class_weights is None else data.weights * self.class_weights[data.y]

    def training_weights(self, data: Dataset) -> np.ndarray:
        return data.weights * self._emphasis(data)[data.y]

    def _shares(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Half a row is added to each class, so that one that a fold lacks stays possible."""
        counts = np.bincount(y, weights, len(self.classes)) + 0.5 * weights.min()
        return counts / counts.sum()

    def _emphasis(self, data: Dataset) -> np.ndarray:
        """What training multiplies each class's weight by."""
        asked = np.ones(len(self.classes)) if self.class_weights is None else self.class_weights
        return 1 / self._shares(data.y, data.weights) if self.balanced else asked

    def starting_outputs(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return _as_outputs(np.log(self._shares(y, weights)), self.outputs)

    def targets(self, y: np.ndarray) -> np.ndarray:
        return np.eye(len(self.classes))[y, -self.outputs :]

    def means(self, outputs: np.ndarray) -> np.ndarray:
        return softmax(class_scores(outputs))[:, -outputs.shape[1] :]

    def sensitivity(self, outputs: np.ndarray) -> np.ndarray:
        probabilities = self.means(outputs)
        return probabilities * (1 - probabilities)

    @property
    def needs_adjusting(self) -> bool:
        return self.balanced or self.class_weights is not None

    def adjustment(self, outputs: np.ndarray, data: Dataset, held_out: bool = False) -> Adjustment:
        scores = class_scores(outputs)
        to_shares = self._to_real_shares(scores, data)
        if self.metric in _TUNED or (held_out and self.metric == "balanced_accuracy"):
            to_answers = to_shares + self._best_threshold(scores + to_shares, data)
        elif self.metric == "balanced_accuracy" or self.class_weights is not None:
            to_answers = np.zeros(len(self.classes))  # training has already weighed the classes as asked
        else:
            to_answers = to_shares
        return Adjustment(*(_as_outputs(offsets, outputs.shape[1]) for offsets in (to_answers, to_shares)))

    def _to_real_shares(self, scores: np.ndarray, data: Dataset) -> np.ndarray:
        """Offsets that undo training's emphasis, so that each class's mean probability is its share of the rows."""
        shares, offsets = self._shares(data.y, data.weights), -np.log(self._emphasis(data).clip(1e-9))
        for _ in range(_SHARE_ROUNDS):
            expected = data.weights @ softmax(scores + offsets) + 0.5 * data.weights.min()
            offsets += np.log(shares * expected.sum() / expected)
        return offsets

    def _best_threshold(self, scores: np.ndarray, data: Dataset) -> np.ndarray:
        weights, choices = self.scoring_weights(data)[None, :], list(self._thresholds(scores, data))

        def value(offsets: np.ndarray) -> float:
            return self.measure.compute(
                self, data.y, Prediction((scores + offsets).argmax(axis=1), scores), weights
            )[0]

        return max(choices, key=value)

    def _thresholds(self, scores: np.ndarray, data: Dataset) -> Iterator[np.ndarray]:
        """Offsets to try. Two classes are also cut just below the scores of some positive rows."""
        rarity = -np.log(self._shares(data.y, data.weights))
        yield from (favour * rarity for favour in np.linspace(0, _MOST_FAVOUR, _THRESHOLDS // 2))
        if len(self.classes) == 2 and (positives := data.y == self.positive).any():
            margins = scores[:, self.positive] - scores[:, 1 - self.positive]
            ordered = np.sort(margins)
            lowest_kept = np.quantile(margins[positives], np.linspace(0, 1, _THRESHOLDS), method="lower")
            next_below = np.append(ordered[0] - 1, ordered)[np.searchsorted(ordered, lowest_kept)]
            yield from -np.outer((lowest_kept + next_below) / 2, np.eye(2)[self.positive])

    def predict(self, outputs: np.ndarray, adjustment: Adjustment | None = None) -> Prediction:
        to_answers, to_shares = adjustment or (0.0, 0.0)
        answers = class_scores(outputs + to_answers).argmax(axis=1)
        return Prediction(answers, softmax(class_scores(outputs + to_shares)))

    def tolerance(self, outputs: np.ndarray, losses: np.ndarray) -> np.ndarray:
        if outputs.shape[1] == 1:
            return abs(outputs)
        runner_up, best = np.sort(outputs, axis=1)[:, -2:, None].swapaxes(0, 1)
        # Two noisy scores share the gap between them.
        return (best - np.minimum(outputs, runner_up)) / np.sqrt(2)

    def agrees(self, outputs: np.ndarray, exact: np.ndarray, losses: np.ndarray) -> np.ndarray:
        return class_scores(outputs).argmax(axis=1) == class_scores(exact).argmax(axis=1)

    def guesses(self, data: Dataset) -> list[Prediction]:
        """Naming the positive class every time has a good F1 where it is common."""
        shares = np.tile(self._shares(data.y, data.weights), (len(data), 1))
        majority = self._shares(data.y, self.scoring_weights(data)).argmax()
        return [Prediction(np.full(len(data), answer), shares) for answer in (majority, self.positive)]


def _as_outputs(by_class: np.ndarray, outputs: int) -> np.ndarray:
    return by_class[1:] - by_class[0] if outputs == 1 else by_class - by_class.mean()


def _positive(classes: np.ndarray, counts: np.ndarray) -> int:
    """The higher of two numbers, a word such as "yes", or else the rarer class."""
    if len(classes) != 2 or classes.dtype.kind in "biuf":
        return 1
    affirmative = [str(label).casefold() in _AFFIRMATIVE for label in classes]
    return affirmative.index(True) if any(affirmative) else int(counts[1] <= counts[0])


def _class_weights(choice: Any, classes: np.ndarray, counts: np.ndarray) -> np.ndarray | None:
    if choice is None:
        return None
    if isinstance(choice, str) and choice == "balanced":
        return counts.mean() / counts
    if not isinstance(choice, Mapping) or not all(
        isinstance(weight, Real) and 0 <= float(weight) < np.inf for weight in choice.values()
    ):
        raise InputError(
            f"class_weight must be 'balanced', or map classes to numbers of at least 0, not {choice!r}"
        )
    weights, codes = np.ones(len(classes)), match_labels(classes, list(choice))
    if (codes < 0).any() and (codes >= 0).sum() < len(classes):
        raise InputError(f"class_weight names {list(choice)[codes.argmin()]!r}, which isn't a class")
    weights[codes[codes >= 0]] = np.array(list(choice.values()))[codes >= 0]
    if not weights.any():
        raise InputError("class_weight is 0 for every class")
    return weights
