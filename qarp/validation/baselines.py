"""Classical models, on the same splits as the circuits."""

import warnings

import numpy as np

from qarp.data.dataset import Dataset
from qarp.support.progress import track
from qarp.support.threads import thread_map
from qarp.validation.validation import Validation

MAJORITY = "majority"
BASELINES = (MAJORITY, "logistic_regression", "rbf_svm", "random_forest")


def baseline_hits(validation: Validation, label: str | None = None) -> dict[str, np.ndarray]:
    """For each baseline, whether it got each tested row right."""
    from sklearn.exceptions import ConvergenceWarning

    tasks = [(name, part) for name in BASELINES for part in validation.parts]
    with warnings.catch_warnings(), track(label, len(tasks)) as advance:
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")

        def run(task: tuple[str, tuple[Dataset, Dataset]]) -> np.ndarray:
            predicted = _predict(task[0], *task[1], validation.protocol.metric, validation.seed)
            advance(1)
            return predicted

        predictions = np.concatenate(thread_map(run, tasks)).reshape(len(BASELINES), -1)
    return dict(zip(BASELINES, (predictions == validation.y).astype(float), strict=True))


def _predict(name: str, training: Dataset, test: Dataset, metric: str, seed: int) -> np.ndarray:
    """scikit-learn's defaults, on standardised numbers and one-hot categories."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import SVC

    counts = np.bincount(training.y)
    if name == MAJORITY or np.count_nonzero(counts) == 1:
        return np.full(len(test), counts.argmax())
    known, new = _standardised(training, test)
    weights = "balanced" if metric == "balanced_accuracy" else None
    if name == "logistic_regression":
        model = LogisticRegression(max_iter=300, class_weight=weights)
    elif name == "random_forest":
        model = RandomForestClassifier(random_state=seed, class_weight=weights)
    else:
        # The same model as SVC(), but BLAS makes the kernel far faster on wide tables than libsvm does.
        gamma = 1 / (known.shape[1] * known.var() or 1.0)
        model, known, new = (
            SVC(kernel="precomputed", class_weight=weights),
            _rbf(known, known, gamma),
            _rbf(new, known, gamma),
        )
    return model.fit(known, training.y).predict(new)


def _standardised(training: Dataset, test: Dataset) -> tuple[np.ndarray, np.ndarray]:
    encoder = training.fitter.encoder
    known, new = encoder.transform(training.values), encoder.transform(test.values)
    size = np.abs(known).max(axis=0).clip(np.finfo(float).tiny)
    centre = np.where(encoder.indicator, 0.0, (known / size).mean(axis=0) * size)
    spread = (known / size).std(axis=0) * size
    spread[encoder.indicator | (spread <= 1e-14 * size)] = 1.0
    # Forests work in single precision, which a wild test value would overflow.
    return (known - centre) / spread, ((new - centre) / spread).clip(-1e15, 1e15)


def _rbf(rows: np.ndarray, known: np.ndarray, gamma: float) -> np.ndarray:
    from sklearn.metrics.pairwise import rbf_kernel

    return rbf_kernel(rows, known, gamma=gamma)
