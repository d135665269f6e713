"""A classifier with a circuit of your choosing."""

from dataclasses import asdict
from typing import Any, Self

from qarp.backends.config.profiles import get_backend
from qarp.estimators.base import BackendChoice, BaseCircuitClassifier
from qarp.estimators.fitted import fit_design
from qarp.estimators.model_file import read_model
from qarp.models.variational.protocols import Protocol
from qarp.support.documents import PathLike
from qarp.support.seeds import RandomState, as_seed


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
    protocol : {"default", "paper"}
        "paper" is the paper's training, on amplitudes of the raw features.
    metric : {"accuracy", "balanced_accuracy"}
        With "balanced_accuracy", each class counts equally in training.
    backend : str or Backend, optional
        A profile from backends.yaml. By default QARP_BACKEND, or else the configured default, "native".
    on_device : {"calibrate", "finetune", "train"}
        On a backend with shots or noise: train natively and then calibrate there, also take a few steps
        there, or take every step there.
    gradient : {"auto", "shift", "spsa"}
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
        protocol: str = "default",
        metric: str = "accuracy",
        backend: BackendChoice = None,
        on_device: str = "calibrate",
        gradient: str = "auto",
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
        self.protocol = protocol
        self.metric = metric
        self.backend = backend
        self.on_device = on_device
        self.gradient = gradient
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Train on `X`, an array or DataFrame of shape (rows, columns), and labels `y` of any type."""
        data, seed = self._dataset(X, y), as_seed(self.random_state)
        protocol = Protocol(self.protocol, self.metric)
        design, backend = protocol.design(self.get_params()), get_backend(self.backend, seed)
        return self._adopt(fit_design(data, design, protocol, backend, seed, self.on_device, self.gradient))


def load(path: PathLike) -> CircuitClassifier:
    """Read a model file. Nothing in it is executed."""
    fitted = read_model(path)
    settings = asdict(fitted.model.design)
    return CircuitClassifier(**settings, protocol=fitted.protocol, metric=fitted.summary.metric)._adopt(
        fitted
    )
