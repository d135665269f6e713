"""A quantum kernel for scikit-learn's kernel machines."""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from qarp import registry
from qarp.backends.base import Backend, ShotsChoice
from qarp.backends.config.profiles import get_backend
from qarp.backends.native import is_native
from qarp.data.terms import Terms
from qarp.hookspecs import Embedding
from qarp.models.kernel import tuning
from qarp.models.kernel.feature_map import FeatureMap, Layout
from qarp.models.kernel.gram import gram, whitening
from qarp.models.kernel.kernels import Kernel, Points, kind_named
from qarp.support import limits
from qarp.support.errors import InputError
from qarp.support.seeds import RandomState, as_seed
from qarp.support.threads import one_blas_thread
from qarp.validation.dependence import copy_groups
from qarp.validation.problem import row_weights, splitter_for

# Alignment says less of the error than leaving rows out does, so it takes more steps under a looser prior.
_ALIGNING_STEPS, _ALIGNING_SPREAD = 25, 1.0
# The limit on a Gram matrix is far off, but its eigenvalues take the cube of this in time.
_MOST_LANDMARKS_UNASKED = 1000


class QuantumKernel(TransformerMixin, BaseEstimator):
    """Compares rows by their quantum states. Call it for a Gram matrix, or pass it as `SVC(kernel=...)`.

    It takes rows of numbers as they are, so `angle` is RY(bandwidth * x); standardise them first. It works
    unfitted. `fit` tunes it, and then `transform` gives Nyström features for a linear model.

    Parameters
    ----------
    embedding : str
        A registered name; `qarp plugins` lists them.
    kind : {"fidelity", "projected"}
        The overlap of two rows' states, or a Gaussian of the distance between their qubits' own states.
    backend, shots
        As in `CircuitClassifier`.
    bandwidth : float, optional
        Multiplies every column. By default it is 1 until `fit` tunes it.
    gains : sequence of float, optional
        A further multiplier for each column.
    align : bool
        Let `fit` train the gains, by aligning the kernel with the labels.
    qubits : int, optional
        By default, enough for all columns. Columns that don't fit go to further blocks of this many.
    layers : int
        How often the embedding is applied.
    copies : int
        The power that the kernel is raised to, as if there were this many copies of each state.
    landmarks : int, optional
        Approximate the kernel from its values at this many of the training rows (Nyström's method).
    random_state : int, RandomState or None

    Attributes
    ----------
    bandwidth_ : float
    gains_ : ndarray of shape (columns,)
    landmarks_ : ndarray of shape (landmarks, columns)

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.preprocessing import scale
    >>> from sklearn.svm import SVC
    >>> X, y = load_wine(return_X_y=True)
    >>> X = scale(X)
    >>> kernel = QuantumKernel("angle").fit(X[::2], y[::2])
    >>> SVC(kernel=kernel).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """

    def __init__(
        self,
        embedding: str = "angle",
        kind: str = "fidelity",
        backend: str | Backend | None = None,
        *,
        shots: ShotsChoice | None = None,
        bandwidth: float | None = None,
        gains: Sequence[float] | None = None,
        align: bool = False,
        qubits: int | None = None,
        layers: int = 1,
        copies: int = 1,
        landmarks: int | None = None,
        random_state: RandomState = 0,
    ) -> None:
        self.embedding = embedding
        self.kind = kind
        self.backend = backend
        self.shots = shots
        self.bandwidth = bandwidth
        self.gains = gains
        self.align = align
        self.qubits = qubits
        self.layers = layers
        self.copies = copies
        self.landmarks = landmarks
        self.random_state = random_state

    def __call__(self, X: Any, Y: Any = None) -> Any:
        """The kernel between the rows of `X` and of `Y`, or of `X` again. Two single rows give one number."""
        rows, others = _numbers(X), _numbers(X if Y is None else Y)
        if rows.shape[1] != others.shape[1]:
            raise InputError(f"X has {rows.shape[1]} columns, but Y has {others.shape[1]}")
        kernel = self._kernel(
            rows.shape[1], getattr(self, "bandwidth_", self.bandwidth), getattr(self, "gains_", self.gains)
        )
        rows, others = _padded(rows, kernel), _padded(others, kernel)
        if np.ndim(X) == 1 and np.ndim(X if Y is None else Y) == 1:
            return self._pair(kernel, rows, others)
        backend, square = self._backend(), np.array_equal(rows, others)
        if self.landmarks is None:
            return gram(kernel, backend, rows, None if square else others)
        limits.check("kernel entries", len(rows) * len(others), limits.GRAM_ENTRIES)
        # scikit-learn passes its training rows second, both in fitting and in predicting.
        landmarks = _padded(self.landmarks_, kernel) if hasattr(self, "landmarks_") else self._chosen(others)
        features = _nystroem(kernel, backend, rows if square else np.vstack([rows, others]), landmarks)
        return features[: len(rows)] @ features[-len(others) :].T

    @one_blas_thread()
    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, groups: Any = None, time: Any = None
    ) -> Self:
        """Tune the bandwidth unless one is given, and with `align` the gains. It simulates, whatever the backend.

        With `groups` or `time`, a value a row, whole groups or stretches of time are held out to tune it.
        Without `y`, the bandwidth is the one at which the kernel's mean is a half.
        """
        X = validate_data(self, X, dtype=float)
        if self.align and y is None:
            raise InputError("align needs y")
        given = kernel = self._kernel(X.shape[1], self.bandwidth, self.gains)
        rows = _padded(X, kernel)
        sample = None
        if y is not None and (self.align or self.bandwidth is None):
            if named := Terms(groups=groups, time=time).columns:
                raise InputError(
                    f"a kernel takes {next(iter(named))} as a value a row, not as a column's name"
                )
            folds = splitter_for(np.zeros(len(X), int), groups, time).inner_folds()
            sample = tuning.Sample(rows, _targets(y, len(X)), row_weights(sample_weight, len(X)), folds)
            sample = _with_copies_merged(sample.take(np.flatnonzero(sample.weights)))
        if self.bandwidth is None:
            kernel = tuning.unconcentrated(kernel, sample.rows if sample else rows)
        if sample:
            kernel = self._tuned(kernel, sample)
        gains, before = kernel.gains[: X.shape[1]], given.gains[: X.shape[1]]
        self.bandwidth_ = self.bandwidth or float(np.linalg.norm(gains) / np.linalg.norm(before))
        self.gains_, self.landmarks_ = gains / self.bandwidth_, self._chosen(X)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Features whose dot products approximate the kernel, shape (rows, landmarks)."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=float, reset=False)
        kernel = self._kernel(X.shape[1], self.bandwidth_, self.gains_)
        return _nystroem(kernel, self._backend(), _padded(X, kernel), _padded(self.landmarks_, kernel))

    def frozen(self) -> "QuantumKernel":
        """A copy whose parameters are what `fit` found, so that they outlive the cloning in cross-validation."""
        check_is_fitted(self)
        return clone(self).set_params(
            bandwidth=self.bandwidth_, gains=tuple(self.gains_.tolist()), align=False
        )

    def _tuned(self, kernel: Kernel, sample: tuning.Sample) -> Kernel:
        samples = tuning.batches(sample, np.random.default_rng(as_seed(self.random_state)))
        if self.align:
            aligned = tuning.tune(
                kernel, samples, tuning.misalignment, _ALIGNING_SPREAD, _ALIGNING_STEPS
            ).kernel
            # Alignment sets the gains' proportions. It favours too wide a kernel to be trusted with their size.
            kernel = aligned.with_gains(
                aligned.gains * np.linalg.norm(kernel.gains) / np.linalg.norm(aligned.gains)
            )
        return (
            tuning.tune(kernel, samples, tuning.held_out_error, 0.0).kernel
            if self.bandwidth is None
            else kernel
        )

    def _backend(self, stream: int = 0) -> Backend:
        return get_backend(self.backend, as_seed(self.random_state) ^ stream, self.shots)

    def _kernel(self, columns: int, bandwidth: Any, gains: Any) -> Kernel:
        sizes = (
            None if self.qubits is None else limits.whole_number("qubits", self.qubits, limits.QUBITS),
            limits.whole_number("layers", self.layers, limits.LAYERS),
            limits.whole_number("copies", self.copies, limits.COPIES),
        )
        gains = _multipliers("gains", np.ones(columns) if gains is None else gains, (columns,))
        gains = gains * _multipliers("bandwidth", 1.0 if bandwidth is None else bandwidth, ())
        return _built(kind_named(self.kind), registry.embeddings[self.embedding], *sizes, gains.tobytes())

    def _chosen(self, rows: np.ndarray) -> np.ndarray:
        count = _MOST_LANDMARKS_UNASKED if self.landmarks is None else self.landmarks
        order = np.random.default_rng(as_seed(self.random_state)).permutation(len(rows))
        return rows[np.sort(order[: limits.whole_number("landmarks", count, limits.LANDMARKS)])]

    def _pair(self, kernel: Kernel, row: np.ndarray, other: np.ndarray) -> float:
        """`KernelRidge` asks for one entry at a time."""
        first, second = sorted([row.tobytes(), other.tobytes()])
        # Each pair has shots of its own, the same whichever way round it is asked for.
        backend = self._backend(zlib.crc32(first + second))
        if is_native(backend):
            return float(kernel.between(_point(kernel, first), _point(kernel, second))[0, 0])
        if backend.remote:
            raise InputError(
                f"each pair of rows would be a job of its own on {backend.name}; "
                "pass kernel='precomputed' and whole Gram matrices instead"
            )
        pair = (np.frombuffer(each)[None] for each in (first, second))
        return 1.0 if first == second else float(gram(kernel, backend, *pair)[0, 0])


