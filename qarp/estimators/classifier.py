"""A classifier with a circuit of your choosing."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, Self

from qarp.estimators.base import BackendChoice, BaseCircuitClassifier, Shots
from qarp.estimators.fitted import Fitted
from qarp.estimators.model_file import read_model
from qarp.models.fitting import Destination
from qarp.models.variational.candidate import VariationalCandidate
from qarp.support.documents import PathLike
from qarp.support.seeds import RandomState


class CircuitClassifier(BaseCircuitClassifier):
    """A variational circuit classifier for tables with numbers, text and gaps.

    Parameters
    ----------
    embedding, ansatz : str, optional
        Registered names; `qarp plugins` lists them.
    layers : int, optional
        How often the ansatz is repeated.
    qubits, columns : int, optional
        The circuit's width, and how many encoded columns it is fed. By default they follow the table.
    reduction : {"select", "pca"}
        How a table with more columns is cut down.
    scaling : {"none", "standard", "quantile"}, optional
    readout : {"first", "last", "all"}, optional
        The wires whose product of Z is measured.
    steps, learning_rate, weight_decay : optional
        Override the protocol's training settings.
    shrink_to : int, optional
        Prune the trained circuits until at most this many gates run for a row.
    protocol : {"default", "paper"}
        "paper" is the paper's training, on amplitudes of the raw features.
    metric : str
        As in `qarp.recommend`. It decides how classes are weighed in training, and the decision threshold.
    class_weight : "balanced" or a mapping, optional
    keep, categorical : column names
        Overrule how these columns are understood.
    backend : str or Backend, optional
        A profile from backends.yaml. By default QARP_BACKEND, or else the configured default, "native".
    shots : int or "auto", optional
        Overrules the profile.
    noise_aware : bool
        Train under the backend's noise where it is known. False trains without it, and then calibrates.
    on_device : {"calibrate", "finetune", "train"}
        On a backend with shots or noise: train natively and then calibrate there, also take a few steps
        there, or take every step there.
    gradient : {"auto", "shift", "spsa"}
    warm_start : bool
        Let `fit` go on from the fitted model's weights, with its circuits and features as they are.
    random_state : int, RandomState or None

    Attributes
    ----------
    circuit_ : CircuitSummary
        The fitted circuit. Its `accuracy` is on the training rows, without noise.
    classes_ : ndarray of shape (classes,)

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> CircuitClassifier().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """

    def __init__(
        self,
        embedding: str | None = None,
        ansatz: str | None = None,
        layers: int | None = None,
        *,
        qubits: int | None = None,
        columns: int | None = None,
        reduction: str = "select",
        scaling: str | None = None,
        readout: str | None = None,
        steps: int | None = None,
        learning_rate: float | None = None,
        weight_decay: float | None = None,
        shrink_to: int | None = None,
        protocol: str = "default",
        metric: str = "accuracy",
        backend: BackendChoice = None,
        on_device: str = "calibrate",
        gradient: str = "auto",
        class_weight: Any = None,
        keep: Sequence[str] = (),
        categorical: Sequence[str] = (),
        shots: Shots = None,
        noise_aware: bool = True,
        warm_start: bool = False,
        random_state: RandomState = 0,
    ) -> None:
        self.embedding = embedding
        self.ansatz = ansatz
        self.layers = layers
        self.qubits = qubits
        self.columns = columns
        self.reduction = reduction
        self.scaling = scaling
        self.readout = readout
        self.steps = steps
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.shrink_to = shrink_to
        self.protocol = protocol
        self.metric = metric
        self.backend = backend
        self.on_device = on_device
        self.gradient = gradient
        self.class_weight = class_weight
        self.keep = keep
        self.categorical = categorical
        self.shots = shots
        self.noise_aware = noise_aware
        self.warm_start = warm_start
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, time: Any = None) -> Self:
        """Train on `X`, an array or frame of shape (rows, columns), and labels `y` of any type.

        Nothing is scored here, so `groups` and `time` only keep the columns that they name from being features.
        """
        problem = self._problem(X, y, detect=False, sample_weight=sample_weight, groups=groups, time=time)
        options = self.get_params(deep=False)
        if warm := self._warm:
            settings = {name: options[name] for name in ("steps", "learning_rate", "weight_decay")}
            return self._train_on(
                warm, VariationalCandidate(replace(warm.summary.design, **settings), self.protocol), problem
            )
        candidate = VariationalCandidate.named(options, problem.data)
        model = Destination.among(options).fit(candidate, problem.data, problem.task)
        return self._adopt(Fitted.of(problem, candidate, model))


def classifier_of(fitted: Fitted, options: Mapping[str, Any]) -> CircuitClassifier:
    """A fitted classifier, whose clone trains the same circuit."""
    assert isinstance(fitted.candidate, VariationalCandidate)
    named: dict[str, Any] = asdict(fitted.candidate.design) | {
        "protocol": fitted.candidate.protocol,
        "metric": fitted.summary.metric,
    }
    return CircuitClassifier(**(named | dict(options)))._adopt(fitted)


def load(path: PathLike) -> CircuitClassifier:
    """Read a model file. Nothing in it is executed."""
    return classifier_of(read_model(path), {})
