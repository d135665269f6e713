"""The 16 classifiers and 12 regressors of the paper's Table 2, under the paper's names.

Whatever the table leaves open keeps scikit-learn's default.
"""

from functools import partial
from importlib import import_module
from typing import Any

from qarp.hookspecs import MetaLearner, hookimpl

Recipe = tuple[str, dict[str, Any]]

CLASSIFIERS: dict[str, Recipe] = {
    "DT": ("tree.DecisionTreeClassifier", {}),
    "SVM": ("svm.LinearSVC", {}),
    "MLP-500": ("neural_network.MLPClassifier", {"hidden_layer_sizes": (500,)}),
    "MLP-100-100-100": ("neural_network.MLPClassifier", {"hidden_layer_sizes": (100, 100, 100)}),
    "MLP-500-500-500": ("neural_network.MLPClassifier", {"hidden_layer_sizes": (500, 500, 500)}),
    "SVM-RBF": ("svm.SVC", {"kernel": "rbf"}),
    "SVM-Sigmoid": ("svm.SVC", {"kernel": "sigmoid"}),
    "SVM-Linear": ("svm.SVC", {"kernel": "linear"}),
    "NaiveBayes": ("naive_bayes.GaussianNB", {}),
    "kNN": ("neighbors.KNeighborsClassifier", {"n_neighbors": 5}),
    "NearestCentroid": ("neighbors.NearestCentroid", {}),
    "LogisticRegression": ("linear_model.LogisticRegression", {}),
    "RF": ("ensemble.RandomForestClassifier", {"n_estimators": 10}),
    "Ensemble-AB": ("ensemble.AdaBoostClassifier", {"n_estimators": 50}),
    "Ensemble-Bg": ("ensemble.BaggingClassifier", {"n_estimators": 10}),
    "Ensemble-GB": ("ensemble.GradientBoostingClassifier", {}),
}

REGRESSORS: dict[str, Recipe] = {
    "MLPR-500": ("neural_network.MLPRegressor", {"hidden_layer_sizes": (500,)}),
    "MLPR-100-100-100": ("neural_network.MLPRegressor", {"hidden_layer_sizes": (100, 100, 100)}),
    # Table 2 says 500 units a layer, but the results in Tables 9 and 10 are for 300.
    "MLPR-300-300-300": ("neural_network.MLPRegressor", {"hidden_layer_sizes": (300, 300, 300)}),
    "SVR-RBF": ("svm.SVR", {"kernel": "rbf"}),
    "SVR-Sigmoid": ("svm.SVR", {"kernel": "sigmoid"}),
    "SVR-Linear": ("svm.SVR", {"kernel": "linear"}),
    "kNNR": ("neighbors.KNeighborsRegressor", {"n_neighbors": 5}),
    "LinearRegression": ("linear_model.LinearRegression", {}),
    "DTR": ("tree.DecisionTreeRegressor", {}),
    "Adaboost": ("ensemble.AdaBoostRegressor", {"n_estimators": 50}),
    "Bagging": ("ensemble.BaggingRegressor", {"n_estimators": 10}),
    "RFR": ("ensemble.RandomForestRegressor", {"n_estimators": 10}),
}


def _build(path: str, options: dict[str, Any], seed: int) -> Any:
    module, name = path.split(".")
    estimator = getattr(import_module(f"sklearn.{module}"), name)(**options)
    return estimator.set_params(random_state=seed) if "random_state" in estimator.get_params() else estimator


@hookimpl
def qarp_meta_learners() -> list[MetaLearner]:
    return [
        *(MetaLearner(name, partial(_build, *recipe), "classifier") for name, recipe in CLASSIFIERS.items()),
        *(MetaLearner(name, partial(_build, *recipe), "regressor") for name, recipe in REGRESSORS.items()),
    ]
