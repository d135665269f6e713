"""The contracts of measure sets, meta-learners and backend kinds."""

import warnings
from functools import partial

import numpy as np

from qarp import registry
from qarp.backends.base import Backend
from qarp.backends.config.profile import Profile
from qarp.backends.config.profiles import configuration
from qarp.hookspecs import MetaLearner
from qarp.measures.profile import measure
from qarp.support.errors import InputError, MissingExtraError
from qarp.testing.backends import check_backend
from qarp.testing.findings import Caveat, Report, require_that


def examine_measure_set(report: Report) -> None:
    y = np.arange(60) % 3
    X = np.random.default_rng(0).normal(size=(60, 4)) + y[:, None]
    task = registry.measure_sets[report.name].tasks[0]
    awkward = {
        "one column": (X[:, :1], y),
        "a constant column": (np.column_stack([X, np.zeros(60)]), y % 2),
        "repeated rows": (np.tile(X[:7], (6, 1)), y[:42]),
        "more columns than rows": (X.reshape(6, 40), y[:6] % 2),
    }
    profile = partial(measure, measures=report.name, task=task)

    def check_awkward() -> None:
        names = list(profile(X, y))
        for what, table in awkward.items():
            try:
                found = list(profile(*table))
            except InputError as error:
                raise AssertionError(f"on a table with {what}, {error}") from error
            require_that(set(found) == set(names), f"on a table with {what} it gives {found}, not {names}")

    if report.run("finite numbers by name", lambda: report.facts.update(measures=list(profile(X, y)))):
        report.run(
            "repeatable", lambda: require_that(profile(X, y) == profile(X, y), "one seed gave two results")
        )
        report.run("awkward tables", check_awkward)


def examine_meta_learner(report: Report) -> None:
    learner = registry.meta_learners[report.name]
    X = np.random.default_rng(0).uniform(size=(80, 4))
    X[:, -1] = 0.5  # as a measure that is the same for every dataset
    y = X[:, 0] if learner.task == "regressor" else 3 * (X[:, 0] > 0.5)
    known, new = slice(60), slice(60, None)
    predict = partial(_predictions, learner, X[known], y[known], X[new])

    def check_predictions() -> None:
        require_that(learner.build(0) is not learner.build(0), "build must return a new estimator each time")
        answers = predict()
        require_that(
            answers.shape == y[new].shape, f"predict gave the shape {answers.shape}, not {y[new].shape}"
        )
        require_that(np.isfinite(answers).all(), "its predictions aren't finite")
        require_that(
            learner.task == "regressor" or np.isin(answers, y).all(), "it predicted an unknown class"
        )

    def check_learning() -> None:
        if np.mean((predict() - y[new]) ** 2) > 0.8 * np.mean((y[known].mean() - y[new]) ** 2):
            raise Caveat("it does little better than the mean where one measure decides the answer")

    if report.run("fits and predicts", check_predictions):
        report.run(
            "repeatable", lambda: require_that(np.allclose(predict(), predict()), "one seed gave two results")
        )
        report.run("learns", check_learning)


def _predictions(learner: MetaLearner, X: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        estimator = learner.build(0)
        estimator.fit(X.copy(), y.copy())
        return np.asarray(estimator.predict(new.copy()))


def examine_backend_kind(report: Report) -> None:
    """With no options, and as each configured profile. Nothing remote is run."""
    bare = Profile("check", {"kind": report.name}, "the contract suite")
    profiles = [each for each in configuration().profiles.values() if each.keys.get("kind") == report.name]

    def check_bare() -> None:
        try:
            backend = bare.create()
        except InputError as error:
            if profiles:
                return
            raise Caveat(f"it wasn't run, since it needs a profile in backends.yaml ({error})") from error
        _check_if_local(backend)

    def check_unknown_option() -> None:
        keys = (profiles[0] if profiles else bare).keys
        try:
            bare._replace(keys={**keys, "no_such_option": 1}).create()
        except InputError:
            return
        raise AssertionError(
            "create accepted the option 'no_such_option', so a typing mistake would go unseen"
        )

    report.run("without options", check_bare)
    report.run("refuses unknown options", check_unknown_option)
    for profile in profiles:
        report.run(f"profile {profile.name}", partial(_check_profile, profile))


def _check_profile(profile: Profile) -> None:
    _check_if_local(profile.create())


def _check_if_local(backend: Backend) -> None:
    if backend.remote:
        raise Caveat(
            "it is remote, so it wasn't run; give qarp.testing.check_backend a stand-in for its service"
        )
    try:
        check_backend(backend)
    except MissingExtraError as error:
        raise Caveat(f"it wasn't run: {error}") from error