@lru_cache(maxsize=8)
def _built(
    kind: type[Kernel], embedding: Embedding, qubits: int | None, layers: int, copies: int, gains: bytes
) -> Kernel:
    own = np.frombuffer(gains)
    layout = Layout.of(embedding.name, len(own), qubits)
    feature_map = FeatureMap.of(embedding.name, layout, layers)
    return kind(feature_map.with_gains(np.pad(own, (0, layout.columns - len(own)), "edge")), copies)


@lru_cache(maxsize=2048)
def _point(kernel: Kernel, row: bytes) -> Points:
    return kernel.points(np.frombuffer(row)[None])


def _nystroem(kernel: Kernel, backend: Backend, rows: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """The landmarks' own kernel is simulated: it is the same for every row, so measuring it would only add noise."""
    basis = whitening(kernel.gram(landmarks), backend)
    features = gram(kernel, backend, rows, landmarks) @ basis
    return np.pad(features, [(0, 0), (0, len(landmarks) - features.shape[1])])


def _numbers(given: Any) -> np.ndarray:
    try:
        rows = np.atleast_2d(np.asarray(given, dtype=float))
    except (TypeError, ValueError) as error:
        raise InputError(f"a kernel takes rows of numbers: {error}") from error
    if rows.ndim != 2 or not rows.size or not np.isfinite(rows).all():
        raise InputError("a kernel takes a table of finite numbers, with at least one row and no gaps")
    return rows


def _padded(rows: np.ndarray, kernel: Kernel) -> np.ndarray:
    padding = len(kernel.gains) - rows.shape[1]
    return np.pad(rows, [(0, 0), (0, padding)]) if padding else rows


def _multipliers(name: str, given: Any, shape: tuple[int, ...]) -> np.ndarray:
    values = np.asarray(given)
    if (
        values.dtype.kind not in "iuf"
        or values.shape != shape
        or not (np.isfinite(values).all() and values.any())
    ):
        wanted = f"{shape[0]} numbers, one a column, and not all 0" if shape else "a number other than 0"
        raise InputError(f"{name} must be {wanted}, not {given!r}")
    return values.astype(float)


def _with_copies_merged(sample: tuning.Sample) -> tuning.Sample:
    """A row that is held out while its copy stays would call for too narrow a kernel."""
    copies = copy_groups(np.hstack([sample.rows, sample.targets[:, 1:]]), sample.targets[:, 0])
    if copies is None:
        return sample
    originals = np.sort(np.unique(copies, return_index=True)[1])
    return sample.take(originals)._replace(weights=np.bincount(copies, sample.weights)[copies[originals]])


def _targets(y: Any, rows: int) -> np.ndarray:
    """Indicators of classes, or else standardised numbers."""
    from sklearn.preprocessing import scale
    from sklearn.utils.multiclass import type_of_target

    y = np.asarray(y)
    if len(y) != rows:
        raise InputError(f"y should hold {rows:,} values, one a row, not {len(y):,}")
    labels = np.unique(y)
    if y.dtype.kind in "iuf" and (
        y.ndim > 1 or type_of_target(y) == "continuous" or len(labels) > np.sqrt(rows) + 2
    ):
        return scale(y.reshape(rows, -1).astype(float))
    return (y[:, None] == labels).astype(float)
