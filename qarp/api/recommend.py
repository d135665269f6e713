"""`qarp.recommend`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from qarp.backends.base import Backend
from qarp.data.labels import CLASSIFICATION
from qarp.data.terms import Terms
from qarp.knowledge.store import KnowledgeBase
from qarp.models.fitting import Destination
from qarp.models.variational.candidate import VariationalCandidate
from qarp.search.request import Request
from qarp.search.result import Recommendation
from qarp.search.search import Search
from qarp.support.documents import PathLike
from qarp.support.errors import InputError
from qarp.support.seeds import RandomState
from qarp.validation.problem import Problem
from qarp.validation.reading import held_back


def recommend(
    X: Any,
    y: Any = None,
    backend: str | Backend | None = None,
    verify: bool = True,
    random_state: RandomState = 0,
    *,
    task: str | None = None,
    metric: str | None = None,
    groups: Any = None,
    time: Any = None,
    cv: Any = None,
    test: Any = None,
    sample_weight: Any = None,
    class_weight: Any = None,
    keep: Sequence[str] = (),
    categorical: Sequence[str] = (),
    prefer: str = "small",
    tolerance: float | None = None,
    family: str | None = None,
    embedding: str | Sequence[str] | None = None,
    ansatz: str | Sequence[str] | None = None,
    entangled: bool = False,
    min_qubits: int | None = None,
    max_qubits: int | None = None,
    max_two_qubit_gates: int | None = None,
    max_gates: int | None = None,
    time_budget: float | None = None,
    shots: int | str | None = None,
    noise_aware: bool = True,
    kb: KnowledgeBase | PathLike | None = None,
    meta_learner: str | None = None,
    use_measures: Sequence[str] | None = None,
    paper: bool = False,
    depth_learner: str | None = None,
    measures: str | None = None,
) -> Recommendation:
    """The smallest circuit that scores about as well as the best, for a table `X` with labels `y`.

    `X` may also be a table from `qarp.load_table`, which brings its own labels.

    Parameters
    ----------
    backend, shots, noise_aware : a profile from backends.yaml. Circuits are routed for its device, and trained
        and tested under its noise. A paid device is imitated from its calibration, and nothing is submitted.
    verify : race a short list on the table. Otherwise train nothing, and only predict.
    task : "classification" or "regression". By default, measurements and counts are regressed.
    metric : "accuracy" (the default), "balanced_accuracy", "roc_auc", "average_precision", "f1", "mcc" or "log_loss".
        For regression "r2" (the default), "rmse" or "mae".
    groups, time : a value a row, or a column's name. Scores are then for new groups, or for later rows.
        `time="rows"` is the rows' order, and `groups="none"` declares them independent. By default qarp looks.
    cv : a number of folds, a splitter of scikit-learn's, or pairs of training and test rows.
    test : a pair (X, y) or a file, which is scored too and has no say in any choice.
    sample_weight, class_weight : as in scikit-learn, for training and for scores. The first may name a column.
    keep, categorical : columns to use as features whatever they look like, and to read as categories.
    prefer, tolerance : "small" picks the smallest circuit within `tolerance` of the best. "accurate" ignores size.
        For regression the tolerance is in R², whatever the metric.
    family, embedding, ansatz, entangled, min_qubits, max_qubits : the circuits to consider.
        Kernel machines race with `family="kernel"`, and on the native backend also with `prefer="accurate"`.
    max_two_qubit_gates, max_gates : limits on all that runs for a row, routed where there is a device.
    time_budget : search for about this many seconds, and return the best so far.
    kb, meta_learner, use_measures : another knowledge base, another meta-learner, and the only measures it may see.
    paper, depth_learner, measures : use the paper's recommender, with this learner for depth and this measure set.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> result = recommend(*load_iris(return_X_y=True), max_qubits=2)
    >>> result.best.qubits <= 2 and result.best.accuracy > 0.9
    True
    """
    options = locals()
    if not paper and (depth_learner or measures):
        raise InputError(
            "--depth-learner and --measures go with --paper; a knowledge base names its own measures"
        )
    request, destination = Request.among(options), Destination.among(options)
    problem = Problem.of(X, y, Terms.among(options)).announced()
    search = Search(
        problem, request, destination, baselines=True, test=held_back(test, problem, destination.seed)
    )
    result = _as_in_paper(search, depth_learner, measures or "default") if paper else search.recommend()
    return search.priced(search.tested(result))


def _as_in_paper(search: Search, depth_learner: str | None, measures: str) -> Recommendation:
    from qarp.paper.recommender import recommend_as_paper

    if search.problem.task.name != CLASSIFICATION:
        raise InputError(
            f"the paper's recommender is for classification, and this is {search.problem.task.name}"
        )
    data, request = search.problem.data, search.request
    advice = recommend_as_paper(
        data.training_inputs(data.fitter.fit("none", "select", data.fitter.available)),
        data.y,
        meta_learner=request.meta_learner,
        depth_learner=depth_learner,
        measures=measures,
        use_measures=request.use_measures or None,
        random_state=search.destination.seed,
    )
    candidate = VariationalCandidate.named(
        {"ansatz": advice.ansatz, "layers": advice.layers, "protocol": "paper"}, data
    )
    return replace(search.assess(candidate), measures=advice.measures)
